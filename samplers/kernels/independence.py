"""Metropolis-Hastings with proposals that ignore the current point (Tierney 1994), so that many are evaluated at once.

A proposal comes from one of a few components, as centre + A warp(z). Each axis has its own piecewise linear warp. z is
standard normal, but for a small share that is Student's t, which keeps the target's density over the proposal's bounded
far out (Hesterberg 1995).
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.batches import Batches, evaluate_points
from drawbridge.samplers.kernels.lanes import offset, vector
from drawbridge.samplers.kernels.metric import Metric, displace, stretch
from drawbridge.samplers.kernels.routines import Routine, compiled, inlined
from drawbridge.samplers.kernels.stream import fill_normal, spend, uniform
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Update, Walker, count_acceptance

REACH, PIECES = 4.0, 32
KNOTS = np.linspace(-REACH, REACH, PIECES + 1)
"""The values of z at which a warp is given. Its end pieces go on for ever."""
WIDE_SHARE = 0.04
"""Of proposals, that have Student's t with 4 degrees of freedom. Each run then sends over a hundred to the tails."""
_SPACING = 2 * REACH / PIECES


@struct
class Proposer(Struct):
    """One component."""

    share: float
    log_height: float
    """Of its share, over the determinant of A."""
    centre: Floats
    metric: Metric
    inverse: Metric
    warps: Floats
    """Shaped (axis, knot), and ascending along each axis."""
    log_slopes: Floats
    """Shaped (axis, piece)."""
    log_wide: float
    """The log of the wide part's density over the normal part's, at z = 0."""
    noise: Floats
    point: Floats

    def __init__(self, centre: Floats, metric: Metric, inverse: Metric, warps: Floats) -> None:
        size = len(centre)
        self.centre, self.noise, self.point = vector(size), vector(size), vector(size)
        self.centre[:size] = centre
        self.metric, self.inverse = metric, inverse
        self.warps, self.log_slopes = warps.ravel(), np.log(np.diff(warps) / _SPACING).ravel()
        self.log_wide = math.log(WIDE_SHARE / (1 - WIDE_SHARE)) + math.lgamma(2 + size / 2) - size / 2 * math.log(2)


@compiled
def _propose(proposer: Proposer, walker: Walker, point: Floats) -> None:
    stream, noise, spread = walker.stream, proposer.noise, 1.0
    if uniform(stream) < WIDE_SHARE:
        spread = math.sqrt(-2.0 / math.log(uniform(stream) * uniform(stream)))
    fill_normal(stream, noise, walker.size)
    for axis in range(walker.size):
        place = (spread * noise[axis] + REACH) / _SPACING
        piece = int(min(max(place, 0.0), PIECES - 1.0))
        ends = offset(proposer.warps, axis * (PIECES + 1) + piece)
        noise[axis] = ends[0] + (place - piece) * (ends[1] - ends[0])
    displace(proposer.metric, proposer.centre, 1.0, noise, proposer.point)
    for i in range(walker.size):
        point[i] = proposer.point[i]


@inlined
def _log_sum(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


@compiled
def _log_density(proposer: Proposer, size: int, point: Floats) -> float:
    """Times its share, and up to a constant that all components have."""
    for i in range(size):
        proposer.point[i] = (point[i] - proposer.centre[i]) * proposer.inverse.scale[i]
    warped, squares, log_slope = stretch(proposer.inverse, proposer.point), 0.0, 0.0
    for axis in range(size):
        knots, piece, step = offset(proposer.warps, axis * (PIECES + 1)), 0, PIECES // 2
        while step:
            piece += step * (warped[axis] >= knots[piece + step])
            step //= 2
        z = (piece + (warped[axis] - knots[piece]) / (knots[piece + 1] - knots[piece])) * _SPACING - REACH
        squares += z * z
        log_slope += proposer.log_slopes[axis * PIECES + piece]
    normal, wide = -0.5 * squares, proposer.log_wide - (2 + size / 2) * math.log1p(squares / 4)
    return _log_sum(normal, wide) - log_slope + proposer.log_height


@struct
class Independence(Update):
    """It needs no gradient, and leaves the walker's stale."""

    proposers: list[Proposer]
    components: int
    batches: Batches
    """Its points are the proposals, of which `waiting` have not yet had their turn."""
    waiting: int
    log_weights: Floats
    """The target's density over the proposal's, for the latest `capacity` proposals, as a ring."""
    capacity: int
    proposed: int
    held: Floats
    """The position whose weight is `log_weight`."""
    log_weight: float

    def __init__(self, proposers: list[Proposer], batches: Batches, capacity: int) -> None:
        self.transition, self.batches = _transition.address, batches
        self.proposers, self.components = proposers, len(proposers)
        batches.count = batches.lanes
        batches.points, batches.values = np.empty((batches.count, batches.columns)), np.empty(batches.count)
        self.log_weights, self.capacity = np.empty(capacity), capacity
        self.held = np.full(batches.columns, math.nan)

    def latest_log_weights(self) -> Floats:
        return self.log_weights[: self.proposed]


@compiled
def _log_proposal(update: Independence, size: int, point: Floats) -> float:
    total = _log_density(update.proposers[0], size, point)
    for component in range(1, update.components):
        total = _log_sum(total, _log_density(update.proposers[component], size, point))
    return total


@Routine
def _transition(update: Independence, walker: Walker) -> None:
    batches, size = update.batches, walker.size
    has_moved = False
    for i in range(size):
        has_moved |= walker.position[i] != update.held[i]
        update.held[i] = walker.position[i]
    if has_moved:
        update.log_weight = walker.log_density - _log_proposal(update, size, walker.position)
    if not update.waiting:
        for number in range(batches.count):
            component, left = 0, uniform(walker.stream) - update.proposers[0].share
            while left >= 0 and component + 1 < update.components:
                component += 1
                left -= update.proposers[component].share
            _propose(update.proposers[component], walker, offset(batches.points, number * size))
        spend(walker.stream, (1 + update.components) * batches.count * update.proposers[0].metric.cost)
        evaluate_points(batches, walker)
        update.waiting = batches.count

    update.waiting -= 1
    point, log_density = offset(batches.points, update.waiting * size), batches.values[update.waiting]
    log_weight = log_density - _log_proposal(update, size, point)
    update.log_weights[update.proposed % update.capacity] = log_weight
    update.proposed += 1
    is_accepted = uniform(walker.stream) < math.exp(log_weight - update.log_weight)
    if is_accepted:
        for i in range(size):
            walker.position[i] = update.held[i] = point[i]
        walker.log_density, update.log_weight = log_density, log_weight
    count_acceptance(walker, 1.0 * is_accepted)
