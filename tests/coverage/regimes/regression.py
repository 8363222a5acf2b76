import numpy as np
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit

from tests.coverage.regime import Simulated, any_unit, regime, simulated


def _fit(formula, data, truths, likelihood="normal", **params):
    return simulated("regression", data, truths, formula=formula, likelihood=likelihood, **params)


def _logistic(rng, x, intercept, slope):
    y = rng.random(len(x)) < expit(intercept + slope * x)
    return _fit("y ~ x", {"y": y, "x": x}, {"x": slope, "Intercept": intercept}, "bernoulli")


@regime
def eight_rows_in_any_units(rng):
    unit, x_unit, x = any_unit(rng), any_unit(rng), rng.normal(30, 1, 8)
    data = {"y": unit * (500 + 3 * x + rng.normal(size=8)), "x": x * x_unit}
    return _fit("y ~ x", data, {"x": 3 * unit / x_unit, "sigma": unit})


@regime
def logistic_with_one_far_row(rng):
    return _logistic(rng, np.r_[rng.normal(40, 12, 99), 10 ** rng.uniform(3, 6)], -7.2, 0.18)


@regime
def logistic_on_skewed_amounts(rng):
    unit = any_unit(rng)
    return _logistic(rng, unit * rng.lognormal(2, rng.uniform(1.5, 3), 300), -1, 0.03 / unit)


@regime
def logistic_with_rare_events(rng):
    return _logistic(rng, rng.normal(size=1500), -5.5, 1)


@regime
def logistic_with_a_steep_slope(rng):
    return _logistic(rng, rng.normal(size=600), 8, 12)


@regime(is_sound=False)
def a_tiny_arm_with_few_events(rng):
    return _logistic(rng, np.r_[np.zeros(500), np.ones(12)], -2, -1)


@regime
def counts_with_unequal_exposures(rng):
    x, days = rng.lognormal(0, 1.5, 150), rng.lognormal(0, 2, 150)
    mean = days * np.exp(2 - 0.8 * x)
    data = {"y": rng.poisson(rng.gamma(1.5, mean / 1.5)), "x": x, "days": days}
    return _fit("y ~ x + offset(log(days))", data, {"x": -0.8, "dispersion": 1.5}, "negative_binomial")


@regime(is_sound=False)
def poisson_on_bursty_counts(rng):
    x = rng.normal(size=100)
    y = rng.poisson(rng.gamma(shape := rng.uniform(0.5, 20), np.exp(1.5 + 0.3 * x) / shape))
    return _fit("y ~ x", {"y": y, "x": x}, {"x": 0.3}, "poisson")


@regime(is_sound=False)
def poisson_on_twenty_counts_of_twice_the_variance(rng):
    x = rng.normal(size=20)
    return _fit("y ~ x", {"y": rng.poisson(rng.gamma(np.exp(2 + 0.3 * x))), "x": x}, {"x": 0.3}, "poisson")


@regime(is_sound=False)
def poisson_where_only_large_exposures_are_bursty(rng):
    x, days = rng.normal(size=200), rng.lognormal(0, 1.5, 200)
    data = {"y": rng.poisson(days * np.exp(0.3 * x - 1) * rng.gamma(4, 1 / 4, 200)), "x": x, "days": days}
    return _fit("y ~ x + offset(log(days))", data, {"x": 0.3, "Intercept": -1}, "poisson")


@regime(is_sound=False)
def binomial_on_batches_that_differ(rng):
    x, trials = rng.normal(size=30), rng.integers(10, 60, 30)
    y = rng.binomial(trials, rng.beta(40 * expit(0.5 * x), 40 * expit(-0.5 * x)))
    return _fit("y | trials(n) ~ x", {"y": y, "n": trials, "x": x}, {"x": 0.5, "Intercept": 0}, "binomial")


@regime(is_sound=False)
def gamma_on_lognormal_amounts(rng):
    x = rng.normal(size=80)
    return _fit("y ~ x", {"y": rng.lognormal(0.5 * x, 1), "x": x}, {"x": 0.5, "Intercept": 0.5}, "gamma")


@regime(is_sound=False)
def a_small_group_that_varies_more(rng):
    t = np.arange(60) < 10
    return _fit("y ~ t", {"y": rng.normal(t, np.where(t, rng.uniform(1.3, 3), 1)), "t": t}, {"t": 1})


@regime(is_sound=False)
def a_trend_in_mildly_correlated_noise(rng):
    time, noise = np.arange(60), lfilter([1], [1, -rng.uniform(0.1, 0.6)], rng.normal(size=80))[20:]
    return _fit("y ~ time", {"y": 0.05 * time + noise, "time": time}, {"time": 0.05})


