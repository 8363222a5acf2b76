"""Fits and predictions in this process, with checks scaled by Monte Carlo error."""

import numpy as np
import pytest

from drawbridge.samplers.draws import MemoryStore, column_ranges
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.fitting import fit_plan
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.plan import check_prediction
from drawbridge.samplers.prediction.request import parse_prediction
from drawbridge.samplers.prediction.run import run_prediction


def plain(data):
    """As JSON would hold it."""
    if not isinstance(data, dict):
        return data
    return {name: each.tolist() if isinstance(each, np.ndarray) else each for name, each in data.items()}


def job_of(family, data, derive=None, options=None, **params):
    own = {"model": params["model"]} if family == "custom" else {"params": params}
    return parse_job(
        {"target": {"family": family, "data": plain(data), "derive": derive, **own}, "seed": 1} | (options or {})
    )


class Draws:
    def __init__(self, result, store):
        self.result, self.store = result, store
        self.rows = {row.name: row for row in result.summary}
        self.codes = [warning.code for warning in result.warnings]

    def __getitem__(self, name):
        """Shaped (draw, ...), chain after chain."""
        variable, columns = next(pair for pair in column_ranges(self.store.variables) if pair[0].name == name)
        return (
            self.store.read_columns(columns.start, columns.stop)
            .reshape(variable.size, -1)
            .T.reshape(-1, *variable.shape)
        )

    def recovers(self, truths):
        """The values that the data were simulated from."""
        assert self.result.converged
        for name, truth in truths.items():
            assert abs(self.rows[name].mean - truth) < 3.5 * self.rows[name].sd, (name, truth, self.rows[name])

    def matches(self, name, mean, sd=None):
        """An exact posterior mean and standard deviation."""
        row = self.rows[name]
        assert row.mean == pytest.approx(mean, abs=4.5 * row.mcse_mean), name
        assert sd is None or row.sd == pytest.approx(sd, rel=0.1), name


class Fitted(Draws):
    def __init__(self, family, data, derive=None, options=None, **params):
        self.job, store = job_of(family, data, derive, options, **params), MemoryStore()
        super().__init__(fit_plan(check_job(self.job), store, Monitor()), store)

    def plan(self, data=None, **request):
        request = parse_prediction({"data": plain(data), "seed": 1} | request)
        return check_prediction(StoredFit(self.store), request)

    def predict(self, data=None, **request):
        store = MemoryStore()
        return Draws(run_prediction(self.plan(data, **request), store, Monitor()), store)

    def refuses(self, data=None, **request):
        with pytest.raises(InvalidJob) as caught:
            self.plan(data, **request)
        return caught.value.problems[0]


def checked(family, data, **params):
    return check_job(job_of(family, data, **params))


def refusal(family, data, **params):
    with pytest.raises(InvalidJob) as caught:
        checked(family, data, **params)
    return caught.value.problems[0]


def is_standard_normal(values):
    """For independent draws."""
    error = 4.5 / np.sqrt(values.size)
    return abs(values.mean()) < error and abs(values.std() - 1) < error
