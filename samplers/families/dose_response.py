"""`dose_response`: the four-parameter logistic (Hill) curve."""

from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.priors import POSITIVE, PRIORS, SHARE
from drawbridge.samplers.families.roles import Roles, columns_param, present, sent, unread
from drawbridge.samplers.families.rows import Rows, refuse
from drawbridge.samplers.families.script import Script, Symbol, figure, scale_of
from drawbridge.samplers.families.template import Forecast, ReadyMade, Template, table_of
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.data import Table

_NAMES = ("dose", "log_dose", "trials", "curve", "baseline", "plateau", "ec50", "hill", "sigma", "ec50_in_range")
_CURVE = "curve = baseline + (plateau - baseline) * (dose > 0) * inv_logit(hill * (log_dose - log(ec50)))"


def _read_doses(rows: Rows, name: str) -> Floats:
    doses = rows.numbers(name)
    rows.require(doses >= 0, name, doses, "be 0 or more", "Send the dose itself, and not its logarithm.")
    return doses


def _write_curve(script: Script, doses: Floats) -> None:
    script.data(Symbol("dose"), doses)
    script.data(Symbol("log_dose"), np.log(np.where(doses > 0, doses, 1)))
    script.hidden.add("curve")
    script.add(_CURVE)


def _declare_potency(template: Template, rows: Rows, name: str, doses: Floats) -> None:
    distinct = np.unique(doses)
    if len(distinct) < 3:
        refuse(rows.table.pointer, f"A curve needs 3 or more different doses, but '{name}' has {len(distinct)}.")
    low, high = distinct[distinct > 0][[0, -1]].tolist()
    middle, reach = (np.log(high) + np.log(low)) / 2, max((np.log(high) - np.log(low)) / 2, 1)
    template.parameter("ec50", f"lognormal({figure(middle, 1)}, {figure(reach)})", POSITIVE)
    template.parameter("hill", "lognormal(0, 1)", POSITIVE)
    template.add(f"ec50_in_range = {low!r} <= ec50 <= {high!r}")


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    is_binomial = params["likelihood"] == "binomial"
    roles = Roles(table_of(target), params["columns"], ("dose", "response", *("successes", "trials") * is_binomial))
    dose_name, name = roles.required("dose"), roles.required("response", "successes")
    rows = Rows(roles.table, present(name, dose_name, roles.optional("trials")))
    template, doses = Template(params["priors"], _NAMES), _read_doses(rows, dose_name)
    _declare_potency(template, rows, dose_name, doses)
    if is_binomial:
        values, trials = rows.successes(name, roles.optional("trials"))
        template.data(Symbol("trials"), trials)
        template.parameter("baseline", "beta(1, 1)", SHARE)
        template.parameter("plateau", "beta(1, 1)", SHARE)
    else:
        values = rows.numbers(name)
        scale = scale_of(values)
        for end, dose in (("baseline", doses.min()), ("plateau", doses.max())):
            template.parameter(end, f"normal({figure(values[doses == dose].mean(), scale)}, {figure(3 * scale)})")
        template.parameter("sigma", f"exponential(scale={figure(scale)}, lower={figure(scale * 1e-4)})", POSITIVE)
    outcome = template.data(template.reported(name), values)
    distribution = "binomial(trials, curve)" if is_binomial else "normal(curve, sigma)"
    _write_curve(template, doses)
    template.add(f"{outcome} ~ {distribution}")

    def forecaster(forecast: Forecast, new: Table | None) -> Rows:
        own = rows
        if new is not None:
            trials_name = sent(new, roles.name("trials"))
            own = Rows(new, present(dose_name, trials_name), are_new=True)
            _write_curve(forecast, _read_doses(own, dose_name))
            forecast.data(Symbol("trials"), own.trials(trials_name))
        forecast.mean(outcome, "trials * curve" if is_binomial else "curve")
        forecast.simulate(outcome, distribution)
        return own

    template.notices += unread(rows)
    return template.finish(rows, forecaster)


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
        ),
        columns_param('{"dose": "concentration"}'),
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
)
