"""Maps from unconstrained coordinates onto each kind of domain, with their Jacobians and inverses."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import (
    exp,
    inv_logit,
    is_finite,
    log,
    log1p,
    softplus,
    square,
    tanh,
    where,
)
from drawbridge.samplers.compiler.graph import Node, Scattered, constant, filled
from drawbridge.samplers.compiler.indexing import assemble, broadcast_to, concatenate, locate
from drawbridge.samplers.compiler.linear_algebra import cumsum
from drawbridge.samplers.compiler.totals import total
from drawbridge.samplers.distributions.domains import Domain
from drawbridge.samplers.distributions.multivariate import correlation_factor


class Constrained(NamedTuple):
    value: Node
    log_jacobian: Node
    """One number."""


class Transform:
    """The identity, which serves real and discrete values."""

    def __init__(self, domain: Domain, shape: Shape) -> None:
        self.shape = shape
        self.low, self.high = domain.bounds

    @property
    def coordinate_shape(self) -> Shape:
        return self.shape

    def constrain(self, u: Node) -> Constrained:
        return Constrained(u, constant(0))

    def unconstrain(self, x: Node) -> Node:
        return x


class Bounded(Transform):
    """exp from one bound, or inv_logit between two. In an array of bounds, some may be infinite."""

    def _by_bounds(
        self,
        free: Node,
        above: Callable[[Node], Node],
        below: Callable[[Node], Node],
        between: Callable[[Node, Node], Node],
    ) -> Node:
        def if_finite(bound: Node | None, bounded: Callable[[Node], Node], otherwise: Callable[[], Node]) -> Node:
            if bound is None:
                return otherwise()
            if bound.value is None or np.isfinite(bound.value).all():
                return bounded(bound)
            return where(is_finite(bound), bounded(where(is_finite(bound), bound, 0.0)), otherwise())

        return if_finite(
            self.low,
            lambda low: if_finite(self.high, lambda high: between(low, high), lambda: above(low)),
            lambda: if_finite(self.high, below, lambda: free),
        )

    def constrain(self, u: Node) -> Constrained:
        value = self._by_bounds(
            u, lambda low: low + exp(u), lambda high: high - exp(u), lambda low, high: low + (high - low) * inv_logit(u)
        )
        slopes = self._by_bounds(
            constant(0), lambda low: u, lambda high: u, lambda low, high: log(high - low) - softplus(u) - softplus(-u)
        )
        return Constrained(value, total(slopes, self.shape))

    def unconstrain(self, x: Node) -> Node:
        return self._by_bounds(
            x, lambda low: log(x - low), lambda high: log(high - x), lambda low, high: log(x - low) - log(high - x)
        )


class Simplex(Transform):
    """Stick breaking along the last axis, in log space. Zero is the centre."""

    @property
    def coordinate_shape(self) -> Shape:
        return (*self.shape[:-1], self.shape[-1] - 1)

    def _offsets(self) -> Node:
        return constant(np.log(np.arange(self.shape[-1] - 1, 0, -1)))

    def constrain(self, u: Node) -> Constrained:
        logits, edge = u - self._offsets(), filled((*self.shape[:-1], 1), 0)
        log_left = cumsum(-softplus(logits)) if self.shape[-1] > 2 else -softplus(logits)
        log_shares = concatenate([edge, log_left], -1) + concatenate([-softplus(-logits), edge], -1)
        return Constrained(exp(log_shares), total(log_shares, self.shape))

    def unconstrain(self, x: Node) -> Node:
        return log(x[..., :-1]) - log(cumsum(x[..., :0:-1])[..., ::-1]) + self._offsets()


class Ascending(Transform):
    """Positive gaps along the last axis. Between two bounds, the gaps are a simplex."""

    def _gaps(self) -> Simplex:
        return Simplex(Domain(""), (*self.shape[:-1], self.shape[-1] + 1))

    def constrain(self, u: Node) -> Constrained:
        low, high = self.low, self.high
        if low is not None and high is not None:
            gaps, log_jacobian = self._gaps().constrain(u)
            return Constrained(
                low + (high - low) * cumsum(gaps[..., :-1]), log_jacobian + total(log(high - low), self.shape)
            )
        if low is not None:
            return Constrained(low + cumsum(exp(u)), total(u, self.shape))
        if high is not None:
            return Constrained(high - cumsum(exp(u))[..., ::-1], total(u, self.shape))
        later = np.arange(self.shape[-1], dtype=float)
        return Constrained(cumsum(where(later, exp(u), u)), total(where(later, u, 0.0), self.shape))

    def unconstrain(self, x: Node) -> Node:
        low, high = (None if end is None else broadcast_to(end, (*self.shape[:-1], 1)) for end in (self.low, self.high))
        points = concatenate([each for each in (low, x, high) if each is not None], -1)
        gaps = points[..., 1:] - points[..., :-1]
        if low is not None:
            return log(gaps) if high is None else self._gaps().unconstrain(gaps / (high - low))
        return log(gaps[..., ::-1]) if high is not None else concatenate([x[..., :1], log(gaps)], -1)


class CorrelationCholesky(Transform):
    """tanh gives the partial correlations below the diagonal, row by row."""

    @property
    def coordinate_shape(self) -> Shape:
        return (*self.shape[:-2], math.comb(self.shape[-1], 2))

    def constrain(self, u: Node) -> Constrained:
        places = locate(self.shape, [..., *np.tril_indices(self.shape[-1], -1)])
        log_remainder = 2 * (math.log(2) - u - softplus(-2 * u))
        factor, log_left = correlation_factor(
            *(assemble(self.shape, [Scattered(each, *places)]) for each in (tanh(u), log_remainder))
        )
        below = constant(np.tri(self.shape[-1], k=-1))
        return Constrained(factor, total(log_remainder, u.shape) + total(log_left, self.shape, below))

    def unconstrain(self, x: Node) -> Node:
        log_left = log(cumsum(square(x)[..., ::-1])[..., ::-1])
        partial = (x * exp(-0.5 * log_left))[(..., *np.tril_indices(self.shape[-1], -1))]
        return 0.5 * (log1p(partial) - log1p(-partial))


_STRUCTURED: dict[str | None, type[Transform]] = {
    "simplex": Simplex,
    "ascending": Ascending,
    "correlation_cholesky": CorrelationCholesky,
}


def transform_for(domain: Domain, shape: Shape) -> Transform:
    is_free = domain.whole or domain.bounds == (None, None)
    return _STRUCTURED.get(domain.structure, Transform if is_free else Bounded)(domain, shape)
