"""Sets of values: what an argument may be, and where a distribution has its mass."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from drawbridge.samplers.compiler.elementwise import (
    absolute,
    equal,
    floor,
    is_finite,
    maximum,
    minimum,
    not_equal,
    square,
)
from drawbridge.samplers.compiler.graph import Node, Operand, as_node, constant
from drawbridge.samplers.compiler.indexing import diagonal
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.linear_algebra import cholesky
from drawbridge.samplers.compiler.reductions import reduce_max, reduce_sum

Structure = Literal["simplex", "ascending", "positive_definite", "cholesky", "correlation_cholesky"]
_SUM_TOLERANCE = 1e-6


class Condition(NamedTuple):
    """`holds` must be true everywhere. It is checked at once if constant, and otherwise at every step."""

    holds: Node
    subject: Node
    """What to show where it fails."""
    demand: str
    """Completes "must ..."."""
    event_rank: int = 0
    """How many last axes of `holds` lie within one draw."""
    bound: Node | None = None
    """To show after the demand."""


@dataclass(frozen=True, eq=False)
class Domain:
    description: str
    low: Operand = -math.inf
    high: Operand = math.inf
    excludes_ends: bool = False
    whole: bool = False
    rank: int = 0
    """0 for numbers, 1 for vectors, 2 for matrices."""
    structure: Structure | None = None
    allows_infinity: bool = False

    @property
    def bounds(self) -> tuple[Node | None, Node | None]:
        """None where there is no bound."""
        low, high = as_node(self.low), as_node(self.high)
        return None if interval(low)[1] == -math.inf else low, None if interval(high)[0] == math.inf else high

    def within(self, low: Node | None, high: Node | None) -> Domain:
        own_low, own_high = self.bounds
        if low is not None and own_low is not None and interval(low)[0] < interval(own_low)[1]:
            low = maximum(low, own_low)
        if high is not None and own_high is not None and interval(high)[1] > interval(own_high)[0]:
            high = minimum(high, own_high)
        return replace(self, low=self.low if low is None else low, high=self.high if high is None else high)

    def conditions(self, x: Node, trust_intervals: bool = True) -> list[Condition]:
        """What `x` must meet, less what its interval proves."""
        least, most = interval(x) if trust_intervals else (-math.inf, math.inf)
        found = []
        if x.value is not None and not self.allows_infinity:
            found.append(Condition(is_finite(x), x, "be finite", self.rank))
        if self.whole:
            found.append(Condition(equal(floor(x), x), x, "be a whole number", self.rank))
        low, high = self.bounds
        strict = self.excludes_ends and x.value is not None
        if low is not None and (strict or least < interval(low)[1]):
            found.append(
                Condition(x > low if strict else x >= low, x, "be above" if strict else "be at least", self.rank, low)
            )
        if high is not None and (strict or most > interval(high)[0]):
            found.append(
                Condition(x < high if strict else x <= high, x, "be below" if strict else "be at most", self.rank, high)
            )
        return found + self._structure_conditions(x)

    def _structure_conditions(self, x: Node) -> list[Condition]:
        if self.structure == "simplex":
            total = reduce_sum(x, -1)
            return [Condition(absolute(total - 1) < _SUM_TOLERANCE, total, "sum to 1")]
        if self.structure == "ascending":
            return [Condition(x[..., 1:] > x[..., :-1], x[..., 1:], "ascend", 1)]
        if self.structure == "positive_definite" and x.value is not None:  # Otherwise the density is NaN.
            corner = cholesky(x)[..., 0, 0]
            return [Condition(corner > 0, x, "be symmetric and positive definite")]
        found = []
        if self.structure in ("cholesky", "correlation_cholesky"):
            above = constant(1 - np.tri(x.shape[-1]))
            found.append(Condition(equal(x * above, 0), x, "be zero above its diagonal", 2))
            found.append(Condition(diagonal(x) > 0, diagonal(x), "have a positive diagonal", 1))
        if self.structure == "correlation_cholesky":
            lengths = reduce_sum(square(x), -1)
            found.append(Condition(absolute(lengths - 1) < _SUM_TOLERANCE, lengths, "have rows of length 1", 1))
        return found


def all_hold(conditions: list[Condition]) -> Node:
    """One truth for each draw."""
    result = constant(1)
    for holds, _, _, event_rank, _ in conditions:
        if holds.value is None or not holds.value.all():
            if event_rank:
                holds = equal(reduce_max(not_equal(holds, 1), range(-event_rank, 0)), 0)
            result = holds if result.is_number(1) else result & holds
    return result


REAL = Domain("any number")
BOUND = Domain("any number, or infinite", allows_infinity=True)
POSITIVE = Domain("above 0", low=0, excludes_ends=True)
NON_NEGATIVE = Domain("0 or more", low=0)
PROBABILITY = Domain("from 0 to 1", low=0, high=1)
INTEGER = Domain("a whole number", whole=True)
COUNT = Domain("a whole number, 0 or more", low=0, whole=True)
SIZE = Domain("a whole number, 2 or more, from data", low=2, whole=True)
VECTOR = Domain("a vector", rank=1)
POSITIVE_VECTOR = replace(POSITIVE, description="a vector, each above 0", rank=1)
SIMPLEX = Domain("a vector of shares that sum to 1", low=0, rank=1, structure="simplex")
ASCENDING = Domain("an ascending vector", rank=1, structure="ascending")
POSITIVE_DEFINITE = Domain("a symmetric, positive definite matrix", rank=2, structure="positive_definite")
CHOLESKY = Domain("a lower triangular matrix with a positive diagonal", rank=2, structure="cholesky")
