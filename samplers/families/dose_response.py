"""`dose_response`: the four-parameter logistic (Hill) curve."""

from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.inputs import Amount, Dose
from drawbridge.samplers.families.priors import POSITIVE, PRIORS, SHARE
from drawbridge.samplers.families.roles import Roles, columns_param, present, unread
from drawbridge.samplers.families.rows import Rows, refuse
from drawbridge.samplers.families.script import figure, scale_of
from drawbridge.samplers.families.template import ReadyMade, Template, table_of
from drawbridge.samplers.job import Target

_NAMES = ("dose", "log_dose", "trials", "curve", "baseline", "plateau", "ec50", "hill", "sigma", "ec50_in_range")
_CURVE = "curve = baseline + (plateau - baseline) * (dose > 0) * inv_logit(hill * (log_dose - log(ec50)))"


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
    template, doses = Template(params["priors"], _NAMES), rows.numbers(dose_name)
    template.read(Dose("dose", dose_name), rows)
    _declare_potency(template, rows, dose_name, doses)
    if is_binomial:
        values, _ = rows.successes(name, roles.optional("trials"))
        template.read(Amount("trials", roles.optional("trials") or roles.name("trials"), "trials"), rows)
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
    template.hidden.add("curve")
    template.add(_CURVE, f"{outcome} ~ {distribution}")

    template.notices += unread(rows)
    return template.finish(rows, template.response(outcome).mean("trials * curve" if is_binomial else "curve"))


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
