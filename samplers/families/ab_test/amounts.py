"""The metrics that measure an amount for each user: `continuous` and `revenue`."""

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.ab_test.events import declare_share
from drawbridge.samplers.families.ab_test.experiment import RATE, VARIANT, Experiment, OutcomeModel
from drawbridge.samplers.families.ab_test.long_tails import next_records
from drawbridge.samplers.families.builder import Symbol, call
from drawbridge.samplers.families.inputs import Amount
from drawbridge.samplers.families.priors import ANY, POSITIVE
from drawbridge.samplers.families.scales import scale_of
from drawbridge.samplers.families.script import figure

_SIGMA = Symbol("sigma")[VARIANT]
_MEAN_WIDTH = 30
"""Of a mean's prior, in standard deviations of its own rows. That leaves Student's interval as it is from 3 rows on."""
_NEAR_ZERO = 3
"""In standard deviations. A normal distribution with such a mean would reach below 0."""
_STEADYING_BUYERS = 3
"""The spread of a variant's purchases starts from this many imagined ones, which vary as an exponential does."""
_ENOUGH_BUYERS = 20
"""With fewer, the rare large purchases that carry a long tail's mean have most likely not been seen."""


def continuous(test: Experiment) -> OutcomeModel:
    if not test.roles.optional("value") and test.roles.optional("mean"):
        return _summarised(test)
    name = test.roles.required("value")
    values = test.read(name, counted="any").numbers(name)
    test.require_users(", or the columns 'mean', 'sd' and 'n'")
    means = test.sums(values) / test.sizes
    units = test.sums(np.abs(values)) / test.sizes + 1e-300  # Squares stay in range in any units.
    residuals = (values - test.on_rows(means)) / test.on_rows(units)
    sds = np.sqrt(test.sums(residuals**2) / np.maximum(test.sizes - 1, 1))
    skews = test.sums((residuals / test.on_rows(np.where(sds > 0, sds, 1))) ** 3) / test.sizes
    is_normal = test.sizes > 28 + 25 * skews**2  # Each average is, by Sugden, Smith and Jones (2000), after Cochran.
    # Amounts that stay above 0 though their mean is near it have a long tail, whether or not these few show it.
    is_skewed = ~is_normal & (test.sums(values < 0) == 0) & (_NEAR_ZERO * sds > 1)
    unseen = (next_records(test, values) / units - 1) ** 2 / np.maximum(test.sizes - 1, 1)
    floors = is_skewed * np.sqrt(sds**2 + unseen) * units
    _declare_normal(test, means, np.where(sds > 1e-14, sds * units, 0), test.sizes, floors)
    outcome = test.outcome(name, values)
    if is_skewed.any():
        test.template.waived.add("dispersion")
    if is_normal.all():
        test.template.unchecked[outcome.name] = "with so many rows each average is normal, whatever their own shape"
    test.template.advice["all"] = (
        "An average of so few such values is unsure. Collect more, cap the largest, or send logarithms. "
        "For spending, use the metric 'revenue'."
    )
    return OutcomeModel(outcome, call.normal(RATE, _SIGMA), f"average '{name}'")


def _summarised(test: Experiment) -> OutcomeModel:
    """A row holds the mean and standard deviation of n values, which is all that a normal model learns from them."""
    names = [test.roles.required(role) for role in ("mean", "sd", "n")]
    rows, template = test.read(*names), test.template
    means, sds, sizes = rows.numbers(names[0]), rows.positives(names[1]), rows.counts(names[2])
    rows.require(sizes > 1, names[2], sizes, "be at least 2")
    totals = test.sums(sizes)
    _declare_normal(test, test.sums(sizes * means) / totals, test.sums(sizes * sds) / totals, totals)
    template.read(Amount("n", names[2], "exposure"), rows)
    n = Symbol("n")
    template.observe(template.data("variance", sds**2), call.gamma((n - 1) / 2, scale=2 * _SIGMA**2 / (n - 1)), rows)
    return OutcomeModel(test.outcome(names[0], means), call.normal(RATE, _SIGMA / call.sqrt(n)), f"'{names[0]}'")


def _declare_normal(test: Experiment, means: Floats, sds: Floats, sizes: Floats, floors: Floats | float = 0) -> None:
    """A variant whose values are all equal is taken to be about to get one that differs, as the others' do."""
    is_flat = sds == 0
    typical = float(np.median(sds[~is_flat])) if sds.any() else scale_of(means)
    sds = np.where(is_flat, typical / np.sqrt(sizes), sds)
    centres = [figure(mean, error) for mean, error in zip(means, sds / np.sqrt(sizes), strict=True)]
    test.parameter("rate", "normal({}, {})", ANY, centres, _MEAN_WIDTH * sds)
    logs = [figure(each, 1) for each in np.log(sds)]
    if (floors := np.maximum(floors, is_flat * sds)).any():
        test.parameter("sigma", "lognormal({}, 1.5, lower={})", POSITIVE, logs, floors)
    else:
        test.parameter("sigma", "lognormal({}, 1.5)", POSITIVE, logs)
    test.warn_of_small(is_flat, "no two values differ, so their spread is taken from the other variants")


def revenue(test: Experiment) -> OutcomeModel:
    """Gamma amounts whose shape comes from their moments, so `spend` has the mean and variance of their average.

    A fitted lognormal would bias that mean for a few fixed prices, and a fitted shape would miss a heavy tail.
    """
    name = test.roles.required("revenue", "value")
    rows, template = test.read(name, counted="any"), test.template
    amounts = rows.numbers(name)
    rows.require(amounts >= 0, name, amounts, "be 0 or more", "With refunds, use the metric 'continuous'.")
    test.require_users()
    rows.require_zeros(name, amounts)
    buyers = test.sums(amounts > 0)
    means = test.sums(amounts) / np.maximum(buyers, 1)
    means = np.where(buyers, means, np.median(means[buyers > 0]) if buyers.any() else 1)
    ratios = amounts / test.on_rows(means)
    squares = test.sums((amounts > 0) * (ratios - 1) ** 2) + (buyers > 0) * (next_records(test, ratios) - 1) ** 2
    shapes = (np.maximum(buyers - 1, 0) + _STEADYING_BUYERS) / (squares + _STEADYING_BUYERS)
    template.add(f"shape = by(variants, [{', '.join(map(figure, shapes))}])", "rate = conversion * spend")
    declare_share(test, "conversion", buyers, test.sizes)
    centres = [figure(each, 1) for each in np.log(means)]
    test.parameter("spend", "lognormal({}, {})", POSITIVE, centres, np.where(buyers > 1, 2.0, 1.0))
    if buyers.any():
        cause = f"with under {_ENOUGH_BUYERS} buyers, larger purchases than any so far could change the result"
        test.warn_of_small(buyers < _ENOUGH_BUYERS, cause)
    else:
        template.warn("no_buyers", f"'{name}' is 0 in every row, so the size of a purchase comes from the prior alone.")
    conversion, shape, spend = map(Symbol, ("conversion", "shape", "spend"))
    distribution = call.hurdle((1 - conversion)[VARIANT], call.gamma(shape[VARIANT], rate=(shape / spend)[VARIANT]))
    outcome = test.outcome(name, amounts)
    template.unchecked[outcome.name] = "the model uses only the purchases' mean and variance"
    return OutcomeModel(outcome, distribution, f"'{name}' for each user")
