"""Distributions that are made from another: mixtures, extra zeros, and truncation."""

import math
from dataclasses import replace
from typing import Self

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import equal, floor, log, log1mexp, logaddexp, maximum, minimum, where
from drawbridge.samplers.compiler.graph import Node, as_node, constant, shape_text
from drawbridge.samplers.compiler.indexing import pick
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import logsumexp, reduce_max
from drawbridge.samplers.distributions.continuous import Flat, VonMises
from drawbridge.samplers.distributions.discrete import Categorical
from drawbridge.samplers.distributions.distribution import Argument, ArgumentError, BatchMap, Distribution, Inner
from drawbridge.samplers.distributions.domains import BOUND, PROBABILITY, SIMPLEX, Condition, Domain


class Mixture(Distribution):
    """A draw from one of several components. The last axis of the arguments of `dist` runs over them."""

    name = "mixture"
    weights = Argument(SIMPLEX, example=[0.3, 0.7])
    dist = Inner(example="normal([-1, 2], [0.7, 1])")

    @property
    def event_shape(self) -> Shape:
        return self.dist.event_shape

    @property
    def inner_batch_shape(self) -> Shape:
        components = self.dist.batch_shape
        if components[-1:] not in ((), (1,), self.weights.shape[-1:]):
            raise ArgumentError(
                "weights",
                f"'weights' has shape {shape_text(self.weights.shape)} and the components {shape_text(components)}, "
                "but their last axes must match",
            )
        return components[:-1]

    @property
    def support(self) -> Domain:
        inner = self.dist.support
        axis = -1 - inner.rank
        low, high = (as_node(end) for end in (inner.low, inner.high))
        return replace(
            inner,
            description="that of `dist`",
            low=-reduce_max(-low, axis) if low.ndim >= -axis else low,
            high=reduce_max(high, axis) if high.ndim >= -axis else high,
        )

    def _by_component(self, x: Node) -> Node:
        return x[(..., None, *[slice(None)] * len(self.event_shape))] if x.shape else x

    def conditions(self) -> list[Condition]:
        inner = [each._replace(event_rank=min(each.event_rank + 1, each.holds.ndim)) for each in self.dist.conditions()]
        return [condition for _, condition in self.own_conditions()] + inner

    def support_conditions(self, x: Node) -> list[Condition]:
        periodic = isinstance(self.dist, VonMises)
        return self.dist.support_conditions(x) if periodic else self.support.conditions(x)

    def log_probability(self, x: Node) -> Node:
        return self.log_density(x)

    def log_density(self, x: Node) -> Node:
        return logsumexp(log(self.weights) + self.dist.log_probability(self._by_component(x)), -1)

    def log_tail(self, x: Node, upper: bool) -> Node:
        return logsumexp(log(self.weights) + self.dist.log_cumulative(self._by_component(x), upper), -1)

    def draw(self, noise: Noise) -> Node:
        every = self.dist.draw(noise.reshaped((*noise.shape, self.weights.shape[-1])))
        return pick(every, Categorical(probs=self.weights).draw(noise), len(self.event_shape))

    def map_batch(self, function: BatchMap) -> Self:
        inner = self.dist.map_batch(lambda node, rank: function(node, rank + 1))
        return type(self)(inner, weights=function(self.weights, 1))


