"""What is measured of each column of draws."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Floats

Flags = NDArray[np.bool_]

MIN_DRAWS = 4
"""Per chain: with fewer, half a chain has no variance."""


@dataclass(frozen=True)
class Measures:
    """One entry per column. A figure that does not exist is NaN."""

    mean: Floats
    sd: Floats
    q2_5: Floats
    q50: Floats
    q97_5: Floats
    ess_mean: Floats
    ess_bulk: Floats
    ess_tail: Floats
    r_hat: Floats
    agreement: Floats
    """For a nearly constant column, the chance of chains that differ as much as these."""
    tail_shape: Floats
    """The Pareto k of the heavier tail, where a few extreme draws make much of the variance."""
    non_finite_draws: Floats
    """How many are infinite or NaN."""
    frozen: Flags
    """Shaped (column, chain): whether the chain holds one value throughout."""

    @classmethod
    def blank(cls, columns: int, chains: int) -> Measures:
        figures = np.full((len(fields(cls)) - 1, columns), np.nan)
        return cls(*figures, frozen=np.zeros((columns, chains), bool))  # type: ignore[misc]

    def view(self, start: int, stop: int) -> Measures:
        """These columns, sharing memory with the whole."""
        return Measures(*(values[start:stop] for values in vars(self).values()))

    @property
    def non_finite(self) -> Flags:
        return self.non_finite_draws > 0

    @property
    def least_ess(self) -> Floats:
        return np.fmin(self.ess_bulk, self.ess_tail)
