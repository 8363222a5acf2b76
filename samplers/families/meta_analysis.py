"""`meta_analysis`: one effect from several studies' estimates and standard errors."""

import math
from functools import partial
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Symbol, call
from drawbridge.samplers.families.family import ColumnRole, Family, Param
from drawbridge.samplers.families.finding import Estimates, Finding, estimate, number, quantiles
from drawbridge.samplers.families.inputs import Amount, RowName
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.priors import POSITIVE, PRIORS
from drawbridge.samplers.families.roles import Roles, columns_param, unread
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH, ReadyMade, Template, table_of
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.source import excerpt

_NAMES = ("study", "se", "mu", "tau", "theta", "positive", "new_study", "i_squared", "weight")
_MU, _SE = Symbol("mu"), Symbol("se")
_MOST_LISTED_STUDIES = 1000
_TAU_WIDTH = 2
"""A few studies often agree by chance, so the prior reaches well past the spread that they show."""
_MEANINGS = {
    "mu": "The overall effect.",
    "positive": "The chance that the overall effect is above 0.",
    "tau": "How much the true effect typically differs between studies.",
    "i_squared": "The share of the studies' variation that is real, and not chance.",
    "new_study": "The true effect to expect in a new setting.",
    "theta": "Each study's own true effect, drawn towards the overall one.",
}


def _refuse_repeats(rows: Rows, name: str) -> None:
    codes, levels = rows.categories(name)
    if len(levels) < rows.count:
        row = int(np.setdiff1d(np.arange(rows.count), np.unique(codes, return_index=True)[1])[0])
        detail = f"'{name}' repeats '{excerpt(levels[codes[row]])}' at row {rows.positions[row]}."
        rows.refuse_row(name, row, f"{detail} Send one row for each study, or name independent estimates apart.")


def _declare_random_effects(template: Template, outcome: Symbol, rows: Rows, errors: Floats, scale: float) -> None:
    """The studies' own effects are summed out of the likelihood, and then drawn exactly given `mu` and `tau`."""
    template.parameter("tau", f"half_student_t(3, {figure(_TAU_WIDTH * scale)})", POSITIVE)
    template.hidden.add("weight")
    template.observe(outcome, call.normal(_MU, call.sqrt(Symbol("tau") ** 2 + _SE**2)), rows)
    template.add("weight = tau^2 / (tau^2 + by(study, se)^2)")
    template.add_conditioned(
        f"theta = random(normal(mu + weight * (by(study, {outcome}) - mu), sqrt(weight) * by(study, se)))",
        prior_only="theta = random(normal(mu + by(study, 0), tau))",
    )
    template.add("new_study = random(normal(mu, tau))")
    if len(errors) > _MOST_LISTED_STUDIES:
        template.hidden.add("theta")
    if rows.frequencies.sum() > 1:  # The typical within-study variance of Higgins and Thompson (2002).
        weights = np.maximum(errors.min() / errors, 1e-100) ** 2
        counts, totals = rows.frequencies, rows.frequencies * weights
        pairs = 2 * totals[1:] @ np.cumsum(totals)[:-1] + ((counts - 1) * totals) @ weights
        typical = (counts.sum() - 1) * totals.sum() / pairs
        template.add(f"i_squared = tau^2 / (tau^2 + {figure(errors.min() * math.sqrt(typical))}^2)")


def _find(name: str, studies: int, is_random: bool, fit: Estimates) -> Finding:
    mu = fit["mu"]
    low, _, high = quantiles(mu)
    side = "above 0" if low > 0 else "below 0" if high < 0 else "not clearly different from 0"
    text = f"Over {studies:,} {'study' if studies == 1 else 'studies'}, '{name}' is {estimate(mu)}, which is {side}."
    if is_random:
        low, _, high = quantiles(fit["new_study"])
        text += f" In a new setting, expect a true value from {number(low, high - low)} to {number(high, high - low)}."
    return Finding(text, ("mu",))


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    roles = Roles(table_of(target), params["columns"], ("effect", "se", "variance", "study"))
    name, error_name, study_name = roles.required("effect"), roles.required("se", "variance"), roles.optional("study")
    is_variance, is_random = roles.optional("se") is None, params["effects"] == "random"
    rows = roles.rows([name, error_name, study_name], [study_name])
    template, effects = Template(params["priors"], _NAMES), rows.numbers(name)
    template.read(Amount("se", error_name, "variance" if is_variance else "sd"), rows)
    if study_name:
        _refuse_repeats(rows, study_name)
    outcome, errors = template.data(template.reported(name), effects), template.columns["se"].raw
    centre, spread = mean_and_sd(effects, rows.frequencies)
    scale = math.hypot(spread, float(np.quantile(errors, 0.5, weights=rows.frequencies, method="inverted_cdf")))
    template.parameter("mu", f"normal(0, {figure(4 * WIDTH * math.hypot(centre, scale))})")
    template.add("positive = mu > 0")
    if is_random:
        template.read(RowName("study", study_name), rows)
        _declare_random_effects(template, outcome, rows, errors, scale)
    else:
        template.observe(outcome, call.normal(_MU, _SE), rows)

    response = template.response(outcome).mean("theta[study]" if is_random else "mu")
    if is_random:  # A prediction needs the studies' own effects back in the model.
        response.add("theta[study] ~ normal(mu, tau)", f"{outcome} ~ normal(theta[study], se)")
    template.finding = partial(_find, name, int(rows.frequencies.sum()), is_random)
    template.advice["all"] = "Check that the studies measure the same thing in the same units." + (
        "" if is_random else " If they do, set params.effects to 'random'."
    )
    template.outline = Outline("forest", _MEANINGS, name, predictors={study_name: "labels"} if study_name else {})
    template.outline.truths = ["positive"]
    template.notices += unread(rows)
    return template.finish(rows, response)


META_ANALYSIS = Family(
    "meta_analysis",
    "model",
    "One overall effect from several studies, each with an `effect`, its `se` or `variance`, and a `study` name.",
    "`mu`, `positive`, `tau`, `i_squared`, `new_study`, and `theta` by study",
    (
        Param(
            "effects",
            "choice",
            "`random` lets the true effect differ between studies. `fixed` takes it to be the same in all.",
            default="random",
            choices=("random", "fixed"),
            question="May the true effect differ between studies?",
            glosses={"random": "Yes", "fixed": "No"},
        ),
        columns_param('{"effect": "yi", "variance": "vi"}'),
        PRIORS,
    ),
    {
        "target": {
            "family": "meta_analysis",
            "data": {
                "study": ["Aarhus", "Bern", "Cork", "Delft", "Essen", "Faro"],
                "effect": [0.42, 0.18, 0.55, -0.05, 0.31, 0.26],
                "se": [0.15, 0.11, 0.24, 0.19, 0.09, 0.13],
            },
        }
    },
    _lower,
    question="What do several studies say together?",
    columns=(
        ColumnRole("effect", "Each study's estimate"),
        ColumnRole("se", "Its standard error", required=False),
        ColumnRole("variance", "Or its variance", required=False),
        ColumnRole("study", "The study's name", "anything", required=False),
    ),
)
