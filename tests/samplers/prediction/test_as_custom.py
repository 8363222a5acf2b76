import json
import zlib

import numpy as np
import pytest

from drawbridge.samplers.compiler.graph import evaluate
from drawbridge.samplers.compiler.noise import is_random
from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.families.registry import FAMILIES, MODEL_FAMILIES
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.prediction.as_custom import custom_target
from drawbridge.samplers.prediction.fit import StoredFit
from tests.fits import job_of

RNG = np.random.default_rng(1)
LABELS = ["10", "9", "08654", "zed", "Alpha", "true", "1.5", "é", "NA", "-1"]
TABLE = {
    "y": RNG.lognormal(size=120),
    "x": [None, *RNG.normal(size=119)],
    "g": RNG.choice(LABELS, 120),
    "h": RNG.choice(["b", "a", "c"], 120),
    "code": RNG.choice([2.5, 10, -1], 120),
    "event": RNG.random(120) < 0.7,
    "n": RNG.integers(0, 4, 120),
}
ARMS = {"variant": TABLE["g"], "value": TABLE["y"] * TABLE["event"]}
JOBS = [
    *(parse_job(family.example) for family in (*MODEL_FAMILIES, FAMILIES["gaussian_mixture"], FAMILIES["custom"])),
    job_of("regression", TABLE, formula="y ~ x", derive="top = x * max(`data.code`) + sum(h == 'a')"),
    job_of("regression", TABLE, formula="y ~ g + factor(code, ref=10) * x", priors={"g[zed]": "normal(1, 2)"}),
    job_of("regression", TABLE, formula="y ~ poly(x, 2) + (x | g / h) + (1 | code)", likelihood="gamma"),
    job_of("regression", TABLE, formula="h ~ event", likelihood="ordinal", levels=["c", "a", "b"]),
    job_of("survival", TABLE, formula="Surv(y / 2, y, event) | frequency(n) ~ s(x) + strata(h)", likelihood="cox"),
    job_of("survival", {"a": [1, None, 2, 3], "b": [2, 3, None, 3]}, formula="Surv(a, b, type='interval2') ~ 1"),
    job_of("ab_test", ARMS, metric="revenue", control="9"),
    job_of("ab_test", ARMS | {"n": TABLE["n"]}, metric="continuous", columns={"frequency": "n"}),
    job_of("meta_analysis", {"study": LABELS, "effect": RNG.normal(size=10), "se": RNG.uniform(1, 2, 10)}),
    job_of("change_point", {"time": TABLE["code"], "value": TABLE["n"]}, likelihood="poisson"),
    job_of(
        "custom", {"y": [1, None, 3], "k": [2], "top": "inf"}, model="m ~ normal(k, 1, upper=top); y ~ normal(m, 1)"
    ),
]


def exported(plan, **options):
    store = MemoryStore()
    store.begin(plan.variables, 1)
    store.append(0, np.zeros((1, plan.columns)))
    plan.keep_recipe(store, True, [])
    target = custom_target(StoredFit(store), **options)
    return check_job(parse_job({"target": json.loads(json.dumps(target, allow_nan=False))}))


def at_a_point(plan):
    """The log density and each derived element, where every parameter's element is set by its name."""
    point = {}
    for variable, node in zip(plan.variables, plan.nodes, strict=True):
        if variable.role == "parameter":
            values = np.array([0.1 + zlib.crc32(name.encode()) % 800 / 1000 for name in variable.element_names()])
            values = np.ceil(values) if variable.discrete else values.reshape(node.shape)
            point[node] = np.sort(values) if "cutpoints" in variable.name else values.reshape(node.shape)
    terms = [each.log_density * (1 if each.frequency is None else each.frequency) for each in plan.model.terms]
    found = {"density": sum(each.sum() for each in evaluate(terms, point))}
    for variable, node in zip(plan.variables, plan.nodes, strict=True):
        if variable.reported and not is_random(node):
            found |= zip(variable.element_names(), evaluate([node], point)[0].ravel(), strict=True)
    return found


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.target.family)
def test_the_custom_job_has_the_same_posterior_under_the_same_names(job):
    plan = check_job(job)
    custom = exported(plan)
    theirs, ours = at_a_point(plan), at_a_point(custom)
    assert np.isfinite(theirs["density"])
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs)
    assert "unused_data" not in [each.code for each in custom.notices]


def test_a_quantity_that_only_a_prediction_needs_is_not_stored_for_every_row():
    custom = exported(check_job(job_of("change_point", {"value": RNG.normal(size=2000)})))
    assert custom.columns < 20


def test_a_job_too_large_to_send_is_refused():
    with pytest.raises(InvalidJob, match="too many for a request"):
        exported(check_job(JOBS[0]), limit_bytes=100)
