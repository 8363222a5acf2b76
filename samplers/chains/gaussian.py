"""Gaussian approximations, which serve as metrics: fitted to curvature or to draws, then cut to what pays its way."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.adaptation import LARGEST_SCALE, SMALLEST_SCALE
from drawbridge.samplers.kernels.metric import Metric, stretch_cost

MAX_DENSE_SIZE = 400
"""No matrix of more rows is decomposed, since that could outlast the sampling, and cannot be interrupted."""
MAX_SUBSPACE = 240
"""Past `MAX_DENSE_SIZE`, a metric is fitted in the span of at most this many draws and gradients."""
MANY_COORDINATES, FEW_CONSTRAINTS = 60, 8
"""With fewer coordinates a dense metric is cheap, and undoes any constraint."""
_SPANNING = 1.25
"""Draws for each coordinate that a dense metric needs. With fewer it fits noise, which lengthens paths tenfold."""
_RIDGE = 1e-5
"""Keeps a covariance of too few draws invertible."""


@dataclass(frozen=True)
class Gaussian:
    """centre + scale * (S @ standard normal), where S stretches some orthonormal directions."""

    centre: Floats
    scale: Floats
    directions: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Shaped (rank, size)."""
    stretches: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def rank(self) -> int:
        return len(self.stretches)

    @property
    def log_volume(self) -> float:
        return float(np.log(np.concatenate((self.scale, self.stretches))).sum())

    def deviations(self) -> Floats:
        """The marginal standard deviations."""
        if not self.rank:
            return self.scale
        return self.scale * np.sqrt(np.maximum(1 + (self.stretches**2 - 1) @ self.directions**2, 1e-16))

    def axes(self) -> Floats:
        """Each row is the step that a unit of one standard normal makes."""
        inner = np.eye(len(self.scale))
        if self.rank:
            inner += self.directions.T * (self.stretches - 1) @ self.directions
        return inner * self.scale

    def covariance(self) -> Floats:
        inner = np.eye(len(self.scale))
        if self.rank:
            inner += self.directions.T * (self.stretches**2 - 1) @ self.directions
        return inner * self.scale * self.scale[:, None]

    def metric(self) -> Metric:
        return Metric(self.scale, self.directions, self.stretches)

    def inverse_metric(self) -> Metric:
        return Metric(1 / self.scale, self.directions, 1 / self.stretches)

    def pruned(self, step_cost: int, noise: float = 0.0) -> Gaussian:
        """With only the directions that save more steps than they cost, at `step_cost` operations a step.

        A log variance within `noise` of zero is taken as zero. The steps per independent draw go as the longest
        standard deviation times the 4-norm of the inverse ones (Langmore et al. 2019).
        """
        size, distortion = len(self.scale), np.abs(2 * np.log(self.stretches))
        order = np.argsort(-distortion, kind="stable")[: np.count_nonzero(distortion > noise)]
        if not len(order):
            return Gaussian(self.centre, self.scale)
        left = np.append(self.stretches[order], 1.0)[::-1]
        longest = np.maximum.accumulate(left)[::-1]
        stiffness = size + np.cumsum(left**-4 - 1)[::-1]
        costs = [step_cost + 2 * stretch_cost(size, rank) for rank in range(len(left))]
        kept = order[: np.argmin(longest * stiffness**0.25 * costs)]
        return replace(self, directions=self.directions[kept], stretches=self.stretches[kept])


def from_curvature(centre: Floats, precision: Floats) -> Gaussian | None:
    """The Gaussian with this inverse covariance, or None if it is not positive definite."""
    diagonal = precision.diagonal()
    if not (np.isfinite(precision).all() and diagonal.min() > 0):
        return None
    scale = diagonal**-0.5
    unit = precision * scale * scale[:, None]
    if np.abs(unit).sum(axis=1).max() < 1.1:
        return Gaussian(centre, scale)
    values, vectors = np.linalg.eigh(unit)
    return Gaussian(centre, scale, vectors.T, values**-0.5) if values[0] > 1e-14 else None


def from_covariance(centre: Floats, covariance: Floats) -> Gaussian:
    scale = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
    return Gaussian(centre, scale, vectors.T, np.sqrt(np.maximum(values, 1e-14)))


