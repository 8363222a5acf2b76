"""The family `change_point`: its parameters, the step between its two levels, and its answer."""

from functools import partial
from typing import Any

import numpy as np

from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.change_point.evidence import Chances, weigh
from drawbridge.samplers.families.change_point.noise import AUTOCORRELATION, NOISES, NoiseModel
from drawbridge.samplers.families.change_point.series import Timeline, read_timeline
from drawbridge.samplers.families.family import ColumnRole, Family, Param
from drawbridge.samplers.families.finding import Estimates, Finding, chance, estimate, number, quantiles
from drawbridge.samplers.families.inputs import Amount, Elapsed, Moment
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.priors import PRIORS
from drawbridge.samplers.families.roles import FREQUENCY, Roles, columns_param, present, unread
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import ReadyMade, Template, table_of
from drawbridge.samplers.job import Target

_NAMES = ("position", "times", "index", "changed", "change_point", "changed_at", "before", "after", "shift", "level")
_NOISE_PARAMETERS = ("autocorrelation", "sigma", "shared", "dispersion", "precision")
_NOISE_NAMES = ("trials", "exposure", "elapsed", "trend", *_NOISE_PARAMETERS)
_LEVEL, _POSITION, _ELAPSED = map(Symbol, ("level", "position", "elapsed"))
_MOST_LISTED_TIMES = 1000
_CLEAR = 0.95
_ADVICE = (
    "Look for a second change, a season or wrong values: fit part of the series, or take out the season, such as by "
    "sending whole weeks."
)
_MEANINGS = {
    "changed": "The chance that the level changed.",
    "change_point": "If it did: the first time at the new level.",
    "index": "That time's position among the sorted times, from 0.",
    "changed_at": "The chance of a change at each time.",
    "before": "If it changed: the level before.",
    "after": "If it changed: the level after.",
    "shift": "The size of the change, counted as 0 where there was none.",
    "trend": "The steady drift from the first time to the last.",
    "autocorrelation": "The share of one time's distance from its level that carries over to the next.",
    "sigma": "How far single rows typically lie from their level.",
    "shared": "The share of the noise that rows of one time have in common.",
    "dispersion": "The smaller it is, the more the counts vary beyond pure chance.",
    "precision": "The smaller it is, the more the rates vary beyond pure chance.",
}


def _level(noise: NoiseModel, position: Snippet, elapsed: Snippet | None) -> Snippet:
    step = call.where(position < Symbol("index"), Symbol("before"), Symbol("after"))
    return step if elapsed is None else noise.trended(step, elapsed)


def _observe_series(noise: NoiseModel, outcome: Symbol, has_trend: bool) -> None:
    """One value for each time, given the last. They are listed as the rows are, and are the rows if no time repeats."""
    template, series = noise.template, noise.series
    order = np.argsort(noise.timeline.first_rows)
    last = np.maximum(order - 1, 0)
    position = template.data("series.position", order)
    levels = []
    for name, at, place in (("series", order, position), ("series.last", last, position - 1)):
        elapsed = template.data(f"{name}.elapsed", series.elapsed[at]) if has_trend else None
        levels.append(template.define(f"{name}.level", _level(noise, place, elapsed), hidden=True))
    template.parameter(AUTOCORRELATION, *noise.autocorrelation)
    template.default_priors.discard(AUTOCORRELATION.name)  # Its range is bounded, so there is nothing to widen it to.
    carried = AUTOCORRELATION * template.data("series.has_last", (order > 0) & (series.sizes[last] > 0))
    last_mean, size = (
        template.data("series.last", series.means[last]),
        template.data("series.size", series.sizes[order]),
    )
    observed = template.data(f"{outcome.name} by time", noise.outcomes(series)[order]) if noise.repeats else outcome
    template.distribute(observed, noise.correlated(levels[0], levels[1], last_mean, carried, size))


def _report(template: Template, timeline: Timeline, chances: Chances, prior: float) -> None:
    count = len(timeline.times)
    template.listing += ["changed", "change_point", "before", "after", "shift", "trend"]
    changed = "changed = random(bernoulli({}))"
    template.add_conditioned(changed.format(figure(chances.change, 1)), prior_only=changed.format(prior))
    if given := [name for name in ("before", "after", "trend", *_NOISE_PARAMETERS) if template.has_prior(name)]:
        message = (
            f"Your prior for {listed(given)} shapes the estimates given a change, but not the chance of one. "
            'For that, give a prior such as {"changed": "bernoulli(0.1)"}.'
        )
        template.warn("partly_used_prior", message)
    template.add(
        f"change_point = {template.data(Symbol('times'), timeline.times)}[index]",
        "shift = where(changed, after - before, 0)",
    )
    if chances.second_change > 0.5:
        message = (
            "Two changes explain the series better than one, so `before`, `after` and `shift` blend several levels. "
            "Split the series at `change_point`, and fit each part."
        )
        template.warn("several_changes", message)
    if timeline.dates:
        template.dated.add("change_point")
    if count <= _MOST_LISTED_TIMES:
        labels = template.levels("times.labels", tuple(map(timeline.label, range(1, count))))
        template.add(f"changed_at = changed * (by({labels}, arange(1, {count})) == index)")


