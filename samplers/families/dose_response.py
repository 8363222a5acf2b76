"""`dose_response`: the four-parameter logistic (Hill) curve."""

import math
from functools import partial
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Symbol, call
from drawbridge.samplers.families.family import ColumnRole, Family, Param
from drawbridge.samplers.families.finding import Estimates, Finding, estimate, number, quantiles
from drawbridge.samplers.families.inputs import Amount, Dose
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.priors import POSITIVE, PRIORS, SHARE
from drawbridge.samplers.families.roles import FREQUENCY, Roles, columns_param, unread
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.scales import mean_and_sd, scale_of
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import ROBUST, ReadyMade, Template, table_of
from drawbridge.samplers.job import Target

_NAMES = ("dose", "log_dose", "trials", "curve", "baseline", "plateau", "ec50", "hill", "sigma", "ec50_in_range")
_CURVE = "curve = baseline + (plateau - baseline) * (dose > 0) * inv_logit(hill * (log_dose - log(ec50)))"
_BEYOND_DOSES = math.log(5)
"""One standard deviation of the EC50's prior reaches this far past the doses tested."""
_END_WIDTH = 5
"""In standard deviations of the response, which is about twice its range."""
_MEANINGS = {
    "ec50": "The dose that gives half of the effect.",
    "hill": "How steeply the curve passes that dose.",
    "baseline": "The response at dose 0.",
    "plateau": "The response at which the curve levels off.",
    "sigma": "How far single rows typically lie from the curve.",
    "ec50_in_range": "The chance that `ec50` lies among the doses that were tested.",
}


def _declare_potency(template: Template, rows: Rows, name: str, doses: Floats) -> tuple[float, float]:
    """Returns the lowest and highest doses above 0."""
    distinct = np.unique(doses)
    if len(distinct) < 3:
        refuse(rows.table.pointer, f"A curve needs 3 or more different doses, but '{name}' has {len(distinct)}.")
    low, high = distinct[distinct > 0][[0, -1]].tolist()
    middle, reach = (np.log(high) + np.log(low)) / 2, (np.log(high) - np.log(low)) / 2 + _BEYOND_DOSES
    template.parameter("ec50", f"lognormal({figure(middle, 1)}, {figure(reach)})", POSITIVE)
    template.parameter("hill", "lognormal(0, 1)", POSITIVE)
    template.add(f"ec50_in_range = {low!r} <= ec50 <= {high!r}")
    return low, high


def _declare_ends(template: Template, rows: Rows, doses: Floats, values: Floats) -> None:
    """A curve that has not levelled off may go on for any multiple of the change so far.

    So the default prior is on its value at the highest dose, which the data always show, and `plateau` follows.
    """
    scale = scale_of(values, rows.frequencies)

    def prior_at(dose: float) -> str:
        centre, _ = mean_and_sd(values[doses == dose], rows.frequencies[doses == dose])
        return f"cauchy({figure(centre, scale)}, {figure(_END_WIDTH * scale)})"

    template.parameter("baseline", prior_at(doses.min()))
    if template.has_prior("plateau"):
        template.parameter("plateau", prior_at(doses.max()))
    else:
        top = template.symbol("curve.at_top_dose", hidden=True)
        template.parameter(top, prior_at(doses.max()), key="plateau")
        template.add(f"plateau = baseline + ({top} - baseline) * (1 + (ec50 / {float(doses.max())!r})^hill)")
    template.parameter("sigma", f"exponential(scale={figure(scale)}, lower={figure(scale * 1e-4)})", POSITIVE)


