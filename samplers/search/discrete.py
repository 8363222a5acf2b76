"""The search in a model with discrete parameters.

Where they have few states in all, each state's modes are found and weighed. Otherwise many scattered points settle, by
Gibbs sweeps and climbs in turn. The chains then start as far apart as any that are not negligible, so that R-hat sees
the regions that a sampler cannot travel between. If the discrete coordinates are few, as change points are, a sample of
the settled states is weighed too, so that chains can jump between those regions.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.budget import SEARCH, evaluations_within
from drawbridge.samplers.chains.conditionals import finite_range
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.kernels.ascent import Ascent
from drawbridge.samplers.kernels.climbs import ClimbStage, climb_stage
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import place
from drawbridge.samplers.search.exploration import Explorer, Landscape
from drawbridge.samplers.search.mass import is_negligible, rough_error
from drawbridge.samplers.search.modes import MAX_MODES, MIN_CLIMBS, Mode, largest_first
from drawbridge.samplers.search.stranded import DiscreteSweeps

ROUNDS, SWEEPS, ITERATIONS = 3, 2, 10
"""Short, since the sweeps and the climb of each round move the peak that the other aims at."""
MAX_STAGES = 4
"""After each stage of `ROUNDS`, the better half of the points that are still rising go on."""
FEW_COORDINATES = 5
"""With more, a chain would seldom stand on any one state, and so seldom jump."""
SAMPLED_STATES = 4
"""So many that lie far apart stand for the regions, and as many of the commonest make jumps frequent."""
ISOLATION = 2.0
"""A state is isolated if its mass exceeds by this, in logs, what the chance of a Gibbs update into it suggests."""


def few_states(posterior: Posterior) -> list[tuple[float, ...]]:
    """Every state of the discrete coordinates, or none if there are too many to weigh."""
    values: list[Floats] = []
    for block in posterior.discrete:
        if (found := finite_range(block)) is None or len(values) + len(found[0]) > math.log2(MAX_MODES):
            return []
        values += [low + np.arange(min(found[1], MAX_MODES + 1)) for low in found[0]]
    return list(product(*values)) if math.prod(map(len, values)) <= MAX_MODES else []


def explore_states(explorer: Explorer, walker: Walker, states: list[tuple[float, ...]], starts: Floats) -> Landscape:
    """The modes of all the states together."""
    found = []
    for state in states:
        walker.position[walker.size : walker.coordinates] = state
        found.append(explorer.explore(starts[:MIN_CLIMBS, : walker.size], is_thorough=False))
    modes = largest_first([mode for each in found for mode in each.modes])
    if not modes:
        return Landscape()
    kept = [mode for mode in modes if not is_negligible(mode.generous_log_mass, modes[0].approximation.log_mass)]
    found = [each for each in found if any(mode.state == own.state for own in each.modes[:1] for mode in kept)]
    return Landscape(
        modes=kept[:MAX_MODES],
        climbs=sum(each.climbs for each in found),
        is_complete=len(kept) <= MAX_MODES and all(each.is_complete for each in found),
        humps=[humps for each in found for humps in each.humps],
        heavy_tails=[scan for each in found for scan in each.heavy_tails],
        unresolved=list(dict.fromkeys(name for each in found for name in each.unresolved)),
    )


def needs_jumps(walker: Walker, modes: Sequence[Mode]) -> bool:
    """Whether Gibbs updates would seldom carry a chain from the largest mode to one of the others."""
    for mode in modes[1:]:
        points = modes[0].approximation.points
        here, there = (
            evaluate_at(walker, np.hstack((points, np.tile(each.state, (len(points), 1)))))[0]
            for each in (modes[0], mode)
        )
        is_one_step = np.count_nonzero(np.not_equal(mode.state, modes[0].state)) == 1
        chance = np.logaddexp.reduce(np.minimum(np.nan_to_num(there - here, nan=-math.inf), 0)) - math.log(len(points))
        if not is_one_step or chance < mode.log_mass - modes[0].log_mass - ISOLATION:
            return True
    return False


class Settlement(NamedTuple):
    origins: Floats
    """A point for each chain."""
    climbs: int
    states: list[tuple[float, ...]]
    """A sample of those that were reached, if the discrete coordinates are few."""


class _Settled(NamedTuple):
    point: Floats
    scale: Floats
    log_mass: float
    """A rough log mass: the log density, with the discrete values summed out and the others integrated."""
    dimensions: float
    """How many quantities vary in `log_mass`."""


class _Settler:
    def __init__(self, posterior: Posterior, chain: Chain, walker: Walker, spreads: Floats) -> None:
        self._walker, self._sweeps = walker, DiscreteSweeps(posterior, chain, walker)
        # A slice about halves the distance to a peak.
        self._sweeps_per_round = max(SWEEPS, round(math.log2(self._sweeps.widen(spreads))) - 5)
        self._stage = ClimbStage(ascent=Ascent(walker.size), reach=vector(walker.size), iterations=ITERATIONS)

    def run(self, point: Floats, scale: Floats, sweep_first: bool = False) -> _Settled:
        """A first sweep keeps the scatter of the continuous values, and a first climb that of the discrete ones."""
        walker, size = self._walker, self._walker.size
        place(walker, point)
        self._stage.ascent.scale[:size] = scale
        if sweep_first:
            self._sweeps.run(1)
        for _ in range(ROUNDS):
            if size:
                walker.stream.run(climb_stage, self._stage, walker)
            log_states, variance = self._sweeps.run(self._sweeps_per_round)
        point, scale = walker.position[: walker.coordinates].copy(), self._stage.ascent.scale[:size].copy()
        return _Settled(point, scale, walker.log_density + log_states + np.log(scale).sum(), size + variance)


def settle(posterior: Posterior, chain: Chain, walker: Walker, candidates: Floats, chains: int) -> Settlement:
    settler, first = _Settler(posterior, chain, walker, candidates.std(axis=0)), walker.stream.evaluations
    found: list[_Settled] = []
    for index, candidate in enumerate(candidates):
        found.append(settler.run(candidate, np.ones(walker.size), sweep_first=index % 3 > 0))
        if len(found) >= 4 * chains and walker.stream.evaluations - first > evaluations_within(SEARCH, walker):
            break

    error, rising = rough_error(max(each.dimensions for each in found)), list(range(len(found)))
    for _ in range(MAX_STAGES - 1):
        before = [each.log_mass for each in found]
        rising = sorted(rising, key=lambda index: -before[index])[: max(chains, len(rising) // 2)]
        if not rising or before[rising[-1]] > max(before) - error / 2:
            break
        for index in rising:
            found[index] = settler.run(found[index].point, found[index].scale)
        rising = [index for index in rising if found[index].log_mass > before[index] + 1]

    found.sort(key=lambda each: -each.log_mass)
    worthy = [each for each in found if not is_negligible(each.log_mass, found[0].log_mass, error)]
    units = np.append(np.median([each.scale for each in worthy], axis=0), np.ones(walker.coordinates - walker.size))
    points = np.array([each.point for each in worthy])
    is_few = walker.size and walker.coordinates - walker.size <= FEW_COORDINATES
    states = [tuple(point) for point in points[:, walker.size :].tolist()] if is_few else []
    chosen = [states[index] for index in _far_apart(points / units, SAMPLED_STATES)] if states else []
    chosen += [state for state, _ in Counter(states).most_common(SAMPLED_STATES)]
    return Settlement(points[_far_apart(points / units, chains)], len(found), list(dict.fromkeys(chosen)))


def _far_apart(points: Floats, count: int) -> list[int]:
    """The first point, then each time the one that is furthest from all those chosen."""
    chosen, distances = [0], np.full(len(points), math.inf)
    while len(chosen) < count:
        distances = np.fmin(distances, np.square(points - points[chosen[-1]]).sum(axis=1))
        chosen.append(int(distances.argmax()) if distances.any() else len(chosen) % len(points))
    return chosen
