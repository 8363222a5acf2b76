"""Independence Metropolis-Hastings from the survey's proposal, and the check that this reaches the whole posterior."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.kernels.independence import Independence
from drawbridge.samplers.methods.kernel import Kernel, Schedule, Setup
from drawbridge.samplers.result import Notice
from drawbridge.samplers.search.proposals.proposal import covers_the_target

WARMUP = 16
"""Nothing is tuned, and a chain forgets its start at its first acceptance."""
KEPT_WEIGHTS = 1 << 16
"""Per chain. Their tail's shape is then known to within 0.05."""


class IndependenceKernel(Kernel):
    updates: list[Independence]

    def __init__(self, setup: Setup) -> None:
        assert setup.proposal
        self.moves = dict.fromkeys(setup.posterior.names(np.arange(setup.size)), "proposal")
        density = setup.posterior.batched_density
        self.updates = [setup.proposal.update(density, chain, KEPT_WEIGHTS) for chain in setup.chains]

    def warm_up(self, steps: int | None) -> Schedule:
        yield WARMUP if steps is None else steps

    def may_hide_walls(self) -> bool:
        return bool((self._log_weights() == -math.inf).any())

    def objection(self) -> Notice | None:
        return None if covers_the_target(self._log_weights()) else notices.uneven_weights()

    def _log_weights(self) -> Floats:
        return np.concatenate([update.latest_log_weights() for update in self.updates])
