"""A proposal for a posterior of few coordinates that is bent or skewed, as that of a series' scales usually is.

It is a mixture of normals, fitted by EM to importance samples from the fits before it (Cappé and others 2008).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import Gaussian, from_covariance
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.compiler.batch import BatchFunction
from drawbridge.samplers.kernels.independence import KNOTS
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.proposals.proposal import Proposal, WarpedGaussian, evaluate_many

MOST_COORDINATES = 5
"""In more, a few hundred weighted points no longer show a shape."""
POINTS = 256
"""In a round."""
CLIPPED, FIRST_ROUNDS = (24, 8, 3, 2, 1, 1, 1, 1), 4
"""In each round, so many of the largest weights are made equal, so that a poor start still gives a fit.

Each round from the fourth offers a proposal. All of them, with their trials, cost a fifth of what NUTS would.
"""
COMPONENTS, EM_STEPS = 8, 12
EXPLORING = 1.8
"""While fitting, each component is drawn this much wider, so that a round reaches past what the last one found."""
FLATTENING = 0.9
"""The fit is to this power of the density, which has the same shape and longer tails."""
BACKGROUND_SHARE, BACKGROUND_WIDTH = 0.04, 1.6
"""One more component has the whole posterior's shape, and covers the gaps between the others."""
TAIL_SHARE, TAIL_WIDTH = 0.08, 3.0
"""The outermost component on each side of each coordinate has a copy that is stretched along it, in the whole
posterior's deviations. As a scale nears zero the others stop depending on it, so its logarithm has such a tail."""
_PRIOR_POINTS = 0.3
"""Each covariance is shrunk, by the worth of so many points, towards its share of the whole one."""


class NormalMixture(NamedTuple):
    """Each coordinate is measured from the peak, in the deviations of the Gaussian there."""

    shares: Floats
    centres: Floats
    covariances: Floats

    def widened(self, factor: float) -> NormalMixture:
        return self._replace(covariances=factor**2 * self.covariances)

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        chosen = random.choice(len(self.shares), count, p=self.shares)
        noise = random.standard_normal((count, self.centres.shape[1], 1))
        return self.centres[chosen] + (np.linalg.cholesky(self.covariances)[chosen] @ noise)[..., 0]

    def densities(self, points: Floats) -> Floats:
        """Each component's, times its share and a constant. Shaped (component, point)."""
        roots = np.linalg.cholesky(self.covariances)
        white = np.linalg.inv(roots) @ (points.T - self.centres[..., None])
        heights: Floats = self.shares / np.linalg.det(roots)
        return np.multiply(heights[:, None], np.exp(-0.5 * (white**2).sum(axis=1)), dtype=float)


def mixture_fits(density: BatchFunction, chain: Chain, walker: Walker, peak: Gaussian) -> Iterator[Proposal]:
    """Each from more points than the last. They end early if all but a handful of points have no density."""
    size, units, random = walker.size, peak.deviations(), chain.generator
    correlations = peak.covariance() / np.outer(units, units)
    fitted = whole = NormalMixture(np.ones(1), np.zeros((1, size)), correlations[None])
    sources, points, heights = list[NormalMixture](), np.empty((0, size)), np.empty(0)
    for clipped in CLIPPED:
        sources.append(_with_tails(fitted, whole).widened(EXPLORING))
        points = np.vstack((points, sources[-1].draw(random, POINTS)))
        heights = np.append(heights, evaluate_many(density, chain, walker, peak.centre + points[-POINTS:] * units))
        # Weighed against all the sources so far, no point counts for much merely by luck (Owen and Zhou 2000).
        weights = np.exp(FLATTENING * (heights - heights.max())) / sum(
            each.densities(points).sum(axis=0) for each in sources
        )
        weights = np.minimum(weights, np.partition(weights, -clipped)[-clipped])
        if not weights.sum() > 0:
            return
        weights *= weights.sum() / (weights @ weights)
        whole = _fitted(points, weights[None], correlations)
        fitted = _by_em(points, weights, whole, random)
        if len(sources) >= FIRST_ROUNDS:
            yield _as_proposal(_with_tails(fitted, whole), peak)


def _as_proposal(mixture: NormalMixture, peak: Gaussian) -> Proposal:
    units, straight = peak.deviations(), np.tile(KNOTS, (len(peak.centre), 1))
    return Proposal(
        [
            WarpedGaussian(
                from_covariance(peak.centre + centre * units, spread * np.outer(units, units)), straight, share
            )
            for share, centre, spread in zip(*mixture, strict=True)
        ]
    )


def _with_tails(fitted: NormalMixture, whole: NormalMixture) -> NormalMixture:
    size = fitted.centres.shape[1]
    outermost = np.append(fitted.centres.argmin(axis=0), fitted.centres.argmax(axis=0))
    stretches = TAIL_WIDTH**2 * np.eye(size)[:, None] * np.eye(size)[..., None] * whole.covariances
    tails = NormalMixture(
        np.full(2 * size, TAIL_SHARE / (2 * size)),
        fitted.centres[outermost],
        fitted.covariances[outermost] + np.tile(stretches, (2, 1, 1)),
    )
    background = whole.widened(BACKGROUND_WIDTH)._replace(shares=np.array([BACKGROUND_SHARE]))
    main = fitted._replace(shares=(1 - BACKGROUND_SHARE - TAIL_SHARE) * fitted.shares)
    return NormalMixture(*map(np.concatenate, zip(main, background, tails, strict=True)))


def _fitted(points: Floats, weights: Floats, prior: Floats) -> NormalMixture:
    """`weights` are shaped (component, point), and add up to the points' effective number."""
    counts = weights.sum(axis=1) + 1e-9
    centres = weights @ points / counts[:, None]
    deviations = points - centres[:, None]
    scatter = (deviations * weights[..., None]).mT @ deviations + _PRIOR_POINTS * prior
    return NormalMixture(counts / counts.sum(), centres, scatter / (counts + _PRIOR_POINTS)[:, None, None])


def _by_em(points: Floats, weights: Floats, whole: NormalMixture, random: np.random.Generator) -> NormalMixture:
    """The first centres are drawn with the root of the weights, so that some lie out in the tails."""
    chances, prior = np.sqrt(weights) / np.sqrt(weights).sum(), whole.covariances[0] / COMPONENTS
    centres = points[random.choice(len(points), COMPONENTS, replace=False, p=chances)]
    fitted = NormalMixture(np.ones(COMPONENTS), centres, np.tile(prior, (COMPONENTS, 1, 1)))
    for _ in range(EM_STEPS):
        densities = fitted.densities(points) + np.finfo(float).tiny
        fitted = _fitted(points, weights * (densities / densities.sum(axis=0)), prior)
    return fitted
