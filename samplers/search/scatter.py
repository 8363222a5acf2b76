"""Scattered points with a finite density, to climb from."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.conditionals import finite_range
from drawbridge.samplers.chains.posterior import RADIUS, Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.kernels.walker import CALL_COST, COORDINATE_COST, Walker
from drawbridge.samplers.posterior.space import Block

ROUNDS = 100
ENOUGH = 8
SCREENED, SCREENING_OPERATIONS, MAX_SCREENED_SIZE, HIGHEST = 2048, 2e7, 3, 4
_FAR_VALUES, _FAR_LOGARITHMS = 30.0 ** np.arange(1, 6), 3.0 * np.arange(1, 6)
FLAT_DECADES = 7
"""Under a flat prior, some points lie up to this many powers of ten from zero."""


class Scatter:
    """Of every four points, one is near zero on the unconstrained scale, two are from the prior, and one is far out."""

    def __init__(self, posterior: Posterior, chain: Chain, walker: Walker) -> None:
        self._posterior, self._walker, self._generator = posterior, walker, chain.generator
        self._prior = chain.bind(posterior.scattered_draw, random=True)
        cost = walker.density.cost + CALL_COST + 10 * COORDINATE_COST * walker.coordinates
        self._affordable = min(SCREENED, int(SCREENING_OPERATIONS / cost))
        self.rejected: Floats | None = None
        """The first point whose density was not finite."""

    def points(self, count: int) -> Floats:
        """Up to `count`, shaped (point, coordinate). If few are finite it looks further out, but may find none."""
        found = np.empty((0, self._walker.coordinates))
        for attempt in range(ROUNDS):
            is_scarce = attempt >= 4 and not len(found)
            candidates = self._candidates(max(count, ENOUGH, is_scarce * self._affordable), attempt)
            values, outputs = evaluate_at(self._walker, candidates)
            finite = (values > -math.inf) & np.isfinite(outputs).all(axis=1)
            if self.rejected is None and not finite.all():
                self.rejected = candidates[np.argmin(finite)]
            found = np.concatenate((found, candidates[finite]))
            if len(found) >= min(count, ENOUGH):
                break
        return found[:count]

    def thorough_points(self) -> Floats:
        """Where the space is small and the density cheap, points that leave less to chance.

        They are the highest of a great many, for narrow peaks, and the best moved along each axis, for far ones.
        """
        walker = self._walker
        if walker.size > MAX_SCREENED_SIZE or self._affordable < 100:
            return np.empty((0, walker.coordinates))
        candidates = self._candidates(self._affordable, 0)
        values = evaluate_at(walker, candidates)[0]
        best = np.argpartition(-values, HIGHEST)[:HIGHEST]
        lengths = np.where(self._posterior.bounded, _FAR_LOGARITHMS[:, None], _FAR_VALUES[:, None])
        steps = (lengths[:, :, None] * np.eye(walker.size)).reshape(-1, walker.size)
        top = candidates[values.argmax()]
        return np.concatenate((candidates[best], top + steps, top - steps))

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
        if (flat := self._posterior.flat & ~self._posterior.bounded).any():
            points[2::4, :size] *= np.where(flat, 10 ** random.uniform(0, FLAT_DECADES, (len(box[2::4]), 1)), 1.0)
        for block in self._posterior.discrete:
            self._scatter_discrete(points[:, block.span], block, attempt)
        return points

    def _scatter_discrete(self, points: Floats, block: Block, attempt: int) -> None:
        """Values that the prior makes rare may lead to a mode of their own, or be the only ones that the data allow."""
        random, values = self._generator, finite_range(block)
        if values is not None:
            rows = points[attempt % 2 :: 2]
            rows[:] = values[0] + random.integers(values[1], size=rows.shape)
            if attempt:  # Many separate demands, such as that each site with a sighting be occupied, are met at once.
                rows[:] = values[0] + (values[1] - 1) * random.integers(2, size=(len(rows), 1))
        elif attempt and not block.parameter.domain.rank:
            points += np.floor(10 ** random.uniform(-1, min(2 + attempt, 15), (len(points), 1)))
