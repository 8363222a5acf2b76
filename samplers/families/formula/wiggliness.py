"""Where a smooth's chains must start, if the posterior of its wiggliness has two peaks.

Fine waves cost so much under the penalty that a curve is either nearly straight or follows them in full. No chain
crosses the valley between the two. The columns are orthogonal, so least squares shows both peaks in closed form.
"""

from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats

_LOG_RATIOS = np.arange(-8, 20, 0.25)
"""Of the coefficients' sd to the standard error of the smoothest one."""
_VALLEY = 2.0
"""In log density. Chains cross a shallower one by themselves."""
_CAUTION = 3.0
"""The wigglier peak has the wider intervals, so it is taken if it has a twentieth of the other's height."""


class RoughCurve(NamedTuple):
    sd: float
    coefficients: Floats
    has_rival: bool
    """Whether another peak lies beyond a valley."""


def rough_curve(columns: Floats, residuals: Floats, weights: Floats, prior_scale: float) -> RoughCurve:
    """At the higher peak of the marginal posterior, with normal noise, and a half t prior of 3 degrees of freedom."""
    sizes, products, rows = weights @ columns**2, (weights * residuals) @ columns, weights.sum()
    ratios, squares = np.exp(2 * _LOG_RATIOS[:, None]) / sizes.max(), weights @ residuals**2
    coefficients = products * ratios / (1 + ratios * sizes)
    left = np.maximum(squares - coefficients @ products, 1e-12 * squares + 1e-300)
    sds = np.sqrt(ratios[:, 0] * left / rows)
    heights = -(np.log1p(ratios * sizes).sum(1) + rows * np.log(left)) / 2
    heights += np.log(sds) - 2 * np.log1p((sds / prior_scale) ** 2 / 3)
    before, after = np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
    depths = np.minimum(before, after) - heights
    valley = int(depths.argmax())
    has_rival = bool(depths[valley] > _VALLEY)
    best = int((heights + _CAUTION * has_rival * (np.arange(len(heights)) > valley)).argmax())
    return RoughCurve(float(sds[best]), coefficients[best], has_rival)
