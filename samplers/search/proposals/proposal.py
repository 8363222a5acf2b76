"""A proposal that ignores the current point, its trial, and the check that it reaches the whole posterior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.compiler.batch import BatchFunction
from drawbridge.samplers.diagnostics.psis import MIN_TAIL, fit_pareto
from drawbridge.samplers.kernels.batches import Batches, evaluate_batches
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.independence import Independence, Proposer
from drawbridge.samplers.kernels.walker import Walker

TRIAL, LONG_TRIAL = 96, 640
"""Proposals. The first measure the acceptance rate to within about 0.05, and the second show the weights' tail."""
CLOSE_ACCEPTANCE = 0.9
"""A proposal that reaches this seldom fails its check later, so it is spared the long trial."""
LEAST_ACCEPTANCE = 0.65
"""Under this, a few heavy weights usually hold the chains back so long that NUTS is faster."""
MAX_PARETO_K = 0.7
"""Past this, weights are too uneven for their mean to be estimated (Vehtari et al. 2024)."""
HARMLESS_WEIGHT = 5.0
"""Over the mean weight. A chain stays about that many steps at such a point, which its ESS accounts for."""
HARMLESS_SHARE = 0.005
"""Of all the weight. It is the mass that one point stands for, and so little does not move a 95% interval."""


@dataclass(frozen=True)
class WarpedGaussian:
    gaussian: Gaussian
    warps: Floats
    """For each of its axes, the places that stand for `KNOTS` of a standard normal."""
    share: float = 1.0

    def proposer(self) -> Proposer:
        gaussian = self.gaussian
        proposer = Proposer(gaussian.centre, gaussian.metric(), gaussian.inverse_metric(), self.warps)
        proposer.share, proposer.log_height = self.share, math.log(self.share) - gaussian.log_volume
        return proposer


@dataclass(frozen=True)
class Proposal:
    components: Sequence[WarpedGaussian]

    def update(self, density: BatchFunction, chain: Chain, capacity: int) -> Independence:
        """It keeps the weights of its latest `capacity` proposals."""
        batches = _bind(density, chain, len(self.components[0].warps))
        return Independence([each.proposer() for each in self.components], batches, capacity)


def _bind(density: BatchFunction, chain: Chain, size: int) -> Batches:
    rows = chain.bind(density.rows) if density.rows else None
    return Batches(chain.bind(density.frame), rows, density.lanes, size)


def evaluate_many(density: BatchFunction, chain: Chain, walker: Walker, points: Floats) -> Floats:
    """The log density with each row of `points` as the walker's continuous coordinates."""
    batches = _bind(density, chain, walker.size)
    batches.count, batches.points, batches.values = len(points), np.ascontiguousarray(points), np.empty(len(points))
    walker.stream.run(evaluate_batches, batches, walker)
    return batches.values


def passes_trial(proposal: Proposal, density: BatchFunction, chain: Chain, walker: Walker, least: float) -> bool:
    """`least` is the acceptance rate that it must reach."""
    acceptance = _expected_acceptance(_trial(proposal, density, chain, walker, TRIAL))
    if not acceptance >= least:
        return False
    return acceptance >= CLOSE_ACCEPTANCE or _are_even(_trial(proposal, density, chain, walker, LONG_TRIAL))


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
    harmless = max(HARMLESS_WEIGHT, HARMLESS_SHARE * len(log_weights))
    return not len(log_weights) or bool(harmless * np.exp(log_weights - log_weights.max()).mean() > 1)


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
