"""`change_point`: a series whose level changes once, at an unknown time."""

from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.dates import seconds_since_1970
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.inputs import Amount, Moment
from drawbridge.samplers.families.priors import ANY, POSITIVE, PRIORS, SHARE
from drawbridge.samplers.families.roles import Roles, columns_param, present, unread
from drawbridge.samplers.families.rows import Rows, refuse
from drawbridge.samplers.families.script import Symbol, figure, scale_of
from drawbridge.samplers.families.template import WIDTH, ReadyMade, Template, table_of
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.values import Labels, number_text

_NAMES = ("position", "times", "index", "change_point", "changed_at", "before", "after", "shift", "level", "sigma")
_LEVEL = "level = where(position < index, before, after)"
_DISTRIBUTIONS = {
    "normal": ("normal(level, sigma)", None),
    "poisson": ("poisson(exposure * level)", "exposure"),
    "binomial": ("binomial(trials, level)", "trials"),
}
_MOST_LISTED_TIMES = 1000


def _read_times(rows: Rows, name: str) -> tuple[Floats, Labels | None]:
    """Dates become seconds since 1970, and come with each row's text."""
    if not rows.holds_text(name):
        return rows.numbers(name), None
    codes, levels = rows.categories(name)
    return seconds_since_1970(rows, name), tuple(levels[code] for code in codes)


def _declare_levels(
    template: Template, rows: Rows, name: str, size: str | None, likelihood: str, times: Floats
) -> Floats:
    """Returns the outcome."""
    if likelihood == "binomial":
        values, _ = rows.successes(name, size)
        prior, allowed = "beta(1, 1)", SHARE
    elif likelihood == "poisson":
        values, exposure = rows.counts(name), rows.exposures(size)
        prior, allowed = f"gamma(1, scale={figure((values.sum() + 0.5) / exposure.sum())})", POSITIVE
    else:
        values = rows.numbers(name)
        scale = scale_of(values)
        template.noise("sigma", scale, is_exact=len(np.flatnonzero(np.diff(values[np.argsort(times)]))) < 2)
        prior, allowed = f"normal({figure(values.mean(), scale)}, {figure(WIDTH * scale)})", ANY
    template.parameter("before", prior, allowed)
    template.parameter("after", prior, allowed)
    return values


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    distribution, size = _DISTRIBUTIONS[params["likelihood"]]
    roles = Roles(table_of(target), params["columns"], present("value", "count", "successes", "time", "date", size))
    name, time_name = roles.required("value", "count", "successes"), roles.optional("time", "date")
    size_name = size and roles.optional(size)
    rows = Rows(roles.table, present(name, time_name, size_name))
    times, dates = _read_times(rows, time_name) if time_name else (rows.positions.astype(float), None)
    distinct, first_rows = np.unique(times, return_index=True)
    if len(distinct) < 3:
        refuse(rows.table.pointer, f"A change needs a series of 3 or more times, but this has {len(distinct)}.")

    template = Template(params["priors"], (*_NAMES, "trials", "exposure"))
    values = _declare_levels(template, rows, name, size_name, params["likelihood"], times)
    outcome = template.data(template.reported(name), values)
    if size:
        template.read(Amount(size, size_name or roles.name(size), "trials" if size == "trials" else "exposure"), rows)
    template.read(Moment("position", time_name or "time", distinct, dates is not None, not time_name), rows)
    template.data(Symbol("times"), distinct)
    template.hidden.add("level")
    template.listing += ["change_point", "before", "after", "shift"]
    template.add(f"index ~ discrete_uniform(1, {len(distinct) - 1})", _LEVEL, f"{outcome} ~ {distribution}")
    template.add("change_point = times[index]", "shift = after - before")
    if len(distinct) <= _MOST_LISTED_TIMES:
        labels = tuple(dates[row] if dates else number_text(times[row]) for row in first_rows[1:])
        template.add(f"changed_at = by({template.levels('times.labels', labels)}, arange(1, {len(distinct)})) == index")

    template.notices += unread(rows)
    return template.finish(rows, template.response(outcome).mean(f"{size} * level" if size else "level"))


CHANGE_POINT = Family(
    "change_point",
    "model",
    "When the level of the series `value` changed, and by how much. Its rows go by `time`, or as they are listed.",
    "`change_point`, `index`, `changed_at`, `before`, `after`, `shift` and `sigma`",
    (
        Param(
            "likelihood",
            "choice",
            "`normal` for measurements, `poisson` for counts over `exposure`, `binomial` for successes in `trials`.",
            default="normal",
            choices=tuple(_DISTRIBUTIONS),
        ),
        columns_param('{"value": "latency", "time": "day"}'),
        PRIORS,
    ),
    {
        "target": {
            "family": "change_point",
            "data": {
                "time": list(range(1, 17)),
                "value": [212, 205, 218, 209, 214, 207, 211, 216, 208, 231, 238, 229, 235, 241, 233, 236],
            },
        }
    },
    _lower,
)
