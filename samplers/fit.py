"""Runs a job in this process, with the draws in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import MemoryStore, Pointwise, column_ranges
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.result import Result
from drawbridge.samplers.run import run_job


@dataclass(frozen=True)
class Fit:
    result: Result
    samples: dict[str, Floats]
    """Each reported variable, shaped (chain, draw, ...its own shape)."""
    pointwise: Pointwise | None = None
    """With `loo`: what `diagnostics.compare.rank_fits` needs."""


def sample(job: Mapping[str, Any], monitor: Monitor | None = None) -> Fit:
    """Check and run a job, given as it would be in JSON. Raises `InvalidJob` or `SamplingFailed`."""
    store = MemoryStore()
    result = run_job(parse_job(job), store, monitor or Monitor())
    samples = {
        variable.name: np.moveaxis(store.read_columns(columns.start, columns.stop), 0, -1).reshape(
            result.chains, result.draws, *variable.shape
        )
        for variable, columns in column_ranges(store.variables)
        if variable.reported
    }
    return Fit(result, samples, store.pointwise)
