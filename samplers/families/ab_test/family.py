"""The family `ab_test`: its parameters, the comparison of its variants, and its answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.ab_test import amounts, events
from drawbridge.samplers.families.ab_test.experiment import Experiment, OutcomeModel
from drawbridge.samplers.families.builder import Symbol
from drawbridge.samplers.families.family import ColumnRole, Family, Param
from drawbridge.samplers.families.fields import Categories, label_of
from drawbridge.samplers.families.finding import Estimates, Finding, chance, estimate, number
from drawbridge.samplers.families.messages import listed, refuse
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.priors import PRIORS
from drawbridge.samplers.families.roles import FREQUENCY, columns_param, unread
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.source import excerpt

_CONTROL_NAMES = ("control", "baseline", "placebo", "holdout")
_CLEAR = 0.975
"""The chance of being best at which, with two variants, the 95% interval of their difference leaves out 0."""
_METRICS: dict[str, tuple[Callable[[Experiment], OutcomeModel], tuple[str, ...]]] = {
    "conversion": (events.conversion, ("successes", "trials", "converted", "value")),
    "count": (events.count, ("count", "exposure", "value")),
    "continuous": (amounts.continuous, ("value", "mean", "sd", "n")),
    "revenue": (amounts.revenue, ("revenue", "value")),
}


def _sorted_first(test: Experiment) -> str:
    """Where variants repeat they come in no chosen order, and the first in sorted order is the likelier control."""
    levels = test.variants.levels
    return test.rows.categories(test.variant).levels[0] if test.rows.count > len(levels) else levels[0]


def _decide(test: Experiment, control: str | None, goal: str) -> int:
    """Returns the control's position."""
    levels = test.variants.levels
    if control is None:
        control = next((level for name in _CONTROL_NAMES for level in levels if level.casefold() == name), None)
    label = levels[0] if control is None else label_of(control)
    if label not in levels:
        advice = f"{suggestion(label, levels)} The variants are {listed(levels)}."
        refuse("/target/params/control", f"'{excerpt(label)}' is not a variant.{advice}")
    if control is None and (likelier := _sorted_first(test)) != label:
        message = (
            f"'lift' and 'difference' are measured from '{excerpt(label)}', because it is in the first row. "
            f"If the control is '{excerpt(likelier)}', set params.control."
        )
        test.template.warn("doubtful_control", message)
    test.template.listing += ["rate", "best", "difference", "lift", "loss"]
    test.template.labels(Symbol("control"), Categories(np.array(0), (label,)))
    test.template.add(
        f"best = rate == {'max' if goal == 'higher' else 'min'}(rate)",
        "difference = rate - rate[control]",
        "lift = difference / abs(rate[control])",
        "loss = max(rate) - rate" if goal == "higher" else "loss = rate - min(rate)",
    )
    return levels.index(label)


def _find(noun: str, is_share: bool, control: int, fit: Estimates) -> Finding:
    """The leader is compared with the control or, if it is the control, with the runner-up."""
    labels, best, rates = fit.labels("rate"), fit["best"], fit["rate"] * (100 if is_share else 1)
    leader, second = np.lexsort((np.median(fit["loss"], axis=0), -best.mean(axis=0)))[:2]
    other = second if leader == control else control
    name, other_name = (f"'{excerpt(labels[at])}'" for at in (leader, other))
    if best[:, leader].mean() >= _CLEAR:
        verdict = f"{name} is best, with a chance of {chance(best[:, leader])}."
    else:
        verdict = f"No variant is clearly best: {name} leads, with a chance of {chance(best[:, leader])} of being best."
    difference = rates[:, leader] - rates[:, other]
    own, others = (number(float(np.median(rates[:, at])), difference.std()) + "%" * is_share for at in (leader, other))
    gap = f"a difference{' in percentage points' * is_share} of {estimate(difference)}"
    text = f"{verdict} Its {noun} is {own}, against {others} for {other_name}, {gap}."
    return Finding(text, (f"rate[{labels[leader]}]", f"rate[{labels[other]}]"))


