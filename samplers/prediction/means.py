"""The mean of each distribution that has one in closed form."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from drawbridge.samplers.compiler.elementwise import exp, expm1, inv_logit, sqrt, square, where
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.compiler.special import lgamma
from drawbridge.samplers.distributions.composite import Hurdle, Mixture, Truncated, ZeroInflated
from drawbridge.samplers.distributions.continuous import Normal
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.language.source import Fault

_MEAN_OF_HALF_NORMAL = math.sqrt(2 / math.pi)

_MEANS: dict[str, Callable[[Any], Node]] = {
    **dict.fromkeys(("normal", "negative_binomial", "multivariate_normal"), lambda d: d.mean),
    **dict.fromkeys(("student_t", "laplace", "logistic", "multivariate_student_t"), lambda d: d.loc),
    **dict.fromkeys(("uniform", "discrete_uniform"), lambda d: (d.lower + d.upper) / 2),
    "asymmetric_laplace": lambda d: d.loc + d.scale * (1 / d.p - 1 / (1 - d.p)),
    "gumbel": lambda d: d.loc + float(np.euler_gamma) * d.scale,
    "skew_normal": lambda d: d.loc + d.scale * d.shape / sqrt(1 + square(d.shape)) * _MEAN_OF_HALF_NORMAL,
    "beta": lambda d: d.alpha / (d.alpha + d.beta),
    "bernoulli": lambda d: d.p,
    "binomial": lambda d: d.n * d.p,
    "beta_binomial": lambda d: d.n * d.alpha / (d.alpha + d.beta),
    "poisson": lambda d: d.rate,
    "geometric": lambda d: (1 - d.p) / d.p,
    "categorical": lambda d: reduce_sum(d.probs * np.arange(d.probs.shape[-1], dtype=float), -1),
    "ordered_logistic": lambda d: reduce_sum(inv_logit(d.eta[..., None] - d.cutpoints), -1),
    "half_normal": lambda d: d.sd * _MEAN_OF_HALF_NORMAL,
    "lognormal": lambda d: exp(d.meanlog + square(d.sdlog) / 2),
    "exponential": lambda d: 1 / d.rate,
    "gamma": lambda d: d.shape / d.rate,
    "inverse_gamma": lambda d: where(d.shape > 1, d.scale / (d.shape - 1), math.inf),
    "chi_squared": lambda d: d.df,
    "weibull": lambda d: d.scale * exp(lgamma(1 + 1 / d.shape)),
    "pareto": lambda d: where(d.shape > 1, d.shape * d.minimum / (d.shape - 1), math.inf),
    "dirichlet": lambda d: d.alpha / reduce_sum(d.alpha, -1, keep=True),
    "multinomial": lambda d: d.n[..., None] * d.probs,
}


def mean_of(distribution: Distribution) -> Node:
    """It broadcasts to the shape of a draw. Raises `Fault`."""
    match distribution:
        case Mixture() if not distribution.event_shape:
            return reduce_sum(distribution.weights * mean_of(distribution.dist), -1)
        case Hurdle() if distribution.dist.support.whole:
            above_zero = -expm1(distribution.dist.log_probability(constant(0)))
            return (1 - distribution.p_zero) * mean_of(distribution.dist) / above_zero
        case ZeroInflated():
            return (1 - distribution.p_zero) * mean_of(distribution.dist)
        case Truncated(dist=Normal() as normal):
            ends = ((1, distribution.given.get("lower")), (-1, distribution.given.get("upper")))
            densities = (sign * exp(distribution.log_density(end)) for sign, end in ends if end is not None)
            return normal.mean + square(normal.sd) * sum(densities, constant(0))
        case _ if not isinstance(distribution, Truncated) and distribution.name in _MEANS:
            return _MEANS[distribution.name](distribution)
    raise Fault("this distribution has no mean in closed form. Define what to average, and name it in average.of")
