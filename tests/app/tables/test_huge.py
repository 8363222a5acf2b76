"""What a huge table does to save memory, on a small one with the thresholds lowered."""

import numpy as np
import pandas as pd
import pytest

from drawbridge.app.tables import job_data
from drawbridge.samplers.compiler import skeleton
from drawbridge.samplers.compiler.backend import data_products
from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.language.data import OnDisk
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.run import run_job
from tests.app.tables.reading import stacked, stored

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(3, 1, 203), "n": RNG.integers(9, size=203), "y": RNG.integers(2, size=203)})
FRAME.loc[7, "x"] = np.nan
TARGETS = [
    {"family": "regression", "params": {"formula": "y ~ x * n + I(x^2)", "likelihood": "bernoulli"}},
    {"family": "custom", "model": "a ~ normal(0, 1); y ~ bernoulli(logit=a * n + a * n)"},
]


def fit(target, table):
    job, store = parse_job({"target": target, "seed": 1}), MemoryStore()
    job.target.data = stacked(table)
    return run_job(job, store, Monitor()).summary, store.parts


@pytest.mark.parametrize("target", TARGETS)
def test_columns_on_disk_and_a_matrix_read_in_place_give_the_same_fit(monkeypatch, target):
    table = stored(FRAME.to_csv(index=False))
    monkeypatch.setattr(job_data, "WHOLE_TABLE_CELLS", 0)
    monkeypatch.setattr(skeleton, "_MOST_ELEMENTS", 0)
    usual = fit(target, table)
    monkeypatch.setattr(job_data, "_LONG_COLUMN", 0)
    monkeypatch.setattr(job_data, "MAX_ARRAY_ELEMENTS", len(FRAME))
    monkeypatch.setattr(data_products, "_MOST_COPIED_ELEMENTS", 0)
    assert isinstance(stacked(table)["x"], OnDisk)
    frugal = fit(target, table)
    assert frugal == usual
