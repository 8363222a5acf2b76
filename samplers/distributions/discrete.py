"""Distributions of whole numbers."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from drawbridge.samplers.compiler.elementwise import (
    add,
    detach,
    equal,
    exp,
    floor,
    inv_logit,
    log,
    log1mexp,
    log1p,
    maximum,
    softplus,
    weighted,
    where,
)
from drawbridge.samplers.compiler.graph import GraphError, Node, constant, filled, reserve
from drawbridge.samplers.compiler.indexing import concatenate, pick, stacked_columns
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.linear_algebra import cumsum
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import logsumexp, reduce_sum, softmax
from drawbridge.samplers.compiler.simplify import inside
from drawbridge.samplers.compiler.special import log_gamma, log_normal_cdf, log_rising_excess, normal_cdf
from drawbridge.samplers.compiler.tails import log_beta_lower, log_gamma_lower, log_gamma_upper
from drawbridge.samplers.distributions.distribution import Argument, Distribution, tail_from
from drawbridge.samplers.distributions.domains import (
    ASCENDING,
    BOUND,
    COUNT,
    INTEGER,
    NON_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    REAL,
    SIMPLEX,
    Condition,
    Domain,
)
from drawbridge.samplers.distributions.huge_counts import is_huge, log_binomial, log_poisson

_FROM_LOGIT = (BOUND, inv_logit)
_FROM_LOG = (BOUND, exp)


def _up_to(most: Node | float, description: str) -> Domain:
    return Domain(description, 0, most, whole=True)


def _log_choose(n: Node, k: Node) -> Node:
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)


def _summed_tail(log_masses: Node, x: Node, upper: bool) -> Node:
    """From the masses of 0, 1, 2, ... along the last axis. The smaller tail is summed."""
    beyond = x[..., None] < np.arange(log_masses.shape[-1], dtype=float)
    above, below = (logsumexp(where(beyond, *pair), -1) for pair in ((log_masses, -math.inf), (-math.inf, log_masses)))
    return where(above < below, tail_from(above, True, upper), tail_from(below, False, upper))


def _category(x: Node, count: int) -> Node:
    """`x`, where it is a category, and otherwise 0: safe to look up with."""
    return x if x.value is None else where((x >= 0) & (x < count), floor(x), 0.0)


class Bernoulli(Distribution):
    """1 with probability `p`, and otherwise 0."""

    name = "bernoulli"
    is_log_concave = True
    p = Argument(PROBABILITY, example=0.3, logit=_FROM_LOGIT)
    support = _up_to(1, "0 or 1")

    def log_density(self, x: Node) -> Node:
        if (logit := inside(self.p, inv_logit)) is not None:
            return -softplus((1 - 2 * x) * logit)
        if (probit := inside(self.p, normal_cdf)) is not None:
            return log_normal_cdf((2 * x - 1) * probit)
        return where(x, log(self.p), log(1 - self.p))

    def log_tail(self, x: Node, upper: bool) -> Node:
        return log(self.p if upper else 1 - self.p)

    def draw(self, noise: Noise) -> Node:
        return noise.uniform() <= self.p


class Binomial(Distribution):
    """Successes in `n` trials, each with probability `p`."""

    name = "binomial"
    is_log_concave = True
    n = Argument(COUNT, example=20)
    p = Argument(PROBABILITY, example=0.3, logit=_FROM_LOGIT)

    @property
    def support(self) -> Domain:
        return _up_to(self.n, "a whole number from 0 to `n`")

    def log_density(self, x: Node) -> Node:
        if is_huge(self.n):
            return log_binomial(x, self.n - x, log(self.p), log(1 - self.p))
        return weighted(x, log(self.p)) + weighted(self.n - x, log(1 - self.p)) + _log_choose(self.n, x)

    def log_tail(self, x: Node, upper: bool) -> Node:
        if upper:
            return log_beta_lower(x + 1, self.n - x, self.p, 1 - self.p)
        return log_beta_lower(self.n - x, x + 1, 1 - self.p, self.p)

    def draw(self, noise: Noise) -> Node:
        return noise.binomial(self.n, self.p)


class BetaBinomial(Distribution):
    """Successes in `n` trials whose common probability is beta distributed: a binomial with more spread."""

    name = "beta_binomial"
    is_log_concave = True
    n = Argument(COUNT, example=20)
    alpha = Argument(POSITIVE, example=2)
    beta = Argument(POSITIVE, example=5)

    @property
    def support(self) -> Domain:
        return _up_to(self.n, "a whole number from 0 to `n`")

    def log_density(self, x: Node) -> Node:
        n, alpha, beta = self.n, self.alpha, self.beta
        binomial = x * log(alpha) + (n - x) * log(beta) - n * log(alpha + beta) + _log_choose(n, x)
        return (
            binomial + log_rising_excess(alpha, x) + log_rising_excess(beta, n - x) - log_rising_excess(alpha + beta, n)
        )

    def log_tail(self, x: Node, upper: bool) -> Node:
        most = interval(self.n)[1]
        if not math.isfinite(most):
            raise GraphError("the distribution function of beta_binomial needs an 'n' with an upper bound")
        reserve((int(most) + 1,), folded=True)
        each_count = self.map_batch(lambda node, rank: node[..., None])
        return _summed_tail(each_count.log_probability(constant(np.arange(int(most) + 1))), x, upper)

    def draw(self, noise: Noise) -> Node:
        return noise.binomial(self.n, noise.beta(self.alpha, self.beta))


class Poisson(Distribution):
    """A count of independent events, with mean `rate`."""

    name = "poisson"
    is_log_concave = True
    rate = Argument(NON_NEGATIVE, example=4, log_rate=_FROM_LOG)
    support = COUNT

    def log_density(self, x: Node) -> Node:
        if is_huge(x, self.rate):
            return log_poisson(x, log(self.rate))
        return weighted(x, log(self.rate)) - self.rate - log_gamma(x + 1)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return (log_gamma_lower if upper else log_gamma_upper)(x + 1, self.rate)

    def draw(self, noise: Noise) -> Node:
        return noise.poisson(self.rate)


class NegativeBinomial(Distribution):
    """A count with more spread than a Poisson: its variance is `mean + mean^2 / dispersion`."""

    name = "negative_binomial"
    is_log_concave = True
    mean = Argument(NON_NEGATIVE, example=4, log_mean=_FROM_LOG)
    dispersion = Argument(POSITIVE, example=3)
    support = COUNT

    def log_density(self, x: Node) -> Node:
        mean, dispersion = self.mean, self.dispersion
        if is_huge(x, mean):
            odds = log(mean) - log(dispersion)
            return log_binomial(dispersion, x, -softplus(odds), -softplus(-odds)) - log1p(x / dispersion)
        is_logged = inside(mean, exp) is not None
        growth = softplus(log(mean) - log(dispersion)) if is_logged else log1p(mean * (1 / dispersion))
        return weighted(x, log(mean)) - (dispersion + x) * growth + log_rising_excess(dispersion, x) - log_gamma(x + 1)

    def log_tail(self, x: Node, upper: bool) -> Node:
        success, failure = (part / (self.mean + self.dispersion) for part in (self.dispersion, self.mean))
        if upper:
            return log_beta_lower(x + 1, self.dispersion, failure, success)
        return log_beta_lower(self.dispersion, x + 1, success, failure)

    def draw(self, noise: Noise) -> Node:
        return noise.poisson(noise.gamma(self.dispersion) * (self.mean / self.dispersion))


class Geometric(Distribution):
    """Failures before the first success, in trials that each succeed with probability `p`."""

    name = "geometric"
    is_log_concave = True
    p = Argument(PROBABILITY, example=0.3)
    support = COUNT

    def relations(self) -> list[tuple[str, Condition]]:
        return [("p", condition) for condition in POSITIVE.conditions(self.p)]

    def log_density(self, x: Node) -> Node:
        return weighted(x, log1p(-self.p)) + log(self.p)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return tail_from((x + 1) * log1p(-self.p), True, upper)

    def draw(self, noise: Noise) -> Node:
        return floor(noise.exponential() / -log1p(-self.p))


class DiscreteUniform(Distribution):
    """Each whole number from `lower` to `upper`, both included, is equally likely."""

    name = "discrete_uniform"
    is_log_concave = True
    lower = Argument(INTEGER, example=1)
    upper = Argument(INTEGER, example=6)

    @property
    def support(self) -> Domain:
        return Domain("a whole number from `lower` to `upper`", self.lower, self.upper, whole=True)

    def relations(self) -> list[tuple[str, Condition]]:
        return [("upper", Condition(self.upper >= self.lower, self.upper, "be at least 'lower',", bound=self.lower))]

    def log_density(self, x: Node) -> Node:
        return -log(self.upper - self.lower + 1)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return log(self.upper - x if upper else x - self.lower + 1) + self.log_density(x)

    def draw(self, noise: Noise) -> Node:
        return self.lower + floor((1 - noise.uniform()) * (self.upper - self.lower + 1))


class Categorical(Distribution):
    """One of K categories, numbered from 0."""

    name = "categorical"
    is_log_concave = True
    probs = Argument(
        SIMPLEX,
        example=[0.2, 0.5, 0.3],
        logits=(replace(BOUND, description="a vector", rank=1), lambda v: softmax(v, -1)),
    )

    @property
    def support(self) -> Domain:
        return _up_to(self.probs.shape[-1] - 1, "a whole number from 0 to K - 1")

    def log_density(self, x: Node) -> Node:
        x = _category(x, self.probs.shape[-1])
        if "logits" not in self.given or not (logits := stacked_columns(self.given["logits"])):
            return pick(log(self.probs), x)
        # Element by element this is one vectorised loop over the rows, with no matrix in memory.
        largest, chosen = detach(reduce(maximum, logits)), logits[0]
        for category, logit in enumerate(logits[1:], 1):
            chosen = where(equal(x, category), logit, chosen)
        return chosen - largest - log(reduce(add, (exp(logit - largest) for logit in logits)))

    def log_tail(self, x: Node, upper: bool) -> Node:
        return _summed_tail(log(self.probs), x, upper)

    def draw(self, noise: Noise) -> Node:
        running = cumsum(self.probs)
        return reduce_sum(running < (noise.uniform() * running[..., -1])[..., None], -1)


class OrderedLogistic(Distribution):
    """A rating from 0 to K - 1: how many of the K - 1 `cutpoints` lie below `eta` plus logistic noise."""

    name = "ordered_logistic"
    is_log_concave = True
    eta = Argument(REAL, example=0.5)
    cutpoints = Argument(ASCENDING, example=[-1, 0.5, 2])

    @property
    def support(self) -> Domain:
        return _up_to(self.cutpoints.shape[-1], "a whole number from 0 to K - 1")

    def _edges(self) -> tuple[Node, Node]:
        """Each category's lower and upper one."""
        end = filled((*self.cutpoints.shape[:-1], 1), math.inf)
        return concatenate([-end, self.cutpoints], -1), concatenate([self.cutpoints, end], -1)

    def log_density(self, x: Node) -> Node:
        low, high = self._edges()
        x = _category(x, low.shape[-1])
        return pick(log1mexp(low - high), x) - softplus(pick(low, x) - self.eta) - softplus(self.eta - pick(high, x))

    def log_tail(self, x: Node, upper: bool) -> Node:
        _, high = self._edges()
        margin = self.eta - pick(high, _category(x, high.shape[-1]))
        return -softplus(-margin if upper else margin)

    def draw(self, noise: Noise) -> Node:
        latent = self.eta + log(noise.exponential() / noise.exponential())
        return reduce_sum(self.cutpoints < latent[..., None], -1)
