"""`regression`: generalised linear and additive models, with or without group terms, from a formula."""

from typing import Any

from drawbridge.samplers.families.family import ColumnRole, Family, Param
from drawbridge.samplers.families.formula.parser import blamed, parse_formula
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.priors import PRIORS
from drawbridge.samplers.families.responses.links import LINKS
from drawbridge.samplers.families.responses.quantile import POINTER as QUANTILE_POINTER
from drawbridge.samplers.families.responses.registry import RESPONSES
from drawbridge.samplers.families.responses.response import ResponseOptions
from drawbridge.samplers.families.template import ROBUST, ReadyMade, table_of
from drawbridge.samplers.job import Target

_GLOSSES = {
    "normal": "A measurement",
    "student_t": "A measurement with outliers",
    "quantile": "A measurement, by its median or another quantile",
    "bernoulli": "Yes or no",
    "binomial": "Successes out of trials",
    "negative_binomial": "A count",
    "poisson": "A count of independent events",
    "zero_inflated_negative_binomial": "A count with extra zeros",
    "zero_inflated_poisson": "A count of independent events, with extra zeros",
    "gamma": "An amount above 0, by its mean",
    "lognormal": "An amount above 0, by its median",
    "hurdle_gamma": "An amount that is often 0, by its mean",
    "hurdle_lognormal": "An amount that is often 0, by its median",
    "beta": "A share between 0 and 1",
    "ordinal": "A rating",
    "categorical": "One of several categories",
}


def _quantile(params: dict[str, Any]) -> float:
    given = params["quantile"]
    if given is None:
        return ResponseOptions.quantile
    if params["likelihood"] != "quantile":
        refuse(QUANTILE_POINTER, "'quantile' is for the likelihood 'quantile'. Set that, or remove it.")
    if given.size != 1 or not 0 < given.item() < 1:
        refuse(QUANTILE_POINTER, "'quantile' must be one number above 0 and below 1, such as 0.9.")
    return float(given.item())


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    formulas, quantile = params["formulas"] or {}, _quantile(params)
    options = ResponseOptions(params["priors"], params["levels"], params["link"], formulas, quantile, params["robust"])
    with blamed():
        return RESPONSES[params["likelihood"]](parse_formula(params["formula"]), table_of(target), options).lower()


REGRESSION = Family(
    "regression",
    "model",
    "How an outcome depends on other columns, from an R-style formula, with optional effects by group.",
    "`Intercept`, a coefficient for each term, each group term's effects, and the likelihood's own parameters",
    (
        Param("formula", "text", "Such as `y ~ x + z + (1 | g)`.", required=True),
        Param(
            "likelihood",
            "choice",
            "The outcome's distribution.",
            default="normal",
            choices=tuple(RESPONSES),
            question="What kind of outcome is it?",
            glosses=_GLOSSES,
        ),
        Param("link", "choice", "The coefficients' scale, if not the likelihood's usual one.", choices=tuple(LINKS)),
        Param("formulas", "texts", 'For the likelihood\'s own parameters, such as `{"sigma": "~ x"}`.'),
        Param("levels", "labels", "For `ordinal`, `bernoulli` and `categorical`: the outcome's values, in order."),
        Param("quantile", "numbers", "For the likelihood `quantile`: which one. By default the median, 0.5."),
        ROBUST,
        PRIORS,
    ),
    {
        "target": {
            "family": "regression",
            "params": {"formula": "rent ~ area + district"},
            "data": {
                "rent": [820, 1010, 1340, 1180, 1490, 760, 900, 690, 1100, 1260],
                "area": [38, 52, 74, 63, 80, 41, 49, 33, 66, 79],
                "district": ["north"] * 5 + ["south"] * 5,
            },
        }
    },
    _lower,
    question="How does an outcome depend on other columns?",
    columns=(
        ColumnRole("outcome", "The outcome", "anything", place="outcome"),
        ColumnRole("trials", "The number of trials", place="addition", when={"likelihood": ["binomial"]}),
        ColumnRole("predictors", "What it may depend on", "anything", required=False, place="terms"),
        ColumnRole("groups", "Groups that have several rows each", "anything", required=False, place="groups"),
    ),
)
