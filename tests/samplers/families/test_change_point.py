import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter
from scipy.special import gammaln, softmax

from drawbridge.samplers.families.change_point.evidence import weigh
from drawbridge.samplers.families.change_point.series import Series
from tests.fits import Fitted, checked, refusal

RNG = np.random.default_rng(1)
IS_LATE = np.arange(60) >= 25


def test_counts_follow_the_closed_form():
    counts, priors = RNG.poisson(4 - 2 * IS_LATE), dict.fromkeys(("before", "after"), "gamma(2, 1)")
    fit = Fitted("change_point", {"count": counts}, likelihood="poisson", noise="independent", priors=priors)
    index = np.arange(1, 60)
    shapes, rates = (
        2 + np.array([counts.cumsum()[:-1], counts.sum() - counts.cumsum()[:-1]]),
        1 + np.array([index, 60 - index]),
    )
    chances = softmax((gammaln(shapes) - shapes * np.log(rates)).sum(axis=0))
    fit.matches("change_point", chances @ index)
    fit.matches("before", chances @ (shapes / rates)[0])
    fit.matches(f"changed_at[{index[chances.argmax()]}]", chances.max() * fit.rows["changed"].mean)


def test_shuffled_dates_recover_the_change_and_predict_on_either_side():
    dates, order = (np.datetime64("2024-01-01") + np.arange(60)).astype(str), RNG.permutation(60)
    fit = Fitted("change_point", {"date": dates[order], "value": RNG.normal(1e9 + 8 * IS_LATE, 1)[order]})
    fit.recovers({"before": 1e9, "shift": 8, "sigma": 1})
    assert fit.rows["changed_at[2024-01-26]"].mean > 0.99
    assert fit.rows["change_point"].dates.q50 == "2024-01-26"
    assert fit.result.answer.startswith("'value' changed on 2024-01-26, from ")
    predicted = fit.predict({"date": ["2023-06-01", "2024-01-25T12:00:00Z", "2025-01"]})
    assert_allclose(predicted["value_mean"].T, [fit["before"], fit["before"], fit["after"]], rtol=1e-14)
    assert fit.refuses({"date": [3]}).pointer == "/data/date"


