"""`ab_test`: which of several variants is best on one metric, and by how much."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.inputs import Amount, Level
from drawbridge.samplers.families.priors import POSITIVE, PRIORS, SHARE
from drawbridge.samplers.families.roles import Roles, columns_param, present, unread
from drawbridge.samplers.families.rows import Categories, Rows, label_of, listed, refuse
from drawbridge.samplers.families.script import Symbol, figure, scale_of, spread
from drawbridge.samplers.families.template import WIDTH, ReadyMade, Template, dispersion_prior, table_of
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.source import excerpt

_NAMES = ("variant", "variants", "control", "rate", "best", "lift", "loss", "difference", "trials", "exposure", "n")
_OWN_NAMES = ("sigma", "dispersion", "conversion", "spend", "shape")
_VARIANTS = Symbol("variants")
_CONTROL_NAMES = ("control", "baseline", "placebo", "holdout")
_POOLED_BUYERS = 5
"""How many buyers of the other variants a variant's spread of amounts is steadied by."""


class _Metric(NamedTuple):
    """How a row's outcome is distributed."""

    outcome: Symbol
    distribution: str
    size: str | None = None
    """The role of the column that multiplies `rate`, if any. Where it is absent it is 1."""


class _Experiment:
    def __init__(self, target: Target, params: dict[str, Any], roles: tuple[str, ...]) -> None:
        self.roles = Roles(table_of(target), params["columns"], ("variant", *roles))
        self.template = Template(params["priors"], _NAMES + _OWN_NAMES)
        self.variant = self.roles.required("variant")

    def read(self, *columns: str | None) -> Rows:
        self.rows = Rows(self.roles.table, present(*columns, self.variant), [self.variant])
        self.variants = _as_listed(self.rows.categories(self.variant))
        if len(self.variants.levels) < 2:
            detail = (
                f"A test compares two or more variants, but '{self.variant}' has only {listed(self.variants.levels)}."
            )
            refuse(self.rows.table.pointer, detail)
        self.template.read(Level("variant", self.variant, list(self.variants.levels)), self.rows)
        self.template.levels(_VARIANTS, self.variants.levels)
        return self.rows

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.variants.codes, values).astype(float)

    def require_users(self, advice: str = "") -> None:
        """One value for each variant is a total or a mean, which shows nothing of how much users differ."""
        if self.rows.count == len(self.variants.levels):
            detail = f"Each variant has one row, but this metric needs a row for each user, those with 0 too{advice}."
            refuse(self.rows.table.pointer, detail)

    def require_zeros(self, name: str, values: Floats) -> None:
        """A left join gives null to the users who did nothing. To leave them out would count only the others."""
        if values.all() and name in self.rows.with_nulls:
            detail = (
                f"'{name}' has nulls and is never 0. If a null means that nothing happened, as after a left join, "
                "send 0 in its place. If it means unknown, drop those rows."
            )
            refuse(self.rows.table.pointer, detail)

    def outcome(self, name: str, values: Floats) -> Symbol:
        return self.template.data(self.template.reported(name), values)


def _as_listed(found: Categories) -> Categories:
    """With the levels in order of first appearance."""
    order = np.argsort(np.unique(found.codes, return_index=True)[1])
    return Categories(np.argsort(order)[found.codes], tuple(found.levels[code] for code in order))


def _conversion(test: _Experiment) -> _Metric:
    name, trials_name = test.roles.required("successes", "converted", "value"), test.roles.optional("trials")
    rows = test.read(name, trials_name)
    successes, _ = rows.successes(name, trials_name)
    if trials_name is None:
        test.require_zeros(name, successes)
    test.template.read(Amount("trials", trials_name or test.roles.name("trials"), "trials"), rows)
    test.template.labelled_parameter("rate", _VARIANTS, "beta(1, 1)", SHARE)
    return _Metric(test.outcome(name, successes), "binomial(trials, rate[variant])", "trials")


def _count(test: _Experiment) -> _Metric:
    name, exposure_name = test.roles.required("count", "value"), test.roles.optional("exposure")
    rows, template = test.read(name, exposure_name), test.template
    are_totals = rows.count == len(test.variants.levels)
    if are_totals:  # Totals cannot be compared without their sizes.
        test.roles.required("exposure")
    counts, exposure = rows.counts(name), rows.exposures(exposure_name)
    if counts.min() == 1:  # Larger counts may well never be 0.
        test.require_zeros(name, counts)
    template.read(Amount("exposure", exposure_name or test.roles.name("exposure"), "exposure"), rows)
    pooled = (counts.sum() + 0.5) / exposure.sum()
    template.labelled_parameter("rate", _VARIANTS, f"gamma(1, scale={figure(pooled)})", POSITIVE)
    if are_totals:  # They show nothing of the spread between units.
        return _Metric(test.outcome(name, counts), "poisson(exposure * rate[variant])", "exposure")
    template.labelled_parameter("dispersion", _VARIANTS, dispersion_prior(counts), POSITIVE)
    distribution = "negative_binomial(exposure * rate[variant], dispersion[variant])"
    return _Metric(test.outcome(name, counts), distribution, "exposure")


