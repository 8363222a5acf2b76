"""The chance that a series changed level, weighed against no change, a steady trend, and two changes.

The series is read as a normal linear model whose noise is partly independent and partly autoregressive. The level, the
shift, the trend and the size of the noise integrate in closed form, and all else is summed over a grid.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.change_point.series import Series

_TREND_CHANCE = 0.2
"""Before the data. That of a change is one half, spread evenly over the times."""
_SECOND_CHANGE_ODDS = 0.1
_EXCURSION_ODDS = 0.05
"""Against one change, and against none. A level that lasts for one time alone is an excursion, and no change."""
_SIZES = np.array([1.0, 3.0, 10.0, 100.0])
_SIZE_CHANCES = np.array([0.35, 0.35, 0.2, 0.1])
"""A shift or a trend is normal, with a standard deviation of so many times the noise: a tail much like a Cauchy's."""
_CORRELATIONS = {0.0: 0.45, 0.3: 0.25, 0.5: 0.17, 0.7: 0.1, 0.85: 0.025, 0.95: 0.005}
"""Each with its prior chance. The slowest noise can mimic any change, so it must be seen to be believed."""
_SHARES = {0.2: 0.15, 0.5: 0.2, 0.8: 0.25, 1.0: 0.4}
"""Of the noise's variance that is autoregressive, each with its prior chance."""
_LOG_RATIO_SD = 1.5
"""Of two rates or odds: a twentyfold change is two standard deviations."""
_MOST_BLOCKS = 128
"""A longer series is averaged in blocks, so that the work does not grow with it."""
_ROUNDING = 1e-12


class Chances(NamedTuple):
    change: float
    """Of at least one."""
    trend: float = 0.0
    second_change: float = 0.0


class _Evidence(NamedTuple):
    """Logarithms, with the prior chances."""

    neither: float
    change: float
    trend: float
    both: float
    excursion: float
    two_changes: float


def weigh(series: Series, likelihood: str, is_independent: bool, prior: float = 0.5) -> Chances:
    """`is_independent` takes the noise to be so, and the levels to be flat. `prior` is the chance of a change."""
    series = Series(*(each[series.sizes > 0] for each in (series.elapsed, series.totals, series.sizes)))
    if len(series.sizes) < 3:
        return Chances(prior)
    prior_log_odds = math.log(prior / (1 - prior))
    as_events = np.inf if likelihood == "normal" else _log_odds_of_events(series, likelihood)
    if likelihood != "normal" and is_independent:
        return Chances(_chance(prior_log_odds + as_events))
    found = _log_evidence(series, likelihood, is_independent)
    if is_independent:
        return Chances(_chance(prior_log_odds + found.change - found.neither))
    total = np.logaddexp.reduce
    changed, unchanged = [found.change, found.both, found.two_changes], [found.neither, found.trend, found.excursion]
    # A few rare events are far from normal, so they must also show it as counts.
    change = _chance(prior_log_odds + min(total(changed) - total(unchanged), as_events))
    shares = _Evidence(*np.exp(np.array(found) - total(found)).tolist())
    return Chances(change, shares.trend + shares.both, min(shares.two_changes, change))


def _chance(log_odds: float) -> float:
    return float(0.5 + 0.5 * np.tanh(log_odds / 2))


