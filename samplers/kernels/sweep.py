"""Several updates, one after the other, as one."""

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.routines import Routine
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Update, Walker, apply, refresh


@struct
class Sweep(Update):
    parts: list[Update]
    count: int
    refreshes: bool
    """Whether the parts leave the log density stale, as those of a Gibbs sweep do."""
    acceptances: Floats
    """With `updates`, each part's share of the walker's totals."""
    updates: Floats

    def __init__(self, parts: list[Update], refreshes: bool = False) -> None:
        self.transition, self.parts, self.count, self.refreshes = _transition.address, parts, len(parts), refreshes
        self.clear_totals()

    def clear_totals(self) -> None:
        self.acceptances, self.updates = np.zeros((2, self.count))


@Routine
def _transition(sweep: Sweep, walker: Walker) -> None:
    for index in range(sweep.count):
        acceptance, updates = walker.acceptance, walker.updates
        apply(sweep.parts[index], walker)
        sweep.acceptances[index] += walker.acceptance - acceptance
        sweep.updates[index] += walker.updates - updates
    if sweep.refreshes:
        refresh(walker)
