"""Ranks fits of the same observations by their leave-one-out predictive density."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats


@dataclass(frozen=True)
class RankedFit:
    name: str
    rank: int
    """0 is the best."""
    elpd: float
    """Expected log predictive density. Higher is better."""
    se: float
    elpd_diff: float
    """This fit's `elpd` minus the best one's. Under 4 in size, or under twice `se_diff`, it decides nothing."""
    se_diff: float
    """The standard error of `elpd_diff`, from the fits' differences row by row."""


def total_with_error(values: Floats, frequencies: Floats | None = None) -> tuple[float, float]:
    """The sum over observations, and its standard error. A row stands for `frequencies` equal observations."""
    counts = np.ones(len(values)) if frequencies is None else frequencies
    values, counts = values[counts > 0], counts[counts > 0]
    total = float(counts @ values)
    return total, math.sqrt(counts @ (values - total / counts.sum()) ** 2) if len(values) else 0.0


def rank_fits(elpds: Mapping[str, Floats], frequencies: Floats | None = None) -> list[RankedFit]:
    """Best first, from each fit's finite per-row elpd. The caller sees to it that the rows are the same."""
    totals = {name: total_with_error(rows, frequencies) for name, rows in elpds.items()}
    names = sorted(totals, key=lambda name: -totals[name][0])
    return [
        RankedFit(name, rank, *totals[name], *total_with_error(elpds[name] - elpds[names[0]], frequencies))
        for rank, name in enumerate(names)
    ]
