"""L-BFGS (Nocedal 1980), uphill, for densities at any scale and with cliffs."""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import LANES, add_scaled, copy, dot, load, multiply, offset, store, vectors
from drawbridge.samplers.kernels.routines import compiled
from drawbridge.samplers.kernels.stream import spend
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Walker, accept_proposal, evaluate

MEMORY = 8
LINE_SEARCH_TRIALS = 80


@struct
class Ascent(Struct):
    """Works in units of `scale`, a guess at the density's width along each coordinate, which is zero in the padding."""

    scale: Floats
    slope: Floats
    direction: Floats
    moves: Floats
    slope_changes: Floats
    curvatures: Floats
    coefficients: Floats
    pairs: int
    """How many moves have been remembered. Set it to zero after changing the position or the scale."""

    def __init__(self, size: int) -> None:
        self.scale, self.slope, self.direction = vectors(3, size)
        self.moves, self.slope_changes = vectors(2 * MEMORY, size).reshape(2, MEMORY, -1)
        self.curvatures, self.coefficients = vectors(2, MEMORY)


@compiled
def _choose_direction(ascent: Ascent, width: int) -> None:
    """The two-loop recursion."""
    direction, kept = ascent.direction, min(ascent.pairs, MEMORY)
    copy(ascent.slope, direction, width)
    for age in range(kept):
        k = (ascent.pairs - 1 - age) % MEMORY
        ascent.coefficients[k] = dot(offset(ascent.moves, k * width), direction, width) / ascent.curvatures[k]
        add_scaled(direction, -ascent.coefficients[k], offset(ascent.slope_changes, k * width), direction, width)
    if kept:
        k = (ascent.pairs - 1) % MEMORY
        change = offset(ascent.slope_changes, k * width)
        factor = ascent.curvatures[k] / dot(change, change, width)
    else:
        factor = 1.0 / max(1.0, math.sqrt(dot(direction, direction, width)))
    for i in range(0, width, LANES):
        store(direction, i, factor * load(direction, i))
    for age in range(kept):
        k = (ascent.pairs - kept + age) % MEMORY
        excess = dot(offset(ascent.slope_changes, k * width), direction, width) / ascent.curvatures[k]
        add_scaled(direction, ascent.coefficients[k] - excess, offset(ascent.moves, k * width), direction, width)


@compiled
def _search_line(ascent: Ascent, walker: Walker, rise: float) -> float:
    """Move to a point that meets the weak Wolfe conditions, or to the best found. Returns the length of the move."""
    width, move, start = walker.width, ascent.slope, walker.log_density
    multiply(ascent.scale, ascent.direction, move, width)
    low, high, length = 0.0, math.inf, 1.0
    for _ in range(LINE_SEARCH_TRIALS):
        add_scaled(walker.position, length - low, move, walker.proposal, width)
        log_density = evaluate(walker, walker.proposal, walker.proposal_gradient)
        new_rise = dot(walker.proposal_gradient, move, width)
        if log_density >= start + 1e-4 * length * rise and abs(new_rise) < math.inf:
            accept_proposal(walker, log_density)
            low = length
            if new_rise <= 0.9 * rise or high - low < 0.01 * low:
                break
        else:
            high = length
            if high * rise < 1e-9 or high - low < 0.01 * low:
                break
        if high == math.inf:
            length *= 4.0
        elif low > 0.0:
            length = 0.5 * (low + high)
        else:  # The top of the parabola through what is known.
            length *= max(0.1, 0.5 * length * rise / (length * rise + start - log_density))
    return low


@compiled
def ascend(ascent: Ascent, walker: Walker, iterations: int, tolerance: float) -> bool:
    """Climb. True once neither the last step nor the next gains `tolerance` in log density, or none can be taken."""
    width, gain = walker.width, 0.0
    copy(walker.position, walker.proposal, walker.input_width)
    for _ in range(iterations):
        spend(walker.stream, 20 * MEMORY * width)
        multiply(ascent.scale, walker.gradient, ascent.slope, width)
        _choose_direction(ascent, width)
        rise = dot(ascent.slope, ascent.direction, width)
        if not 0.0 < rise < math.inf or (ascent.pairs > 0 and max(rise, gain) < tolerance):
            return True
        k = ascent.pairs % MEMORY
        move, change = offset(ascent.moves, k * width), offset(ascent.slope_changes, k * width)
        copy(ascent.slope, change, width)
        before = walker.log_density
        length = _search_line(ascent, walker, rise)
        gain = walker.log_density - before
        if not gain > 0.0:
            return True
        for i in range(0, width, LANES):
            store(move, i, length * load(ascent.direction, i))
            store(change, i, load(change, i) - load(ascent.scale, i) * load(walker.gradient, i))
        ascent.curvatures[k] = dot(move, change, width)
        ascent.pairs = ascent.pairs + 1 if ascent.curvatures[k] > 0.0 else 0
    return False
