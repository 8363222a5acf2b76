"""The family `survival` and its parameters."""

from typing import Any

from drawbridge.samplers.families.family import ColumnRole, Family, Param
from drawbridge.samplers.families.formula.parser import blamed, parse_formula
from drawbridge.samplers.families.messages import find_column, no_such_column, refuse
from drawbridge.samplers.families.priors import PRIORS
from drawbridge.samplers.families.responses.response import ResponseOptions
from drawbridge.samplers.families.survival.accelerated import Exponential, LogNormal, Weibull
from drawbridge.samplers.families.survival.cox import Cox
from drawbridge.samplers.families.survival.spells import FORMS
from drawbridge.samplers.families.template import ReadyMade, table_of
from drawbridge.samplers.job import Target

_LIKELIHOODS = {"weibull": Weibull, "lognormal": LogNormal, "exponential": Exponential, "cox": Cox}


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    table = table_of(target)
    if params["formula"] is None and not find_column(table, "time"):
        refuse(table.pointer, f"{no_such_column(table, 'time')} Name your columns in params.formula. {FORMS}.")
    with blamed():
        formula = parse_formula("time ~ 1" if params["formula"] is None else params["formula"])
        return _LIKELIHOODS[params["likelihood"]](formula, table, ResponseOptions(params["priors"])).lower()


SURVIVAL = Family(
    "survival",
    "model",
    "How long until an event, when some rows are still waiting for theirs.",
    "`median`, `Intercept`, `shape` or `sigma`, and for each term a coefficient with its time and hazard ratios",
    (
        Param("formula", "text", "Such as `Surv(days, churned) ~ plan`. By default, `Surv(time, event) ~ 1`."),
        Param(
            "likelihood",
            "choice",
            "The distribution of times. `cox` assumes no shape.",
            default="weibull",
            choices=tuple(_LIKELIHOODS),
            question="How does the risk change with time?",
            glosses={
                "weibull": "It rises or falls steadily",
                "lognormal": "It rises and then falls",
                "exponential": "It stays the same",
                "cox": "In any way",
            },
        ),
        PRIORS,
    ),
    {
        "target": {
            "family": "survival",
            "params": {"formula": "Surv(days, churned) ~ plan"},
            "data": {
                "days": [34, 61, 88, 120, 45, 150, 19, 73, 180, 142, 180, 96, 180, 165, 180, 121],
                "churned": [1, 1, 1, 1, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0, 1],
                "plan": ["basic"] * 8 + ["pro"] * 8,
            },
        }
    },
    _lower,
    question="How long until an event, when some rows are still waiting?",
    columns=(
        ColumnRole("time", "How long each row was watched", place="outcome"),
        ColumnRole("event", "Whether the event had happened by then", "anything", place="outcome"),
        ColumnRole("predictors", "What it may depend on", "anything", required=False, place="terms"),
    ),
    left_side="Surv({})",
)