@regime
def four_groups_and_a_predictor_of_groups(rng):
    g = np.arange(80) // 20
    x = rng.normal(size=4)[g]
    return _fit("y ~ x + (1 | g)", {"y": rng.normal(x + rng.normal(size=4)[g]), "x": x, "g": g}, {"x": 1})


@regime
def student_t_with_wild_outliers(rng):
    x, unit = rng.normal(size=80), any_unit(rng)
    return _fit("y ~ x", {"y": unit * (2 * x + rng.standard_t(1.2, 80)), "x": x}, {"x": 2 * unit}, "student_t")


@regime
def gamma_amounts_with_a_long_tail(rng):
    x = rng.exponential(size=100)
    y = any_unit(rng) * rng.gamma(0.3, np.exp(0.5 * x))
    return _fit("y ~ x", {"y": y, "x": x}, {"x": 0.5, "shape": 0.3}, "gamma")


@regime
def ratings_with_a_rare_level(rng):
    x = rng.lognormal(0, 1.5, 150)
    y = np.digitize(0.8 * x + rng.logistic(size=150), [-3, 0, 1, 4])
    return _fit("y ~ x", {"y": y, "x": x}, {"x": 0.8}, "ordinal")


@regime
def correlated_slopes_by_group(rng):
    g, x, correlation = np.arange(120) // 8, np.arange(120) % 8 + rng.choice([0, 8]), rng.uniform(-0.8, 0.8)
    effects = rng.multivariate_normal([0, 0], [[625, 150 * correlation], [150 * correlation, 36]], 15)
    y = 250 + effects[g, 0] + (10 + effects[g, 1]) * x + rng.normal(0, 25, 120)
    truths = {"x": 10, "g_Intercept_sd": 25, "g_x_sd": 6, "g_Intercept_x_cor": correlation}
    return _fit("y ~ x + (x | g)", {"y": y, "x": x, "g": g}, truths)


