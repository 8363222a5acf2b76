import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.fits import Fitted, checked, refusal

RNG = np.random.default_rng(1)
X, STOP = RNG.normal(1, 1, 400), RNG.uniform(0, 60, 400)


@pytest.mark.parametrize(
    ("likelihood", "law", "own"),
    [
        ("weibull", lambda fit, scale: stats.weibull_min(fit["shape"], scale=scale), {"shape": 1.5}),
        ("lognormal", lambda fit, scale: stats.lognorm(fit["sigma"], scale=scale), {"sigma": 0.7}),
        ("exponential", lambda fit, scale: stats.expon(scale=scale), {}),
    ],
)
def test_censored_times_recover_their_values_and_predict(likelihood, law, own):
    times = law(own, np.exp(2.5 + 0.5 * X)).rvs(random_state=1)
    data = {"days": np.minimum(times, STOP), "died": times < STOP, "x": X}
    fit = Fitted("survival", data, formula="Surv(days, died) ~ x", likelihood=likelihood)
    fit.recovers({"Intercept": 2.5, "x": 0.5, "x_time_ratio": np.exp(0.5), **own})
    if likelihood != "lognormal":
        fit.recovers({"x_hazard_ratio": np.exp(-0.5 * own.get("shape", 1))})
    assert_allclose(fit["median"], law(fit, np.exp(fit["Intercept"] + fit["x"] * X.mean())).median())
    predicted, exact = fit.predict({"x": 2, "days": [0, 30]}), law(fit, np.exp(fit["Intercept"] + 2 * fit["x"]))
    for name, values in (("days_mean", exact.mean()), ("days_median", exact.median()), ("survival", exact.sf(30))):
        assert_allclose(predicted[name][:, 1], values)
    assert (predicted["survival"][:, 0] == 1).all()
    assert stats.kstest(exact.cdf(fit.predict({"x": 2})["days"][:, 0]), "uniform").pvalue > 1e-3


@pytest.mark.parametrize(
    ("flags", "formula"),
    [
        ({"event": [1, 0, 1, 1, 0, 1]}, None),
        ({"Censored": ["no", "yes", "no", "no", "yes", "no"]}, None),
        ({"status": [2, 1, 2, 2, 1, 2]}, "Surv(time, status == 2) ~ 1"),
        ({"open": [False, True, False, False, True, False]}, "time | cens(open) ~ 1"),
    ],
)
def test_the_exponential_follows_the_closed_form(flags, formula):
    data = {"time": [3, 9, 1, 4, 0, 7]} | flags
    fit = Fitted("survival", data, formula=formula, likelihood="exponential", priors={"Intercept": "flat()"})
    fit.matches("Intercept", np.log(24) - special.digamma(4), np.sqrt(special.polygamma(1, 4)))


def test_default_priors_allow_times_that_hardly_vary():
    times = np.exp(RNG.normal(20, 0.001, 20))
    fit = Fitted("survival", {"time": times}, likelihood="lognormal")
    assert fit.rows["sigma"].q50 == pytest.approx(np.log(times).std(ddof=1), rel=0.05)


def test_a_few_failures_among_thousands_give_their_own_shape():
    times = 1e9 * np.random.default_rng(3).weibull(0.4, 5000)
    stop = np.sort(times)[15]
    fit = Fitted("survival", {"time": np.minimum(times, stop), "event": times < stop})
    assert fit.rows["shape"].q50 == pytest.approx(1 / np.log(stop / times[times < stop]).mean(), rel=0.1)
    assert "No row was watched past" in fit.result.answer


def test_cox_predicts_from_the_first_entry_in_each_stratum():
    rng, group = np.random.default_rng(2), np.array(["b", "a"] * 200)
    entry = rng.uniform(60, 62, 400)
    data = {"entry": entry, "age": entry + rng.exponential(np.where(group == "a", 4, 12)), "died": 1, "g": group}
    fit = Fitted("survival", data, formula="Surv(entry, age, died) ~ strata(g)", likelihood="cox")
    fit.recovers({"median[a]": 60 + 4 * np.log(2), "median[b]": 60 + 12 * np.log(2)})
    predicted = fit.predict({"g": ["b", "a"], "age": [59, 64]})
    predicted.recovers({"age_mean[0]": 72, "survival[1]": np.exp(-1)})
    predicted.matches("age[1]", predicted.rows["age_mean[1]"].mean)
    assert_allclose(predicted["survival"][:, 0], 1, atol=1e-6)
    assert_allclose(predicted["age_median"][:, ::-1], fit["median"])
    assert fit.refuses({"g": "c"}).pointer == "/data/g"


def test_strata_are_refused_where_they_would_be_ignored_or_mislead():
    data = {"time": np.arange(1, 41), "g": np.arange(40) // 2}
    assert "(1 | g)" in refusal("survival", data, formula="Surv(time) ~ strata(g)", likelihood="cox").detail
    assert "has none" in refusal("survival", data, formula="Surv(time) ~ strata(g)", likelihood="exponential").detail
    assert "'survival'" in refusal("regression", data, formula="time ~ strata(g)").detail


def test_a_level_with_no_event_is_warned_of():
    data = {"time": [3, 9, 1, 4, 5, 7], "event": [1, 1, 0, 0, 0, 0], "g": list("aaabbb")}
    assert [notice.code for notice in checked("survival", data, formula="time ~ g").notices] == ["separation"]


@pytest.mark.parametrize(
    ("data", "formula", "pointer", "words"),
    [
        ({"time": [1, 2], "status": [1, 0]}, None, "/params/formula", "Surv(time, event)"),
        ({"time": [1, 2], "status": [1, 2]}, "Surv(time, status) ~ 1", "/data/status/1", "status == 2"),
        ({"time": [1, 0], "event": [1, 1]}, None, "/data/time/1", "above 0"),
        ({"days": [1, 2]}, None, "/data", "params.formula"),
        ({"time": [1, 2, 3], "event": [1, 1, None]}, None, "/data", "null"),
        ({"time": [1, 2, None], "event": [1, 1, 0]}, None, "/data", "still waiting"),
        ({"time": [1, 2, None]}, None, "/data", "still waiting"),
        ({"time": [1, 2, 3], "status": [2, 2, None]}, "Surv(time, status == 2) ~ 1", "/data", "still waiting"),
        ({"time": [1, 2, 2], "event": [1, 1, 0], "n": [9, 4, 70]}, None, "/data/n", "frequency(n)"),
        ({"a": [1, 3], "b": [2, 3], "e": [1, 1]}, "Surv(a, b, e) ~ 1", "/data/b/1", "above 'a'"),
        ({"a": [1, 3], "b": [2, 2]}, "Surv(a, b, type='interval2') ~ 1", "/data/a/1", "end of its interval"),
        ({"a": [1, 3], "b": [2, "x"]}, "Surv(a, b, type='interval2') ~ 1", "/params/formula", "'x'"),
        ({"a": [1, 3], "b": [2, 4]}, "Surv(a, b, type='mstate') ~ 1", "/params/formula", "'interval2'"),
        ({"a": [1, 3], "e": [1, 0]}, "Surv(a, e) | cens(e) ~ 1", "/params/formula", "leave out cens"),
        ({"a": [1, 3], "e": [1, 0]}, "Surv(a) ~ e:strata(e)", "/params/formula", "can only be added"),
    ],
)
def test_a_refusal_points_at_the_users_own_input(data, formula, pointer, words):
    problem = refusal("survival", data, formula=formula)
    assert problem.pointer == "/target" + pointer
    assert words in problem.detail
