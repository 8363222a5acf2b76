import numpy as np
import pytest
from scipy.signal import lfilter

from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import MemoryStore, Variable
from drawbridge.samplers.monitor import Monitor


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def chains(rng):
    """Makes stationary autoregressive chains of unit variance, shaped (..., chain, draw)."""

    def make(phi=0.0, shape=(4, 1000)):
        noise = rng.normal(size=shape)
        noise[..., 1:] *= np.sqrt(1 - phi**2)
        return lfilter([1], [1, -phi], noise)

    return make


@pytest.fixture
def run():
    """Stores and diagnoses variables given as name=draws or name=(draws, options of `Variable`)."""

    def diagnose_draws(*, figures=None, min_ess=None, monitor=None, **named):
        variables, columns = [], []
        for name, given in named.items():
            draws, options = given if isinstance(given, tuple) else (given, {})
            shape = draws.shape[:-2]
            variables.append(Variable(name, shape, **{"role": "parameter", "labels": (None,) * len(shape), **options}))
            columns.append(draws.reshape(variables[-1].size, *draws.shape[-2:]).astype(float))
        table = np.concatenate(columns)
        _, count, length = table.shape
        store = MemoryStore()
        store.begin(variables, count)
        for chain in range(count):
            store.append(chain, table[:, chain].T)
        figures = figures or [ChainFigures(length, 0.8)] * count
        return diagnose(store, variables, figures, length, min_ess, monitor or Monitor())

    return diagnose_draws
