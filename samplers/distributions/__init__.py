"""The distributions. Each is one class of graph operations, and `distribution.py` says what follows from it."""

from drawbridge.samplers.distributions import composite, continuous, discrete, multivariate, positive  # noqa: F401  They register.