def _find(dose_name: str, name: str, is_share: bool, tested: tuple[float, float], fit: Estimates) -> Finding:
    ec50, baseline, plateau = fit["ec50"], fit["baseline"], fit["plateau"]
    subject, factor, unit = (f"The rate of '{name}'", 100, "%") if is_share else (f"'{name}'", 1, "")
    least, change, most = quantiles(factor * (plateau - baseline))
    if least <= 0 <= most:
        text = f"{subject} shows no clear change with '{dose_name}', so no dose can be said to give half the effect."
        return Finding(text, ("baseline",))
    start, end = (number(factor * float(np.median(each)), most - least) + unit for each in (baseline, plateau))
    verb = "rises" if change > 0 else "falls"
    if fit["ec50_in_range"].mean() > 0.5:
        text = f"{subject} {verb} from {start} to {end}, and is half way when '{dose_name}' is {estimate(ec50)}."
    else:
        text = (
            f"{subject} {verb} with '{dose_name}', but the doses tested, {number(tested[0])} to {number(tested[1])}, "
            f"do not span half of the effect. That would take {estimate(ec50)}, if the curve keeps its shape."
        )
    return Finding(text, ("ec50", "baseline", "plateau"))


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    is_binomial = params["likelihood"] == "binomial"
    roles = Roles(table_of(target), params["columns"], ("dose", "response", *("successes", "trials") * is_binomial))
    dose_name, name, trials_name = (
        roles.required("dose"),
        roles.required("response", "successes"),
        roles.optional("trials"),
    )
    rows = roles.rows(
        [name, dose_name, trials_name], counted="yes_or_no" if is_binomial and not trials_name else "if_named"
    )
    template, doses = Template(params["priors"], _NAMES), rows.numbers(dose_name)
    template.read(Dose("dose", dose_name), rows)
    tested = _declare_potency(template, rows, dose_name, doses)
    if is_binomial:
        values, _ = rows.successes(name, trials_name)
        template.read(Amount("trials", trials_name or roles.name("trials"), "trials"), rows)
        for end in ("baseline", "plateau"):  # Jeffreys' prior, since a curve often runs from none to all.
            template.parameter(end, "beta(0.5, 0.5)", SHARE)
    else:
        values = rows.numbers(name)
        _declare_ends(template, rows, doses, values)
    outcome = template.data(template.reported(name), values)
    curve, trials = Symbol("curve"), Symbol("trials")
    if params["robust"]:
        template.robust.add(outcome.name)
    template.hidden.add("curve")
    template.listing += ["ec50", "hill", "baseline", "plateau"]
    template.add(_CURVE)
    template.observe(
        outcome, call.binomial(trials, curve) if is_binomial else call.normal(curve, Symbol("sigma")), rows
    )

    template.finding = partial(_find, dose_name, name, is_binomial, tested)
    template.advice["all"] = (
        "Check for faulty wells or plates. If the spread grows with the response, send its logarithm. "
        "If the curve is not S-shaped, use a `regression`."
    )
    template.outline = Outline("curve", _MEANINGS, name, is_binomial, {dose_name: "logarithmic"})
    template.outline.truths = ["ec50_in_range"]
    template.notices += unread(rows)
    return template.finish(rows, template.response(outcome).mean(trials * curve if is_binomial else curve))


DOSE_RESPONSE = Family(
    "dose_response",
    "model",
    "An S-shaped curve of `response` against `dose`, and the dose that gives half its effect.",
    "`ec50`, `hill`, `baseline`, `plateau`, `sigma` and `ec50_in_range`",
    (
        Param(
            "likelihood",
            "choice",
            "`normal` for a measured `response`, or `binomial` for `successes` in `trials`.",
            default="normal",
            choices=("normal", "binomial"),
            question="What kind of response is it?",
            glosses={"normal": "A measurement", "binomial": "Yes or no, or successes out of trials"},
        ),
        columns_param('{"dose": "concentration"}'),
        ROBUST,
        PRIORS,
    ),
    {
        "target": {
            "family": "dose_response",
            "data": {
                "dose": [0, 0, 0.1, 0.1, 0.3, 0.3, 1, 1, 3, 3, 10, 10, 30, 30, 100, 100],
                "response": [99, 103, 101, 96, 94, 97, 79, 83, 49, 45, 21, 17, 9, 12, 8, 5],
            },
        }
    },
    _lower,
    earlier_params={},
    question="Which dose gives half the effect?",
    columns=(
        ColumnRole("dose", "The dose"),
        ColumnRole("response", "The response", when={"likelihood": ["normal"]}),
        ColumnRole("successes", "Successes, or yes or no", "anything", when={"likelihood": ["binomial"]}),
        ColumnRole("trials", "Trials, if a row is several", required=False, when={"likelihood": ["binomial"]}),
        FREQUENCY,
    ),
)
