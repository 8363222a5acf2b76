import numpy as np
from scipy.signal import lfilter

from tests.coverage.regime import any_unit, regime, simulated

TIME = np.arange(80)


def _correlated(rng, correlation):
    """With a variance of 1."""
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=len(TIME) + 100))[100:]


def _step(rng, before, after):
    """The level at each time, and the truths."""
    time = int(rng.integers(15, 65))
    truths = {"change_point": time, "before": before, "after": after, "shift": after - before}
    return np.where(time > TIME, before, after), truths


@regime
def no_change_in_correlated_noise(rng):
    return simulated("change_point", {"value": _correlated(rng, rng.uniform(0.5, 0.9))}, {"shift": 0})


@regime
def no_change_in_a_ramp(rng):
    return simulated("change_point", {"value": rng.normal(10 ** rng.uniform(-2, 0) * TIME)}, {"shift": 0})


@regime
def no_change_in_bursty_counts(rng):
    counts = rng.poisson(10 * rng.gamma(2, 0.5, len(TIME)) * np.exp(0.3 * _correlated(rng, 0.7)))
    return simulated("change_point", {"value": counts}, {"shift": 0}, likelihood="poisson")


@regime
def a_step_in_correlated_noise_in_any_units(rng):
    unit = any_unit(rng)
    levels, truths = _step(rng, 100 * unit, (100 + rng.uniform(2, 5)) * unit)
    return simulated("change_point", {"value": levels + unit * _correlated(rng, 0.5)}, truths)


@regime
def a_step_in_days_of_many_rows(rng):
    (levels, truths), day = _step(rng, 0, 3), np.repeat(TIME, 10)
    return simulated("change_point", {"time": day, "value": rng.normal(rng.normal(levels)[day], 2)}, truths)


@regime
def a_step_in_rare_events(rng):
    levels, truths = _step(rng, 0.2, 2)
    return simulated("change_point", {"value": rng.poisson(levels)}, truths, likelihood="poisson")
