"""How far to extend chains that have not converged. It depends on counts alone, so a seed still reproduces."""

import math
from dataclasses import dataclass

MAX_DRAWS = 256_000
"""Per chain, unless `min_ess` asks for more than a tenth of that."""
MAX_GROWTH = 4
AFFORDABLE_OPERATIONS = 3e12
"""About a minute."""
AFFORDABLE_GROWTH = 20


@dataclass(frozen=True)
class Extension:
    chains: int
    most_draws: int
    """Per chain, within the limits on output."""
    min_ess: float

    @property
    def cap(self) -> int:
        return min(self.most_draws, max(MAX_DRAWS, math.ceil(10 * self.min_ess / self.chains)))

    def next_total(self, draws: int, ess: float | None, operations: float) -> int | None:
        """The draws per chain to have next, or None if convergence is out of reach. `operations` bought `draws`."""
        shortfall = self.min_ess / ess if ess else 1.0
        # Where the ESS is well measured, the work is what the user's `min_ess` asked for.
        is_mixing = ess is not None and ess > 25 * self.chains
        too_costly = shortfall > AFFORDABLE_GROWTH and shortfall * operations > AFFORDABLE_OPERATIONS
        if draws >= self.cap or (not is_mixing and (shortfall * draws > 2 * self.cap or too_costly)):
            return None
        return min(self.cap, draws * (2 if shortfall < 1.8 else MAX_GROWTH))
