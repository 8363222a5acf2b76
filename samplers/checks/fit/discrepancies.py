"""Tests of whether residuals are independent and standard normal. Each also measures the misfit, since among many
rows a trifle is beyond chance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import special

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.checks.fit.residuals import Residuals
from drawbridge.samplers.jit import jit

Name = Literal["curvature", "extra_zeros", "dispersion", "unequal_spread", "outliers", "serial_correlation", "shape"]

LEAST_ROWS = 10
"""With fewer, no pattern can be told from chance, and only the residuals' size is tested."""
DEGREE = 5
"""Of the polynomial in a predictor's ranks that residuals are regressed on. It can follow two full waves."""
RIPPLED_PREDICTORS = 3
"""Those with the most distinct values are searched for finer waves."""

# The least misfit that matters. Most are where a standard error would be wrong by a tenth to a fifth.
CURVATURE = 0.05
"""The share of the residuals' variance that a curve explains. Predictions are then off by a quarter of the noise."""
EXTRA_ZEROS = 0.03
"""As a share of all rows."""
DISPERSION = (0.5, 1.2)
"""The residuals' variance. Too little only makes intervals cautious, so more of that is allowed."""
UNEQUAL_SPREAD = 0.2
"""The coefficient of variation of the spread: two equal groups, one half as wide again as the other."""
OUTLIERS, FAR = 0.2, 4
"""What the rows over `FAR` robust standard deviations out add to the variance."""
SERIAL_CORRELATION = 0.2
SHAPE = 0.1
"""The largest error in a cumulative probability."""

_UPPER_QUARTILE = float(special.ndtri(1 - 0.25 / 2))
"""Of the size of a standard normal."""
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(24)


@dataclass(frozen=True)
class Discrepancy:
    """A test at the draw that gave its median p-value."""

    name: Name
    figure: float
    p_value: float
    matters: bool
    where: int | None = None
    """The predictor that shows it, with None for the fitted values. For outliers, the furthest row."""


def discrepancies(residuals: Residuals) -> Iterator[Discrepancy]:
    """Causes come before their symptoms: a missed curve also looks like too much spread, and not the reverse."""
    z, has_patterns = residuals.z, residuals.z.shape[1] >= LEAST_ROWS
    trends = list(_trends(residuals)) if has_patterns else []
    if trends:
        # A curve is either broad or fine, and the two tests share its chance of a false alarm.
        curve = min([trends[0], *_ripples(residuals)], key=lambda each: (not each.matters, each.p_value))
        yield replace(curve, p_value=min(2 * curve.p_value, 1))
    if residuals.chance_of_zero is not None:
        yield _extra_zeros(residuals.outcomes, residuals.chance_of_zero)
    yield _dispersion(z)
    yield from trends[1:]
    if has_patterns:
        yield _outliers(residuals)
        if residuals.follows is not None and not _is_sorted_by_outcome(residuals, residuals.follows):
            yield _serial_correlation(z, residuals.follows)
        yield _shape(z)


