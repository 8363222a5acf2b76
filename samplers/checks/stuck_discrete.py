"""Values of discrete unknowns that have mass, and that no chain reached."""

import math
from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.conditionals import FEW_VALUES, finite_range
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.diagnostics.measures import Flags
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import approach_bulk, place
from drawbridge.samplers.search.mass import shows
from drawbridge.samplers.search.modes import MAX_MODES, USABLE_MISFIT, Peaks
from drawbridge.samplers.search.scans import heights_along

_MOST_VALUES = 1 << 21
"""Of one coordinate. They take 16 MB."""


def unvisited_range(posterior: Posterior, walker: Walker, lowest: Floats, highest: Floats) -> Integers:
    """A coordinate with mass beyond the range of its draws, given the rest of the walker's draw, or none.

    An integer with very many values is seldom enumerated, or never, and a slice update does not cross to a far peak.
    """
    left = budget.evaluations_within(budget.GLANCE, walker)
    for block in sorted(posterior.discrete, key=lambda block: block.coordinates.size):
        firsts, count = finite_range(block) or ((), 0)
        for coordinate, first in enumerate(firsts if count > FEW_VALUES else (), block.span.start):
            values = np.unique(first + np.linspace(0, count - 1, min(count, max(left, 0), _MOST_VALUES)).round())
            heights, left = heights_along(walker, coordinate, values), left - len(values)
            is_far = np.abs(2 * values - lowest[coordinate] - highest[coordinate]) > 2 * (highest - lowest)[coordinate]
            largest = max(walker.log_density, np.logaddexp.reduce(heights[~is_far], initial=-math.inf))
            if shows(math.exp(min(np.logaddexp.reduce(heights[is_far], initial=-math.inf) - largest, 0))):
                return np.array([coordinate])
        if left <= 0:
            break
    return np.empty(0, np.int64)


def unvisited_start(posterior: Posterior, walker: Walker, starts: Floats, lowest: Floats, highest: Floats) -> Integers:
    """A lone discrete coordinate with mass around a chain's start that lies outside all the draws, or none.

    The search starts chains at separate peaks. They may all leave a small one in warm-up, and never find it again.
    """
    last, here = walker.size, walker.position[: walker.coordinates].copy()
    found = finite_range(posterior.discrete[0]) if last and len(here) == last + 1 else None
    if not found or found[1] > min(_MOST_VALUES, budget.evaluations_within(budget.GLANCE, walker)):
        return np.empty(0, np.int64)
    values = found[0][0] + np.arange(found[1])

    def log_mass_around(point: Floats, chosen: Floats) -> float:
        place(walker, point)
        others = np.logaddexp.reduce(heights_along(walker, last, chosen)) - walker.log_density
        return float(others) + _log_mass(walker, point)

    unvisited = values[(values < lowest[last]) | (values > highest[last])]
    for start in starts[np.isin(starts[:, last], unvisited)]:
        if shows(math.exp(min(log_mass_around(start, unvisited) - log_mass_around(here, values), 0)), 1):
            return np.array([last])
    return np.empty(0, np.int64)


def unvisited_value(posterior: Posterior, walker: Walker, is_stuck: Flags, scale: Floats) -> Integers:
    """A stuck coordinate with another value that has mass, or none. The walker stands on a draw, of about this `scale`.

    Each value is weighed by a climb and Laplace's method, the most promising first, as far as the budget goes.
    """
    here = walker.position[: walker.coordinates].copy()
    last = walker.stream.evaluations + budget.evaluations_within(budget.SEARCH, walker)
    height, slope, promises = walker.log_density, walker.gradient[: walker.size].copy(), []
    for coordinate, value in _other_values(posterior, here, is_stuck):
        walker.position[coordinate] = value
        walker.refresh()
        # What a Newton step would win back, and as much again for the change in volume.
        promise = walker.log_density - height + np.square((walker.gradient[: walker.size] - slope) * scale).sum()
        promises += [(promise, coordinate, value)] if promise > -math.inf else []
        walker.position[coordinate] = here[coordinate]
        if walker.stream.evaluations > last:
            break

    own = _log_mass(walker, here) if promises else 0.0
    last = walker.stream.evaluations + budget.evaluations_within(budget.SEARCH, walker)
    for _, coordinate, value in sorted(promises, reverse=True)[:MAX_MODES]:
        other = _log_mass(walker, np.where(np.arange(len(here)) == coordinate, value, here))
        if shows(math.exp(min(other - own, 0))):
            return np.array([coordinate])
        if walker.stream.evaluations > last:
            break
    return np.empty(0, np.int64)


def _other_values(posterior: Posterior, here: Floats, is_stuck: Flags) -> Iterator[tuple[int, float]]:
    """All of them where they are few, and otherwise the neighbours. Small arrays come first."""
    for block in sorted(posterior.discrete, key=lambda block: block.coordinates.size):
        found = finite_range(block)
        for element in np.flatnonzero(is_stuck[block.span]).tolist():
            own = here[coordinate := block.span.start + element]
            values = found[0][element] + np.arange(found[1]) if found and found[1] <= MAX_MODES else (own - 1, own + 1)
            yield from ((coordinate, value) for value in values if value != own)


def _log_mass(walker: Walker, point: Floats) -> float:
    """Of the mode that `point` leads to, with its discrete values."""
    walker.position[: len(point)] = point
    peaks = Peaks(walker)
    peaks.climb(point[None, : walker.size], 0)
    for mode in peaks.modes():
        if mode.approximation.misfit < USABLE_MISFIT:
            return mode.log_mass
    return approach_bulk(walker, point).log_mass
