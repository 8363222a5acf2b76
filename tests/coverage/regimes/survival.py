import numpy as np

from tests.coverage.regime import any_unit, regime, simulated


def _censored(times, stops, truths, right="1", likelihood="weibull", **columns):
    data = {"time": np.minimum(times, stops), "event": times < stops, **columns}
    return simulated("survival", data, truths, formula=f"Surv(time, event) ~ {right}", likelihood=likelihood)


def _bathtub(rng, log_ratios):
    """The first of an early failure and wearing out, whose hazards are both multiplied."""
    early, late = rng.exponential(np.exp(-log_ratios), (2, len(log_ratios)))
    return np.minimum(30 * early**2, 5 * late**0.25)


@regime
def fifteen_failures_in_a_thousand(rng):
    shape, unit = 10 ** rng.uniform(-0.5, 0.6), any_unit(rng)
    return _censored(unit * rng.weibull(shape, 1000), unit * 0.015 ** (1 / shape), {"shape": shape})


@regime
def twenty_rows_and_a_skewed_predictor(rng):
    x, unit = rng.lognormal(0, 1.2, 20), any_unit(rng)
    times = unit * np.exp(-0.4 * x + 0.6 * rng.normal(size=20))
    return _censored(times, unit * rng.uniform(0, 3, 20), {"x": -0.4, "sigma": 0.6}, "x", "lognormal", x=x)


@regime
def events_seen_only_at_visits(rng):
    x = rng.normal(size=100)
    last = np.floor(3 * np.exp(0.5 * x) * rng.weibull(1.5, 100))
    data = {"last": np.minimum(last, 5), "found": [None if each >= 5 else each + 1 for each in last.tolist()], "x": x}
    return simulated("survival", data, {"x": 0.5, "shape": 1.5}, formula="Surv(last, found, type='interval2') ~ x")


@regime
def late_entry(rng):
    x, entry = rng.normal(size=300), rng.uniform(0, 1.5, 300)
    stop = np.exp(0.3 * x) * rng.weibull(2, 300)
    data = {"entry": entry, "stop": stop, "x": x}
    data = {name: each[stop > entry] for name, each in data.items()} | {"event": 1}
    return simulated("survival", data, {"x": 0.3, "shape": 2}, formula="Surv(entry, stop, event) ~ x")


@regime
def cox_on_a_bathtub_in_two_strata(rng):
    x, site = rng.normal(size=150), rng.integers(0, 2, 150)
    times = _bathtub(rng, 0.7 * x) * (1 + site)
    return _censored(times, rng.uniform(2, 12, 150), {"x": 0.7}, "x + strata(site)", "cox", x=x, site=site)


@regime
def cox_with_a_treatment_that_starts_later(rng):
    starts, untreated = rng.exponential(1, 150), rng.exponential(1, 150)
    is_treated = untreated > starts
    ends = np.where(is_treated, starts + (untreated - starts) * np.exp(0.8), untreated)
    columns = {
        "start": (np.zeros(150), starts[is_treated]),
        "stop": (np.minimum(starts, ends), ends[is_treated]),
        "event": (~is_treated, is_treated[is_treated]),
        "treated": (np.zeros(150), np.ones(is_treated.sum())),
    }
    data = {name: np.concatenate(each) for name, each in columns.items()}
    data |= {name: np.sqrt(data[name]) for name in ("start", "stop")}
    return simulated(
        "survival", data, {"treated": -0.8}, formula="Surv(start, stop, event) ~ treated", likelihood="cox"
    )


@regime(is_sound=False)
def a_weibull_for_a_bathtub(rng):
    x = rng.normal(size=300)
    return _censored(_bathtub(rng, 0.7 * x), np.inf, {"x_hazard_ratio": np.exp(0.7)}, "x", x=x)
