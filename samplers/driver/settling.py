"""Starts for a model with discrete parameters, whose peaks cannot be listed and weighed.

Many scattered points settle, by Gibbs sweeps and climbs in turn. The chains then start as far apart as any that are
not negligible, so that R-hat sees the regions that a sampler cannot travel between.
"""

import math

import numpy as np

from samplers.arrays import Floats
from samplers.driver.approximation import place
from samplers.driver.chains import Chain
from samplers.driver.posterior import Posterior
from samplers.driver.stranded import negligible_gap
from samplers.kernels.ascent import Ascent
from samplers.kernels.block import Block, advance
from samplers.kernels.climbs import Leg, climb_leg
from samplers.kernels.lanes import vector
from samplers.kernels.walker import Walker

ROUNDS, SWEEPS, ITERATIONS = 3, 3, 12
SEARCH_OPERATIONS = 2e10
"""Once this is spent, a search that has a few points for each chain ends."""


def settle(posterior: Posterior, scout: Chain, walker: Walker, candidates: Floats, chains: int) -> tuple[Floats, int]:
    """A point for each chain, and how many candidates were tried."""
    size, first = walker.size, walker.stream.evaluations
    sweeps = Block(posterior.conditionals(posterior.discrete).sweep(scout, np.empty(0)), walker.density, False, size)
    sweeps.draws, sweeps.thin = 1, SWEEPS
    leg = Leg(ascent=Ascent(size), reach=vector(size), iterations=ITERATIONS)
    points, heights, scales = [], [], []
    for candidate in candidates:
        place(walker, candidate)
        leg.ascent.scale[:size] = 1.0
        for _ in range(ROUNDS):
            # The climb comes first, since a sweep from a wild point would undo the scatter of the discrete values.
            if size:
                walker.stream.run(climb_leg, leg, walker)
            walker.stream.run(advance, sweeps, walker)
        points.append(walker.position[: walker.coordinates].copy())
        heights.append(walker.log_density)
        scales.append(leg.ascent.scale[:size].copy())
        if len(points) >= 2 * chains and (walker.stream.evaluations - first) * walker.density.cost > SEARCH_OPERATIONS:
            break

    order = np.argsort(heights, kind="stable")[::-1]
    worthy = [index for index in order if heights[index] >= heights[order[0]] - negligible_gap(walker)]
    units = np.append(np.median([scales[index] for index in worthy], axis=0), np.ones(walker.coordinates - size))
    worthy_points = np.array([points[index] for index in worthy])
    return worthy_points[_far_apart(worthy_points / units, chains)], len(points)


def _far_apart(points: Floats, count: int) -> list[int]:
    """The first point, then each time the one that is furthest from all those chosen."""
    chosen, distances = [0], np.full(len(points), math.inf)
    while len(chosen) < count:
        distances = np.fmin(distances, np.square(points - points[chosen[-1]]).sum(axis=1))
        chosen.append(int(distances.argmax()) if distances.any() else len(chosen) % len(points))
    return chosen
