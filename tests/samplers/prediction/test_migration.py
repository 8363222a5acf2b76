"""Fits that were stored without a recipe."""

import json
from pathlib import Path

import numpy as np
import pytest

from drawbridge.samplers.draws import MemoryStore, Variable
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.prediction.migration import migrated
from drawbridge.samplers.prediction.plan import check_prediction
from drawbridge.samplers.prediction.request import parse_prediction
from drawbridge.samplers.prediction.run import run_prediction
from tests.fits import Draws

# Written by release 4b35212: each job, a few of its draws, and the mean response that it predicted from them.
RECORDED = json.loads((Path(__file__).parent / "fits_without_recipe.json").read_text())
RESTRUCTURED = set()
"""The fits whose family now writes another model."""


def reopened(recorded, statements=None, job=None):
    store = MemoryStore()
    store.begin([Variable.from_json(each) for each in recorded["variables"]], 1)
    store.append(0, np.array(recorded["draws"], float))
    return migrated(store, parse_job(job or recorded["job"]), statements or recorded["model"], True, [])


@pytest.mark.parametrize("name", RECORDED)
def test_an_old_fit_predicts_what_it_did_or_is_refused(name):
    recorded, store = RECORDED[name], MemoryStore()
    if name in RESTRUCTURED:
        with pytest.raises(InvalidJob, match="submit the fit again"):
            reopened(recorded)
        return
    plan = check_prediction(reopened(recorded), parse_prediction(recorded["request"]))
    predicted = Draws(run_prediction(plan, store, Monitor()), store)
    for quantity, then in recorded["predicted"].items():
        np.testing.assert_allclose(predicted[quantity], then, 1e-9)


def test_another_prior_is_no_other_structure_but_another_likelihood_or_column_is():
    recorded = RECORDED["custom"]
    assert reopened(recorded, [each.replace("normal(0, 5)", "cauchy(0, 1)") for each in recorded["model"]])
    with pytest.raises(InvalidJob, match="statements differ"):
        reopened(recorded, [each.replace("y ~ normal", "y ~ laplace") for each in recorded["model"]])
    job = json.loads(json.dumps(recorded["job"]))
    job["target"]["data"]["x"][0] += 1
    with pytest.raises(InvalidJob, match="comes out otherwise"):
        reopened(recorded, job=job)
