"""Whether floating-point arithmetic, and not the model, has shaped the density where the chains are."""

import math
from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.compiler.graph import Node, evaluate, topological
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.language.model import Term
from drawbridge.samplers.posterior.space import term_total
from drawbridge.samplers.search.mass import is_negligible

MAX_NOISE = 0.2
"""In the log density. Errors of this size change no probability by more than a few percent, once they average out."""
MOST_WALLS = 6
"""The walls that the chains press hardest are examined. Each costs two evaluations of the model in NumPy."""
_HALVINGS = 30
"""Of a step across a wall. A quantity that really passes through zero there is still far above its rounding error."""
_ULPS = 8 * np.finfo(float).eps


def is_noisy(walker: Walker, widths: Floats) -> bool:
    """Whether the density is rough over a millionth of `widths`, or floats are too coarse to span them."""
    here = walker.position[: walker.size].copy()
    if np.spacing(abs(walker.log_density)) > MAX_NOISE or (widths < 20 * np.spacing(np.abs(here))).any():
        return True
    values = evaluate_at(walker, here + np.multiply.outer(np.arange(32) * 1e-6, widths))[0]
    # Fourth differences leave nothing of a smooth function, and multiply independent errors by about 8.
    return bool(np.isfinite(values).all() and np.sort(np.abs(np.diff(values, 4)))[14] > 8 * MAX_NOISE)


def false_wall(posterior: Posterior, walker: Walker, positions: Floats, widths: Floats) -> Term | None:
    """A term that rounds to an impossible value right beside the chains' `positions`, whose draws span `widths`."""
    centring, walls = positions[0, posterior.coordinates :], []
    affordable = budget.evaluations_within(budget.GLANCE, walker) // len(positions)
    for start in positions[:, : posterior.coordinates]:
        steps = np.array([step for step, _ in zip(_steps(start, positions, widths), range(affordable), strict=False)])
        ends = start + steps.reshape(-1, len(start))
        for end in ends[evaluate_at(walker, ends)[0] == -math.inf][:MOST_WALLS]:
            walls.append(_cross(walker, start, end))
    typical = evaluate_at(walker, positions[:, : posterior.coordinates])[0].min()
    pressed = [wall for wall in walls if not is_negligible(wall[0], typical, math.sqrt(posterior.size))]
    for _, inside, outside in sorted(pressed, key=lambda wall: -wall[0])[:MOST_WALLS]:
        if term := _rounded_term(posterior, *(posterior.input_values(each, centring) for each in (inside, outside))):
            return term
    return None


def _steps(start: Floats, positions: Floats, widths: Floats) -> Iterator[Floats]:
    """Past the draws' edge: along the lines to the other chains, which follow any ridge, and along each coordinate."""
    size = len(widths)
    for other in positions[:, :size]:
        if reach := np.abs((other - start[:size]) / widths).max():
            step = np.pad((other - start[:size]) / reach, (0, len(start) - size))
            yield from (step, -step)
    for coordinate, width in enumerate(widths):
        step = np.where(np.arange(len(start)) == coordinate, width, 0.0)
        yield from (step, -step)


def _cross(walker: Walker, inside: Floats, outside: Floats) -> tuple[float, Floats, Floats]:
    """The log density at the foot of the wall between two points, and a point close to it on each side."""
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if evaluate_at(walker, middle[None])[0][0] > -math.inf else (inside, middle)
    inside, outside = 2 * inside - outside, 2 * outside - inside
    return float(evaluate_at(walker, inside[None])[0][0]), inside, outside


def _rounded_term(posterior: Posterior, inside: dict[Node, Floats], outside: dict[Node, Floats]) -> Term | None:
    """A real wall is in the same place in NumPy as in compiled code, and no intermediate value collapses there."""
    terms = posterior.model.terms
    totals = posterior.space.lower([term_total(term) for term in terms])
    order = topological(totals)
    before, after = (dict(zip(order, evaluate(order, point), strict=True)) for point in (inside, outside))
    broken = {term: total for term, total in zip(terms, totals, strict=True) if not np.isfinite(after[total])}
    for term, total in broken.items():
        if not np.isfinite(before[total]) or any(_collapses(node, before, after) for node in topological([total])):
            return term
    # Otherwise only the compiled arithmetic failed, in the term that is nearest to failing.
    return None if broken else min(zip(terms, totals, strict=True), key=lambda pair: float(after[pair[1]]))[0]


def _collapses(node: Node, before: dict[Node, Floats], after: dict[Node, Floats]) -> bool:
    """Whether some element overflows, underflows, cancels to zero or saturates at one between the two points."""
    old, new = np.abs(before[node]), np.abs(after[node])
    operands = [np.abs(before[each]) for each in node.arguments if each.shape == node.shape]
    error = np.maximum(1e-290, _ULPS * np.max(operands, axis=0)) if operands else 1e-290
    collapses = (
        ((new == 0) & (old < error)) | ((new == math.inf) & (old > 1e290)) | ((new == 1) & (abs(old - 1) < _ULPS))
    )
    return bool((collapses & (old != new)).any())
