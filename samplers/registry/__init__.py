"""What a job can name: the distributions, and the families that lower to the model language."""

from samplers.registry import composite, continuous, discrete, multivariate, positive  # noqa: F401  They register.