def _continuous(test: _Experiment) -> _Metric:
    if not test.roles.optional("value") and test.roles.optional("mean"):
        return _summarised(test)
    name = test.roles.required("value")
    values = test.read(name).numbers(name)
    test.require_users(", or the columns 'mean', 'sd' and 'n'")
    sizes = test.sums(np.ones(len(values)))
    residuals = values - (test.sums(values) / sizes)[test.variants.codes]
    total = scale_of(values)
    is_flat = (test.sums((residuals / total) ** 2) < 1e-20) & (sizes > 1)
    _declare_normal(test.template, float(values.mean()), total, spread(residuals) or total, bool(is_flat.any()))
    return _Metric(test.outcome(name, values), "normal(rate[variant], sigma[variant])")


def _summarised(test: _Experiment) -> _Metric:
    """A row holds the mean and standard deviation of n values, which is all that a normal model learns from them."""
    names = [test.roles.required(role) for role in ("mean", "sd", "n")]
    rows, template = test.read(*names), test.template
    means, sds, sizes = rows.numbers(names[0]), rows.positives(names[1]), rows.counts(names[2])
    rows.require(sizes > 1, names[2], sizes, "be at least 2")
    within = float(sds.mean())
    _declare_normal(template, float(means.mean()), math.hypot(spread(means), within), within, False)
    template.read(Amount("n", names[2], "exposure"), rows)
    template.add(f"{template.data('variance', sds**2)} ~ gamma((n - 1) / 2, scale=2 * sigma[variant]^2 / (n - 1))")
    return _Metric(test.outcome(names[0], means), "normal(rate[variant], sigma[variant] / sqrt(n))", "n")


def _declare_normal(template: Template, centre: float, total: float, within: float, is_flat: bool) -> None:
    template.labelled_parameter("rate", _VARIANTS, f"normal({figure(centre, total)}, {figure(WIDTH * total)})")
    floor = f", lower={figure(within * 1e-3)}" if is_flat else ""
    template.labelled_parameter("sigma", _VARIANTS, f"lognormal({figure(math.log(within), 1)}, 1{floor})", POSITIVE)
    if is_flat:
        template.warn("perfect_fit", "All of one variant's values are equal, so its uncertainty may be understated.")


def _revenue(test: _Experiment) -> _Metric:
    """Gamma amounts whose shape comes from their moments, so `spend` has the mean and variance of their average.

    A fitted lognormal would bias that mean for a few fixed prices, and a fitted shape would miss a heavy tail.
    """
    name = test.roles.required("revenue", "value")
    rows, template = test.read(name), test.template
    amounts = rows.numbers(name)
    rows.require(amounts >= 0, name, amounts, "be 0 or more", "With refunds, use the metric 'continuous'.")
    test.require_users()
    test.require_zeros(name, amounts)
    bought = amounts > 0
    buyers = test.sums(bought.astype(float))
    typical = float(amounts[bought].mean()) if bought.any() else 1.0
    if not bought.any():
        template.warn("no_buyers", f"'{name}' is 0 in every row, so the size of a purchase comes from the prior alone.")
    means = np.where(buyers, test.sums(amounts), 1) / np.maximum(buyers, 1)
    squares, spare = test.sums(bought * (amounts / means[test.variants.codes] - 1) ** 2), np.maximum(buyers - 1, 0)
    pooled = (squares.sum() + 1) / (spare.sum() + 1)
    shapes = (spare + _POOLED_BUYERS) / (squares + _POOLED_BUYERS * pooled)
    template.add(f"shape = by(variants, [{', '.join(map(figure, shapes))}])", "rate = conversion * spend")
    template.labelled_parameter("conversion", _VARIANTS, "beta(1, 1)", SHARE)
    template.labelled_parameter("spend", _VARIANTS, f"lognormal({figure(math.log(typical), 1)}, 1)", POSITIVE)
    distribution = "hurdle((1 - conversion)[variant], gamma(shape[variant], rate=(shape / spend)[variant]))"
    return _Metric(test.outcome(name, amounts), distribution)


_METRICS: dict[str, tuple[Callable[[_Experiment], _Metric], tuple[str, ...]]] = {
    "conversion": (_conversion, ("successes", "trials", "converted", "value")),
    "count": (_count, ("count", "exposure", "value")),
    "continuous": (_continuous, ("value", "mean", "sd", "n")),
    "revenue": (_revenue, ("revenue", "value")),
}


def _likelier_control(test: _Experiment) -> str:
    """By its name or, where variants repeat and so come in no chosen order, the first in sorted order."""
    levels = test.variants.levels
    default = test.rows.categories(test.variant).levels[0] if test.rows.count > len(levels) else levels[0]
    return next((level for level in levels if level.casefold() in _CONTROL_NAMES), default)


def _decide(test: _Experiment, control: str | None, goal: str) -> None:
    levels = test.variants.levels
    label = levels[0] if control is None else label_of(control)
    if label not in levels:
        advice = f"{suggestion(label, levels)} The variants are {listed(levels)}."
        refuse("/target/params/control", f"'{excerpt(label)}' is not a variant.{advice}")
    if control is None and (likelier := _likelier_control(test)) != label:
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


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    declare, roles = _METRICS[params["metric"]]
    test = _Experiment(target, params, roles)
    metric = declare(test)
    test.template.add(f"{metric.outcome} ~ {metric.distribution}")
    _decide(test, params["control"], params["goal"])

    mean = "rate[variant]" if metric.size in (None, "n") else f"{metric.size} * rate[variant]"
    test.template.notices += unread(test.rows)
    return test.template.finish(test.rows, test.template.response(metric.outcome).mean(mean))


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
        ),
        Param("control", "label", "The variant that `lift` is relative to. By default, the first that is listed."),
        Param("goal", "choice", "Which way is better.", default="higher", choices=("higher", "lower")),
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
)
