"""Whether the user's proposals reach the posterior's tails.

Where a proposal is far thinner than the posterior, a chain enters seldom and stays long. Chains that never entered
agree with each other, so the draws cannot show it. The chance of leaving can be computed without entering, and by
detailed balance it gives the rate of entry.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.kernels.walker import Native, Walker
from drawbridge.samplers.methods.metropolis_hastings import compile_proposal, proposed_blocks
from drawbridge.samplers.posterior.space import Block

STICKY = 0.1
"""A point is sticky if proposals are accepted there at under this share of the usual rate."""
FEW_VISITS = 10
"""With fewer expected, all the chains may well make none."""
MAX_UNREACHED_VARIANCE = 0.04
"""Leaving out more would shorten an interval by over 2%."""
_OFFSETS = np.sinh(np.linspace(-4, 4, 49))
"""In standard deviations, about a chain's position."""
_MOST_ELEMENTS, _ENOUGH_ACCEPTED, _MOST_TRIES = 3, 25, 20_000
"""These give the rate of acceptance to a fifth, in a fraction of a second."""


class Profile(NamedTuple):
    """Along one coordinate, with the others fixed. Each array has an entry per point, the stickiest first."""

    parameter: str
    mass: Floats
    variance: Floats
    """The point's share of it."""
    acceptance: Floats

    def is_reached(self, steps: int) -> bool:
        """Whether the sticky points that so many steps would hardly visit are too few to matter."""
        entries = self.mass * self.acceptance
        unreached = (steps * np.cumsum(entries) < FEW_VISITS) & (self.acceptance < STICKY * entries.sum())
        return not self.variance[unreached].sum() > MAX_UNREACHED_VARIANCE


def profiles(posterior: Posterior, chain: Chain, position: Floats, deviations: Floats) -> Iterator[Profile]:
    """For the first few elements of each continuous parameter that has a proposal."""
    walker = posterior.walker(chain, posterior.plain_density, position)
    for block in proposed_blocks(posterior):
        if block.parameter.is_discrete:
            continue
        function = compile_proposal(posterior, block)
        propose = chain.bind(function, random=True)
        for coordinate in range(block.span.start, block.span.stop)[:_MOST_ELEMENTS]:
            points = np.tile(position, (len(_OFFSETS), 1))
            points[:, coordinate] += deviations[coordinate] * _OFFSETS
            yield _profile(walker, block, propose, points)


def _profile(walker: Walker, block: Block, propose: Native, points: Floats) -> Profile:
    heights = evaluate_at(walker, points)[0]
    mass = softmax(heights + np.log(np.gradient(_OFFSETS)))
    variance = mass * (_OFFSETS - mass @ _OFFSETS) ** 2
    accepted, tries, moved = np.zeros(len(points)), 0, points.copy()
    while mass @ accepted < _ENOUGH_ACCEPTED and tries < _MOST_TRIES:
        corrections, moved[:, block.span] = evaluate_at(walker, points, propose)
        log_ratios = evaluate_at(walker, moved)[0] - heights + corrections
        accepted += np.nan_to_num(np.exp(np.minimum(log_ratios, 0)))
        tries += 1
    order = np.argsort(accepted)
    return Profile(block.parameter.name, mass[order], variance[order] / variance.sum(), accepted[order] / tries)
