"""Splits a leapfrog step that is too long for where it is taken, as WALNUTS does (Bou-Rabee et al. 2025).

A step is halved until the energy stays within a tolerance along it. If no halving serves, as at a jump in the density,
the whole step stands. Either way the step counts only if the same choice would be made on the way back.
"""

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import add_scaled, copy, dot, multiply, vectors
from drawbridge.samplers.kernels.metric import Metric, displace, stretch
from drawbridge.samplers.kernels.routines import compiled
from drawbridge.samplers.kernels.stream import spend
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Walker, evaluate

TOLERANCE, SHORT_SHARE = 2.0, 0.25
"""For a density that is known to curve sharply somewhere."""


@struct
class Refinement(Struct):
    max_halvings: int
    """With none, steps are never split."""
    tolerance: float
    short_share: float
    """So many transitions take far shorter steps, to cross places where the split keeps changing."""
    tries: int
    failures: int
    """The tries in which no halving served."""

    origin: Floats
    """With `origin_momentum`, where a step starts."""
    origin_momentum: Floats

    # Where the last integration ended.
    position: Floats
    momentum: Floats
    gradient: Floats
    force: Floats
    log_density: float
    energy: float

    def __init__(self, walker: Walker, max_halvings: int) -> None:
        self.tolerance, self.short_share = TOLERANCE, SHORT_SHARE * (max_halvings > 0)
        self.max_halvings, buffers = max_halvings, vectors(6, len(walker.position))
        self.origin, self.origin_momentum, self.position, self.momentum, self.gradient, self.force = buffers


@compiled
def _measure(state: Refinement, metric: Metric, walker: Walker, kick: float) -> None:
    """Evaluate the density at `position`, and kick the momentum."""
    width = walker.width
    spend(walker.stream, 2 * metric.cost)
    state.log_density = evaluate(walker, state.position, state.gradient)
    multiply(metric.scale, state.gradient, state.force, width)
    copy(stretch(metric, state.force), state.force, width)
    add_scaled(state.momentum, kick, state.force, state.momentum, width)
    state.energy = 0.5 * dot(state.momentum, state.momentum, width) - state.log_density


@compiled
def fewest_halvings(state: Refinement, metric: Metric, walker: Walker, step: float, least: int, most: int) -> int:
    """Those from `least` to `most` that first keep the energy within the tolerance, or -1.

    `origin_momentum` is half of the whole step ahead of `origin`, as the leapfrog keeps it.
    """
    copy(walker.position, state.position, walker.input_width)
    for halvings in range(least, most + 1):
        copy(state.origin, state.position, walker.width)
        copy(state.origin_momentum, state.momentum, walker.width)
        _measure(state, metric, walker, -0.5 * step)
        short_step, lowest, highest = step / (1 << halvings), state.energy, state.energy
        for _ in range(1 << halvings):
            add_scaled(state.momentum, 0.5 * short_step, state.force, state.momentum, walker.width)
            displace(metric, state.position, short_step, state.momentum, state.position)
            _measure(state, metric, walker, 0.5 * short_step)
            if not highest - state.tolerance <= state.energy <= lowest + state.tolerance:
                break
            lowest, highest = min(lowest, state.energy), max(highest, state.energy)
        else:
            return halvings
    return -1
