import numpy as np

from tests.coverage.regime import any_unit, regime, simulated


def _truths(a, b):
    return {"rate[A]": a, "rate[B]": b, "difference[B]": b - a}


def _conversions(rng, trials, rates):
    data = {"variant": ["A", "B"], "trials": trials, "successes": rng.binomial(trials, rates)}
    return simulated("ab_test", data, _truths(*rates))


def _users(metric, a, b, means):
    data = {"variant": ["A"] * len(a) + ["B"] * len(b), "value": np.concatenate([a, b])}
    return simulated("ab_test", data, _truths(*means), metric=metric)


@regime
def rare_conversions(rng):
    return _conversions(rng, [20_000, 20_000], rng.uniform(2e-4, 6e-4, 2))


@regime
def nearly_all_convert(rng):
    return _conversions(rng, [3000, 800], 1 - rng.uniform(0.003, 0.01, 2))


@regime(is_sound=False)
def a_tiny_variant_that_differs(rng):
    return _conversions(rng, [10_000, int(rng.integers(5, 300))], [0.02, 0.02 * 10 ** rng.uniform(-1, 1)])


@regime
def a_canary_with_twenty_times_the_errors(rng):
    unit, exposure, rates = any_unit(rng), np.array([9900, 200]), np.array([0.003, 0.06])
    data = {"variant": ["A", "B"], "count": rng.poisson(rates * exposure), "exposure": exposure * unit}
    return simulated("ab_test", data, _truths(*rates / unit), metric="count")


@regime
def totals_of_users_who_differ(rng):
    rates, shape = np.array([3, 3.3]), 10 ** rng.uniform(-0.7, 0.3)
    counts = rng.poisson(rates * rng.gamma(2000 * shape, 1 / shape, 2))
    return simulated(
        "ab_test", {"variant": ["A", "B"], "count": counts, "exposure": 2000}, _truths(*rates), metric="count"
    )


@regime
def bursty_counts_in_unequal_variants(rng):
    a, b = (rng.poisson(mean * rng.gamma(0.3, 1 / 0.3, size)) for mean, size in ((2, 500), (9, 40)))
    return _users("count", a, b, (2, 9))


@regime
def four_values_far_from_the_rest(rng):
    unit = any_unit(rng)
    a, b = unit * rng.normal(100, 10, 500), unit * rng.normal(300, 40, 4)
    return _users("continuous", a, b, (100 * unit, 300 * unit))


@regime(is_sound=False)
def skewed_values(rng):
    return _users("continuous", *rng.lognormal(0, 1.3, (2, 150)), np.exp([1.3**2 / 2] * 2))


@regime
def revenue_with_a_long_tail(rng):
    unit = any_unit(rng)
    a, b = (unit * (rng.random(2000) < share) * rng.lognormal(3, 1.5, 2000) for share in (0.05, 0.08))
    return _users("revenue", a, b, unit * np.array([0.05, 0.08]) * np.exp(3 + 1.5**2 / 2))


@regime
def revenue_with_a_very_long_tail(rng):
    a, b = ((rng.random(2000) < share) * rng.lognormal(3, 2, 2000) for share in (0.03, 0.08))
    return _users("revenue", a, b, np.array([0.03, 0.08]) * np.exp(3 + 2**2 / 2))


@regime
def revenue_from_a_power_law(rng):
    a, b = ((rng.random(3000) < 0.05) * least * (1 + rng.pareto(2, 3000)) for least in (10, 12))
    return _users("revenue", a, b, (1, 1.2))


@regime(is_sound=False)
def counts_with_a_long_tail(rng):
    a, b = rng.poisson(rng.lognormal(0, 1.5, (2, int(rng.integers(40, 400)))))
    return _users("count", a, b, np.exp([1.5**2 / 2] * 2))


@regime(is_sound=False)
def mildly_skewed_values_in_small_variants(rng):
    return _users("continuous", *rng.lognormal(0, 0.8, (2, int(rng.integers(5, 25)))), np.exp([0.8**2 / 2] * 2))


@regime
def fixed_prices_beside_whales(rng):
    a = 20 * (rng.random(600) < 0.08)
    b = rng.choice([0, 20, 2000], 2000, p=[0.9, 0.097, 0.003])
    return _users("revenue", a, b, (1.6, 0.097 * 20 + 6))
