"""Whether a quantity's tails are too heavy for its draws to estimate a mean (Vehtari et al. 2024)."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.diagnostics.measures import Flags
from drawbridge.samplers.diagnostics.psis import fit_pareto

NO_VARIANCE, NO_MEAN = 0.5, 0.7
"""Past the first Pareto k there is no variance. Past the second a mean would need more draws than any run makes."""
FEWEST_DRAWS = 200
"""With fewer, a tail holds too few to fit."""
LEAST_REACH = 4
"""Of the furthest draw, over that of the 5% or 95% quantile. It is about 2 for a normal, and 14 where k is 0.5."""
STRETCHES, DOMINANT_SHARE = 40, 0.15
"""With no variance, one of so many stretches of draws all but always holds more than this share of the squares.

A second mode or a wide base can look like a heavy tail too, but every stretch has its share of those.
"""
LEAST_SHIFT = 0.03
"""Of the interquartile range. This is about the error of a mean at the least ESS that is allowed."""


def far_reaching(ascending: Floats, medians: Floats, ends: Floats) -> Integers:
    """The columns that are worth a closer look. `ends` holds their 5% and their 95% quantiles."""
    reach = np.maximum(ascending[:, -1] - medians, medians - ascending[:, 0])
    is_far = np.isfinite(reach) & (reach > LEAST_REACH * np.abs(ends - medians).max(axis=0))
    return np.flatnonzero(is_far & (ascending.shape[1] >= FEWEST_DRAWS))


def shapes(draws: Floats, ascending: Floats, medians: Floats) -> Floats:
    """The Pareto k of each column's heavier tail. NaN unless that falls as a power, or a few draws dominate it."""
    columns, total = ascending.shape
    deviations = draws.reshape(columns, -1) - medians[:, None]
    deviations /= (unit := np.abs(deviations).max(axis=1, keepdims=True))
    sums, squares = np.add.reduceat([deviations, deviations**2], np.arange(STRETCHES) * total // STRETCHES, axis=2)
    is_power_law = _is_power_law(ascending)
    is_suspect = is_power_law | (squares.max(axis=1) > DOMINANT_SHARE * squares.sum(axis=1))
    if not is_suspect.any():
        return np.full(columns, np.nan)
    length = int(min(total / 10, 3 * math.sqrt(total / 0.25)))  # As PSIS has it, at an ESS of a quarter of the draws.
    found = np.full(columns, np.nan)
    for tail in (ascending[is_suspect, -length - 1 :], -ascending[is_suspect, length::-1]):
        found[is_suspect] = np.fmax(found[is_suspect], fit_pareto(tail[:, 1:] - tail[:, :1])[0])
    shifts = np.abs(sums - np.median(sums, axis=1, keepdims=True)).max(axis=1) * unit[:, 0] / total
    moves_mean = shifts > LEAST_SHIFT * (ascending[:, 3 * total // 4] - ascending[:, total // 4])
    return np.where(moves_mean | is_power_law, found, np.minimum(found, NO_MEAN))


def _is_power_law(ascending: Floats) -> Flags:
    """Whether either tail is heavy all along, by Pickands' estimates of k, and not only in a few far draws."""
    ranks = (ascending.shape[1] * 0.4 / 4.0 ** np.arange(4)).astype(np.int64)
    gaps = np.abs(np.diff([ascending[:, ranks], ascending[:, -1 - ranks]]))
    is_heavy: Flags = (gaps[..., 1:] > 4**NO_VARIANCE * gaps[..., :-1]).all(axis=2).any(axis=0)
    return is_heavy