class ZeroInflated(Distribution):
    """0 with probability `p_zero`, and otherwise a draw from `dist`, which may be 0 as well."""

    name = "zero_inflated"
    is_log_concave = True  # Unlike a mixture's, its branches cannot trade places, and the sure 0 has no peak to climb.
    p_zero = Argument(PROBABILITY, example=0.3)
    dist = Inner(example="poisson(4)")

    @property
    def support(self) -> Domain:
        inner = self.dist.support
        if inner.rank:
            raise ArgumentError("dist", f"{self.name} needs a distribution of single numbers")
        return Domain("0, and that of `dist`", minimum(inner.low, 0), maximum(inner.high, 0), whole=inner.whole)

    @property
    def has_atom(self) -> bool:
        return not self.dist.support.whole

    @property
    def otherwise(self) -> Distribution:
        return self.dist

    def log_density(self, x: Node) -> Node:
        zero, rest = log(self.p_zero), log(1 - self.p_zero)
        if not self.has_atom:
            zero = logaddexp(zero, rest + self.dist.log_probability(constant(0)))
        return where(equal(x, 0), zero, rest + self.dist.log_probability(x))

    def log_tail(self, x: Node, upper: bool) -> Node:
        rest = log(1 - self.p_zero) + self.otherwise.log_cumulative(x, upper)
        return logaddexp(rest, where(x < 0 if upper else x >= 0, log(self.p_zero), -math.inf))

    def draw(self, noise: Noise) -> Node:
        return where(noise.uniform() <= self.p_zero, 0.0, self.otherwise.draw(noise))


class Hurdle(ZeroInflated):
    """0 with probability `p_zero`, and otherwise a draw from `dist` that is not 0."""

    name = "hurdle"

    @property
    def otherwise(self) -> Distribution:
        return self.dist if self.has_atom else Truncated(self.dist, lower=constant(1))

    def log_density(self, x: Node) -> Node:
        rest = log(1 - self.p_zero) + self.dist.log_probability(x)
        if not self.has_atom:
            if interval(as_node(self.dist.support.low))[0] < 0:
                raise ArgumentError("dist", "a discrete distribution in a hurdle cannot be negative")
            rest = rest - log1mexp(self.dist.log_probability(constant(0)))
        return where(equal(x, 0), log(self.p_zero), rest)


class Truncated(Distribution):
    """`dist`, kept between inclusive bounds, either of which may be absent. It is written as a modifier."""

    is_log_concave = True
    lower = Argument(BOUND, example=None)
    upper = Argument(BOUND, example=None)
    dist = Inner(example="")

    def _ends(self) -> tuple[Node | None, Node | None]:
        low, high = Domain("", self.given.get("lower", -math.inf), self.given.get("upper", math.inf)).bounds
        if self.dist.support.whole:
            return None if low is None else -floor(-low), None if high is None else floor(high)
        return low, high

    @property
    def support(self) -> Domain:
        if self.dist.event_shape:
            raise ArgumentError(next(iter(self.given)), "only a distribution of single numbers can be truncated")
        return replace(self.dist.support.within(*self._ends()), excludes_ends=False)

    def relations(self) -> list[tuple[str, Condition]]:
        low, high = self.support.bounds
        if low is None or high is None:
            return []
        holds = high >= low if self.support.whole else high > low
        return [(list(self.given)[-1], Condition(holds, high, "leave room above the least possible value,", bound=low))]

    def support_conditions(self, x: Node) -> list[Condition]:
        return self.dist.support_conditions(x) + BOUND.within(*self._ends()).conditions(x)

    def _log_mass(self, after: Node | None, up_to: Node | None) -> Node:
        """log P(after < X <= up_to) under `dist`."""
        tail = self.dist.log_cumulative
        if up_to is None:
            return constant(0) if after is None else tail(after, True)
        if after is None:
            return tail(up_to, False)
        return self.dist.log_between(after, up_to)

    def _range(self) -> tuple[Node | None, Node | None]:
        """The bounds, as the half-open range that `_log_mass` takes."""
        low, high = self._ends()
        if low is not None and self.dist.support.whole:
            low = low - 1
        elif low is not None and self.has_atom:
            low = where(equal(low, 0), -math.ulp(0), low)
        return low, high

    def log_density(self, x: Node) -> Node:
        return self.dist.log_density(x) - (0.0 if isinstance(self.dist, Flat) else self._log_mass(*self._range()))

    def log_tail(self, x: Node, upper: bool) -> Node:
        after, up_to = self._range()
        return (self._log_mass(x, up_to) if upper else self._log_mass(after, x)) - self._log_mass(after, up_to)

    def draw(self, noise: Noise) -> Node:
        """By inversion in log space, so it is exact however far out the bounds are."""
        return self.invert(-noise.exponential(), noise.shape)
