"""Rank normalisation (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021), from one sort per column.

Arrays are shaped (column, draw), with all of a column's chains end to end.
"""

import numpy as np
from scipy.special import ndtri

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.jit import jit


def normal_scores(size: int) -> Floats:
    """The scores of the ranks 1, 1.5, 2, ... up to the middle one of `size`. The upper half mirrors them."""
    scores: Floats = ndtri((np.arange(size) / 2 + 5 / 8) / (size + 1 / 4))
    return scores


def sort(draws: Floats) -> tuple[Floats, Integers]:
    """Each column in ascending order, and where each of its values came from.

    NumPy sorts three times as fast as it argsorts, so each value carries its place in its lowest bits.
    """
    mask = (1 << draws.shape[1].bit_length()) - 1
    origins, ascending = _keys(draws.view(np.int64), mask), np.empty_like(draws)
    origins.sort(axis=1)
    for column in np.flatnonzero(_gather(draws, origins, mask, ascending)):
        origins[column] = np.argsort(draws[column])
        ascending[column] = draws[column, origins[column]]
    return ascending, origins


@jit
def _keys(bits: Integers, mask: int) -> Integers:
    keys = np.empty(bits.shape, np.int64)
    for column in range(len(bits)):
        for place in range(bits.shape[1]):
            value = bits[column, place]
            keys[column, place] = (value ^ (value >> 63) & (2**63 - 1)) & ~mask | place
    return keys


@jit
def _gather(draws: Floats, keys: Integers, mask: int, ascending: Floats) -> Integers:
    """Leaves the places in `keys`. Counts each column's descents, which only values that differ in those bits make."""
    descents = np.zeros(len(draws), np.int64)
    for column in range(len(draws)):
        count, last = 0, -np.inf
        for rank in range(draws.shape[1]):
            keys[column, rank] = place = keys[column, rank] & mask
            ascending[column, rank] = value = draws[column, np.uint64(place)]
            count, last = count + (value < last), value
        descents[column] = count
    return descents


@jit
def score_ranks(ascending: Floats, origins: Integers, scores: Floats, out: Floats) -> None:
    """Put each draw's normal score at its place in `out`. Ties share their average rank."""
    size = ascending.shape[1]
    for column in range(len(ascending)):
        values, places, scored = ascending[column], origins[column], out[column]
        first = 0
        for last in range(size):
            if last + 1 < size and values[last + 1] == values[last]:
                continue
            score = scores[first + last] if first + last < size else -scores[2 * size - 2 - first - last]
            scored[np.uint64(places[last])] = score
            while first < last:
                scored[np.uint64(places[first])] = score
                first += 1
            first = last + 1


@jit
def fold(ascending: Floats, origins: Integers, medians: Floats, distances: Floats, folded_origins: Integers) -> None:
    """Sort the distances from the median by merging the two sorted sides, farthest first."""
    size = ascending.shape[1]
    for column in range(len(ascending)):
        values, places, median = ascending[column], origins[column], medians[column]
        low, high = 0, size - 1
        for rank in range(size - 1, -1, -1):
            below, above = median - values[np.uint64(low)], values[np.uint64(high)] - median
            # The side is a coin toss, so it goes into arithmetic and not into a branch.
            take_low = int(below > above)
            distances[column, np.uint64(rank)] = max(below, above)
            folded_origins[column, np.uint64(rank)] = places[np.uint64(high + take_low * (low - high))]
            low += take_low
            high -= 1 - take_low
