"""`regression`: generalised linear and additive models, with or without group terms, from a formula."""

from typing import Any

from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.formula.parser import blamed, parse_formula
from drawbridge.samplers.families.priors import PRIORS
from drawbridge.samplers.families.responses.links import LINKS
from drawbridge.samplers.families.responses.quantile import POINTER as QUANTILE_POINTER
from drawbridge.samplers.families.responses.registry import RESPONSES
from drawbridge.samplers.families.responses.response import Options
from drawbridge.samplers.families.rows import refuse
from drawbridge.samplers.families.template import ROBUST, ReadyMade, table_of
from drawbridge.samplers.job import Target


def _quantile(params: dict[str, Any]) -> float:
    given = params["quantile"]
    if given is None:
        return Options.quantile
    if params["likelihood"] != "quantile":
        refuse(QUANTILE_POINTER, "'quantile' is for the likelihood 'quantile'. Set that, or remove it.")
    if given.size != 1 or not 0 < given.item() < 1:
        refuse(QUANTILE_POINTER, "'quantile' must be one number above 0 and below 1, such as 0.9.")
    return float(given.item())


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    formulas, quantile = params["formulas"] or {}, _quantile(params)
    options = Options(params["priors"], params["levels"], params["link"], formulas, quantile, params["robust"])
    with blamed():
        return RESPONSES[params["likelihood"]](parse_formula(params["formula"]), table_of(target), options).lower()


REGRESSION = Family(
    "regression",
    "model",
    "How an outcome depends on other columns, from an R-style formula, with optional effects by group.",
    "`Intercept`, a coefficient for each term, each group term's effects, and the likelihood's own parameters",
    (
        Param("formula", "text", "Such as `y ~ x + z + (1 | g)`.", required=True),
        Param("likelihood", "choice", "The outcome's distribution.", default="normal", choices=tuple(RESPONSES)),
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
)