def _find(subject: str, time_name: str, unit: str, timeline: Timeline, chances: Chances, fit: Estimates) -> Finding:
    earliest, time, latest = (timeline.label(int(each)) for each in quantiles(fit["index"]))
    when = f"{'on' if timeline.dates else f'at {time_name}'} {time}"
    when += f" (95% interval {earliest} to {latest})" * (earliest != latest)
    before, after = (fit[name] * (100 if unit else 1) for name in ("before", "after"))
    size, odds = estimate(after - before), chance(np.array(chances.change))
    size = f"a shift{' in percentage points' * bool(unit)} of {size}"
    trend = f"a steady {'rise' if np.median(fit['trend']) > 0 else 'fall'}" if chances.trend > 0.5 else ""
    if chances.second_change > 0.5:
        text = f"{subject} seems to have changed level more than once, and the estimates are of just one change."
        return Finding(f"{text} That came {when}.", ())
    if chances.change >= _CLEAR:
        start, end = (number(float(np.median(each)), (after - before).std()) + unit for each in (before, after))
        levels = f"on top of {trend}" if trend else f"from {start} to {end}"
        text = f"{subject} changed {when}, {levels}, {size}. The chance that there was a change is {odds}."
        return Finding(text, ("before", "after"))
    text = f"{subject} shows {f'{trend}, and ' * bool(trend)}no clear change of level: the chance of one is {odds}."
    return Finding(f"{text} If there was one, it came {when}, with {size}." if chances.change > 0.5 else text, ())


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    kind, is_independent = NOISES[params["likelihood"]], params["noise"] == "independent"
    known = present("value", "count", "successes", "time", "date", kind.size)
    roles = Roles(table_of(target), params["columns"], known)
    name, time_name = roles.required("value", "count", "successes"), roles.optional("time", "date")
    size_name = kind.size and roles.optional(kind.size)
    is_yes_or_no = kind.size == "trials" and not size_name
    rows = roles.rows([name, time_name, size_name], counted="yes_or_no" if is_yes_or_no else "if_named")
    template, timeline = Template(params["priors"], _NAMES + _NOISE_NAMES), read_timeline(rows, time_name)
    noise = kind(template, rows, timeline, name, size_name)
    prior = template.chance("changed") or 0.5
    chances = weigh(noise.series, params["likelihood"], is_independent, prior)
    has_trend = chances.trend > 0.5 or template.has_prior("trend")

    outcome, size = template.data(template.reported(name), noise.values), Symbol(kind.size or "exposure")
    if kind.size:
        rule: Any = kind.size
        template.read(Amount(size.name, size_name or roles.name(kind.size), rule), rows)
    for moment, symbol in [(Moment, _POSITION), (Elapsed, _ELAPSED)][: 1 + has_trend]:
        template.read(
            moment(symbol.name, time_name or "time", timeline.times, bool(timeline.dates), not time_name), rows
        )
    noise.declare_levels(has_trend)
    template.add(f"index ~ discrete_uniform(1, {len(timeline.times) - 1})")
    template.hidden.add(_LEVEL.name)
    template.assign(_LEVEL, _level(noise, _POSITION, _ELAPSED if has_trend else None))
    if noise.is_exact(has_trend):  # With no noise, its correlation would have no limit.
        is_independent, template.unchecked[outcome.name] = True, "it has no noise"
    if is_independent:
        template.observe(outcome, noise.independent(_LEVEL, size), rows)
    else:
        _observe_series(noise, outcome, has_trend)
    _report(template, timeline, chances, prior)

    subject, unit = f"The rate of '{name}'" if kind.size else f"'{name}'", "%" * (kind.size == "trials")
    template.finding = partial(_find, subject, f"'{time_name}'" if time_name else "row", unit, timeline, chances)
    template.advice["all"] = "Leave out params.noise, or else look for wrong values." if is_independent else _ADVICE
    template.outline = Outline(
        "series", _MEANINGS, name, bool(unit), frequency=rows.frequency_name, chance_of_change=float(chances.change)
    )
    template.outline.truths = ["changed", "changed_at"]
    template.notices += unread(rows)
    response = template.response(outcome).mean(str(size * _LEVEL if kind.size else _LEVEL))
    if not is_independent:
        response.distribute(outcome, noise.marginal(_LEVEL, size))
    return template.finish(rows, response)


CHANGE_POINT = Family(
    "change_point",
    "model",
    "Whether the level of the series `value` changed, when, and by how much. Its rows go by `time`, or as listed.",
    "`changed`, `change_point`, `index`, `changed_at`, `before`, `after`, `shift`, any `trend`, and those of the noise",
    (
        Param(
            "likelihood",
            "choice",
            "`normal` for measurements, `poisson` for counts over `exposure`, `binomial` for successes in `trials`.",
            default="normal",
            choices=tuple(NOISES),
            question="What kind of value is it?",
            glosses={"normal": "A measurement", "poisson": "A count", "binomial": "Successes out of trials"},
        ),
        Param(
            "noise",
            "choice",
            "`clustered` allows for correlation in time, extra spread and a trend. `independent` allows for none.",
            default="clustered",
            choices=("clustered", "independent"),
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
    earlier_params={"noise": "independent"},
    question="Did a series change level, and when?",
    columns=(
        ColumnRole("value", "The series", "anything"),
        ColumnRole("time", "The time or date, if not the rows' order", "times", required=False),
        ColumnRole("exposure", "What each count is out of", required=False, when={"likelihood": ["poisson"]}),
        ColumnRole("trials", "Trials, if a row is several", required=False, when={"likelihood": ["binomial"]}),
        FREQUENCY,
    ),
)
