"""Runs a job in this process, with the draws in memory."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import MemoryStore, Pointwise, column_ranges
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.result import Result


@dataclass(frozen=True)
class Fit:
    result: Result
    samples: dict[str, Floats]
    """Each reported variable, shaped (chain, draw, ...its own shape)."""
    pointwise: Pointwise | None = None
    """With `loo`: what `diagnostics.compare.rank_fits` needs."""


@cache
def _thread_pools() -> ThreadpoolController:
    """BLAS's own threads spin between its small calls here, and their number could change a seed's draws."""
    import scipy.linalg  # noqa: F401  # It has a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


def sample(job: Mapping[str, Any], monitor: Monitor | None = None) -> Fit:
    """Check and run a job, given as it would be in JSON. Raises `InvalidJob` or `SamplingFailed`."""
    # Imported here so that a process which only reads results never loads the compilers.
    from drawbridge.samplers.auto.run import run_plan
    from drawbridge.samplers.job import MAX_SEED, parse_job
    from drawbridge.samplers.plan import check_job

    parsed, store = parse_job(job), MemoryStore()
    if parsed.seed is None:
        parsed.seed = secrets.randbelow(MAX_SEED + 1)
    with _thread_pools().limit(limits=1, user_api="blas"):
        result = run_plan(check_job(parsed), store, monitor or Monitor())
    samples = {
        variable.name: np.moveaxis(store.read_columns(columns.start, columns.stop), 0, -1).reshape(
            result.chains, result.draws, *variable.shape
        )
        for variable, columns in column_ranges(store.variables)
        if variable.reported
    }
    return Fit(result, samples, store.pointwise)
