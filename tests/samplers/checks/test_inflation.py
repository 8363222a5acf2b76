"""Intervals that are widened for a slight misfit, against statsmodels' quasi-likelihood and sandwich errors."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter

from drawbridge.samplers import widening
from drawbridge.samplers.checks.fit import inflation
from tests.fits import Fitted, refusal

RNG = np.random.default_rng(3)
X = np.tile([-1.0, 1.0], 20)
BURSTY = RNG.permutation(stats.nbinom(16, 2 / 3).ppf((np.arange(40) + 0.5) / 40))  # 1.5 times a Poisson's variance.


def regression(data, formula="y ~ x", options=None, **params):
    return Fitted("regression", data, None, options, formula=formula, **params)


@pytest.fixture(scope="module")
def widened():
    return regression({"y": BURSTY, "x": X}, options={"loo": True}, likelihood="poisson")


def test_slightly_bursty_counts_get_the_errors_of_a_quasi_poisson(widened):
    quasi = sm.GLM(BURSTY, sm.add_constant(X), sm.families.Poisson()).fit(scale="X2")
    assert (widened.codes, widened.result.fits_data) == (["intervals_widened"], True)
    widened.matches("x", quasi.params[1], quasi.bse[1])


def test_the_likelihood_can_be_kept_and_is_scored_on_the_same_rows(widened):
    kept = regression({"y": BURSTY, "x": X}, options={"loo": True}, likelihood="poisson", robust=False)
    assert kept.codes == []
    assert kept.rows["x"].sd == pytest.approx(BURSTY.sum() ** -0.5, rel=0.07)
    assert kept.store.pointwise.digest == widened.store.pointwise.digest
    assert kept.result.loo.elpd == pytest.approx(widened.result.loo.elpd, abs=1)


def test_a_tally_is_widened_and_averaged_as_its_rows_are(widened):
    (y, x), n = np.unique([BURSTY, X], axis=1, return_counts=True)
    tally = regression({"y": y, "x": x, "n": n}, "y | frequency(n) ~ x", {"loo": True}, likelihood="poisson")
    assert tally.rows["x"].sd == pytest.approx(widened.rows["x"].sd, rel=0.1)
    assert tally.result.loo.elpd == pytest.approx(widened.result.loo.elpd, abs=0.5)
    tally.predict(average={}).matches("average", BURSTY.mean())


def test_without_time_for_another_fit_the_answer_says_so(monkeypatch):
    monkeypatch.setattr(widening._Runs, "have_time", False)
    fit = regression({"y": BURSTY, "x": X}, likelihood="poisson")
    assert fit.codes == ["intervals_too_narrow"]
    assert "too narrow" in fit.result.answer


def test_a_job_that_sets_every_prior_gets_its_own_posterior_and_is_told():
    fit = regression({"y": BURSTY, "x": X}, likelihood="poisson", priors={"Intercept": "flat()", "x": "flat()"})
    assert fit.codes == ["intervals_too_narrow"]
    assert fit.rows["x"].sd == pytest.approx(BURSTY.sum() ** -0.5, rel=0.07)


def test_counts_with_an_effect_for_each_row_are_not_widened(monkeypatch):
    monkeypatch.setattr(inflation, "LEAST_INFLATION", 0)
    fit = regression({"y": BURSTY, "x": X, "row": np.arange(40)}, "y ~ x + (1 | row)", likelihood="poisson")
    assert fit.result.fits_data
    assert "intervals_widened" not in fit.codes


def test_a_small_group_that_varies_more_gets_about_welchs_interval():
    t, scores = np.arange(60) < 10, (stats.norm.ppf((np.arange(n) + 0.5) / n) for n in (10, 50))
    y, order = np.concatenate(list(scores)) * np.where(t, 1.9, 1), RNG.permutation(60)
    row, welch = (
        regression({"y": y[order], "t": t[order]}, "y ~ t").rows["t"],
        stats.ttest_ind(y[t], y[~t], equal_var=False),
    )
    assert row.q97_5 - row.q2_5 == pytest.approx(np.ptp(welch.confidence_interval()), rel=0.2)


def test_a_trend_in_slightly_correlated_noise_gets_about_the_error_of_generalised_least_squares():
    time, y = np.arange(60), lfilter([1], [1, -0.35], np.random.default_rng(1).normal(size=60))
    fit, exact = regression({"y": y, "x": time}), sm.GLSAR(y, sm.add_constant(time)).iterative_fit(5)
    assert fit.codes == ["intervals_widened"]
    assert fit.rows["x"].sd == pytest.approx(exact.bse[1], rel=0.2)


@pytest.mark.parametrize(
    ("likelihood", "formula", "data"),
    [
        ("poisson", "y ~ x", {"y": RNG.poisson(0.003, 40_000), "x": RNG.normal(size=40_000)}),
        ("poisson", "y ~ factor(x)", {"y": RNG.poisson(200, 12), "x": np.arange(12)}),
        ("binomial", "y | trials(n) ~ x", {"y": [30, 70], "n": 1000, "x": [0, 1]}),
    ],
    ids=["rare events", "saturated", "two totals"],
)
def test_rows_that_say_nothing_of_the_spread_are_left_alone(likelihood, formula, data):
    assert regression(data, formula, likelihood=likelihood).codes == []


def test_a_frequency_takes_only_a_weight_that_all_rows_share():
    data, model = {"y": [1, 3], "n": [6, 2]}, "m ~ gamma(1, 1); y ~ poisson(m, frequency=n, weight={})"
    Fitted("custom", data, model=model.format(0.5)).matches("m", 7 / 5, 7**0.5 / 5)
    assert "one number" in refusal("custom", data, model=model.format("[1, 2]")).detail
