import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.fits import Fitted, is_standard_normal, refusal

RNG = np.random.default_rng(1)
DOSE = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30, 100], 4)
SHARE = DOSE**1.5 / (DOSE**1.5 + 2**1.5)


@pytest.mark.parametrize(("dose_unit", "unit"), [(1, 1), (1e-9, 1e9)])
def test_a_falling_curve_is_recovered_in_any_units(dose_unit, unit):
    fit = Fitted("dose_response", {"dose": DOSE * dose_unit, "response": unit * RNG.normal(100 - 90 * SHARE, 3)})
    fit.recovers({"ec50": 2 * dose_unit, "hill": 1.5, "baseline": 100 * unit, "plateau": 10 * unit, "sigma": 3 * unit})
    predicted = fit.predict({"dose": [0, 5 * dose_unit]})
    share = 1 / (1 + (fit["ec50"] / (5 * dose_unit)) ** fit["hill"])
    expected = [fit["baseline"], fit["baseline"] + (fit["plateau"] - fit["baseline"]) * share]
    assert_allclose(predicted["response_mean"].T, expected)
    assert is_standard_normal((predicted["response"] - predicted["response_mean"]) / fit["sigma"][:, None])


def test_counts_of_responders_are_recovered():
    data = {"mg": DOSE, "dead": RNG.binomial(30, 0.1 + 0.8 * SHARE), "trials": 30}
    fit = Fitted("dose_response", data, likelihood="binomial", columns={"dose": "mg", "successes": "dead"})
    fit.recovers({"ec50": 2, "hill": 1.5, "baseline": 0.1, "plateau": 0.9})
    assert_allclose(fit.predict({"mg": 0, "trials": 10})["dead_mean"][:, 0], 10 * fit["baseline"])


def test_a_curve_that_never_levels_off_says_so():
    fit = Fitted("dose_response", {"dose": DOSE, "response": RNG.normal(DOSE, 1)})
    assert fit.rows["ec50_in_range"].mean < 0.5


def test_doses_must_be_able_to_show_a_curve():
    assert refusal("dose_response", {"dose": [1, -1, 0], "response": [1, 2, 3]}).pointer == "/target/data/dose/1"
    assert "3 or more" in refusal("dose_response", {"dose": [0, 1, 1], "response": [1, 2, 3]}).detail
