"""Each kind of term and likelihood gets all that a plain regression does. The jobs are those of `make coverage`."""

import numpy as np
import pytest

from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.prediction.as_custom import custom_target
from drawbridge.samplers.prediction.fit import StoredFit
from tests.coverage.regime import all_regimes
from tests.fits import Fitted

REGIMES = {each.name: each for each in all_regimes()}
NAMES = [
    "a smooth for each group",
    "a daily cycle of counts",
    "a natural spline",
    "informative survey weights",
    "a tally of rare events",
    "heavy censoring below a limit",
    "known errors of very different sizes",
    "other links",
    "a spread that grows a hundredfold",
    "zero inflated counts",
    "a hurdle that few pass",
    "a quantile in groups that differ",
    "categories of which one is rare",
    "a horseshoe on few large effects",
    "events seen only at visits",
    "cox on a bathtub in two strata",
    "cox with a treatment that starts later",
]


@pytest.mark.parametrize("name", NAMES)
def test_it_is_checked_answered_scored_predicted_averaged_and_can_be_left(name):
    target = REGIMES[name].simulate(np.random.default_rng(0)).job["target"]
    fit = Fitted(target["family"], target["data"], None, {"loo": True}, **target["params"])
    assert fit.result.fits_data is not None
    assert "95% interval" in fit.result.answer
    assert fit.result.loo.elpd is not None

    stored = StoredFit(fit.store)
    rows = {key: each[:3] if isinstance(each, list) else each for key, each in target["data"].items()}
    means = fit.predict(rows)[stored.family.mean]
    assert fit.predict(rows, average={})["average"].mean(0) == pytest.approx(means.mean((0, 1)), rel=1e-6)

    custom = check_job(parse_job({"target": custom_target(stored)}))
    assert {each.name for each in custom.model.parameters} == {
        each.name for each in fit.store.variables if each.role == "parameter"
    }
    assert check_job(parse_job({"target": target, "prior_only": True})).model.likelihood == []
