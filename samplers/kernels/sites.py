"""Gibbs updates that need only the log conditional density: enumeration, and slice sampling (Neal 2003).

A site is one coordinate, or one vector of counts with a fixed sum. Sites of one colour do not affect one another,
so each call to the model serves them all, and a sweep over N latent classes costs O(N).
Like every part of a Gibbs sweep, these leave the walker's log density stale.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.adaptation import LARGEST_SCALE, SMALLEST_SCALE
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.kernels.routines import Routine, compiled, inlined
from drawbridge.samplers.kernels.stream import uniform
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Native, Update, Walker, call, count_acceptance

STEPS_OUT, SHRINKS = 16, 400
WIDE_SHARE, WIDE_DECADES = 0.125, 4.0
"""Now and then the first interval is far wider than usual, to cross gaps and reach into heavy tails."""
_LEFT, _RIGHT, _SHRINKING, _DONE = 0, 1, 2, 3


@struct
class Sites(Struct):
    conditional: Native
    """A site's log conditional density is its value plus the site's output."""
    outputs: Floats
    start: int
    """The coordinate of the first site."""
    length: int
    """Coordinates per site."""
    count: int
    colours: int
    members: Integers
    """Sites in order of colour."""
    edges: Integers
    """Where each colour begins in `members`, and where the last ends."""

    def __init__(self, conditional: Native, start: int, length: int, colours: Integers) -> None:
        self.conditional, self.start, self.length, self.count = conditional, start, length, len(colours)
        self.outputs, self.members = vector(len(colours)), np.argsort(colours, kind="stable")
        self.edges = np.append(0, np.cumsum(np.bincount(colours)))
        self.colours = len(self.edges) - 1


@compiled
def _evaluate(sites: Sites, walker: Walker) -> float:
    walker.stream.evaluations += 1
    return call(sites.conditional, walker.stream, walker.position, sites.outputs)


@struct
class Enumeration(Update):
    """Draws each site from the `values` whole numbers that begin at its entry in `lows`."""

    sites: Sites
    lows: Floats
    values: int
    period: int
    """It acts on one sweep in this many."""
    sweeps: int
    chosen: Floats
    chosen_log_masses: Floats
    highest: Floats
    totals: Floats
    """The masses so far, over exp(highest)."""

    def __init__(self, sites: Sites, lows: Floats, values: int, period: int = 1) -> None:
        self.transition, self.sites, self.values, self.period = _enumerate.address, sites, values, period
        self.lows = np.array(lows, dtype=float)
        self.chosen, self.chosen_log_masses, self.highest, self.totals = np.zeros((4, sites.count))

    @property
    def surprise(self) -> float:
        """Minus the log chance of the values last drawn. On average it is the entropy of their conditionals."""
        return float(np.sum(self.highest + np.log(self.totals) - self.chosen_log_masses))


@inlined
def _offer(update: Enumeration, walker: Walker, site: int, value: float, log_mass: float) -> None:
    """Take `value` with its share of the mass so far, which leaves every value its due chance at the end."""
    gap, mass = log_mass - update.highest[site], 1.0
    if not (abs(log_mass) < math.inf and gap > -40.0):
        return
    if gap > 40.0:
        update.highest[site], update.totals[site] = log_mass, 1.0
        update.chosen[site], update.chosen_log_masses[site] = value, log_mass
        return
    if gap > 0.0:
        update.highest[site] = log_mass
        update.totals[site] *= math.exp(-gap)
    else:
        mass = math.exp(gap)
    update.totals[site] += mass
    if uniform(walker.stream) * update.totals[site] < mass:
        update.chosen[site], update.chosen_log_masses[site] = value, log_mass


@Routine
def _enumerate(update: Enumeration, walker: Walker) -> None:
    update.sweeps += 1
    if (update.sweeps - 1) % update.period:
        return
    sites = update.sites
    for colour in range(sites.colours):
        members = range(sites.edges[colour], sites.edges[colour + 1])
        for member in members:
            site = sites.members[member]
            update.chosen[site], update.highest[site] = walker.position[sites.start + site], -math.inf
        for value in range(update.values):
            for member in members:
                site = sites.members[member]
                walker.position[sites.start + site] = update.lows[site] + value
            shared = _evaluate(sites, walker)
            if walker.stream.stopped:
                return
            for member in members:
                site = sites.members[member]
                _offer(update, walker, site, update.lows[site] + value, shared + sites.outputs[site])
        for member in members:
            site = sites.members[member]
            walker.position[sites.start + site] = update.chosen[site]
    if update.period == 1:
        count_acceptance(walker, 1.0)


@struct
class SliceUpdate(Update):
    """Steps out and shrinks, with every site of a colour at its own stage.

    A whole number is the floor of a continuous one. In a vector of counts, one element trades with another.
    """

    sites: Sites
    whole: bool
    widths: Floats
    tuning: bool
    sweeps: int

    # For each site, the move under way.
    moved: Integers
    partners: Integers
    stages: Integers
    left_steps: Integers
    right_steps: Integers
    origins: Floats
    levels: Floats
    lefts: Floats
    rights: Floats
    trials: Floats

    def __init__(self, sites: Sites, whole: bool, widths: Floats) -> None:
        self.transition, self.sites, self.whole = _slice.address, sites, whole
        self.widths = np.array(widths, dtype=float)
        self.moved, self.partners, self.stages, self.left_steps, self.right_steps = np.zeros((5, sites.count), np.int64)
        self.origins, self.levels, self.lefts, self.rights, self.trials = np.zeros((5, sites.count))


@inlined
def _put(update: SliceUpdate, walker: Walker, site: int, point: float) -> None:
    update.trials[site] = point
    value = point // 1.0 if update.whole else point
    if update.sites.length > 1:
        walker.position[update.partners[site]] += walker.position[update.moved[site]] - value
    walker.position[update.moved[site]] = value


@compiled
def _begin(update: SliceUpdate, walker: Walker, site: int, log_density: float, width: float) -> None:
    stream, length = walker.stream, update.sites.length
    first = update.moved[site] = update.sites.start + site * length
    if length > 1:
        element = int(uniform(stream) * length)
        update.moved[site] = first + element
        update.partners[site] = first + (element + 1 + int(uniform(stream) * (length - 1))) % length
    origin = walker.position[update.moved[site]]
    if update.whole and (origin + 0.999999) // 1.0 == origin:
        origin += 0.999999 * uniform(stream)
    update.origins[site] = origin
    update.levels[site] = log_density + math.log(1.0 - uniform(stream)) if log_density > -math.inf else -math.inf
    update.lefts[site] = origin - width * uniform(stream)
    update.rights[site] = update.lefts[site] + width
    update.left_steps[site] = int(STEPS_OUT * uniform(stream))
    update.right_steps[site] = STEPS_OUT - 1 - update.left_steps[site]
    update.stages[site] = _LEFT


@compiled
def _try_next(update: SliceUpdate, walker: Walker, site: int) -> None:
    if update.stages[site] == _LEFT and update.left_steps[site] == 0:
        update.stages[site] = _RIGHT
    if update.stages[site] == _RIGHT and update.right_steps[site] == 0:
        update.stages[site] = _SHRINKING
    stage, left, right = update.stages[site], update.lefts[site], update.rights[site]
    if stage == _SHRINKING:
        _put(update, walker, site, left + (right - left) * uniform(walker.stream))
    elif stage != _DONE:
        _put(update, walker, site, left if stage == _LEFT else right)


@compiled
def _hear(update: SliceUpdate, site: int, log_density: float, width: float) -> None:
    stage, inside = update.stages[site], update.levels[site] <= log_density and abs(log_density) < math.inf
    if stage == _SHRINKING and not inside:
        if update.trials[site] < update.origins[site]:
            update.lefts[site] = update.trials[site]
        else:
            update.rights[site] = update.trials[site]
    elif stage == _LEFT and inside:
        update.lefts[site] -= width
        update.left_steps[site] -= 1
    elif stage == _RIGHT and inside:
        update.rights[site] += width
        update.right_steps[site] -= 1
    elif stage != _DONE:
        update.stages[site] += 1


@compiled
def _slice_colour(update: SliceUpdate, walker: Walker, colour: int) -> None:
    sites, stream = update.sites, walker.stream
    members = range(sites.edges[colour], sites.edges[colour + 1])
    widening = 10.0 ** (WIDE_DECADES * uniform(stream)) if uniform(stream) < WIDE_SHARE else 1.0
    shared = _evaluate(sites, walker)
    for member in members:
        site = sites.members[member]
        _begin(update, walker, site, shared + sites.outputs[site], widening * update.widths[site])
    for _ in range(STEPS_OUT + SHRINKS):
        for member in members:
            _try_next(update, walker, sites.members[member])
        shared, finished = _evaluate(sites, walker), True
        for member in members:
            site = sites.members[member]
            _hear(update, site, shared + sites.outputs[site], widening * update.widths[site])
            finished &= update.stages[site] == _DONE
        if finished or stream.stopped:
            break
    for member in members:
        site = sites.members[member]
        if update.stages[site] != _DONE:
            _put(update, walker, site, update.origins[site])
        if update.tuning:
            ideal, least = 4.0 * abs(update.trials[site] - update.origins[site]), 2.0 * update.whole
            width = update.widths[site] + (ideal - update.widths[site]) / min(2.0 + 0.2 * update.sweeps, 30.0)
            update.widths[site] = min(max(width, least, SMALLEST_SCALE), LARGEST_SCALE)


@Routine
def _slice(update: SliceUpdate, walker: Walker) -> None:
    for _ in range(max(1, update.sites.length - 1)):
        for colour in range(update.sites.colours):
            if not walker.stream.stopped:
                _slice_colour(update, walker, colour)
    update.sweeps += 1
    count_acceptance(walker, 1.0)