def _median(
    name: Name, figures: Floats, p: Floats, matters: np.ndarray, where: list[int | None] | None = None
) -> Discrepancy:
    draw = np.lexsort((-np.abs(figures), p))[len(p) // 2]
    return Discrepancy(
        name, float(figures[draw]), min(float(p[draw]), 1), bool(matters[draw]), where[draw] if where else None
    )


def _dispersion(z: Floats) -> Discrepancy:
    rows, variance = z.shape[1], (z * z).mean(1)
    # Too much spread does the harm, so that tail has nine tenths of the chance of a false alarm.
    p = np.minimum(special.chdtr(rows, rows * variance) / 0.1, special.chdtrc(rows, rows * variance) / 0.9)
    is_small = (variance < DISPERSION[0]) & (rows >= LEAST_ROWS)
    return _median("dispersion", variance, p, is_small | (variance > DISPERSION[1]))


def _extra_zeros(outcomes: Floats, chance: Floats) -> Discrepancy:
    """Unequal chances make a count vary less than a binomial (Hoeffding 1956), so its tail is a bound."""
    rows, zeros, expected = len(outcomes), int((outcomes == 0).sum()), np.minimum(chance.mean(1), 1)
    excess = zeros / rows - expected
    return _median("extra_zeros", excess, special.bdtrc(zeros - 1, rows, expected), excess > EXTRA_ZEROS)


def _serial_correlation(z: Floats, follows: Floats) -> Discrepancy:
    centred, pairs = z - z.mean(1, keepdims=True), follows.sum()
    correlation = (centred[:, 1:] * centred[:, :-1]) @ follows / (pairs * centred.var(1))
    p = 2 * special.ndtr(-np.abs(correlation + 1 / z.shape[1]) * np.sqrt(pairs))
    return _median("serial_correlation", correlation, p, np.abs(correlation) > SERIAL_CORRELATION)


def _is_sorted_by_outcome(residuals: Residuals, follows: Floats) -> bool:
    """Sorting by the outcome, even within groups, makes neighbours alike under a true model.

    It shows as steps that nearly all go one way, or as almost no steps. A series that climbs with time is no such case.
    """
    steps = np.diff(residuals.predictors)
    if (((steps >= 0).all(1) | (steps <= 0).all(1)) & ((steps != 0).mean(1) > 0.5)).any():
        return False
    y = residuals.outcomes
    fewer, more = sorted((follows @ (y[1:] > y[:-1]), follows @ (y[1:] < y[:-1])))
    shares = np.unique_counts(y).counts / len(y)
    return bool(fewer <= more / 3 or fewer + more <= 0.1 * follows.sum() * (1 - shares @ shares))


def _shape(z: Floats) -> Discrepancy:
    """The Kolmogorov-Smirnov test."""
    rows = z.shape[1]
    distance = np.abs(special.ndtr(np.sort(z)) - (np.arange(rows) + 0.5) / rows).max(1) + 0.5 / rows
    return _median("shape", distance, special.kolmogorov(distance * np.sqrt(rows)), distance > SHAPE)


def _outliers(residuals: Residuals) -> Discrepancy:
    """The furthest residual over their upper quartile, which outliers cannot inflate as they do a fitted scale.

    The quartile's tail probability is beta distributed, and given that, the rows beyond it are independent.
    """
    sizes, rows = np.abs(np.concatenate([residuals.z, residuals.extremes], 1)), residuals.z.shape[1]
    beyond = rows // 4
    quartile = np.partition(sizes[:, :rows], rows - beyond - 1)[:, rows - beyond - 1]
    ratios = sizes / quartile[:, None]
    tail = _quartile_tails(rows)
    each = 2 * special.ndtr(ratios.max(1)[:, None] * special.ndtri(tail / 2)) / tail
    p = -np.expm1(beyond * residuals.total / rows * special.log1p(-np.minimum(each, 1))) @ _WEIGHTS / _WEIGHTS.sum()
    deviations = ratios * _UPPER_QUARTILE
    far = np.where(deviations > FAR, deviations**2, 0)
    added = far[:, :rows].mean(1) + far[:, rows:].sum(1) / residuals.total
    return _median("outliers", deviations.max(1), p, added > OUTLIERS, sizes.argmax(1).tolist())


@lru_cache
def _quartile_tails(rows: int) -> Floats:
    return np.asarray(special.betaincinv(rows // 4 + 1, rows - rows // 4, special.ndtr(_NODES)))


@lru_cache
def shuffled_rows(rows: int) -> Integers:
    """An order in which to break ties, since tied rows may have been sorted by their outcome."""
    return np.random.default_rng(0).permutation(rows)


def _trends(residuals: Residuals) -> Iterator[Discrepancy]:
    """Curvature and unequal spread: the residuals, and then their sizes, against each predictor and fitted value.

    Each draw has its own fitted values, since only those are independent of its residuals.
    """
    z, known = residuals.z, len(residuals.predictors)
    draws, rows = z.shape
    if not known + residuals.fitted.shape[1]:
        return
    responses = np.stack([z, np.abs(z)], -1)
    responses -= responses.mean(1, keepdims=True)
    bases = polynomials(np.concatenate([residuals.predictors, residuals.fitted.reshape(-1, rows)]))
    shared, own = bases[None, :known], bases[known:].reshape(draws, -1, DEGREE, rows)
    shares = np.concatenate([each @ responses[:, None] for each in (shared, own)], 1) ** 2
    shares /= (responses**2).sum(1)[:, None, None]  # Shaped (draw, predictor, degree, response).
    terms = np.concatenate([np.broadcast_to(each.any(-1).sum(-1), (draws, each.shape[1])) for each in (shared, own)], 1)
    names: tuple[Name, ...] = ("curvature", "unequal_spread")
    for response, (name, usual_degrees) in enumerate(zip(names, (slice(1, 2), slice(0, 2)), strict=True)):
        # The usual misfit is tested on its own too, which has more power among few rows.
        usual, whole = shares[:, :, usual_degrees, response], shares[..., response].sum(-1)
        tails = np.fmin(_tail(usual.sum(-1), usual.shape[-1], rows), _tail(whole, np.maximum(terms, 1), rows))
        worst = np.arange(draws), np.lexsort((-whole, tails))[:, 0]
        figures = np.maximum(whole[worst] - terms[worst] / rows, 0)
        if name == "curvature":
            figures = np.minimum(figures / max(residuals.resolution, 1 / rows), 1)
        else:
            figures = np.sqrt(figures) * np.abs(z).std(1) / np.abs(z).mean(1)
        # A predictor has a name to give, so it is blamed if it shows nearly as much as the fitted values.
        named = [
            int(each[:known].argmax()) if each[:known].max(initial=0) > 0.8 * each.max() else None for each in whole
        ]
        least = CURVATURE if name == "curvature" else UNEQUAL_SPREAD
        yield _median(name, figures, 2 * tails.shape[1] * tails[worst], figures > least, named)


def _ripples(residuals: Residuals) -> Iterator[Discrepancy]:
    """Waves too fine for a polynomial, as when a smooth has too few knots: rows that are near in a predictor are alike.

    The correlation of such neighbours estimates the share of the variance that any curve could explain.
    """
    z, columns = residuals.z, residuals.predictors[:RIPPLED_PREDICTORS]
    rows = z.shape[1]
    if not len(columns):
        return
    shuffled = shuffled_rows(rows)
    ordered = (z - z.mean(1, keepdims=True))[:, shuffled[np.argsort(columns[:, shuffled])]]
    correlations = np.vecdot(ordered[..., 1:], ordered[..., :-1]) / (rows * z.var(1, keepdims=True))
    largest = correlations.max(1)
    figures = np.clip(largest / max(residuals.resolution, 1 / rows), 0, 1)
    p = len(columns) * special.ndtr(-(largest + 1 / rows) * np.sqrt(rows))
    yield _median("curvature", figures, p, largest > SERIAL_CORRELATION, correlations.argmax(1).tolist())


def _tail(share: Floats, terms: np.ndarray | int, rows: int) -> Floats:
    """The chance that `terms` regressors explain such a share of noise: the F test."""
    return special.betainc((rows - 1 - terms) / 2, terms / 2, np.maximum(1 - share, 0))


def polynomials(columns: Floats) -> Floats:
    """Orthonormal polynomials in each column's ranks, shaped (column, degree, row), by their three-term recurrence.

    Ranks make them blind to links and units. Degrees that a column has too few values for are zero.
    """
    bases = np.zeros((len(columns), DEGREE, columns.shape[1]))
    _fill_polynomials(np.ascontiguousarray(columns), np.argsort(columns), bases, np.empty((3, columns.shape[1])))
    return bases


@jit
def _fill_polynomials(columns: Floats, orders: Integers, bases: Floats, scratch: Floats) -> None:
    count, degrees, rows = bases.shape
    ranks, before, current = scratch[0], scratch[1], scratch[2]
    for column in range(count):
        values, order, steps, norm = columns[column], orders[column], 0, 0.0
        for place in range(rows):
            steps += values[order[place]] > values[order[max(place - 1, 0)]]  # Ties share a rank.
            ranks[order[place]] = steps
        for row in range(rows):
            ranks[row], before[row], current[row] = ranks[row] / max(steps, 1) - 0.5, 0.0, rows**-0.5
        for degree in range(min(degrees, steps)):
            following, centre, squares = bases[column, degree], 0.0, 0.0
            for row in range(rows):
                centre += ranks[row] * current[row] ** 2
            for row in range(rows):
                following[row] = (ranks[row] - centre) * current[row] - norm * before[row]
                squares += following[row] ** 2
            norm = np.sqrt(squares)
            for row in range(rows):
                following[row] /= norm
                before[row], current[row] = current[row], following[row]
