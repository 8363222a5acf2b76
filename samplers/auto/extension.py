"""How far to extend chains that have not converged. It depends on counts alone, so a seed still reproduces."""

import math
from dataclasses import dataclass

MAX_DRAWS, DRAWS_PER_ESS = 256_000, 10
"""The cap per chain is the first, unless the second times `min_ess` is more."""
MAX_GROWTH = 4
AFFORDABLE_OPERATIONS = 3e12
"""About a minute."""
AFFORDABLE_GROWTH = 20
PATIENT_DRAWS = 4000
"""Per chain. By then a sound sampler has mostly mixed."""


@dataclass(frozen=True)
class Extension:
    chains: int
    most_draws: int
    """Per chain, within the limits on output."""
    min_ess: float

    @property
    def cap(self) -> int:
        return min(self.most_draws, max(MAX_DRAWS, math.ceil(DRAWS_PER_ESS * self.min_ess / self.chains)))

    def next_total(self, draws: int, ess: float | None, operations: float) -> int | None:
        """The draws per chain to have next, or None if convergence is out of reach. `operations` bought `draws`."""
        shortfall = self.min_ess / ess if ess else 1.0
        # Where the ESS is well measured, the work is what the user's `min_ess` asked for.
        is_mixing = ess is not None and ess > 25 * self.chains
        too_costly = shortfall > AFFORDABLE_GROWTH and shortfall * operations > AFFORDABLE_OPERATIONS
        is_spent = draws >= PATIENT_DRAWS and operations > AFFORDABLE_OPERATIONS
        if is_spent and not (is_mixing and shortfall > 1):
            return None
        if draws >= self.cap or (not is_mixing and (shortfall * draws > 2 * self.cap or too_costly)):
            return None
        return min(self.cap, draws * (2 if shortfall < 1.8 else MAX_GROWTH))
