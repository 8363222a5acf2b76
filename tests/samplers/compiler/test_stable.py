"""The usual spellings of a probability keep it where plain arithmetic would round it away. Against mpmath."""

import mpmath as mp
import numpy as np
import pytest

from tests.graphs import expression


def expit(x):
    return 1 / (1 + mp.exp(-x))


LOGISTIC = [
    "1 / (1 + exp(-a))",
    "exp(a) / (exp(a) + 1)",
    "1 - 1 / (exp(a) + 1)",
    "(1 + exp(-a)) ^ -1",
    "(1 + tanh(a / 2)) / 2",
    "0.5 * (1 - tanh(-a / 2))",
    "0.5 + 0.5 * tanh(0.5 * a)",
    "exp(a + 3) / (exp(3 + 0 * a) + exp(a + 3))",
]
FORMS = {
    **{f"log({p})": lambda a: mp.log(expit(a)) for p in LOGISTIC},
    **{f"log(1 - ({p}))": lambda a: mp.log(expit(-a)) for p in LOGISTIC},
    "log(normal_cdf(a + 1) - normal_cdf(a))": lambda a: mp.log(
        mp.ncdf(1 - abs(a + 0.5) - 0.5) - mp.ncdf(-abs(a + 0.5) - 0.5)
    ),
    "log(1 - normal_cdf(a))": lambda a: mp.log(mp.ncdf(-a)),
    "log(inv_logit(a + 1) - inv_logit(a))": lambda a: mp.log(expit(a + 1) - expit(a)),
    "log((inv_logit(a + [0, 1, 3])[1:] - inv_logit(a + [0, 1, 3])[:-1])[1])": lambda a: mp.log(
        expit(a + 3) - expit(a + 1)
    ),
    "log(1 - inv_logit(a + [0, 1])[1])": lambda a: mp.log(expit(-a - 1)),
    "log(exp(a + 1) - exp(a))": lambda a: a + mp.log(mp.e - 1),
    "log(1 - exp(-exp(a / 4)))": lambda a: mp.log(-mp.expm1(-mp.exp(a / 4))),
    "log(1 + exp(a))": lambda a: mp.log1p(mp.exp(a)),
    "log1p(exp(a))": lambda a: mp.log1p(mp.exp(a)),
    "log(0.3 * exp(a) + 0.7 * exp(2 * a) / 5)": lambda a: mp.log(0.3 * mp.exp(a) + 0.7 * mp.exp(2 * a) / 5),
    "log(sum([0.2, 0.8] * exp(a * [1, 3])))": lambda a: mp.log(0.2 * mp.exp(a) + 0.8 * mp.exp(3 * a)),
    "normal_cdf(a / 30) - normal_cdf(a / 25)": lambda a: mp.ncdf(-a / 25) - mp.ncdf(-a / 30),
    "exp(a / 30) - exp(a / 25)": lambda a: mp.exp(a / 30) - mp.exp(a / 25),
    "3 * exp(a) / (1 + exp(a))": lambda a: 3 * expit(a),
}


@pytest.mark.parametrize("text", FORMS)
def test_the_value_and_the_slope_are_right_far_out(text):
    compiled = expression(text, a=0.0).function
    with mp.workdps(420):
        for a in (-900, -40, -0.7, 0, 2, 40, 900):
            slope, value = compiled(np.array([a], float))[1]
            assert value == pytest.approx(float(FORMS[text](mp.mpf(a))), rel=1e-10, abs=1e-300), a
            assert slope == pytest.approx(float(mp.diff(FORMS[text], a, h=1e-20)), rel=1e-9, abs=1e-300), a


@pytest.mark.parametrize(
    "text", ["log(normal_cdf(a) - normal_cdf(a + 1))", "log(1 - exp(a))", "log(exp(a) - exp(2 * a))"]
)
def test_the_log_of_a_negative_difference_stays_undefined(text):
    assert np.isnan(expression(text, a=0.5).value)
