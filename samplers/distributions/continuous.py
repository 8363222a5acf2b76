"""Distributions on the real line, and on intervals."""

import math

from drawbridge.samplers.compiler.elementwise import (
    absolute,
    atan,
    exp,
    log,
    log1mexp,
    log1p,
    logaddexp,
    sin,
    softplus,
    sqrt,
    square,
    weighted,
    where,
)
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.special import (
    HALF_LOG_TWO_PI,
    bessel_i0e,
    erf,
    log_beta,
    log_normal_cdf,
    log_rising_excess,
)
from drawbridge.samplers.compiler.tails import QUADRATURE_ODDS, log_beta_lower, log_integral
from drawbridge.samplers.distributions.distribution import Argument, Distribution, LocationScale
from drawbridge.samplers.distributions.domains import NON_NEGATIVE, POSITIVE, REAL, Condition, Domain
from drawbridge.samplers.distributions.huge_counts import is_huge, log_binomial

LOG_2 = math.log(2)


def _symmetric_tail(log_beyond: Node, z: Node, upper: bool) -> Node:
    """A tail of a symmetric distribution, from log P(Z > |z|)."""
    return where(z > 0 if upper else z <= 0, log_beyond, log1mexp(log_beyond))


class Normal(LocationScale):
    """The bell curve."""

    name = "normal"
    is_log_concave = True
    mean = Argument(REAL, example=1)
    sd = Argument(POSITIVE, example=2, variance=(POSITIVE, sqrt), precision=(POSITIVE, lambda p: 1 / sqrt(p)))

    def placement(self) -> tuple[Node, Node]:
        return self.mean, self.sd

    @property
    def precision(self) -> Node:
        if "sd" in self.given:
            return square(1 / self.sd)
        return self.given["precision"] if "precision" in self.given else 1 / self.given["variance"]

    def standard_log_density(self, z: Node) -> Node:
        return -0.5 * square(z) - HALF_LOG_TWO_PI

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return log_normal_cdf(-z if upper else z)

    def standard_draw(self, noise: Noise) -> Node:
        return noise.normal()


def student_log_density(df: Node, z: Node) -> Node:
    return -0.5 * (df + 1) * log1p(square(z) * (1 / df)) + (log_rising_excess(0.5 * df, 0.5) - HALF_LOG_TWO_PI)


def student_log_magnitude_tail(df: Node, z: Node, upper: bool) -> Node:
    """Of |T|, at |z|."""
    near, far = square(z) / (df + square(z)), df / (df + square(z))
    return log_beta_lower(0.5 * df, 0.5, far, near) if upper else log_beta_lower(0.5, 0.5 * df, near, far)


def student_draw(df: Node, noise: Noise) -> Node:
    return noise.normal() * sqrt(0.5 * df / noise.gamma(0.5 * df))


class StudentT(LocationScale):
    """A bell curve with heavy tails, which tolerates outliers. Fewer degrees of freedom make them heavier."""

    name = "student_t"
    df = Argument(POSITIVE, example=7)
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)

    def standard_log_density(self, z: Node) -> Node:
        return student_log_density(self.df, z)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return _symmetric_tail(student_log_magnitude_tail(self.df, z, upper=True) - LOG_2, z, upper)

    def standard_draw(self, noise: Noise) -> Node:
        return student_draw(self.df, noise)


class Cauchy(LocationScale):
    """So heavy-tailed that it has no mean: read its quantiles."""

    name = "cauchy"
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)

    def standard_log_density(self, z: Node) -> Node:
        return -log1p(square(z)) - math.log(math.pi)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        z = -z if upper else z
        beyond = atan(1 / absolute(z)) / math.pi
        return where(absolute(z) < 1, log(0.5 + atan(z) / math.pi), where(z < 0, log(beyond), log1p(-beyond)))

    def standard_draw(self, noise: Noise) -> Node:
        return noise.normal() / noise.normal()


class Laplace(LocationScale):
    """The double exponential: a sharp peak, and tails heavier than the normal's."""

    name = "laplace"
    is_log_concave = True
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)

    def standard_log_density(self, z: Node) -> Node:
        return -absolute(z) - LOG_2

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return _symmetric_tail(where(z > 0, -z, z) - LOG_2, z, upper)

    def standard_draw(self, noise: Noise) -> Node:
        return noise.exponential() - noise.exponential()


class AsymmetricLaplace(LocationScale):
    """A Laplace that has the share `p` of its mass below `loc`: the working likelihood of quantile regression."""

    name = "asymmetric_laplace"
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)
    p = Argument(Domain("between 0 and 1", low=0, high=1, excludes_ends=True), example=0.8)

    def _loss(self, z: Node) -> Node:
        return z * where(z < 0, self.p - 1, self.p)

    def standard_log_density(self, z: Node) -> Node:
        return log(self.p * (1 - self.p)) - self._loss(z)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return _symmetric_tail(log(where(z > 0, 1 - self.p, self.p)) - self._loss(z), z, upper)

    def standard_draw(self, noise: Noise) -> Node:
        return noise.exponential() / self.p - noise.exponential() / (1 - self.p)


class Logistic(LocationScale):
    """The distribution whose CDF is `inv_logit`."""

    name = "logistic"
    is_log_concave = True
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)

    def standard_log_density(self, z: Node) -> Node:
        return -absolute(z) - 2 * softplus(-absolute(z))

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return -softplus(z if upper else -z)

    def standard_draw(self, noise: Noise) -> Node:
        return log(noise.exponential() / noise.exponential())


def log_exponential_cdf(log_hazard: Node) -> Node:
    """log(1 - exp(-h)) from log(h), which stays exact where h underflows."""
    return where(log_hazard < -40, log_hazard, log1mexp(-exp(log_hazard)))


