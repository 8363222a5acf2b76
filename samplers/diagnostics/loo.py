"""PSIS-LOO (Vehtari, Gelman and Gabry 2017): how well a fit would predict each row that it had not seen."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics import advice
from drawbridge.samplers.diagnostics.compare import total_with_error
from drawbridge.samplers.diagnostics.psis import leave_one_out
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.result import Loo, Notice, ParetoCounts

BATCH_VALUES = 1 << 16
"""How many log likelihoods are smoothed together: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class LooEstimate:
    totals: Loo
    elpd: Floats
    """Per row, for one occurrence of it: what `compare.rank_fits` takes."""
    pareto_k: Floats
    warnings: list[Notice]


def estimate_loo(
    chunks: Iterable[Floats],
    rows: int,
    relative_ess: float,
    monitor: Monitor,
    frequencies: Floats | None = None,
    name_row: Callable[[int], str] = str,
    powers: Floats | None = None,
) -> LooEstimate:
    """`chunks` give the log likelihood of `rows` rows in order, each shaped (row, chain, draw), one in memory at once.

    With `frequencies`, it is the log likelihood of one occurrence of the row, and one occurrence is left out.
    `powers` say how much of each row's likelihood that takes out of the fit, if not all of it once.
    """
    elpd, within_sample, shapes = figures = np.empty((3, rows))
    done = draws = 0
    for chunk in chunks:
        draws = chunk.shape[1] * chunk.shape[2]
        step = max(1, BATCH_VALUES // draws)
        for start in range(0, len(chunk), step):
            monitor.report("diagnostics", done / rows)
            batch = np.ascontiguousarray(chunk[start : start + step]).reshape(-1, draws)
            own = slice(done, done + len(batch))
            figures[:, own] = leave_one_out(batch, relative_ess, None if powers is None else powers[own])
            done += len(batch)
    if done != rows:
        raise ValueError(f"Expected the log likelihood of {rows} rows, and got {done}.")

    occurs = np.full(rows, True) if frequencies is None else frequencies > 0
    threshold = min(0.7, 1 - 1 / math.log10(max(draws, 10)))
    high = np.flatnonzero(occurs & (shapes > threshold))
    very_bad = int((shapes[high] > 1).sum())
    counts = ParetoCounts(threshold, int(occurs.sum()) - len(high), len(high) - very_bad, very_bad)
    worst_first = [name_row(row) for row in high[np.argsort(-shapes[high])].tolist()]
    warnings = [advice.high_pareto_k(worst_first, threshold)] if worst_first else []

    total, error = total_with_error(elpd, frequencies)
    p_loo, _ = total_with_error(within_sample - elpd, frequencies)
    totals = Loo(total, error, p_loo, counts) if math.isfinite(total + error + p_loo) else Loo(None, None, None, counts)
    return LooEstimate(totals, elpd, shapes, warnings)
