"""New draws from a distribution, as graphs."""

import math

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import sqrt, square, where
from drawbridge.samplers.compiler.graph import Node, filled
from drawbridge.samplers.compiler.indexing import broadcast_to, concatenate
from drawbridge.samplers.compiler.linear_algebra import cholesky, matmul, solve_lower
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.distributions.domains import all_hold
from drawbridge.samplers.distributions.multivariate import MultivariateNormal, MultivariateStudentT
from drawbridge.samplers.language.source import Fault


def drawn(distribution: Distribution, shape: Shape, clock: Node | None = None) -> Node:
    """A new draw for each element. It is NaN where the distribution's arguments are not valid."""
    rank = len(distribution.event_shape)
    draw = distribution.draw(Noise(shape[: len(shape) - rank], clock))
    valid = all_hold([each for each in distribution.conditions() if each.holds.value is None])[(..., *[None] * rank)]
    return broadcast_to(where(valid, draw, math.nan), shape)


def continued(distribution: Distribution, known: Node, as_mean: bool = False) -> Node:
    """A joint draw whose first elements are `known`, and whose others are drawn given those, or are their mean.

    A lower triangular factor makes the first elements from the first shocks alone. So those shocks are solved for,
    and only the others are new.
    """
    if isinstance(distribution, MultivariateStudentT):
        centre, factor = distribution.loc, cholesky(distribution.scale)
    elif isinstance(distribution, MultivariateNormal) and distribution.given.keys() & {"cov", "cholesky"}:
        centre, factor = distribution.mean, distribution.factor
    else:
        raise Fault(
            "only a multivariate normal or Student t with a covariance or its Cholesky factor says how new rows go "
            "with the fitted ones. Fit again with the new rows added and their outcome null"
        )
    if factor.ndim > 2 or centre.ndim > 1 or known.ndim > 1:
        raise Fault("several joint draws cannot be continued at once. Give each a statement of its own")
    old, added = known.size, (distribution.event_shape[0] - known.size,)
    shocks = solve_lower(factor, concatenate([known, filled(added, 0)], 0) - centre)[:old]
    fresh = filled(added, 0) if as_mean else Noise(added).normal()
    if isinstance(distribution, MultivariateStudentT) and not as_mean:
        df = distribution.df
        fresh = fresh * sqrt((df + reduce_sum(square(shocks))) / (2 * Noise(()).gamma((df + old) / 2)))
    return concatenate([known, (centre + matmul(factor, concatenate([shocks, fresh], 0)))[old:]], 0)