class Gumbel(LocationScale):
    """The distribution of a maximum, skewed to the right."""

    name = "gumbel"
    is_log_concave = True
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)

    def standard_log_density(self, z: Node) -> Node:
        return -z - exp(-z)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        return log_exponential_cdf(-z) if upper else -exp(-z)

    def standard_draw(self, noise: Noise) -> Node:
        return -log(noise.exponential())


class SkewNormal(LocationScale):
    """A bell curve that leans: to the right for a positive `shape`."""

    name = "skew_normal"
    is_log_concave = True
    loc = Argument(REAL, example=1)
    scale = Argument(POSITIVE, example=2)
    shape = Argument(REAL, example=3)

    def standard_log_density(self, z: Node) -> Node:
        return -0.5 * square(z) + log_normal_cdf(self.shape * z) + (LOG_2 - HALF_LOG_TWO_PI)

    def standard_log_tail(self, z: Node, upper: bool) -> Node:
        """From the light tail G = int_a^inf exp(-z^2 (1 + t^2) / 2) / (1 + t^2) dt / pi, with a = |shape|.

        The usual form through Owen's T function cancels to nothing there.
        """
        z, shape = (-z, -self.shape) if upper else (z, self.shape)
        distance, a = where(z > 0, z, -z), where(shape > 0, shape, -shape)
        width = 1 / (square(distance) * a + distance + 1 / (1 + a))
        secant = 1 + square(a[..., None] + width[..., None] * QUADRATURE_ODDS)
        light = log_integral(-0.5 * square(distance)[..., None] * secant - log(secant)) + log(width / math.pi)
        both = LOG_2 + log_normal_cdf(-distance)
        heavy = both + log1mexp(light - both)
        but_heavy = where(heavy < -1, log1mexp(heavy), logaddexp(light, log(erf(distance * math.sqrt(0.5)))))
        return where(z > 0, where(shape > 0, but_heavy, log1mexp(light)), where(shape > 0, light, heavy))

    def standard_draw(self, noise: Noise) -> Node:
        return (self.shape * absolute(noise.normal()) + noise.normal()) / sqrt(1 + square(self.shape))


class Flat(Distribution):
    """No prior information: a constant density, with no normaliser. Give it `lower` or `upper` to bound it."""

    name = "flat"
    is_log_concave = True
    is_normalised = False

    def log_density(self, x: Node) -> Node:
        return constant(0)


class Uniform(Distribution):
    """Equally likely anywhere between two bounds."""

    name = "uniform"
    is_log_concave = True
    lower = Argument(REAL, example=-1)
    upper = Argument(REAL, example=3)

    @property
    def support(self) -> Domain:
        return Domain("from `lower` to `upper`", self.lower, self.upper)

    def relations(self) -> list[tuple[str, Condition]]:
        return [("upper", Condition(self.upper > self.lower, self.upper, "be above 'lower',", bound=self.lower))]

    def log_density(self, x: Node) -> Node:
        return -log(self.upper - self.lower)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return log((self.upper - x if upper else x - self.lower) / (self.upper - self.lower))

    def draw(self, noise: Noise) -> Node:
        return self.lower + (self.upper - self.lower) * noise.uniform()


class Beta(Distribution):
    """A proportion, as if from `alpha` successes and `beta` failures."""

    name = "beta"
    is_log_concave = True
    alpha = Argument(POSITIVE, example=2)
    beta = Argument(POSITIVE, example=5)
    support = Domain("between 0 and 1", 0, 1, excludes_ends=True)

    def log_density(self, x: Node) -> Node:
        if is_huge(self.alpha, self.beta):
            factor = log(self.alpha * self.beta / (self.alpha + self.beta)) - log(x) - log(1 - x)
            return log_binomial(self.alpha, self.beta, log(x), log(1 - x)) + factor
        return weighted(self.alpha - 1, log(x)) + weighted(self.beta - 1, log(1 - x)) - log_beta(self.alpha, self.beta)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return (
            log_beta_lower(self.beta, self.alpha, 1 - x, x)
            if upper
            else log_beta_lower(self.alpha, self.beta, x, 1 - x)
        )

    def draw(self, noise: Noise) -> Node:
        return noise.beta(self.alpha, self.beta)


class VonMises(Distribution):
    """An angle in radians. Draws lie within pi of `loc`; observed angles may lie anywhere from -2 pi to 2 pi."""

    name = "von_mises"
    loc = Argument(REAL, example=0.5)
    concentration = Argument(NON_NEGATIVE, example=4)

    @property
    def support(self) -> Domain:
        return Domain("within pi of `loc`", self.loc - math.pi, self.loc + math.pi)

    def support_conditions(self, x: Node) -> list[Condition]:
        return [] if x.value is None else [Condition(absolute(x) <= 2 * math.pi, x, "be in radians, within 2 pi of 0")]

    def log_probability(self, x: Node) -> Node:
        return self.log_density(x)

    def log_density(self, x: Node) -> Node:
        return -2 * self.concentration * square(sin(0.5 * (x - self.loc))) - log(
            2 * math.pi * bessel_i0e(self.concentration)
        )

    def log_tail(self, x: Node, upper: bool) -> Node:
        offset = x - self.loc
        distance = where(offset > 0, offset, -offset)
        shares = QUADRATURE_ODDS / (1 + QUADRATURE_ODDS)
        angles = distance[..., None] + (math.pi - distance)[..., None] * shares
        centred = VonMises(loc=constant(0), concentration=self.concentration[..., None])
        beyond = log_integral(centred.log_density(angles) + log(constant(shares * shares / QUADRATURE_ODDS**2)))
        return _symmetric_tail(beyond + log(math.pi - distance), offset, upper)

    def draw(self, noise: Noise) -> Node:
        return self.loc + noise.von_mises(self.concentration)
