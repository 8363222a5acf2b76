import numpy as np
import pytest

from tests.fits import Fitted

NOISE = np.random.default_rng(1).normal(size=100)


def conflicts(model, y):
    result = Fitted("custom", {"y": y}, model=model).result
    assert result.converged
    return [notice.message for notice in result.warnings if notice.code == "prior_conflict"]


@pytest.mark.parametrize(
    ("model", "y", "name"),
    [
        ("m ~ normal(0, 10); y ~ normal(m, 300)", 5000 + 300 * NOISE, "m"),
        ("m[2] ~ normal(0, 1, upper=9); y ~ normal(m, 1)", [0, -30], "m[1]"),
        ("m[2] ~ mixture([0.5, 0.5], normal(0, [1, 2])); y ~ normal(m, 1)", [0, 40], "m[1]"),
        ("s ~ exponential(1); y ~ normal(0, s)", 300 * NOISE, "s"),
    ],
)
def test_a_prior_in_the_wrong_units_is_named(model, y, name):
    (message,) = conflicts(model, y)
    assert f"`{name}`" in message
    assert "statement 1" in message


@pytest.mark.parametrize(
    ("model", "y"),
    [
        ("m ~ normal(0, 1); y ~ normal(m, 1)", [4]),  # A strong prior that the data do not contradict.
        ("m ~ normal(0, 10); y ~ normal(m, 1)", 100 + NOISE),  # The data overrule it.
        ("m ~ cauchy(0, 1); y ~ normal(m, 300)", 1e6 + NOISE),
        ("p ~ beta(1, 1); y ~ binomial(1e9, p)", 3),
        ("r ~ gamma(0.01, 0.01); y ~ poisson(r)", [0, 0]),
        ("m ~ flat(); a ~ normal(m, 1); y ~ normal(a, 1)", [900]),
    ],
)
def test_a_prior_that_does_no_harm_is_left_alone(model, y):
    assert conflicts(model, y) == []
