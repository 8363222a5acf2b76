import numpy as np
import pytest

from drawbridge.samplers.families.registry import MODEL_FAMILIES
from tests.fits import Fitted, checked, refusal

PRIOR = {"prior_only": True}
DATA = {"y": [50, 51]}


def test_the_draws_and_their_predictions_ignore_the_outcomes():
    fit = Fitted("custom", DATA, options=PRIOR, model="m ~ normal(3, 2); y ~ normal(m, 1)")
    fit.matches("m", 3, 2)
    assert (fit.codes, fit.result.fits_data) == (["prior_only"], None)
    predicted = fit.predict()
    predicted.matches("y[1]", 3, 5**0.5)
    assert predicted.codes == ["prior_only"]


def test_a_potential_is_a_prior_unless_it_reads_an_outcome():
    model = "m ~ flat(); target += -m^2 / len(y); y ~ flat(); target += logpdf(normal(m, 1), y)"
    Fitted("custom", DATA, options=PRIOR, model=model).matches("m", 0, 1)


def test_a_family_has_the_users_priors_and_no_finding():
    data = {"effect": [5, 5.1, 4.9], "se": 0.1}
    fit = Fitted("meta_analysis", data, options=PRIOR, priors={"mu": "normal(0, 3)", "tau": "half_normal(4)"})
    fit.matches("theta[0]", 0, 5)
    fit.predict().matches("effect[2]", 0, 5)
    assert fit.result.answer.startswith("There is no answer")


@pytest.mark.parametrize("family", MODEL_FAMILIES, ids=lambda each: each.name)
def test_every_family_leaves_out_its_likelihood(family):
    target = family.example["target"]
    plan = checked(family.name, target["data"], options=PRIOR, **target.get("params", {}))
    assert not plan.model.likelihood
    assert ("changed = random(bernoulli(0.5))" in plan.statements) == (family.name == "change_point")


@pytest.mark.parametrize(
    ("model", "options", "pointer", "words"),
    [
        ("m ~ flat(); y ~ normal(m, 1)", {}, "/prior_only", "'m' has an improper prior"),
        ("s ~ flat(lower=0); y ~ normal(0, s)", {}, "/prior_only", "'s' has an improper prior"),
        ("m ~ normal(0, 1); target += logpdf(normal(m, 1), y)", {}, "/prior_only", "a likelihood or a prior"),
        ("m ~ normal(0, 1); y ~ normal(m, 1)", {"loo": True}, "/loo", "Remove either"),
    ],
)
def test_what_has_no_clear_prior_is_refused(model, options, pointer, words):
    problem = refusal("custom", DATA, options=PRIOR | options, model=model)
    assert (problem.pointer, words in problem.detail) == (pointer, True)


def test_a_bounded_flat_prior_is_proper():
    fit = Fitted("custom", DATA, options=PRIOR, model="m ~ flat(lower=0, upper=1); y ~ normal(m, 1)")
    fit.matches("m", 0.5, np.sqrt(1 / 12))
