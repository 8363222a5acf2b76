"""The distributions. Each is one class of graph operations, and `distribution.py` says what follows from it."""

from drawbridge.samplers.distributions import (  # noqa: F401  They register.
    composite,
    continuous,
    discrete,
    multivariate,
    piecewise_hazard,
    positive,
)
