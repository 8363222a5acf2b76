"""Non-reversible parallel tempering (Syed et al. 2022), with the sums for a stepping-stone evidence (Xie et al. 2011).

Rung k targets reference + beta[k] * likelihood, in logs. Rung 0 is drawn exactly, and the last is the walker itself.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.routines import Routine, compiled, inlined
from drawbridge.samplers.kernels.stream import uniform
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Native, Update, Walker, apply, call, refresh

BATCHES, BATCH_SCANS = 8, 50
"""Runs of scans are dealt to batches in turn, and the batches' spread gives the evidence its error."""
_UNSEEN, _COOLING, _HEATING = 0, 1, 2


@struct
class Ladder(Update):
    rungs: int
    walkers: list[Walker]
    updates: list[Update]
    """For each rung but the first."""
    reference: Native
    """Writes an exact draw of the coordinates."""
    beta_input: int
    likelihood_output: int
    headings: Integers
    """For each rung, which end of the ladder its point touched last."""

    scans: int
    round_trips: int
    rejections: Floats
    """For each gap, the summed chance that a swap is refused, over `comparisons` scans."""
    comparisons: Floats
    log_sums: Floats
    """Shaped (batch, gap): the log of the summed likelihood ratios across each gap."""
    batch_scans: Floats

    def __init__(self, walkers: list[Walker], updates: list[Update], reference: Native, beta_input: int) -> None:
        self.transition, self.walkers, self.updates, self.reference = _transition.address, walkers, updates, reference
        self.rungs, self.beta_input, self.likelihood_output = len(walkers), beta_input, walkers[0].size
        self.headings = np.full(self.rungs, _UNSEEN, np.int64)
        self.clear_totals()

    def clear_totals(self) -> None:
        self.scans = self.round_trips = 0
        self.rejections, self.comparisons = np.zeros((2, self.rungs - 1))
        self.log_sums = np.full((BATCHES, self.rungs - 1), -np.inf)
        self.batch_scans = np.zeros(BATCHES)


@inlined
def _log_likelihood(ladder: Ladder, walker: Walker) -> float:
    return walker.gradient[ladder.likelihood_output] if walker.log_density > -math.inf else -math.inf


@compiled
def _swap(ladder: Ladder, gap: int) -> None:
    hot, cold = ladder.walkers[gap], ladder.walkers[gap + 1]
    for i in range(hot.coordinates):
        hot.position[i], cold.position[i] = cold.position[i], hot.position[i]
    ladder.headings[gap], ladder.headings[gap + 1] = ladder.headings[gap + 1], ladder.headings[gap]
    refresh(cold)
    if gap > 0:
        refresh(hot)


@compiled
def _log_swap_ratio(ladder: Ladder, gap: int) -> float:
    """Also adds this gap's figures to the totals."""
    hot, cold = ladder.walkers[gap], ladder.walkers[gap + 1]
    rise = cold.position[ladder.beta_input] - hot.position[ladder.beta_input]
    log_weight = rise * _log_likelihood(ladder, hot)
    if not log_weight > -math.inf:
        return -math.inf
    log_ratio: float = log_weight - rise * _log_likelihood(ladder, cold)
    ladder.rejections[gap] += 1.0 - math.exp(min(log_ratio, 0.0))
    ladder.comparisons[gap] += 1.0
    cell = ladder.scans // BATCH_SCANS % BATCHES * (ladder.rungs - 1) + gap
    log_sum = ladder.log_sums[cell]
    ladder.log_sums[cell] = max(log_sum, log_weight) + math.log1p(math.exp(-abs(log_sum - log_weight)))
    return log_ratio


@Routine
def _transition(ladder: Ladder, walker: Walker) -> None:
    top, hottest = ladder.rungs - 1, ladder.walkers[0]
    call(ladder.reference, walker.stream, hottest.position, hottest.proposal)
    for i in range(hottest.coordinates):
        hottest.position[i] = hottest.proposal[i]
    refresh(hottest)
    ladder.round_trips += ladder.headings[0] == _HEATING
    ladder.headings[0] = _COOLING
    for rung in range(1, ladder.rungs):
        apply(ladder.updates[rung - 1], ladder.walkers[rung])

    # Even and odd gaps take turns, so that a point keeps its direction until a swap is refused.
    for gap in range(top):
        log_ratio = _log_swap_ratio(ladder, gap)
        if (gap + ladder.scans) % 2 == 0 and uniform(walker.stream) < math.exp(min(log_ratio, 0.0)):
            _swap(ladder, gap)
    if ladder.headings[top] == _COOLING:
        ladder.headings[top] = _HEATING
    ladder.batch_scans[ladder.scans // BATCH_SCANS % BATCHES] += 1.0
    ladder.scans += 1
