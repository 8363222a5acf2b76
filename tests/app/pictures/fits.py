"""Fits made in this process, and the parts of their pictures."""

import numpy as np

from drawbridge.app.pictures.choice import picture_of
from drawbridge.samplers.draws import MemoryStore, column_ranges
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.run import run_job


class Fit:
    def __init__(self, family, data, model=None, keep=None, **params):
        data = {name: np.asarray(cells).tolist() for name, cells in data.items()}
        target = {"family": family, "data": data, "model": model, "params": params}
        self.store = MemoryStore()
        job = {"target": target, "seed": 1, "keep": keep, "sampler": {"chains": 2, "draws": 400}}
        self.result = run_job(parse_job(job), self.store, Monitor())
        self.stored = StoredFit(self.store)

    def __getitem__(self, element):
        """One element's draws, as a column."""
        for variable, columns in column_ranges(self.store.variables):
            if element in (names := variable.element_names()):
                at = columns[names.index(element)]
                return self.store.read_columns(at, at + 1).reshape(-1, 1)
        raise KeyError(element)

    def panels(self, view=None):
        picture = picture_of(self.stored, view)
        assert picture.note is None
        return picture.panels

    def panel(self, view=None):
        return self.panels(view)[0]


def marks(panel, mark, series=None):
    (found,) = (each for each in panel.layers if (each.mark, each.series) == (mark, series))
    return found


def assert_summarises(layer, draws, rtol=1e-9):
    expected = np.quantile(draws, [0.025, 0.5, 0.975], axis=0, method="inverted_cdf")
    np.testing.assert_allclose([layer.low, layer.value, layer.high], expected, rtol=rtol, atol=1e-12)
