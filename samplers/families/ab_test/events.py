"""The metrics that count events: `conversion` and `count`.

Each variant has Jeffreys' prior, whose intervals keep their coverage for rare events (Brown, Cai and DasGupta 2001).
Under that prior a variant with next to no users could have any rate, and would win on that alone. So it is given a
prior whose median is the experiment's typical rate, unless its own events already speak against that.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.ab_test.experiment import RATE, VARIANT, Experiment, OutcomeModel
from drawbridge.samplers.families.ab_test.long_tails import next_records
from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.inputs import Amount
from drawbridge.samplers.families.priors import POSITIVE, SHARE
from drawbridge.samplers.families.rows import Mask
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH

_TRIALS, _EXPOSURE, _DISPERSION = Symbol("trials"), Symbol("exposure"), Symbol("dispersion")[VARIANT]
_SURPRISE = 0.01
"""A count that is this unlikely at the typical rate speaks against it."""
_ENOUGH_EVENTS = 5
"""With this many, the events outweigh either prior."""
_FLAT = 1000
"""A gamma prior whose scale is this many times the rate has no pull on it."""
_USUAL_DISPERSION = "lognormal(-0.7, 1)"
"""Users' own rates have a standard deviation of 0.5 to 4 times their mean."""
_FEWEST_BURSTS = 3
"""Rows times dispersion is how many independent bursts the counts are worth. With fewer, a rate has no variance."""
_POISSON = 1e6
"""A dispersion of so many times the mean adds nothing to the variance."""
_FEWEST_UNITS = 30
"""A total is taken to sum at least this many users or days, since `exposure` may be in any units."""


def _typical_rate(events: Floats, sizes: Floats) -> float:
    """A geometric mean by size, which a small variant hardly moves, however extreme it is."""
    return math.exp(np.average(np.log((events + 0.5) / np.where(sizes, sizes, 1)), weights=sizes + 1e-300))


def _borrowing(test: Experiment, events: Floats, expected: Floats) -> Mask:
    """The variants that are too small to expect one event, and whose events are no surprise."""
    is_small = (expected < 1) & (events < _ENOUGH_EVENTS)
    counts, means = np.arange(_ENOUGH_EVENTS), np.minimum(expected, 1)[:, None]
    chances = np.exp(-means) * means**counts / np.cumprod(np.maximum(counts, 1))
    as_many = 1 - (chances * (counts < events[:, None])).sum(axis=1)
    test.warn_of_small(is_small, "at the typical rate one event would not be expected, so the prior decides its rate")
    return np.asarray(is_small & (as_many > _SURPRISE))


def declare_share(test: Experiment, name: str, successes: Floats, trials: Floats) -> None:
    """From each variant's totals. Where most trials succeed, the failures are the events."""
    is_common = 2 * successes.sum() > trials.sum()
    events = trials - successes if is_common else successes
    typical = min(_typical_rate(events, trials), 0.5)
    borrows = _borrowing(test, events, typical * trials)
    shapes = [np.where(borrows, shape, 0.5) for shape in (1, math.log(0.5) / math.log1p(-typical))]
    test.parameter(name, "beta({}, {})", SHARE, *(shapes[::-1] if is_common else shapes))


def conversion(test: Experiment) -> OutcomeModel:
    name, trials_name = test.roles.required("successes", "converted", "value"), test.roles.optional("trials")
    rows = test.read(name, trials_name, counted="if_named" if trials_name else "yes_or_no")
    successes, trials = rows.successes(name, trials_name)
    if test.has_totals:
        rows.require_zeros(name, successes)
    test.template.read(Amount("trials", trials_name or test.roles.name("trials"), "trials"), rows)
    declare_share(test, "rate", test.sums(successes), test.sums(trials))
    noun = f"rate of '{name}'"
    return OutcomeModel(test.outcome(name, successes), call.binomial(_TRIALS, RATE), noun, _TRIALS * RATE)


def count(test: Experiment) -> OutcomeModel:
    name, exposure_name = test.roles.required("count", "value"), test.roles.optional("exposure")
    rows, template = test.read(name, exposure_name, counted="if_named" if exposure_name else "any"), test.template
    counts, exposure = rows.events(name), rows.exposures(exposure_name)
    template.read(Amount("exposure", exposure_name or test.roles.name("exposure"), "exposure"), rows)
    events, sizes = test.sums(counts), test.sums(exposure)
    typical = _typical_rate(events, sizes)
    borrows = _borrowing(test, events, typical * sizes)
    scales = np.where(borrows, typical / math.log(2), _FLAT * (events + 1) / sizes)
    test.parameter("rate", "gamma({}, scale={})", POSITIVE, np.where(borrows, 1, 0.5), scales)
    noun = f"'{name}' for each unit of '{exposure_name}'" if exposure_name else f"average '{name}'"
    mean = _EXPOSURE * RATE
    if test.has_totals:
        test.roles.required("exposure")  # Totals cannot be compared without their sizes.
        rows.require_zeros(name, counts)
    if test.is_independent:
        return OutcomeModel(test.outcome(name, counts), call.poisson(mean), noun, mean)
    dispersion = _assume_dispersion(test, name) if test.has_totals else _measure_dispersion(test, counts, exposure)
    return OutcomeModel(test.outcome(name, counts), call.negative_binomial(mean, dispersion), noun, mean)


def _measure_dispersion(test: Experiment, counts: Floats, exposure: Floats) -> Snippet:
    """Its prior lies around the value at which a variant's counts vary twice as much as a Poisson's.

    A fitted value would miss a tail that is longer than a negative binomial's, so it is kept under that which gives
    the counts' own variance. A rate's interval is then right whatever their shape.
    """
    means = test.sums(counts) / test.sizes
    expected = exposure * test.on_rows(test.sums(counts) / test.sums(exposure))
    records = next_records(test, counts - expected + test.on_rows(means))
    excess = test.sums((counts - expected) ** 2 - counts) + (records - means) ** 2 - records
    most = np.divide(test.sums(expected**2), excess, np.full(len(means), np.inf), where=excess > 0)
    centres = [figure(centre, 1) for centre in np.log(np.maximum(means, 1))]
    limits = np.clip(most, _FEWEST_BURSTS / test.sizes, _POISSON * np.maximum(means, 1))
    test.parameter("dispersion", f"lognormal({{}}, {WIDTH}, upper={{}})", POSITIVE, centres, limits)
    test.template.waived |= {"curvature", "extra_zeros", "dispersion", "unequal_spread", "outliers", "shape"}
    return _DISPERSION


def _assume_dispersion(test: Experiment, name: str) -> Snippet:
    """A total is a sum over users who differ, by an amount that it cannot show. A Poisson would take that to be 0."""
    test.parameter("dispersion", _USUAL_DISPERSION, POSITIVE)
    if not test.template.has_prior("dispersion"):
        message = (
            f"A total cannot show how much '{name}' differs between users, so the intervals assume that it differs as "
            "much as activity usually does. Send a row for each user or day, and that is measured. If each event "
            "happens independently of the others, set params.noise to 'independent'."
        )
        test.template.warn("assumed_spread", message)
    return _DISPERSION * call.maximum(_EXPOSURE, _FEWEST_UNITS)
