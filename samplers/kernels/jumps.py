"""Moves for a target whose modes are known, in the spirit of Pompe et al. (2020).

Every point belongs to the mode whose Gaussian explains it best. Each mode has a local update tuned to its own width,
and a jump carries a point to the matching place in another mode, which tempering does badly when widths differ.
"""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import LANES, copy, dot, load, store, vector, vectors
from drawbridge.samplers.kernels.metric import Metric, displace, stretch
from drawbridge.samplers.kernels.routines import Routine, compiled
from drawbridge.samplers.kernels.stream import spend, uniform
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Update, Walker, apply, metropolis


@struct
class Region(Struct):
    centre: Floats
    state: Floats
    """The values of the discrete coordinates in it."""
    metric: Metric
    inverse: Metric
    """With the reciprocals of the metric's scale and stretches."""
    log_volume: float
    log_height: float
    chance: float
    """Of being chosen for a jump."""
    local: Update
    """Must be reversible, since a move that leaves the region is undone."""


@struct
class Jumps(Update):
    regions: list[Region]
    count: int
    difference: Floats
    saved_position: Floats
    saved_gradient: Floats

    def __init__(self, walker: Walker, regions: list[Region]) -> None:
        self.transition, self.regions, self.count = _transition.address, regions, len(regions)
        self.difference = vector(walker.size)
        self.saved_position, self.saved_gradient = vectors(2, len(walker.position))


@compiled
def _whitened(jumps: Jumps, region: Region, position: Floats) -> Floats:
    for i in range(0, region.inverse.width, LANES):
        store(jumps.difference, i, (load(position, i) - load(region.centre, i)) * load(region.inverse.scale, i))
    return stretch(region.inverse, jumps.difference)


@compiled
def _has_state(region: Region, walker: Walker, position: Floats) -> bool:
    same = True
    for i in range(walker.size, walker.coordinates):
        same &= position[i] == region.state[i - walker.size]
    return same


@compiled
def _locate(jumps: Jumps, walker: Walker, position: Floats) -> int:
    """Among the regions of the point's discrete state, or else the first region."""
    best, highest = 0, -math.inf
    for index in range(jumps.count):
        region = jumps.regions[index]
        if _has_state(region, walker, position):
            spend(walker.stream, region.inverse.cost + 4 * walker.width)
            whitened = _whitened(jumps, region, position)
            height = region.log_height - 0.5 * dot(whitened, whitened, walker.width)
            if height > highest:
                best, highest = index, height
    return best


@compiled
def _move_within(jumps: Jumps, walker: Walker, home: int) -> None:
    log_density = walker.log_density
    copy(walker.position, jumps.saved_position, walker.input_width)
    copy(walker.gradient, jumps.saved_gradient, walker.output_width)
    apply(jumps.regions[home].local, walker)
    if _locate(jumps, walker, walker.position) != home:
        copy(jumps.saved_position, walker.position, walker.input_width)
        copy(jumps.saved_gradient, walker.gradient, walker.output_width)
        walker.log_density = log_density


@Routine
def _transition(jumps: Jumps, walker: Walker) -> None:
    home = _locate(jumps, walker, walker.position)
    _move_within(jumps, walker, home)

    away, left = 0, uniform(walker.stream) - jumps.regions[0].chance
    while left >= 0.0 and away < jumps.count - 1:
        away += 1
        left -= jumps.regions[away].chance
    if away != home and _has_state(jumps.regions[home], walker, walker.position):
        source, target = jumps.regions[home], jumps.regions[away]
        copy(walker.position, walker.proposal, walker.input_width)
        displace(target.metric, target.centre, 1.0, _whitened(jumps, source, walker.position), jumps.difference)
        for i in range(walker.size):
            walker.proposal[i] = jumps.difference[i]
        for i in range(walker.size, walker.coordinates):
            walker.proposal[i] = target.state[i - walker.size]
        if _locate(jumps, walker, walker.proposal) == away:
            metropolis(walker, target.log_volume - source.log_volume + math.log(source.chance / target.chance))
