"""Adds to any kernel hops of single coordinates, between their separate humps or into their heavy tails."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics.notices import quoted
from drawbridge.samplers.kernels.hops import Hop
from drawbridge.samplers.kernels.sweep import Sweep
from drawbridge.samplers.methods.kernel import Findings, Kernel, Schedule, Setup
from drawbridge.samplers.search.scans import Scan

SETTLING_STEPS = 50
"""Hops are off until these last steps of warm-up, so that the inner kernel is tuned within one hump."""


class HopKernel(Kernel):
    def __init__(self, setup: Setup, inner: Kernel, scans: Sequence[Scan]) -> None:
        self._inner, self.hamiltonian = inner, inner.hamiltonian
        self._names = setup.posterior.names(np.array([scan.coordinate for scan in scans]))
        self._hops = [Hop(scan.coordinate, scan.edges, proposal_chances(scan.log_masses)) for scan in scans]
        self.updates = inner.updates

    def warm_up(self, steps: int | None) -> Schedule:
        last = SETTLING_STEPS if steps is None else min(SETTLING_STEPS, steps // 2)
        for window in self._inner.warm_up(None if steps is None else steps - last):
            self.updates = self._inner.updates
            yield window
        self.updates = [Sweep([update, *self._hops]) for update in self._inner.updates]
        yield last

    def clear_totals(self) -> None:
        self._inner.clear_totals()

    def notes(self) -> list[str]:
        return [
            *self._inner.notes(),
            f"Elements of {quoted(self._names)} also hopped, one by one, between humps or into the tails.",
        ]

    def findings(self) -> Findings:
        return self._inner.findings()


def proposal_chances(log_masses: Floats) -> Floats:
    """Cumulative. Part of it is flattened, since the humps shift as the other coordinates move."""
    chances = 0.6 * softmax(log_masses) + 0.35 * softmax(log_masses / 8) + 0.05 / len(log_masses)
    return np.append(0.0, np.cumsum(chances))
