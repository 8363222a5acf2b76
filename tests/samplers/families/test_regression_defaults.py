"""Default priors that leave the answer to the data, and that answer in words."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.prediction.migration import migrated
from tests.fits import Fitted, job_of, refusal

RNG = np.random.default_rng(5)
X, Z, NOISE = RNG.normal(size=(3, 300))
UNIFORM, G = RNG.random(300), np.array(["north", "south", "west"])[np.arange(300) % 3]


def regression(formula, y, likelihood="normal", **data):
    return Fitted("regression", {"y": y, "x": X, "z": Z, "g": G} | data, formula=formula, likelihood=likelihood)


@pytest.mark.filterwarnings("ignore:::statsmodels")
@pytest.mark.parametrize(
    ("x", "intercept", "slope"),
    [
        (np.r_[40 + 12 * X[1:], 1e5], -7, 0.18),
        (np.exp(2 + 2.5 * X), -1, 0.03),
        ((Z > 0.5) * np.exp(3 * X), -1, 1),
        (X, 5, 8),
    ],
)
def test_a_logistic_slope_is_the_likelihoods(x, intercept, slope):
    y = expit(intercept + slope * x) > UNIFORM
    fit, peer = regression("y ~ x", y, "bernoulli", x=x), sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
    assert set(fit.codes) <= {"prior_widened"}
    assert fit.rows["x"].q50 == pytest.approx(peer.params[1], abs=0.6 * peer.bse[1])


@pytest.mark.filterwarnings("ignore:::statsmodels")
def test_group_slopes_agree_with_reml():
    g, x = np.arange(300) // 10, np.arange(300) % 10
    y = 25 * X[g] + (10 + 6 * Z[g]) * x + 25 * NOISE
    fit, design = regression("y ~ x + (x | g)", y, x=x, g=g), sm.add_constant(x)
    covariance = sm.MixedLM(y, design, g, design).fit().cov_re
    sds = np.sqrt(np.diag(covariance))
    for name, value in zip(
        ("Intercept_sd", "x_sd", "Intercept_x_cor"), (*sds, covariance[0, 1] / sds.prod()), strict=True
    ):
        assert fit.rows[f"g_{name}"].q50 == pytest.approx(value, abs=0.4 * fit.rows[f"g_{name}"].sd)


def test_a_level_without_events_is_left_to_the_prior_and_the_answer_says_so():
    fit = regression("y ~ g", (UNIFORM < 0.1) & (G != "west"), "bernoulli")
    assert {"separation", "prior_decides"} <= set(fit.codes)
    assert "caution" in fit.result.answer


def test_null_for_no_event_is_refused():
    for likelihood, y in (("bernoulli", [1, None, 1]), ("poisson", [2, None, 1]), ("hurdle_gamma", [9.5, None, 3])):
        assert "left join" in refusal("regression", {"y": y}, formula="y ~ 1", likelihood=likelihood).detail


def test_a_fit_that_counted_an_offset_twice_is_not_read_as_one_that_counts_it_once():
    data, twice = {"y": X + Z + NOISE, "x": X, "z": Z}, "y ~ x + offset(z) + offset(z)"
    then = Fitted("regression", data, formula="y ~ x + offset(2 * z)")  # It has the statements that were stored.
    with pytest.raises(InvalidJob, match="submit the fit again"):
        migrated(then.store, job_of("regression", data, formula=twice), then.result.model, True, [])
    Fitted("regression", data, formula=twice).recovers({"sigma": 1})


@pytest.mark.parametrize(
    ("formula", "y", "likelihood", "words", "truth"),
    [
        ("y ~ 1", 50 + NOISE, "normal", "The mean of 'y' is", 50),
        ("y ~ 1", UNIFORM < 0.2, "bernoulli", "The chance of 'y' is", 20),
        ("y ~ x", 2 * X + NOISE, "normal", "1 more 'x' goes with a change in the mean of 'y' of", 2),
        ("y ~ I(5000 * x)", X + NOISE, "normal", "1,000 more 'I(5000*x)'", 0.2),
        ("y ~ g", 3 * (G == "west") + NOISE, "normal", "'g' being 'west' rather than 'north'", 3),
        ("y ~ 0 + g", 9 + 3 * (G == "west") + NOISE, "normal", "'g' being 'west' rather than 'north'", 3),
        ("y ~ x * g", X * (1 + (G == "west")) + NOISE, "normal", "1 more 'x' where 'g' is 'north'", 1),
        ("y ~ x", expit(X) > UNIFORM, "bernoulli", "the odds of 'y' being multiplied by", np.e),
        ("y ~ x", np.exp(X + NOISE), "lognormal", "the median of 'y' being multiplied by", np.e),
    ],
)
def test_the_answer_gives_the_first_term_in_the_users_units(formula, y, likelihood, words, truth):
    answer = regression(formula, y, likelihood).result.answer
    assert words in answer
    middle, low, high = map(float, re.search(r"(\S+?)%? \(95% interval (\S+?)%? to (\S+?)%?\)", answer).groups())
    assert low < middle < high
    assert middle == pytest.approx(truth, abs=high - low)
    assert "no link" not in answer


def test_the_answer_makes_nothing_of_the_luckiest_of_many_terms():
    columns = {f"x{at}": each for at, each in enumerate(np.random.default_rng(0).normal(size=(60, 300)))}
    fit = Fitted("regression", columns | {"y": NOISE}, formula="y ~ .")
    assert any(fit.rows[name].q2_5 * fit.rows[name].q97_5 > 0 for name in columns)
    assert "No other term stands out" in fit.result.answer


def test_the_answer_gives_a_curves_dates_as_dates():
    days = np.datetime64("2024-01-01") + np.arange(300)
    y = NOISE / 9 - ((np.arange(300) - 165) / 50) ** 2
    assert "highest near 2024-06" in regression("y ~ s(as.numeric(day))", y, day=days.astype(str)).result.answer
