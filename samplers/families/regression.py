"""`regression`: generalised linear models, with or without group terms, from a formula."""

from typing import Any

from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.formula.parser import blamed, parse_formula
from drawbridge.samplers.families.priors import PRIORS
from drawbridge.samplers.families.responses import LEVELS_POINTER, RESPONSES, Response
from drawbridge.samplers.families.rows import refuse
from drawbridge.samplers.families.template import ReadyMade, table_of
from drawbridge.samplers.job import Target


def fit_response(response: Response) -> ReadyMade:
    template, scale = response.template, response.scale()
    response.predictor.declare(template, scale, response.cutpoints)
    response.declare(scale)
    template.add(f"{response.symbol} ~ {response.likelihood}")
    script = template.response(response.symbol)
    response.respond(script)
    return template.finish(response.rows, script)


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    kind = RESPONSES[params["likelihood"]]
    if params["levels"] and not kind.takes_levels:
        refuse(LEVELS_POINTER, "'levels' is for the likelihoods ordinal and bernoulli. Set one of them, or remove it.")
    with blamed():
        return fit_response(
            kind(parse_formula(params["formula"]), table_of(target), params["priors"], params["levels"])
        )


REGRESSION = Family(
    "regression",
    "model",
    "How an outcome depends on other columns, from an R-style formula, with optional effects by group.",
    "`Intercept`, a coefficient for each term, each group term's effects, and the likelihood's own parameters",
    (
        Param("formula", "text", "Such as `y ~ x + z + (1 | g)`.", required=True),
        Param("likelihood", "choice", "The outcome's distribution.", default="normal", choices=tuple(RESPONSES)),
        Param("levels", "labels", "For `ordinal` and `bernoulli`: the outcome's values, from lowest to highest."),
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
