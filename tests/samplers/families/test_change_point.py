import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import gammaln, softmax

from tests.fits import Fitted, refusal

RNG = np.random.default_rng(1)
IS_LATE = np.arange(60) >= 25


def test_counts_follow_the_closed_form():
    counts, priors = RNG.poisson(4 - 2 * IS_LATE), dict.fromkeys(("before", "after"), "gamma(2, 1)")
    fit = Fitted("change_point", {"count": counts}, likelihood="poisson", priors=priors)
    index = np.arange(1, 60)
    shapes, rates = (
        2 + np.array([counts.cumsum()[:-1], counts.sum() - counts.cumsum()[:-1]]),
        1 + np.array([index, 60 - index]),
    )
    chances = softmax((gammaln(shapes) - shapes * np.log(rates)).sum(axis=0))
    fit.matches("change_point", chances @ index)
    fit.matches("before", chances @ (shapes / rates)[0])
    fit.matches(f"changed_at[{index[chances.argmax()]}]", chances.max())


def test_shuffled_dates_recover_the_change_and_predict_on_either_side():
    dates, order = (np.datetime64("2024-01-01") + np.arange(60)).astype(str), RNG.permutation(60)
    fit = Fitted("change_point", {"date": dates[order], "value": RNG.normal(1e9 + 8 * IS_LATE, 1)[order]})
    fit.recovers({"before": 1e9, "shift": 8, "sigma": 1})
    assert fit.rows["changed_at[2024-01-26]"].mean > 0.99
    predicted = fit.predict({"date": ["2023-06-01", "2024-01-25T12:00:00Z", "2025-01"]})
    assert_allclose(predicted["value_mean"].T, [fit["before"], fit["before"], fit["after"]], rtol=1e-14)
    assert fit.refuses({"date": [3]}).pointer == "/data/date"


def test_shares_with_several_rows_a_time_are_recovered():
    data = {"time": 2000 + np.arange(60) // 5, "successes": RNG.binomial(200, 0.1 + 0.1 * IS_LATE), "trials": 200}
    fit = Fitted("change_point", data, likelihood="binomial")
    fit.recovers({"before": 0.1, "after": 0.2})
    assert fit.rows["change_point"].mean == pytest.approx(2005)


def test_a_series_with_no_change_shows_no_shift():
    fit = Fitted("change_point", {"value": RNG.normal(size=60)})
    assert fit.result.converged
    assert fit.rows["shift"].q2_5 < 0 < fit.rows["shift"].q97_5


def test_times_must_have_one_order():
    problem = refusal("change_point", {"time": ["2024-01-01", "01/02/2024", "2024-01-03"], "value": [1, 2, 3]})
    assert (problem.pointer, "ISO" in problem.detail) == ("/target/data/time/1", True)
    assert "3 or more" in refusal("change_point", {"value": [1, 2]}).detail