def _block_starts(count: int) -> Integers:
    """Blocks shrink towards both ends, where a change leaves only a few points."""
    even = np.unique(np.arange(_MOST_BLOCKS) * count // _MOST_BLOCKS)
    ends = 2 ** np.arange((count // _MOST_BLOCKS).bit_length())
    return np.unique(np.concatenate([even, ends, count - ends]))


def _log_evidence(series: Series, likelihood: str, is_independent: bool) -> _Evidence:
    starts = _block_starts(len(series.sizes))
    widths = np.diff(starts, append=len(series.sizes))
    sizes = np.add.reduceat(series.sizes, starts)
    means = np.add.reduceat(series.totals, starts) / sizes
    if likelihood != "normal":  # On these scales the noise does not depend on the level.
        means = np.sqrt(means) if likelihood == "poisson" else np.arcsin(np.sqrt(means))
    deviations = means - means.mean()
    is_flat = np.abs(deviations).max() <= _ROUNDING * np.abs(means).max()
    values = deviations / (np.inf if is_flat else np.abs(deviations).max())
    elapsed = np.add.reduceat(series.elapsed, starts) / widths
    columns = np.column_stack([np.ones(len(starts)), elapsed, values, np.tri(len(starts))[:, 1:]])
    time_chances = (widths[1:] + widths[:-1]) / (widths[1:] + widths[:-1]).sum()
    covariances = _covariances(starts + widths / 2, widths, sizes, is_independent)
    terms = [np.log(chance) + _given_noise(each, columns, time_chances) for chance, each in covariances]
    return _Evidence(*np.logaddexp.reduce(terms))


def _covariances(
    centres: Floats, widths: Integers, sizes: Floats, is_independent: bool
) -> Iterator[tuple[float, Floats]]:
    """Those that the blocks may have, each after its prior chance. A typical block has a variance of 1."""
    independent = np.diag(np.median(sizes) / sizes)
    if is_independent:
        yield 1.0, independent
        return
    gaps = np.abs(centres[:, None] - centres) / np.median(widths)
    shortness = np.diag(np.maximum(np.median(widths) / widths - 1, 0))  # A short block averages out less.
    for correlation, share in product(_CORRELATIONS, _SHARES):
        correlated = correlation**gaps + (1 - correlation) * shortness
        yield _CORRELATIONS[correlation] * _SHARES[share], (1 - share) * independent + share * correlated


def _given_noise(covariance: Floats, columns: Floats, time_chances: Floats) -> Floats:
    """`columns` are a constant, the trend, the values, and a step at each time. Returns the fields of `_Evidence`."""
    factor = np.linalg.cholesky(covariance)
    whitened = np.linalg.solve(factor, columns)
    constant, rest = whitened[:, 0], whitened[:, 1:]
    rest = rest - np.outer(constant, constant @ rest / (constant @ constant))
    base = -np.log(factor.diagonal()).sum() - np.log(constant @ constant) / 2
    trend, values, steps, half_count = rest[:, 0], rest[:, 1], rest[:, 2:], (len(rest) - 1) / 2
    floor = _ROUNDING * (float(values @ values) or 1)

    # A coefficient with the prior variance g takes (x'y)^2 / (x'x + 1 / g) off the squares, and costs sqrt(1 + g x'x).
    variances = np.append(0, _SIZES**2)[:, None]  # Of the trend, which is first left out.
    inflation = 1 + variances * (trend @ trend)
    pull = variances / inflation
    squares = values @ values - pull * (trend @ values) ** 2
    products = values @ steps - pull * (trend @ values) * (trend @ steps)
    lengths = (steps**2).sum(axis=0) - pull * (trend @ steps) ** 2
    shifts = _SIZES[:, None, None] ** 2
    remaining = np.maximum(squares - products**2 / (lengths + 1 / shifts), floor)
    at_each_time = -np.log1p(shifts * lengths) / 2 - half_count * np.log(remaining)
    chances = np.log(_SIZE_CHANCES[:, None, None] * time_chances)
    changed = np.logaddexp.reduce(np.logaddexp.reduce(at_each_time + chances, axis=2))
    unchanged = -half_count * np.log(np.maximum(squares[:, 0], floor))
    trend_chances = np.append(1 - _TREND_CHANCE, _TREND_CHANCE * _SIZE_CHANCES)[:, None]
    by_trend = base + np.column_stack([unchanged, changed]) - np.log(inflation) / 2 + np.log(trend_chances)
    others = [
        np.log(_EXCURSION_ODDS) + _excursion(steps[:, :-1] - steps[:, 1:], values, floor),
        np.log(_SECOND_CHANGE_ODDS) + _two_steps(steps, values, floor, time_chances),
    ]
    return np.concatenate([by_trend[0], np.logaddexp.reduce(by_trend[1:]), base + np.log(1 - _TREND_CHANCE) + others])


def _excursion(spikes: Floats, values: Floats, floor: float) -> float:
    variances, lengths = _SIZES[:, None] ** 2, (spikes**2).sum(axis=0)
    remaining = np.maximum(values @ values - (values @ spikes) ** 2 / (lengths + 1 / variances), floor)
    logs = -np.log1p(variances * lengths) / 2 - (len(values) - 1) / 2 * np.log(remaining)
    return _log_average(logs, np.full(len(lengths), 1 / len(lengths)))


def _log_average(logs: Floats, chances: Floats) -> float:
    """Over sizes, and over places that have those chances."""
    return float(logs.max() + np.log(_SIZE_CHANCES @ np.exp(logs - logs.max()) @ chances)) if len(chances) else -np.inf


def _two_steps(steps: Floats, values: Floats, floor: float, time_chances: Floats) -> float:
    """At times that are not neighbours. The algebra is that of one step, with a 2 by 2 inverse."""
    first, second = np.triu_indices(len(time_chances), 2)
    gram, products, variances = steps.T @ steps, values @ steps, _SIZES[:, None] ** 2
    a, b, c = gram[first, first] + 1 / variances, gram[first, second], gram[second, second] + 1 / variances
    p, q, determinants = products[first], products[second], a * c - b * b
    remaining = np.maximum(values @ values - (c * p * p - 2 * b * p * q + a * q * q) / determinants, floor)
    logs = -np.log(variances**2 * determinants) / 2 - (len(values) - 1) / 2 * np.log(remaining)
    return _log_average(logs, 2 * time_chances[first] * time_chances[second])


def _log_odds_of_events(series: Series, likelihood: str) -> float:
    """For independent events: each time's likelihood ratio, less Laplace's price for a second level."""

    def peak(totals: Floats, sizes: Floats) -> Floats:
        parts = (totals,) if likelihood == "poisson" else (totals, sizes - totals)
        return np.sum([each * np.log(np.where(each > 0, each / sizes, 1)) for each in parts], axis=0)

    totals, sizes = series.totals.cumsum(), series.sizes.cumsum()
    later_sizes = series.sizes[::-1].cumsum()[-2::-1]
    gain = peak(totals[:-1], sizes[:-1]) + peak(totals[-1] - totals[:-1], later_sizes) - peak(totals[-1:], sizes[-1:])
    variance = series.mean * (1 if likelihood == "poisson" else 1 - series.mean)
    information = variance * sizes[:-1] * later_sizes / sizes[-1]
    return float(np.logaddexp.reduce(gain - np.log1p(_LOG_RATIO_SD**2 * information) / 2) - np.log(len(gain)))
