"""From stored draws to a summary and a verdict, and from per-row log likelihoods to a comparison of fits.

`diagnose` reads the draws, `columns` measures them (with `ranks`, `mixing`, `rare` and `tails`), `verdict` judges the
measurements and `advice` words the warnings. `psis`, `loo` and `compare` do leave-one-out cross-validation, over
the rows that `events` finds. `log_likelihood` stores what they read.

Only `diagnose`, `columns`, `ranks`, `mixing` and `warm` load Numba.
"""
