"""Scores a run from its draws. Every engine is scored by arviz-stats."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from arviz_stats.base import array_stats as arviz

from drawbridge.samplers.arrays import Floats

STANDARD_ERRORS = 5


@dataclass(frozen=True)
class Run:
    """The arrays have one entry per element of the parameters."""

    chains: int
    seconds: float
    ess: Floats
    mean: Floats
    spread: Floats
    """The mean absolute deviation, which heavy tails disturb less than the sd."""
    error: Floats
    """The Monte Carlo error of `mean`."""

    @classmethod
    def of(cls, draws: dict[str, Any], seconds: float) -> Run:
        """`draws` has each parameter's, shaped (chain, draw, ...)."""
        parts = [values.reshape(*values.shape[:2], -1) for _, values in sorted(draws.items())]
        columns = np.ascontiguousarray(np.concatenate(parts, axis=2).transpose(2, 0, 1))
        mean = columns.mean(axis=(1, 2))
        spread = np.abs(columns - mean[:, None, None]).mean(axis=(1, 2))
        # ArviZ gives a chain that never moved a perfect ESS.
        ess = np.where(np.ptp(columns, axis=2).all(axis=1), arviz.ess(columns), 1)
        return cls(columns.shape[1], seconds, ess, mean, spread, arviz.mcse(columns))

    @property
    def rate(self) -> float:
        return float(self.ess.min() / self.seconds)

    def agrees_with(self, others: Sequence[Run]) -> bool:
        """Whether every mean and spread is within Monte Carlo error of the median of other engines' runs."""
        if not others:
            return True
        ess, mean, spread, error = np.median([(run.ess, run.mean, run.spread, run.error) for run in others], axis=0)
        same_mean = np.abs(self.mean - mean) <= STANDARD_ERRORS * np.hypot(self.error, error)
        same_spread = np.abs(np.log(self.spread / spread)) <= 0.05 + STANDARD_ERRORS * np.sqrt(1 / self.ess + 1 / ess)
        return bool((same_mean & same_spread).all())


def arviz_seconds(columns: Floats) -> float:
    """How long arviz-stats takes over the figures of our summary, for draws shaped (column, chain, draw)."""
    started = time.perf_counter()
    arviz.rhat(columns)
    arviz.ess(columns)
    arviz.ess(columns, method="tail", prob=(0.05, 0.95))
    arviz.mcse(columns)
    columns.mean(axis=(1, 2))
    columns.std(axis=(1, 2))
    np.quantile(columns, [0.025, 0.5, 0.975], axis=(1, 2))
    return time.perf_counter() - started
