"""Scattered points with a finite density, to climb from."""

import math

import numpy as np

from samplers.arrays import Floats
from samplers.driver.chains import Chain, evaluate_at
from samplers.driver.conditionals import finite_range
from samplers.driver.posterior import RADIUS, Posterior
from samplers.kernels.walker import Walker

ROUNDS = 40
ENOUGH = 8


class Dispersal:
    """Of every four points, one is near zero on the unconstrained scale, two are from the prior, and one is far out."""

    def __init__(self, posterior: Posterior, scout: Chain, walker: Walker) -> None:
        self._posterior, self._walker, self._generator = posterior, walker, scout.generator
        self._prior = scout.bind(posterior.scattered_draw, random=True)
        self.rejected: Floats | None = None
        """The first point whose density was not finite."""

    def points(self, count: int) -> Floats:
        """Up to `count`, shaped (point, coordinate). If few are finite it looks further out, but may find none."""
        found = np.empty((0, self._walker.coordinates))
        for attempt in range(ROUNDS):
            candidates = self._candidates(max(count, ENOUGH), attempt)
            values, outputs = evaluate_at(self._walker, candidates)
            finite = (values > -math.inf) & np.isfinite(outputs).all(axis=1)
            if self.rejected is None and not finite.all():
                self.rejected = candidates[np.argmin(finite)]
            found = np.concatenate((found, candidates[finite]))
            if len(found) >= min(count, ENOUGH):
                break
        return found[:count]

    def _candidates(self, count: int, attempt: int) -> Floats:
        size, random = self._walker.size, self._generator
        points = evaluate_at(self._walker, np.empty((count, 0)), self._prior)[1]
        box = random.uniform(-RADIUS, RADIUS, (count, size))
        if attempt % 2:  # Many separate lower bounds are met only by points that are large all at once.
            box[3::4] = box[3::4, :1]
        # A bounded parameter's coordinate is already a logarithm.
        decades = random.uniform(0.3, min(2.5 + attempt / 2, 12), (len(box[3::4]), 1))
        points[0::4, :size] = box[0::4]
        points[3::4, :size] = box[3::4] * np.where(self._posterior.bounded, 1 + decades, 10**decades)
        # Values that the prior makes rare may still lead to a mode of their own.
        for block in self._posterior.discrete:
            if (values := finite_range(block)) is not None:
                rows = points[attempt % 2 :: 2, block.span]
                rows[:] = values[0] + random.integers(values[1], size=rows.shape)
        return points