def from_scores(previous: Gaussian, positions: Floats, gradients: Floats, step_cost: int) -> Gaussian:
    """The Gaussian of least Fisher divergence from draws and their gradients (Seyboldt et al. 2026).

    Both are centred, and shaped (draw, size). It is exact for a Gaussian target once the draws span it, however
    poorly they have mixed. A coordinate that has not moved keeps its previous scale.
    """
    draws, size = positions.shape
    scale = _fisher_scale(positions, gradients)
    usable = (scale > SMALLEST_SCALE) & (scale < LARGEST_SCALE)
    if size == 1 or not usable.all():
        return Gaussian(previous.centre, np.where(usable, scale, previous.scale))
    fitted = _fit_directions(previous.centre, scale, positions, gradients)
    if size > MANY_COORDINATES and (rescaled := _scale_across_constraints(fitted, positions, gradients)) is not None:
        fitted = _fit_directions(previous.centre, rescaled, positions, gradients)
    return fitted.pruned(step_cost, noise=min(math.log(2), 2 * math.sqrt(size / draws)))


def _fisher_scale(positions: Floats, gradients: Floats) -> Floats:
    spreads, slopes = np.einsum("ij,ij->j", positions, positions), np.einsum("ij,ij->j", gradients, gradients)
    scale: Floats = np.sqrt(np.sqrt(spreads) / np.sqrt(slopes))
    return scale


def _fit_directions(centre: Floats, scale: Floats, positions: Floats, gradients: Floats) -> Gaussian:
    draws, size = positions.shape
    positions, gradients = positions / scale, gradients * scale
    if size <= min(MAX_DENSE_SIZE, draws / _SPANNING):
        values, vectors = np.linalg.eigh(_geometric_mean(positions, gradients))
        return Gaussian(centre, scale, vectors.T, np.sqrt(np.maximum(values, 1e-14)))

    # In the span of a few draws, noise passes for structure. So half of them find directions, and half measure those.
    half = draws // 2
    fitting = slice(0, half, math.ceil(2 * half / min(MAX_SUBSPACE, math.sqrt(1e9 / size))))
    basis = np.linalg.qr(np.concatenate((positions[fitting], gradients[fitting])).T)[0]
    directions = (basis @ np.linalg.eigh(_geometric_mean(positions[fitting] @ basis, gradients[fitting] @ basis))[1]).T
    stretches = _fisher_scale(positions[half:] @ directions.T, gradients[half:] @ directions.T)
    return Gaussian(centre, scale, directions, np.where((stretches > 0) & (stretches < math.inf), stretches, 1.0))


def _scale_across_constraints(fitted: Gaussian, positions: Floats, gradients: Floats) -> Floats | None:
    """The scale without the few stiffest directions, if those make most of the gradient.

    One tight constraint, as that many effects sum to nearly zero, would shrink the scale of all that it involves, and
    leave more long directions than a low rank can hold.
    """
    stiffest, scaled = fitted.directions[:FEW_CONSTRAINTS], gradients * fitted.scale
    along = scaled @ stiffest.T
    along *= np.square(along).sum(axis=0) > 0.02 * np.square(scaled).sum()
    across = scaled - along @ stiffest
    if not np.square(across).sum() < 0.1 * np.square(scaled).sum():
        return None
    scale = _fisher_scale(positions, across / fitted.scale)
    return scale if (scale < LARGEST_SCALE).all() else None


def _geometric_mean(positions: Floats, gradients: Floats) -> Floats:
    """Of the positions' covariance and the inverse of the gradients'."""
    ridge = _RIDGE * np.eye(positions.shape[1])
    values, vectors = np.linalg.eigh(gradients.T @ gradients + ridge)
    roots = np.sqrt(np.maximum(values, _RIDGE))
    root, inverse_root = vectors * roots, vectors / roots
    values, vectors = np.linalg.eigh(root.T @ (positions.T @ positions + ridge) @ root)
    half = inverse_root @ (vectors * np.maximum(values, _RIDGE**2) ** 0.25)
    mean: Floats = half @ half.T
    return mean
