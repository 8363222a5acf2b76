"""Signs that a posterior has infinite mass. A model whose priors are all proper is never suspected."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.chains.gaussian import MAX_DENSE_SIZE, Gaussian, from_curvature
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.diagnostics.measures import Flags
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import curvature

FAR_SCALES = 1e8
"""In standard deviations, the furthest that an oblique line can be followed before rounding takes it off a ridge."""
FAR_LOGARITHM, FAR_VALUE = 300.0, 1e30
"""Beyond any quantity that is measured, and short of where a square overflows."""
MAX_MARGIN_SIZE, NEWTON_STEPS = 20, 10
"""Following a margin takes a Hessian a step, so its cost grows as the cube of the size."""
_FAR_OUT = np.array([FAR_VALUE / 100, FAR_VALUE])
_BEFORE_OVERFLOW = np.array([FAR_LOGARITHM / 2, FAR_LOGARITHM])


def open_coordinates(posterior: Posterior, walker: Walker, peak: Gaussian) -> Integers:
    """Those along which the density has not died away by a great distance from the peak."""
    suspects = np.flatnonzero(posterior.open_ended)
    if not len(suspects):
        return suspects
    axes, unbounded = suspects[:MAX_DENSE_SIZE], suspects[~posterior.bounded[suspects]]
    found = np.zeros(walker.size, bool)
    found[axes] = _open_axes(walker, peak, axes, posterior.bounded[axes])
    if len(unbounded) > 1 and not found.any():
        found[unbounded] = _open_together(walker, peak, unbounded)
    return np.flatnonzero(found)


def _falls(walker: Walker, centre: Floats, directions: Floats, distances: Floats) -> Floats:
    """How far the log density falls between two distances. Shaped (sign, direction), and NaN if it is -inf at both."""
    steps = np.multiply.outer(np.outer(distances, (1, -1)), directions)
    near, far = evaluate_at(walker, (centre + steps).reshape(-1, len(centre)))[0].reshape(2, 2, -1)
    falls: Floats = near - far
    return falls


def _diverges(falls: Floats) -> Flags:
    """Over a hundredfold distance. A tail that falls no faster than 1 / distance has no finite mass."""
    return np.asarray((falls < math.log(100) + 1e-3).any(axis=0))


def _open_axes(walker: Walker, peak: Gaussian, axes: Integers, bounded: Flags) -> Flags:
    """A coordinate that is a logarithm, or is used as one, can be followed only until its exponential overflows."""
    directions = np.zeros((len(axes), walker.size))
    directions[np.arange(len(axes)), axes] = 1.0
    far = _falls(walker, peak.centre, directions * np.maximum(peak.scale, 1.0), _FAR_OUT)
    is_open = _diverges(far) & ~bounded
    if (ends := np.isnan(far) | bounded).any():
        is_level = _falls(walker, peak.centre, directions, _BEFORE_OVERFLOW) < 1e-3
        for sign, axis in zip(*np.nonzero(ends & is_level), strict=True):
            is_open[axis] |= bounded[axis] or _reaches_overflow(walker, peak.centre, axes[axis], (1, -1)[sign])
    return is_open


def _reaches_overflow(walker: Walker, centre: Floats, coordinate: int, sign: int) -> bool:
    """Whether the density ends about where exp(coordinate), or its square, does. If not, the model put a wall there."""
    points = np.tile(centre, (2, 1))
    points[:, coordinate] = sign * np.array([1.1 * FAR_LOGARITHM, 2.5 * FAR_LOGARITHM])
    inside, outside = evaluate_at(walker, points)[0]
    return bool(inside > -math.inf and outside == -math.inf)


def _open_together(walker: Walker, peak: Gaussian, coordinates: Integers) -> Flags:
    """In no special direction, along a ridge, or straight out, as where a predictor separates the outcomes.

    Rounding limits the distance.
    """
    oblique = 2 + np.sin(1.0 + coordinates)
    lines = np.array([oblique, (peak.centre / peak.scale)[coordinates], _flattest(walker, peak, coordinates)])
    lines = lines[lines.any(axis=1)]
    lines /= np.abs(lines).max(axis=1, keepdims=True)
    directions = np.zeros((len(lines), walker.size))
    directions[:, coordinates] = lines * peak.scale[coordinates]
    falls = _falls(walker, peak.centre, directions, np.array([FAR_SCALES / 100, FAR_SCALES]))
    falls[:, 0] /= len(coordinates)  # It stands for a whole cone, whose volume grows as that power of the distance.
    return np.asarray((np.abs(lines[_diverges(falls)]) > 0.05).any(axis=0))


def _flattest(walker: Walker, peak: Gaussian, coordinates: Integers) -> Floats:
    """Among these coordinates, the direction of least curvature, in units of the peak's scale."""
    regular = peak.rank and peak.stretches.max() < 1e4
    if regular or len(coordinates) < 2 or walker.size > MAX_DENSE_SIZE:
        return np.zeros(len(coordinates))
    precision = curvature(walker, peak.centre, peak.scale)[1] * peak.scale * peak.scale[:, None]
    if not np.isfinite(precision).all():
        return np.zeros(len(coordinates))
    direction: Floats = np.linalg.eigh(precision[np.ix_(coordinates, coordinates)])[1][:, 0]
    return direction


def open_margins(posterior: Posterior, walker: Walker, peak: Gaussian) -> Integers:
    """The coordinates with a flat prior whose marginal mass has not died away far out, by Laplace's method.

    This follows ridges that curve or widen, at a cost that is worth paying only once a run has failed.
    """

    def is_open(coordinate: int, sign: int) -> bool:
        bounded = posterior.bounded[coordinate]
        distances = np.array([6.0, 10.0]) if bounded else np.array([1e3, 1e5]) * peak.scale[coordinate]
        near, far = (_log_margin(walker, peak, coordinate, peak.centre[coordinate] + sign * each) for each in distances)
        return near - far < 0.05 + (0.0 if bounded else math.log(100))

    suspects = np.flatnonzero(posterior.flat).tolist() if 1 < walker.size <= MAX_MARGIN_SIZE else []
    return np.array([each for each in suspects if is_open(each, 1) or is_open(each, -1)], np.int64)


def _log_margin(walker: Walker, peak: Gaussian, coordinate: int, value: float) -> float:
    """NaN if Newton's method finds no peak in the other coordinates."""
    point, scale, others = peak.centre.copy(), peak.scale.copy(), np.arange(walker.size) != coordinate
    point[coordinate] = value
    for _ in range(NEWTON_STEPS):
        gradient, precision = curvature(walker, point, scale)
        if (given := from_curvature(point[others], precision[np.ix_(others, others)])) is None:
            break
        step = given.covariance() @ gradient[others]
        point[others] += step
        scale[others] = given.scale
        if step @ gradient[others] < 1e-3:
            return float(evaluate_at(walker, point[None])[0][0]) + given.log_volume
    return math.nan


def escaped_coordinates(posterior: Posterior, lowest: Floats, highest: Floats) -> Integers:
    """Those in which a chain ran so far that only the limits of floating point can have held it."""
    if not posterior.flat.any():
        return np.empty(0, np.int64)
    reach = np.maximum(highest, -lowest).max(axis=0)[: posterior.size]
    return np.flatnonzero(posterior.flat & (reach > np.where(posterior.bounded, FAR_LOGARITHM, FAR_VALUE)))
