"""A proposal that follows a nearly normal posterior closely enough to need no chain: its fit, and a trial of it.

It starts from the Gaussian at the mode. Along each of that Gaussian's axes it takes the posterior's own profile, so
a coefficient that rests on a few rows keeps its skew and its long tail.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.gaussian import MAX_DENSE_SIZE, Gaussian
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.compiler.batch import BatchFunction
from drawbridge.samplers.diagnostics.psis import MIN_TAIL, fit_pareto
from drawbridge.samplers.kernels.batches import Batches, evaluate_batches
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.independence import KNOTS, Independence, Proposer
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import Approximation
from drawbridge.samplers.search.modes import USABLE_MISFIT

TRIAL, LONG_TRIAL = 96, 640
"""Proposals. The first measure the acceptance rate to within about 0.05, and the second show the weights' tail."""
CLOSE_ACCEPTANCE = 0.9
"""A proposal that reaches this seldom fails its check later, so it is spared the long trial."""
LEAST_ACCEPTANCE = 0.7
"""Under this, a few heavy weights usually hold the chains back so long that NUTS is faster."""
MAX_PARETO_K = 0.7
"""Past this, weights are too uneven for their mean to be estimated (Vehtari et al. 2024)."""
HARMLESS_WEIGHT = 5.0
"""Over the mean weight. A chain stays about that many steps at such a point, which its ESS accounts for."""
NUTS_GRADIENTS = 5
"""For each draw from a posterior that is close to normal: 3 in few dimensions and 7 in many."""
_PREPARATION = budget.SECOND / 25
"""Twice what compiling the batched density and fitting a proposal take. A NUTS run of less is left to NUTS."""
_FIRST_PROBES = np.array([1.0, 2.2, 3.7, 5.5])
"""In standard deviations. The last is past `_DEPTH` unless the tail is long."""
_PROBE_GROWTH, _FURTHEST_PROBE = 1.5, 30.0
"""An exponential tail reaches `_DEPTH` within the second. One too heavy to have a variance does not, and gets NUTS."""
_DEPTH = 5.0
"""A profile is followed until it has fallen as far as a normal does in this many standard deviations."""
_ROOTS = np.linspace(-_DEPTH, _DEPTH, 201)


@dataclass(frozen=True)
class Proposal:
    gaussian: Gaussian
    warps: Floats
    """For each of its axes, the places that stand for `KNOTS` of a standard normal."""

    def update(self, density: BatchFunction, chain: Chain, capacity: int) -> Independence:
        """It keeps the weights of its latest `capacity` proposals."""
        gaussian = self.gaussian
        proposer = Proposer(gaussian.centre, gaussian.metric(), gaussian.inverse_metric(), self.warps)
        return Independence(proposer, _bind(density, chain, len(gaussian.centre)), capacity)


def propose(posterior: Posterior, chain: Chain, walker: Walker, mode: Approximation) -> Proposal | None:
    """A proposal around a posterior's only mode, if `auto` may use one and it would be faster than NUTS."""
    settings = posterior.plan.job.sampler
    if not settings.traits.is_automatic or settings.target_accept or settings.max_tree_depth:
        return None
    nuts_cost = NUTS_GRADIENTS * posterior.plan.first_steps * walker.density.cost
    if nuts_cost < _PREPARATION or walker.size > MAX_DENSE_SIZE or not mode.misfit < USABLE_MISFIT:
        return None
    return fit_proposal(posterior.batched_density, chain, walker, mode.gaussian)


def _bind(density: BatchFunction, chain: Chain, size: int) -> Batches:
    rows = chain.bind(density.rows) if density.rows else None
    return Batches(chain.bind(density.frame), rows, density.lanes, size)


def evaluate_many(density: BatchFunction, chain: Chain, walker: Walker, points: Floats) -> Floats:
    """The log density with each row of `points` as the walker's continuous coordinates."""
    batches = _bind(density, chain, walker.size)
    batches.count, batches.points, batches.values = len(points), np.ascontiguousarray(points), np.empty(len(points))
    walker.stream.run(evaluate_batches, batches, walker)
    return batches.values


def fit_proposal(density: BatchFunction, chain: Chain, walker: Walker, peak: Gaussian) -> Proposal | None:
    """None if some profile does not fall steadily, or the trial fails. The walker's density must have a gradient."""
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
    proposal = Proposal(replace(peak, centre=mode + shift @ axes), warps)
    acceptance = _expected_acceptance(_trial(proposal, density, chain, walker, TRIAL))
    if not acceptance >= LEAST_ACCEPTANCE:
        return None
    is_sound = acceptance >= CLOSE_ACCEPTANCE or _are_even(_trial(proposal, density, chain, walker, LONG_TRIAL))
    return proposal if is_sound else None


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


def _trial(proposal: Proposal, density: BatchFunction, chain: Chain, walker: Walker, count: int) -> Floats:
    """The log weights of some proposals."""
    update = proposal.update(density, chain, count)
    block = StepBlock(update, walker.density, False, 0)
    block.draws, block.thin = count, 1
    walker.stream.run(advance, block, walker)
    return update.latest_log_weights()


def _expected_acceptance(log_weights: Floats) -> float:
    """The mean over pairs of proposals of the smaller weight, over the mean weight."""
    weights, count = np.sort(np.exp(log_weights - log_weights.max())), len(log_weights)
    return float(2 * (weights @ np.arange(count)[::-1]) / ((count - 1) * weights.sum()))


def _are_even(log_weights: Floats) -> bool:
    """Whether no weight is more than harmless."""
    return not len(log_weights) or bool(HARMLESS_WEIGHT * np.exp(log_weights - log_weights.max()).mean() > 1)


def covers_the_target(log_weights: Floats) -> bool:
    """False if the weights' tail points to mass that the proposal all but never reaches.

    The Pareto shape ignores scale, so weights that are all but equal can have a large one. It counts only if some
    weight is large too.
    """
    if _are_even(log_weights):
        return True
    weights = np.sort(np.exp(log_weights - log_weights.max()))
    length = min(len(weights) // 5, int(3 * math.sqrt(len(weights))))
    return length >= MIN_TAIL and bool(fit_pareto(weights[None, -length:] - weights[-length - 1])[0] <= MAX_PARETO_K)
