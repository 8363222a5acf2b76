"""Scattered points with a finite density, to climb from."""

import math
from functools import cached_property

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.budget import GLANCE, evaluations_within
from drawbridge.samplers.chains.conditionals import finite_range
from drawbridge.samplers.chains.posterior import RADIUS, Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.posterior.space import Block

ROUNDS, ENOUGH = 100, 8
"""Rounds go on, further out each time, until so many points have a finite density."""
MANY = 2048
"""Where finite points are scarce, up to so many are tried in a round."""
PRIOR_DRAWS, KNOTS = 256, 9
"""So many draws place a few quantiles well, and span all but a hundredth of the prior."""
FLAT_DECADES = 7
"""Under a flat prior, some points lie up to this many powers of ten from zero."""


class Scatter:
    """Of every four points, one is near zero on the unconstrained scale, two are from the prior, and one is far out."""

    def __init__(self, posterior: Posterior, chain: Chain, walker: Walker) -> None:
        self._posterior, self._walker, self._generator = posterior, walker, chain.generator
        self._prior = chain.bind(posterior.scattered_draw, random=True)
        self._affordable = min(MANY, evaluations_within(GLANCE / ROUNDS, walker))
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

    @cached_property
    def knots(self) -> Floats:
        """For each continuous coordinate, evenly spaced quantiles of its prior, and two more beyond each end.

        Those double the range, and so leave out no more than a hundred-thousandth of a prior with light tails.
        """
        size = self._walker.size
        draws = evaluate_at(self._walker, np.empty((max(KNOTS, min(PRIOR_DRAWS, 2**21 // size)), 0)), self._prior)[1]
        # Between two bounds, a coordinate with no prior to draw from spans all but a hundredth of the way by 5.
        draws = np.nan_to_num(draws[:, :size]) * np.where(self._posterior.flat & self._posterior.bounded, 2.5, 1.0)
        knots = np.sort(draws, axis=0)[np.linspace(0, len(draws) - 1, KNOTS).round().astype(int)]
        margin = (knots[-1] - knots[0]) / 4
        return np.vstack((knots[0] - [2 * margin, margin], knots, knots[-1] + [margin, 2 * margin])).T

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
