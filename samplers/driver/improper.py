"""Signs that a posterior has infinite mass. A model whose priors are all proper is never suspected."""

import math
from collections.abc import Sequence

import numpy as np

from samplers.arrays import Floats, Integers
from samplers.driver.approximation import curvature
from samplers.driver.chains import evaluate_at
from samplers.driver.gaussian import MAX_DENSE_SIZE, Gaussian
from samplers.driver.posterior import Posterior
from samplers.kernels.block import Block
from samplers.kernels.walker import Walker

FAR_SCALES = 1e8
FAR_LOGARITHM = 300.0
FAR_VALUE = 1e30


def open_coordinates(posterior: Posterior, walker: Walker, peak: Gaussian) -> Integers:
    """Those along which the density has not died away by a great distance from the peak."""
    suspects = np.flatnonzero(posterior.open_ended)
    if not len(suspects):
        return suspects
    directions = np.zeros((min(len(suspects), MAX_DENSE_SIZE) + 2, walker.size))
    directions[np.arange(len(directions) - 2), suspects[:MAX_DENSE_SIZE]] = 1.0
    unbounded = suspects[~posterior.bounded[suspects]]
    directions[-2, unbounded] = (peak.centre / peak.scale)[unbounded]  # As where a predictor separates the outcomes.
    directions[-1, unbounded] = _flattest(walker, peak, unbounded)
    directions = directions[directions.any(axis=1)]
    directions /= np.abs(directions).max(axis=1, keepdims=True)

    bounded = (directions * posterior.bounded).any(axis=1)
    lengths = np.where(bounded, FAR_LOGARITHM / (np.abs(directions) @ peak.scale), FAR_SCALES)
    steps = directions * peak.scale * lengths[:, None]
    values = evaluate_at(walker, peak.centre + np.concatenate((steps, -steps, 0 * steps[:1])))[0]
    # A tail that falls no faster than 1 / distance has no finite mass.
    falls = values[-1] - values[:-1].reshape(2, -1).max(axis=0)
    is_open = falls < np.where(bounded, 3.0, math.log(FAR_SCALES) + 1)
    return np.flatnonzero((np.abs(directions[is_open]) > 0.05).any(axis=0))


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


def escaped_coordinates(posterior: Posterior, blocks: Sequence[Block]) -> Integers:
    """Those in which a chain ran so far that only the limits of floating point can have held it."""
    if not posterior.open_ended.any():
        return np.empty(0, np.int64)
    reach = np.max([np.maximum(block.highest, -block.lowest)[: posterior.size] for block in blocks], axis=0)
    return np.flatnonzero(posterior.open_ended & (reach > np.where(posterior.bounded, FAR_LOGARITHM, FAR_VALUE)))
