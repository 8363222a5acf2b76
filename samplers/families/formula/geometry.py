"""What a design matrix lets the data say: each column's scale, collinear columns, exact fits and separation."""

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.script import scale_of, spread

_SINGULAR = 1e-6
"""A combination of standardised columns that varies less than this is constant."""
_COLLINEAR_INFLATION = 100
"""Of a coefficient's standard error."""
_NEWTON_STEPS = 40


def root_mean_square(values: Floats) -> float:
    size = float(np.abs(values).max())
    return size * float(np.sqrt(np.mean((values / size) ** 2))) if size else 0.0


def column_size(column: Floats, centred: bool, is_coarse: bool) -> float:
    """A typical change in a column. For a coarse outcome, a rare indicator counts as much as a common one."""
    size = scale_of(column) if centred else root_mean_square(column) or 1.0
    low, high = float(column.min()), float(column.max())
    return max(size, (high - low) / 2) if is_coarse and ((column == low) | (column == high)).all() else size


class Geometry:
    def __init__(self, matrix: Floats, has_intercept: bool) -> None:
        count, width = matrix.shape
        self.means = matrix.mean(axis=0) if has_intercept else np.zeros(width)
        sizes = np.array([(spread if has_intercept else root_mean_square)(column) for column in matrix.T])
        standard = (matrix - self.means) / np.where(sizes > 0, sizes * np.sqrt(count), np.inf)
        _, values, directions = np.linalg.svd(np.linalg.qr(standard, mode="r"))
        rank = int((values > _SINGULAR).sum())
        whitening = directions[:rank].T / values[:rank]
        self.inflation: Floats = np.maximum(np.linalg.norm(whitening, axis=1), 1)
        """Each column's size over that of its part which no other column explains."""
        is_redundant = np.linalg.norm(directions[rank:], axis=0) > 1e-3
        self.collinear: list[int] = np.flatnonzero(is_redundant | (self.inflation > _COLLINEAR_INFLATION)).tolist()
        self._basis = np.column_stack([np.full((count, int(has_intercept)), count**-0.5), standard @ whitening])

    def fits_exactly(self, outcome: Floats) -> bool:
        """With rows to spare, which leaves no evidence of any noise."""
        outcome = outcome / scale_of(outcome)
        residual = outcome - self._basis @ (outcome @ self._basis)
        return len(outcome) > self._basis.shape[1] and root_mean_square(residual) < 1e-7

    def separates(self, shares: Floats) -> bool:
        """Whether a logistic fit to these shares of successes improves for ever in some direction.

        Newton's steps either shrink to nothing, or settle on such a direction (Albert and Anderson 1984).
        """
        basis, sides = self._basis, (shares == 1).astype(float) - (shares == 0)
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
