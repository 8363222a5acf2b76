"""Climbs from many starts, and keeps the distinct peaks that they reach."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.ascent import Ascent, ascend
from drawbridge.samplers.kernels.lanes import LANES, copy, load, offset, store, total, vector, vectors, zeros
from drawbridge.samplers.kernels.probes import measure_scale
from drawbridge.samplers.kernels.routines import Routine, compiled
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Walker, evaluate, refresh

NO_PEAK, OUTSIDE, NOT_TRIED = -1, -2, -3
"""In place of a peak's number: the climb ran out of steps, its start had no finite density, or the budget ran out."""
FIRST_STAGE, STAGES = 25, 6
"""Iterations double from stage to stage, to about 1,600 in all."""
ROUGH, FINE = 1e-2, 1e-4
"""Gains in log density at which a climb stops: about a tenth and a hundredth of a standard deviation from the top."""


@struct
class Climbs(Struct):
    ascent: Ascent
    reach: Floats

    starts: Floats
    """Shaped (start, width), as are the peaks' `positions` and `scales`."""
    count: int
    outcomes: Integers
    """For each start, the peak that it led to."""
    last_evaluation: int
    """Once the stream has counted so many, no climb begins, and a long one goes on only for a first peak."""

    peaks: int
    capacity: int
    positions: Floats
    scales: Floats
    log_densities: Floats

    def __init__(self, size: int) -> None:
        self.ascent, self.reach = Ascent(size), vector(size)
        self.positions, self.scales, self.log_densities = vectors(0, size), vectors(0, size), np.zeros(0)

    def reserve(self, capacity: int) -> None:
        """Make room for this many peaks in all."""
        positions, scales = vectors(2 * capacity, len(self.reach)).reshape(2, capacity, -1)
        positions[: self.peaks], scales[: self.peaks] = self.positions[: self.peaks], self.scales[: self.peaks]
        self.positions, self.scales, self.capacity = positions, scales, capacity
        self.log_densities = np.append(self.log_densities[: self.peaks], np.zeros(capacity - self.peaks))


@compiled
def _known_peak(climbs: Climbs, walker: Walker) -> int:
    """The nearest peak, if the log density is concave on the way there."""
    width, nearest, least = walker.width, NO_PEAK, math.inf
    for peak in range(climbs.peaks):
        distance = 0.0
        for i in range(walker.size):
            steps = (walker.position[i] - climbs.positions[peak * width + i]) / climbs.scales[peak * width + i]
            distance += steps * steps
        if distance < least:
            nearest, least = peak, distance
    if nearest == NO_PEAK or least < 0.01:
        return nearest
    share = 0.382  # Irrational, near enough, so that it misses evenly spaced peaks.
    for i in range(0, width, LANES):
        here = load(walker.position, i)
        store(walker.proposal, i, here + share * (load(offset(climbs.positions, nearest * width), i) - here))
    chord = walker.log_density + share * (climbs.log_densities[nearest] - walker.log_density)
    return nearest if evaluate(walker, walker.proposal, walker.proposal_gradient) > chord - 0.1 else NO_PEAK


@compiled
def _keep_peak(climbs: Climbs, walker: Walker, peak: int) -> None:
    copy(walker.position, offset(climbs.positions, peak * walker.width), walker.width)
    copy(climbs.ascent.scale, offset(climbs.scales, peak * walker.width), walker.width)
    climbs.log_densities[peak] = walker.log_density


@compiled
def _climb(climbs: Climbs, walker: Walker) -> int:
    """Stages of growing length, with the scale measured anew for each, until a whole stage gains nothing."""
    ascent = climbs.ascent
    for stage in range(STAGES):
        before, ascent.pairs = walker.log_density, 0
        ended = ascend(ascent, walker, FIRST_STAGE << stage, FINE if stage else ROUGH)
        if ended:
            peak = _known_peak(climbs, walker)
            if peak != NO_PEAK and walker.log_density < climbs.log_densities[peak] + 0.5:
                return peak
            if stage > 0 and walker.log_density - before < 10 * ROUGH:
                if peak == NO_PEAK and climbs.peaks < climbs.capacity:
                    peak = climbs.peaks
                    climbs.peaks += 1
                if peak != NO_PEAK:
                    _keep_peak(climbs, walker, peak)
                return peak
        if stage > 0 and climbs.peaks and walker.stream.evaluations >= climbs.last_evaluation:
            break
        measure_scale(walker, ascent.scale, climbs.reach)
    return NO_PEAK


@compiled
def _is_inside(walker: Walker) -> bool:
    slopes = zeros()
    for i in range(0, walker.width, LANES):
        slopes += 0.0 * load(walker.gradient, i)
    return walker.log_density > -math.inf and not math.isnan(total(slopes))


@Routine
def climb_all(climbs: Climbs, walker: Walker) -> None:
    for start in range(climbs.count):
        if walker.stream.evaluations >= climbs.last_evaluation or walker.stream.stopped:
            climbs.outcomes[start] = NOT_TRIED
            continue
        for i in range(walker.size):
            walker.position[i] = climbs.starts[start * walker.width + i]
            climbs.ascent.scale[i] = climbs.scales[i] if climbs.peaks else 1.0
        refresh(walker)
        climbs.outcomes[start] = _climb(climbs, walker) if _is_inside(walker) else OUTSIDE


@struct
class ClimbStage(Struct):
    """Part of one climb, for a caller that looks around on the way up."""

    ascent: Ascent
    reach: Floats
    iterations: int
    ended: bool


@Routine
def climb_stage(stage: ClimbStage, walker: Walker) -> None:
    """Climb, then measure the scale at the point reached."""
    stage.ascent.pairs = 0
    stage.ended = ascend(stage.ascent, walker, stage.iterations, ROUGH)
    measure_scale(walker, stage.ascent.scale, stage.reach)


@Routine
def climb_only(stage: ClimbStage, walker: Walker) -> None:
    """For a function that may have no top, and so no scale."""
    stage.ascent.pairs = 0
    stage.ended = ascend(stage.ascent, walker, stage.iterations, FINE)
