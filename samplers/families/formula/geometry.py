"""What a design matrix lets the data say: each column's scale, collinear columns, exact fits and separation."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.frequency import mean_and_sd
from drawbridge.samplers.families.script import scale_of

_SINGULAR = 1e-6
"""A combination of standardised columns that varies less than this is constant."""
_COLLINEAR_INFLATION = 100
"""Of a coefficient's standard error."""
_NEWTON_STEPS = 40
_SD_PER_MAD = 1.4826
"""Of a normal distribution."""
_ROWS_FOR_A_MEDIAN = 20_000
"""An even sample of this many gives a prior's width to about 1%."""


def root_mean_square(values: Floats) -> float:
    size = float(np.abs(values).max())
    return size * float(np.sqrt(np.mean((values / size) ** 2))) if size else 0.0


def quantiles_of(values: Floats, counts: Floats, shares: ArrayLike) -> Floats:
    """R's default quantiles, of rows that each occurred `counts` times."""
    if (counts == 1).all():
        return np.asarray(np.quantile(values, np.asarray(shares)))
    order = np.argsort(values)
    ends = np.cumsum(counts[order])
    places = np.asarray(shares) * (ends[-1] - 1)
    low, high = (values[order][np.searchsorted(ends, each(places), "right")] for each in (np.floor, np.ceil))
    found: Floats = low + (high - low) * (places % 1)
    return found


class Extent(NamedTuple):
    size: float
    """A typical change in a column, which a few far rows cannot inflate."""
    skew: float
    """How far such rows draw its mean from its median."""


def extent_of(column: Floats, weights: Floats, centred: bool, is_coarse: bool) -> Extent:
    """For a coarse outcome, a rare indicator counts as much as a common one."""
    mean, sd = mean_and_sd(column, weights)
    size = (sd if centred else math.hypot(mean, sd)) or abs(mean) or 1.0
    low, high = float(column.min()), float(column.max())
    if ((column == low) | (column == high)).all():
        return Extent(max(size, (high - low) / 2) if is_coarse else size, 0.0)
    step = -(-len(column) // _ROWS_FOR_A_MEDIAN)
    column, weights = column[::step], weights[::step]
    median = _median(column, weights) if centred else 0.0
    differs = (column != median) & (weights > 0)  # Most rows of an amount, or of an interaction, may be 0.
    robust = _SD_PER_MAD * _median(np.abs(column - median)[differs], weights[differs]) if differs.any() else size
    return Extent(min(size, robust), abs(mean - median) * centred * (robust < size))


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf")) if weights.any() else 0.0


class Geometry:
    def __init__(self, matrix: Floats, has_intercept: bool, weights: Floats | None = None) -> None:
        """`weights` are frequencies, or survey weights with a mean of 1."""
        count = len(matrix)
        self._weights = weights = np.ones(count) if weights is None else weights
        moments, total = np.array([mean_and_sd(column, weights) for column in matrix.T]).reshape(-1, 2), weights.sum()
        self.means = moments[:, 0] * has_intercept
        sizes = moments[:, 1] if has_intercept else np.hypot(*moments.T)
        standard = (matrix - self.means) / np.where(sizes > 0, sizes * np.sqrt(total), np.inf)
        weighted = standard if (weights == 1).all() else standard * np.sqrt(weights)[:, None]
        _, values, directions = np.linalg.svd(np.linalg.qr(weighted, mode="r"))
        rank = int((values > _SINGULAR).sum())
        whitening = directions[:rank].T / values[:rank]
        self.inflation: Floats = np.maximum(np.linalg.norm(whitening, axis=1), 1)
        """Each column's size over that of its part which no other column explains."""
        is_redundant = np.linalg.norm(directions[rank:], axis=0) > 1e-3
        self.collinear: list[int] = np.flatnonzero(is_redundant | (self.inflation > _COLLINEAR_INFLATION)).tolist()
        self.basis = np.column_stack([np.full((count, int(has_intercept)), total**-0.5), standard @ whitening])
        """The same span with the intercept, orthonormal under the weights."""
        self.coefficients = np.zeros((has_intercept + matrix.shape[1], self.basis.shape[1]))
        """Each coefficient, up to a factor, as a combination of those of `basis`."""
        self.coefficients[: int(has_intercept), :1] = 1
        self.coefficients[has_intercept:, has_intercept:] = whitening

    def residuals(self, outcome: Floats) -> Floats:
        """Of least squares."""
        found: Floats = outcome - self.basis @ ((self._weights * outcome) @ self.basis)
        return found

    def fits_exactly(self, outcome: Floats) -> bool:
        """With rows to spare, which leaves no evidence of any noise."""
        is_exact = root_mean_square(self.residuals(outcome / scale_of(outcome))) < 1e-7
        return is_exact and round(self._weights.sum()) > self.basis.shape[1]

    def separates(self, shares: Floats) -> bool:
        """Whether a logistic fit to these shares of successes improves for ever in some direction.

        Newton's steps either shrink to nothing, or settle on such a direction (Albert and Anderson 1984).
        """
        basis, sides = self.basis, (shares == 1).astype(float) - (shares == 0)
        logits = np.zeros(len(shares))
        for _ in range(_NEWTON_STEPS if sides.any() and basis.size else 0):
            fitted = 0.5 + 0.5 * np.tanh(logits / 2)
            curvature = (basis.T * (fitted * (1 - fitted))) @ basis + 1e-14 * np.eye(basis.shape[1])
            step = basis @ np.linalg.solve(curvature, (shares - fitted) @ basis)
            longest = np.abs(step).max()
            if longest < 0.25:  # Along such a direction, each step adds about 1 to a logit.
                break
            if np.where(sides, -sides * step, np.abs(step)).max() < 1e-5 * longest:
                return True
            logits += step
        return False