def _meanings(noun: str) -> dict[str, str]:
    return {
        "rate": f"Each variant's true {noun}.",
        "best": "The chance that the variant is the best.",
        "difference": "Its `rate` less the control's.",
        "lift": "That difference as a share of the control's `rate`: 0.1 is 10% more.",
        "loss": "What choosing the variant is expected to cost, against the best, in the units of `rate`.",
        "conversion": "The share of users who buy.",
        "spend": "The average purchase.",
        "sigma": "How far single users typically lie from their variant's average.",
        "dispersion": "The smaller it is, the more users differ from one another.",
    }


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    declare, roles = _METRICS[params["metric"]]
    if params["noise"] == "independent" and params["metric"] != "count":
        refuse("/target/params/noise", "'noise' is for the metric 'count'. Set that, or remove it.")
    test = Experiment(target, params, roles)
    metric, template = declare(test), test.template
    template.observe(metric.outcome, metric.distribution, test.rows)
    control = _decide(test, params["control"], params["goal"])
    template.advice.setdefault("all", "Compare the variants in a `regression`, which can allow for days or segments.")
    template.finding = partial(_find, metric.noun, params["metric"] == "conversion", control)
    template.outline = Outline(
        "variants", _meanings(metric.noun), metric.noun.replace("'", ""), params["metric"] == "conversion"
    )
    template.outline.truths = ["best"]
    template.notices += unread(test.rows)
    return template.finish(test.rows, template.response(metric.outcome).mean(metric.mean))


AB_TEST = Family(
    "ab_test",
    "model",
    "Which variant is best, by how much, and what choosing it could cost.",
    "by variant: `rate`, `best`, `difference`, `lift` and `loss`",
    (
        Param(
            "metric",
            "choice",
            "What is measured, which sets the columns beside `variant`: `successes` and `trials` for `conversion`; "
            "`count` and `exposure` for `count`; `value`, or `mean`, `sd` and `n`, for `continuous`; `revenue`.",
            default="conversion",
            choices=tuple(_METRICS),
            question="What is measured?",
            glosses={
                "conversion": "Whether users did something",
                "count": "How often they did it",
                "continuous": "A measurement of each",
                "revenue": "What each spent",
            },
        ),
        Param(
            "control",
            "label",
            "The variant that `lift` is relative to. By default `control`, or the first.",
            question="The control, which others are compared with",
        ),
        Param(
            "goal",
            "choice",
            "Which way is better.",
            default="higher",
            choices=("higher", "lower"),
            question="Which is better?",
            glosses={"higher": "More", "lower": "Less"},
        ),
        Param(
            "noise",
            "choice",
            "For `count`: `clustered` lets users or days differ in their rates. `independent` is a Poisson.",
            default="clustered",
            choices=("clustered", "independent"),
        ),
        columns_param('{"variant": "arm"}'),
        PRIORS,
    ),
    {
        "target": {
            "family": "ab_test",
            "params": {"metric": "conversion"},
            "data": {"variant": ["A", "B"], "trials": [4120, 4075], "successes": [198, 241]},
        }
    },
    _lower,
    earlier_params={},
    question="Which variant is best, and by how much?",
    columns=(
        ColumnRole("variant", "The variant", "anything"),
        ColumnRole("successes", "Successes, or yes or no for each user", "anything", when={"metric": ["conversion"]}),
        ColumnRole("trials", "Trials, if a row is several users", required=False, when={"metric": ["conversion"]}),
        ColumnRole("count", "The count", when={"metric": ["count"]}),
        ColumnRole("exposure", "Users or days, if a row is several", required=False, when={"metric": ["count"]}),
        ColumnRole("value", "The measurement", when={"metric": ["continuous"]}),
        ColumnRole("revenue", "What each user spent, with 0 for nothing", when={"metric": ["revenue"]}),
        FREQUENCY,
    ),
)
