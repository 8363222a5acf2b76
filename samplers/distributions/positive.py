"""Distributions of positive quantities."""

import math

from drawbridge.samplers.compiler.elementwise import absolute, atan, exp, log, log1mexp, log1p, square, weighted, where
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.special import (
    HALF_LOG_TWO_PI,
    erf,
    log_gamma,
    log_normal_cdf,
)
from drawbridge.samplers.compiler.tails import log_gamma_lower, log_gamma_upper
from drawbridge.samplers.distributions.continuous import (
    LOG_2,
    Normal,
    log_exponential_cdf,
    student_draw,
    student_log_density,
    student_log_magnitude_tail,
)
from drawbridge.samplers.distributions.distribution import Argument, Distribution, Scaled, tail_from
from drawbridge.samplers.distributions.domains import NON_NEGATIVE, POSITIVE, REAL, Domain
from drawbridge.samplers.distributions.huge_counts import is_huge, log_poisson

_FROM_SCALE = (POSITIVE, lambda scale: 1 / scale)


class HalfNormal(Scaled):
    """The size of a normal variable with mean 0: the usual prior for a standard deviation."""

    name = "half_normal"
    is_log_concave = True
    sd = Argument(POSITIVE, example=2)
    support = NON_NEGATIVE

    def placement(self) -> tuple[Node, Node]:
        return constant(0), self.sd

    def standard_log_density(self, z: Node) -> Node:
        return -0.5 * square(z) + (LOG_2 - HALF_LOG_TWO_PI)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        beyond, within = LOG_2 + log_normal_cdf(-z), log(erf(z * math.sqrt(0.5)))
        return where(z < 1, tail_from(within, False, upper), tail_from(beyond, True, upper))

    def standard_draw(self, noise: Noise) -> Node:
        return absolute(noise.normal())


class HalfCauchy(Scaled):
    """The size of a Cauchy variable: a prior for a scale that may be far larger than expected."""

    name = "half_cauchy"
    is_log_concave = True
    scale = Argument(POSITIVE, example=2)
    support = NON_NEGATIVE

    def standard_log_density(self, z: Node) -> Node:
        return -log1p(square(z)) + math.log(2 / math.pi)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        nearer = log(atan(where(z < 1, z, 1 / z)) * (2 / math.pi))
        return where(z < 1, tail_from(nearer, False, upper), tail_from(nearer, True, upper))

    def standard_draw(self, noise: Noise) -> Node:
        return absolute(noise.normal() / noise.normal())


class HalfStudentT(Scaled):
    """The size of a Student t variable."""

    name = "half_student_t"
    is_log_concave = True
    df = Argument(POSITIVE, example=7)
    scale = Argument(POSITIVE, example=2)
    support = NON_NEGATIVE

    def standard_log_density(self, z: Node) -> Node:
        return student_log_density(self.df, z) + LOG_2

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return student_log_magnitude_tail(self.df, z, upper)

    def standard_draw(self, noise: Noise) -> Node:
        return absolute(student_draw(self.df, noise))


class LogNormal(Distribution):
    """A quantity whose logarithm is normal, with mean `meanlog` and standard deviation `sdlog`."""

    name = "lognormal"
    is_log_concave = True
    meanlog = Argument(REAL, example=1)
    sdlog = Argument(POSITIVE, example=0.5)
    support = POSITIVE

    @property
    def of_log(self) -> Normal:
        return Normal(mean=self.meanlog, sd=self.sdlog)

    def log_density(self, x: Node) -> Node:
        return self.of_log.log_density(log(x)) - log(x)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return self.of_log.log_tail(log(x), upper)

    def draw(self, noise: Noise) -> Node:
        return exp(self.of_log.draw(noise))

    def location_and_scale(self, coordinates: Node) -> tuple[Node, Node]:
        return self.meanlog, self.sdlog