def test_shares_with_several_rows_a_time_are_recovered():
    data = {"time": 2000 + np.arange(60) // 5, "successes": RNG.binomial(200, 0.1 + 0.1 * IS_LATE), "trials": 200}
    fit = Fitted("change_point", data, likelihood="binomial")
    fit.recovers({"before": 0.1, "after": 0.2})
    assert fit.rows["change_point"].mean == pytest.approx(2005)
    fit.predict({"time": 2020, "trials": 50}).matches("successes[0]", 50 * fit.rows["after"].mean)


def test_a_ramp_is_a_trend_and_is_predicted_as_one():
    fit = Fitted("change_point", {"value": RNG.normal(0.5 * np.arange(60))})
    fit.recovers({"trend": 29.5})
    assert fit.rows["shift"].q2_5 <= 0 <= fit.rows["shift"].q97_5
    assert "a steady rise, and no clear change" in fit.result.answer
    assert fit.predict({"time": 100}).rows["value_mean[0]"].mean == pytest.approx(50, abs=4)


def test_noise_that_the_rows_of_a_day_share_is_no_change():
    day = np.repeat(np.arange(30), 100)
    fit = Fitted("change_point", {"time": day, "value": RNG.normal(RNG.normal(size=30)[day], 2)})
    fit.recovers({"shared": 0.2, "sigma": 5**0.5})
    assert fit.rows["changed"].mean < 0.9
    assert fit.predict().rows["value[2999]"].sd == pytest.approx(5**0.5, rel=0.2)


def test_a_prediction_has_the_spread_of_a_correlated_series():
    counts = [10]
    for _ in range(119):
        counts.append(RNG.poisson(3 + 0.7 * counts[-1]))
    fit = Fitted("change_point", {"count": counts}, likelihood="poisson")
    fit.recovers({"autocorrelation": 0.7})
    predicted = fit.predict({"time": 60})
    assert (predicted["count"] - predicted["count_mean"]).std() == pytest.approx(np.std(counts), rel=0.25)


def test_the_evidence_follows_the_multivariate_t():
    """With no correlation and a level that is all but free, each hypothesis is a t distribution of the values."""
    values, steps = RNG.normal(1.5 * (np.arange(12) > 6)), np.tri(12)[:, 1:].T

    def density(added):
        return stats.multivariate_t(np.zeros(12), np.eye(12) + 1e7 + added, df=1e-9).logpdf(values)

    sizes = zip((1, 3, 10, 100), (0.35, 0.35, 0.2, 0.1), strict=True)
    flat = density(0) + 0.5 * np.log(((values - values.mean()) ** 2).sum())
    odds = 0
    for size, share in sizes:
        for step in steps:
            covariance = np.eye(12) + 1e7 + size**2 * np.outer(step, step)
            squares = values @ np.linalg.solve(covariance, values)  # A free level uses up one of the 12 rows.
            odds += share / 11 * np.exp(density(size**2 * np.outer(step, step)) + 0.5 * np.log(squares) - flat)
    assert chances_of(values, is_independent=True).change == pytest.approx(odds / (1 + odds), rel=1e-4)


def chances_of(values, likelihood="normal", is_independent=False):
    series = Series(np.linspace(-0.5, 0.5, len(values)), np.asarray(values, float), np.ones(len(values)))
    return weigh(series, likelihood, is_independent)


def correlated(rng, count, correlation):
    return lfilter([1], [1, -correlation], rng.normal(size=count + 100))[100:]


@pytest.mark.parametrize(
    ("likelihood", "simulate", "changes"),
    [
        ("normal", lambda rng: correlated(rng, 80, 0.8), False),
        ("normal", lambda rng: correlated(rng, 3000, 0.95), False),
        ("normal", lambda rng: rng.normal(0.1 * np.arange(80)), False),
        ("poisson", lambda rng: rng.poisson(rng.gamma(0.5, 20, 80)), False),
        ("poisson", lambda rng: np.arange(80) == 79, False),
        ("normal", lambda rng: np.full(80, 0.1), False),
        ("normal", lambda rng: correlated(rng, 80, 0.5) + 5 * (np.arange(80) > 20), True),
        ("normal", lambda rng: rng.normal(0.1 * np.arange(80) - 6 * (np.arange(80) > 50)), True),
        ("normal", lambda rng: rng.normal(8 * (np.arange(10_000) > 9996)), True),
        ("poisson", lambda rng: rng.poisson(np.where(np.arange(400) > 200, 0.5, 0.02)), True),
    ],
)
def test_a_change_is_told_from_noise_and_trends(likelihood, simulate, changes):
    rng = np.random.default_rng(2)
    assert sum((chances_of(simulate(rng), likelihood).change > 0.95) != changes for _ in range(10)) <= 1


def test_a_second_change_is_pointed_out_and_one_wild_value_is_none():
    time, rng = np.arange(90), np.random.default_rng(3)
    for levels in (4 * (abs(time - 45) < 15), 5 * (time // 30)):
        assert [each.code for each in checked("change_point", {"value": rng.normal(levels)}).notices] == [
            "several_changes"
        ]
    assert chances_of(rng.normal(40 * (time == 20))).change < 0.1


def test_a_step_with_no_noise_is_found():
    fit = Fitted("change_point", {"value": 5.0 * IS_LATE})
    assert fit.codes == ["perfect_fit"]
    assert fit.result.answer.startswith("'value' changed at row 25, from")


def test_times_must_have_one_order():
    problem = refusal("change_point", {"time": ["2024-01-01", "01/02/2024", "2024-01-03"], "value": [1, 2, 3]})
    assert (problem.pointer, "ISO" in problem.detail) == ("/target/data/time/1", True)
    assert "3 or more" in refusal("change_point", {"value": [1, 2]}).detail


@pytest.mark.parametrize("likelihood", ["normal", "poisson"])
def test_the_prior_of_changed_multiplies_its_odds(likelihood):
    def odds(**priors):
        data = {"value": [8, 12, 9, 11, 10, 7, 13, 15, 11, 16, 14, 12]}
        statements = " ".join(checked("change_point", data, likelihood=likelihood, priors=priors).statements)
        chance = float(re.search(r"bernoulli\((.*?)\)", statements)[1])
        return chance / (1 - chance)

    assert odds(changed="bernoulli(0.1)") == pytest.approx(odds() / 9, rel=0.01)


def test_a_prior_that_does_not_weigh_on_changed_is_not_ignored_in_silence():
    data = {"value": [1, 3, 2, 5, 4, 6]}
    plan = checked("change_point", data, priors={"after": "normal(0, 1)"})
    assert [each.code for each in plan.notices] == ["partly_used_prior"]
    assert "bernoulli(p)" in refusal("change_point", data, priors={"changed": "beta(1, 1)"}).detail
