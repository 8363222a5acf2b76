"""Predictions from a fit's stored draws, with no refit. Only `run` loads LLVM and Numba.

A model's statements are evaluated again, unchanged, in a namespace that `language.flow` guides. A ready-made family
differs from a custom model only in that its inputs first turn the user's columns into its own.

request, plan, run      what is asked, what that means, and its draws
fit, migration          a stored fit, and one that has no recipe
reading                 statements evaluated on demand, and what they were in the fit
rows, replay            which rows are new, and what the statements mean on them
latents, outcomes       parameters and observed statements on those rows
drawing, means          a distribution's draws and its mean
as_custom               a stored fit as a custom model
average                 the mean response, averaged over rows
"""