class Exponential(Scaled):
    """The wait for an event that comes at a constant `rate`. Its mean is `scale`, or 1 / `rate`."""

    name = "exponential"
    is_log_concave = True
    rate = Argument(POSITIVE, example=2, scale=_FROM_SCALE)
    support = NON_NEGATIVE

    def placement(self) -> tuple[Node, Node]:
        return constant(0), 1 / self.rate

    def standard_log_density(self, z: Node) -> Node:
        return -z

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return -z if upper else log1mexp(-z)

    def standard_draw(self, noise: Noise) -> Node:
        return noise.exponential()


class Gamma(Distribution):
    """A positive quantity with mean `shape` / `rate`."""

    name = "gamma"
    is_log_concave = True
    shape = Argument(POSITIVE, example=3)
    rate = Argument(POSITIVE, example=2, scale=_FROM_SCALE)
    support = POSITIVE

    def log_density(self, x: Node) -> Node:
        if is_huge(self.shape):
            return log_poisson(self.shape, log(self.rate) + log(x)) + log(self.shape) - log(x)
        return weighted(self.shape - 1, log(x)) - self.rate * x + self.shape * log(self.rate) - log_gamma(self.shape)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return (log_gamma_upper if upper else log_gamma_lower)(self.shape, self.rate * x)

    def draw(self, noise: Noise) -> Node:
        return noise.gamma(self.shape) / self.rate


class InverseGamma(Distribution):
    """The reciprocal of a gamma variable: the conjugate prior for a variance."""

    name = "inverse_gamma"
    is_log_concave = True
    shape = Argument(POSITIVE, example=6)
    scale = Argument(POSITIVE, example=2)
    support = POSITIVE

    def log_density(self, x: Node) -> Node:
        if is_huge(self.shape):
            return log_poisson(self.shape, log(self.scale) - log(x)) + log(self.shape) - log(x)
        return -(self.shape + 1) * log(x) - self.scale * (1 / x) + self.shape * log(self.scale) - log_gamma(self.shape)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return (log_gamma_lower if upper else log_gamma_upper)(self.shape, self.scale / x)

    def draw(self, noise: Noise) -> Node:
        return self.scale / noise.gamma(self.shape)


class ChiSquared(Distribution):
    """A sum of `df` squared standard normal variables."""

    name = "chi_squared"
    is_log_concave = True
    df = Argument(POSITIVE, example=5)
    support = POSITIVE

    @property
    def as_gamma(self) -> Gamma:
        return Gamma(shape=0.5 * self.df, rate=constant(0.5))

    def log_density(self, x: Node) -> Node:
        return self.as_gamma.log_density(x)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return self.as_gamma.log_tail(x, upper)

    def draw(self, noise: Noise) -> Node:
        return self.as_gamma.draw(noise)


class Weibull(Distribution):
    """A time to failure. The risk rises with age when `shape` is above 1, and falls when it is below."""

    name = "weibull"
    is_log_concave = True
    shape = Argument(POSITIVE, example=1.5)
    scale = Argument(POSITIVE, example=3)
    support = POSITIVE

    def _log_hazard(self, x: Node) -> Node:
        """Cumulative."""
        return self.shape * (log(x) - log(self.scale))

    def log_density(self, x: Node) -> Node:
        return self._log_hazard(x) - exp(self._log_hazard(x)) + log(self.shape) - log(x)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return -exp(self._log_hazard(x)) if upper else log_exponential_cdf(self._log_hazard(x))

    def draw(self, noise: Noise) -> Node:
        return self.scale * exp(log(noise.exponential()) / self.shape)


class Pareto(Distribution):
    """A power law above `minimum`."""

    name = "pareto"
    is_log_concave = True
    minimum = Argument(POSITIVE, example=1)
    shape = Argument(POSITIVE, example=5)

    @property
    def support(self) -> Domain:
        return Domain("`minimum` or more", self.minimum)

    def log_density(self, x: Node) -> Node:
        return log(self.shape) + self.shape * log(self.minimum) - (self.shape + 1) * log(x)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return tail_from(-self.shape * log1p((x - self.minimum) / self.minimum), True, upper)

    def draw(self, noise: Noise) -> Node:
        return self.minimum * exp(noise.exponential() / self.shape)
