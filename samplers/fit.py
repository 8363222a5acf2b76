"""Runs a job in this process, with the draws in memory."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from samplers.arrays import Floats
from samplers.draws import MemoryStore, Pointwise, column_ranges
from samplers.monitor import Monitor
from samplers.result import Result


@dataclass(frozen=True)
class Fit:
    result: Result
    samples: dict[str, Floats]
    """Each reported variable, shaped (chain, draw, ...its own shape)."""
    pointwise: Pointwise | None = None
    """With `loo`: what `diagnostics.compare.rank_fits` needs."""


def sample(job: Mapping[str, Any], monitor: Monitor | None = None) -> Fit:
    """Check and run a job, given as it would be in JSON. Raises `InvalidJob` or `SamplingFailed`."""
    # Imported here so that a process which only reads results never loads the compilers.
    from samplers.driver.run import run_plan
    from samplers.job import MAX_SEED, parse_job
    from samplers.plan import check_job

    parsed, store = parse_job(job), MemoryStore()
    if parsed.seed is None:
        parsed.seed = secrets.randbelow(MAX_SEED + 1)
    result = run_plan(check_job(parsed), store, monitor or Monitor())
    samples = {
        variable.name: np.moveaxis(store.read_columns(columns.start, columns.stop), 0, -1).reshape(
            result.chains, result.draws, *variable.shape
        )
        for variable, columns in column_ranges(store.variables)
        if variable.reported
    }
    return Fit(result, samples, store.pointwise)
