import numpy as np
import pytest

from drawbridge.app.pictures.outline import outline_of
from drawbridge.app.pictures.predicted import predict
from drawbridge.samplers.families.registry import MODEL_FAMILIES
from tests.app.pictures.fits import Fit

RNG = np.random.default_rng(0)
TABLE = {"x": RNG.normal(size=120), "g": ["a", "b", "b"] * 40, "site": np.arange(120) % 8, "n": [9] * 120}
TABLE |= {"y": RNG.binomial(9, 0.5, 120), "unused": np.arange(120)}


def checked_outline(fit):
    """Its examples make a row that can be predicted, which gives just its outputs."""
    outline = outline_of(fit.stored)
    row = {each.name: [each.example] for each in outline.inputs}
    assert set(predict(fit.stored, None, data=row)) == {each.name for each in outline.outputs}
    return outline


@pytest.mark.parametrize("family", MODEL_FAMILIES, ids=lambda family: family.name)
def test_every_family_explains_its_variables_and_its_predictions(family):
    target = family.example["target"]
    fit = Fit(family.name, target["data"], **target.get("params", {}))
    outline = checked_outline(fit)
    assert {row.name.partition("[")[0] for row in fit.result.summary} == outline.meanings.keys()
    assert (outline.observes, outline.left_out) == (True, [])
    assert fit.panels()


def test_coefficients_are_explained_on_their_links_scale():
    fit = Fit("regression", TABLE, formula="y | trials(n) ~ x * g + (1 + x | site)", likelihood="binomial")
    outline = checked_outline(fit)
    assert {row.name.partition("[")[0] for row in fit.result.summary} == outline.meanings.keys()
    assert outline.meanings["g"] == (
        "The difference in the chance of `y`, on the logit scale, from `g` being a, "
        "where `x` is 0 or at its reference level."
    )
    assert [(each.name, each.holds, each.required, each.takes_new_levels) for each in outline.inputs] == [
        ("x", "numbers", True, False),
        ("g", "labels", True, False),
        ("site", "labels", True, True),
        ("n", "numbers", False, False),
    ]
    assert {each.name: each.role for each in outline.outputs} == {
        "y_probability": "chance",
        "y_mean": "mean",
        "y": "case",
    }


def test_a_custom_model_offers_the_columns_of_its_outcomes_rows_and_names_what_is_left_out():
    model = (
        "b ~ normal(0, 1); a[g] ~ normal(0, 5); mu = a[g] + b * x; half = n / 2; y ~ normal(mu, half, frequency=site)"
    )
    outline = checked_outline(Fit("custom", TABLE, model))
    assert {each.name: each.levels for each in outline.inputs} == {"x": [], "g": ["a", "b"], "n": []}
    assert outline.meanings["b"] == "A parameter, declared as `b ~ normal(0, 1)`."
    assert (outline.left_out, outline.rows_are_tied) == (["mu"], False)
    assert outline_of(Fit("custom", TABLE, "b ~ normal(0, 1); y ~ normal(b * cumsum(x), 5)").stored).rows_are_tied


@pytest.mark.parametrize(
    ("model", "observes"), [("m ~ normal(x[0], 1)", False), ("m ~ flat(); target += -sum((x - m)^2)", True)]
)
def test_a_model_observes_data_only_through_a_likelihood(model, observes):
    assert outline_of(Fit("custom", {"x": [1, 2]}, model).stored).observes == observes


@pytest.mark.parametrize(("likelihood", "name"), [("bernoulli", "y_mean"), ("ordinal", "y_probability")])
def test_a_category_is_predicted_by_its_chances_alone(likelihood, name):
    fit = Fit("regression", TABLE | {"y": TABLE["y"] % 2}, formula="y ~ x", likelihood=likelihood)
    assert [(each.name, each.role) for each in outline_of(fit.stored).outputs] == [(name, "chance")]
