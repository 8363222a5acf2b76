"""A proposal for a nearly normal posterior.

It starts from the Gaussian at the mode. Along each of that Gaussian's axes it takes the posterior's own profile, so
a coefficient that rests on a few rows keeps its skew and its long tail.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.compiler.batch import BatchFunction
from drawbridge.samplers.kernels.independence import KNOTS
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.proposals.proposal import Proposal, WarpedGaussian, evaluate_many

_FIRST_PROBES = np.array([1.0, 2.2, 3.7, 5.5])
"""In standard deviations. The last is past `_DEPTH` unless the tail is long."""
_PROBE_GROWTH, _FURTHEST_PROBE = 1.5, 30.0
"""An exponential tail reaches `_DEPTH` within the second. One too heavy to have a variance does not, and gets NUTS."""
_DEPTH = 5.0
"""A profile is followed until it has fallen as far as a normal does in this many standard deviations."""
_ROOTS = np.linspace(-_DEPTH, _DEPTH, 201)


def fit_profiles(density: BatchFunction, chain: Chain, walker: Walker, peak: Gaussian) -> Proposal | None:
    """None if some profile does not fall steadily. The walker's density must have a gradient."""
    axes = peak.axes()
    points = peak.centre + np.concatenate((np.zeros((1, walker.size)), axes, -axes))
    slopes = evaluate_at(walker, points)[1][:, : walker.size] @ axes.T
    mode = peak.centre + slopes[0] @ axes  # A Newton step, since a climb stops a little short.
    warps = _warps(density, chain, walker, mode, axes)
    # The third derivatives that join two axes put the mean off the mode, and no profile through the mode shows that.
    bends = slopes[1 : 1 + walker.size] + slopes[1 + walker.size :] - 2 * slopes[0]
    shift = (bends.sum(axis=0) - bends.diagonal()) / 2
    if warps is None or not np.isfinite(shift).all():
        return None
    return Proposal([WarpedGaussian(replace(peak, centre=mode + shift @ axes), warps)])


def _warps(density: BatchFunction, chain: Chain, walker: Walker, mode: Floats, axes: Floats) -> Floats | None:
    """Each profile is measured as the root of twice its fall, which is nearly linear where the profile is not."""
    rays, distances = np.concatenate((axes, -axes)), [0.0, *_FIRST_PROBES]
    probes = np.multiply.outer(_FIRST_PROBES, rays).reshape(-1, len(mode))
    heights = evaluate_many(density, chain, walker, np.vstack((mode, mode + probes)))
    roots = [np.zeros(len(rays)), *np.sqrt(2 * (heights[0] - heights[1:])).reshape(-1, len(rays))]
    while (is_open := roots[-1] < _DEPTH).any():
        distances.append(_PROBE_GROWTH * distances[-1])
        if distances[-1] > _FURTHEST_PROBE:
            return None
        roots.append(np.full(len(rays), math.inf))
        further = evaluate_many(density, chain, walker, mode + distances[-1] * rays[is_open])
        roots[-1][is_open] = np.sqrt(2 * (heights[0] - further))
    profiles = []
    for root in np.transpose(roots):
        end = np.argmax(~(root < _DEPTH)) + 1
        if not (np.isfinite(root[end - 1]) and (np.diff(root[:end]) > 0).all()):
            return None
        profiles.append(np.interp(_ROOTS[len(_ROOTS) // 2 :], root[:end], distances[:end]))
    ahead, behind = np.split(np.array(profiles), 2)
    places = np.hstack((-behind[:, :0:-1], ahead))
    masses = np.cumsum(np.diff(places) * np.exp(-0.125 * (_ROOTS[1:] + _ROOTS[:-1]) ** 2), axis=1)
    scores = ndtri(masses[:, :-1] / masses[:, -1:])
    return np.array([np.interp(KNOTS, score, place) for score, place in zip(scores, places[:, 1:-1], strict=True)])