@regime
def logistic_with_very_different_groups(rng):
    g, x = rng.geometric(0.08, 400), rng.normal(size=400)
    y = rng.random(400) < expit(x + rng.normal(0, 3, g.max() + 1)[g])
    return _fit("y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, {"x": 1, "g_Intercept_sd": 3}, "bernoulli")


@regime
def a_tally_of_rare_events(rng):
    users = np.array([200_000, 3000])
    events = rng.binomial(users, expit([-7, -5]))
    data = {"t": [False, True] * 2, "y": [1, 1, 0, 0], "n": np.r_[events, users - events]}
    return _fit("y | frequency(n) ~ t", data, {"t": 2}, "bernoulli")


@regime
def informative_survey_weights(rng):
    x, noise = rng.normal(size=(2, 6000))
    chance = 0.02 + 0.15 * expit(2 * noise + x)
    kept = rng.random(6000) < chance
    data = {"y": (1 + x + noise)[kept], "x": x[kept], "w": any_unit(rng) / chance[kept]}
    return _fit("y | weights(w) ~ x", data, {"Intercept": 1, "x": 1, "sigma": 1})


@regime
def heavy_censoring_below_a_limit(rng):
    x = rng.normal(size=150)
    y = np.exp(-2 + x + rng.normal(size=150))
    data = {"y": np.maximum(y, 0.6), "x": x, "c": np.where(y < 0.6, "left", "none")}
    return _fit("y | cens(c) ~ x", data, {"Intercept": -2, "x": 1, "sigma": 1}, "lognormal")


@regime
def known_errors_of_very_different_sizes(rng):
    x, errors = rng.normal(size=15), rng.lognormal(0, 1.5, 15)
    data = {"y": 0.5 * x + rng.normal(0, np.hypot(errors, 0.3)), "x": x, "s": errors}
    return _fit("y | se(s, sigma=TRUE) ~ x", data, {"x": 0.5, "sigma": 0.3})


@regime
def other_links(rng):
    x, link = rng.exponential(size=200), rng.choice(["probit", "cloglog"]).item()
    chance = stats.norm.cdf(x - 1.5) if link == "probit" else -np.expm1(-np.exp(x - 1.5))
    return _fit("y ~ x", {"y": rng.random(200) < chance, "x": x}, {"x": 1}, "bernoulli", link=link)


@regime
def a_spread_that_grows_a_hundredfold(rng):
    x = rng.random(80)
    data = {"y": x + np.exp(4.6 * x - 3) * rng.normal(size=80), "x": x}
    return _fit("y ~ x", data, {"x": 1, "sigma_x": 4.6}, formulas={"sigma": "~ x"})


@regime
def zero_inflated_counts(rng):
    x, is_wide = rng.normal(size=200), rng.random() < 0.5
    mean = np.exp(1.5 + 0.5 * x)
    y = rng.poisson(rng.gamma(3, mean / 3) if is_wide else mean) * (rng.random(200) > 0.6)
    likelihood = "zero_inflated_negative_binomial" if is_wide else "zero_inflated_poisson"
    return _fit("y ~ x", {"y": y, "x": x}, {"x": 0.5, "p_zero": 0.6}, likelihood)


@regime
def a_hurdle_that_few_pass(rng):
    x, is_gamma = rng.normal(size=400), rng.random() < 0.5
    amounts = any_unit(rng) * np.exp(0.5 * x) * (rng.gamma(0.7, size=400) if is_gamma else rng.lognormal(0, 1.5, 400))
    data = {"y": amounts * (rng.random(400) > expit(2.8 - x)), "x": x}
    likelihood = "hurdle_gamma" if is_gamma else "hurdle_lognormal"
    return _fit("y ~ x", data, {"x": 0.5, "p_zero_x": -1}, likelihood, formulas={"p_zero": "~ x"})


@regime
def a_high_quantile_of_uneven_skewed_noise(rng):
    x, unit, top = rng.uniform(0, 3, 300), any_unit(rng), stats.lognorm(0.7).ppf(0.9)
    data = {"y": unit * (x + (1 + x) * rng.lognormal(0, 0.7, 300)), "x": x}
    return _fit("y ~ x", data, {"Intercept": unit * top, "x": unit * (1 + top)}, "quantile", quantile=0.9)


@regime
def the_median_of_sixty_rows_with_outliers(rng):
    x = rng.normal(size=60)
    return _fit("y ~ x", {"y": x + rng.standard_cauchy(60), "x": x}, {"Intercept": 0, "x": 1}, "quantile")


@regime
def a_quantile_in_groups_that_differ(rng):
    g, x, level = np.arange(400) // 20, rng.normal(size=400), rng.choice([0.5, 0.75]).item()
    y = x + rng.normal(0, 2, 20)[g] + rng.lognormal(0, 0.7, 400)
    truths = {"Intercept": stats.lognorm(0.7).ppf(level), "x": 1, "g_Intercept_sd": 2}
    return _fit("y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, truths, "quantile", quantile=level)


@regime
def categories_of_which_one_is_rare(rng):
    x = rng.normal(size=250)
    y = np.array(list("abc"))[np.argmax(np.c_[0 * x, x, -2.5 - x] + rng.gumbel(size=(250, 3)), 1)]
    return _fit("y ~ x", {"y": y, "x": x}, {"x[b]": 1, "x[c]": -1}, "categorical")


@regime
def a_horseshoe_on_few_large_effects(rng):
    columns = rng.normal(size=(20, 60))
    data = {f"x{at}": each for at, each in enumerate(columns)} | {
        "y": 3 * columns[0] + columns[1] + rng.normal(size=60)
    }
    return _fit("y ~ .", data, {"x0": 3, "x1": 1, "x2": 0}, priors={"coefficients": "horseshoe"})


def _curve(rng, right, data, linear, likelihood="normal"):
    """The truth is the linear predictor of one row at random."""
    y, row = linear + rng.normal(0, 0.5, len(linear)), rng.integers(len(linear))
    y = y if likelihood == "normal" else rng.poisson(np.exp(linear))
    job = _fit(f"y ~ {right}", data | {"y": y}, {}, likelihood).job
    job["target"]["derive"] = f"curve = linear_predictor[{row}]"
    return Simulated(job, {"curve": linear[row]})


@regime
def a_smooth_of_a_skewed_predictor(rng):
    x = rng.lognormal(0, 1, 200)
    return _curve(rng, "s(x)", {"x": x * any_unit(rng)}, np.sin(rng.uniform(0.5, 3) * np.log1p(x)))


@regime
def a_smooth_for_each_group(rng):
    x, is_bent = rng.random(200), rng.random(200) < 0.7
    return _curve(rng, "s(x, by=g)", {"x": x, "g": is_bent}, np.where(is_bent, np.sin(9 * x), x))


@regime
def a_daily_cycle_of_counts(rng):
    hour = np.arange(168) % 24
    return _curve(rng, 's(hour, bs="cc")', {"hour": hour}, np.exp(np.cos((hour - 22) * np.pi / 12)), "poisson")


@regime
def a_natural_spline(rng):
    x = rng.normal(size=100)
    return _curve(rng, "ns(x, 5)", {"x": x}, np.tanh(x))
