"""What a design matrix lets the data say: each column's scale, collinear columns, exact fits and separation."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.scales import mean_and_sd, scale_of

_SINGULAR = 1e-6
"""A combination of standardised columns that varies less than this is constant."""
_COLLINEAR_INFLATION = 100
"""Of a coefficient's standard error."""
_WELL_CONDITIONED = 1e-3
"""With no singular value under this, cross products keep ten digits."""
_BLOCK_VALUES = 1 << 16
"""So many stay in a core's own cache."""
_TELLING_ROWS = 2000
"""Unless the classes are all but separate, so many rows overlap in a few hundred columns."""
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


def extent_of(column: Floats, weights: Floats, moments: Iterable[float], centred: bool, is_coarse: bool) -> Extent:
    """For a coarse outcome, a rare indicator counts as much as a common one."""
    mean, sd = moments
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
    """The least value with half the weight at or below it. `np.quantile` takes ten times as long on a short column."""
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]]) if totals[-1] else 0.0


def _thinned(rows: Integers, count: int) -> Integers:
    return rows[:: 1 + len(rows) // count]


class Geometry:
    def __init__(self, matrix: Floats, has_intercept: bool, weights: Floats | None = None) -> None:
        """`weights` are frequencies, or survey weights with a mean of 1."""
        self._matrix, self._has_intercept = matrix, has_intercept
        self._weights = weights = np.ones(len(matrix)) if weights is None else weights
        self.moments = np.array([mean_and_sd(column, weights) for column in matrix.T]).reshape(-1, 2)
        """Each column's mean and standard deviation."""
        self.means = self.moments[:, 0] * has_intercept
        self._to_subtract = self.means
        sizes = self.moments[:, 1] if has_intercept else np.hypot(*self.moments.T)
        self._norms = np.where(sizes > 0, sizes * np.sqrt(weights.sum()), np.inf)
        values, directions = self._singular_values()
        rank = int((values > _SINGULAR).sum())
        whitening = directions[:rank].T / values[:rank]
        self.inflation: Floats = np.maximum(np.linalg.norm(whitening, axis=1), 1)
        """Each column's size over that of its part which no other column explains."""
        is_redundant = np.linalg.norm(directions[rank:], axis=0) > 1e-3
        self.collinear: list[int] = np.flatnonzero(is_redundant | (self.inflation > _COLLINEAR_INFLATION)).tolist()
        self.coefficients = np.zeros((has_intercept + matrix.shape[1], has_intercept + rank))
        """Each coefficient, up to a factor, as a combination of those of `basis`."""
        self.coefficients[: int(has_intercept), :1] = 1
        self.coefficients[has_intercept:, has_intercept:] = whitening

    def centred(self) -> Floats:
        """The matrix less its means. It is changed in place, since a copy could be half of a job's memory."""
        if self._to_subtract.any():
            self._matrix -= self._to_subtract
            self._to_subtract = np.zeros_like(self.means)
        return self._matrix

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        """The standardised columns, a few rows at a time, so that the matrix is never copied whole."""
        step = max(_BLOCK_VALUES // max(1, len(self.means)), 4 * len(self.means))
        for start in range(0, len(self._matrix), step):
            block = self._matrix[start : start + step] - self._to_subtract
            block /= self._norms
            yield slice(start, start + step), block

    def _weighted_blocks(self) -> Iterator[Floats]:
        is_even = (self._weights == 1).all()
        return (block if is_even else block * np.sqrt(self._weights[rows, None]) for rows, block in self._blocks())

    def _singular_values(self) -> tuple[Floats, Floats]:
        """Of the standardised columns, descending, with their directions as rows.

        Cross products are several times as fast as QR, but square the condition number.
        """
        width = len(self.means)
        products = sum((block.T @ block for block in self._weighted_blocks()), np.zeros((width, width)))
        squares, vectors = np.linalg.eigh(products)
        if (squares > _WELL_CONDITIONED**2).all():
            return np.sqrt(squares[::-1]), vectors.T[::-1]
        triangle = np.empty((0, width))
        for block in self._weighted_blocks():
            triangle = np.linalg.qr(np.vstack((triangle, block)), mode="r")
        _, values, directions = np.linalg.svd(triangle)
        return values, directions

    @cached_property
    def basis(self) -> Floats:
        """The columns' span with the intercept, orthonormal under the weights."""
        first, basis = int(self._has_intercept), np.empty((len(self._matrix), self.coefficients.shape[1]))
        basis[:, :first] = self._weights.sum() ** -0.5
        for rows, block in self._blocks():
            basis[rows, first:] = block @ self.coefficients[first:, first:]
        return basis

    def residuals(self, outcome: Floats) -> Floats:
        """Of least squares."""
        first = int(self._has_intercept)
        found = outcome - first * np.average(outcome, weights=self._weights)
        weighted, whitening = self._weights * found, self.coefficients[first:, first:]
        slopes = whitening @ (sum(weighted[rows] @ block for rows, block in self._blocks()) @ whitening)
        for rows, block in self._blocks():
            found[rows] -= block @ slopes
        return np.asarray(found)

    def fits_exactly(self, outcome: Floats) -> bool:
        """With rows to spare, which leaves no evidence of any noise."""
        is_exact = root_mean_square(self.residuals(outcome / scale_of(outcome))) < 1e-7
        return is_exact and round(self._weights.sum()) > self.coefficients.shape[1]

    def separates(self, shares: Floats) -> bool:
        """Whether a logistic fit to these shares of successes improves for ever in some direction.

        Such a direction would also separate any sample of rows that has the same rank, so one that overlaps settles it.
        """
        if len(shares) > 4 * _TELLING_ROWS:
            rows = self._telling_rows(shares)
            sample = Geometry(self._matrix[rows], self._has_intercept)
            if sample.coefficients.shape == self.coefficients.shape and not sample._diverges(shares[rows]):
                return False
        return self._diverges(shares)

    def _telling_rows(self, shares: Floats) -> Integers:
        """An even sample of each outcome's rows, and of those that stand out in a column, as a rare level's do."""
        sides = shares > shares.mean()
        chosen = [_thinned(np.flatnonzero(side), _TELLING_ROWS // 2) for side in (sides, ~sides)]
        means, sds = self.moments.T
        for column, mean, sd in zip(self._matrix.T, means - (self.means - self._to_subtract), sds, strict=True):
            far = np.flatnonzero((column > mean + 3 * sd) | (column < mean - 3 * sd))
            chosen += [_thinned(far[side], _TELLING_ROWS // 200) for side in (sides[far], ~sides[far])]
        return np.unique(np.concatenate(chosen))

    def _diverges(self, shares: Floats) -> bool:
        """Newton's steps either shrink to nothing, or settle on a direction (Albert and Anderson 1984)."""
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
