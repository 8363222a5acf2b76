"""The compiled half of every sampler. `walker.py` states the interface that they share.

This folder's sources name the Numba cache, so any edit here recompiles all of it. Tuning and every other decision
that need not be made once a step belong in `methods`.
"""
