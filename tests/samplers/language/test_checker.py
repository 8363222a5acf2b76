import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.graphs import assert_density, assert_refused, log_likelihood, plan_of
from tests.samplers.language import fuzz

DATA = {"x": [1, 2, 4], "y": [0.5, 1, 3]}


def test_statements_come_in_any_order():
    statements = ["y ~ normal(line, 2)", "line = b * x", "b ~ normal(m, 1)", "m ~ normal(0, 1)"]
    for order in itertools.permutations(statements):
        density = log_likelihood(list(order), DATA, b=0.7, m=0.1)
        assert density.value == pytest.approx(stats.norm(0.7 * np.array(DATA["x"]), 2).logpdf(DATA["y"]).sum())


def test_target_adds_its_sum():
    model = ["m ~ flat()", "target += -abs(y - m)", "target += 2", "target += logpdf(normal(m, 1), x)"]
    truth = -np.abs(np.array(DATA["y"]) - 0.7).sum() + 2 + stats.norm(0.7).logpdf(DATA["x"]).sum()
    assert_density(log_likelihood(model, DATA, m=0.7), truth)


def test_what_is_reported():
    model = "m ~ flat(); centre = mean(x); long = m * arange(101); total = sum(long); last = m * arange(101)"

    def reported(**job):
        return [variable.name for variable in plan_of(model, DATA, **job).variables if variable.reported]

    assert reported() == ["m", "total", "last"]
    assert reported(keep=["centre", "long"]) == ["centre", "long"]


def test_data_outranks_a_constant_of_the_same_name():
    assert plan_of("m ~ flat(); q = pi", {"pi": 3}).model.names["q"].node.value == 3


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("m ~ normal(0, 1)", ["statement 2", "'m' is defined twice", "statement 1"]),
        ("q = m; q = 2 * m", ["'q' is defined twice", "statement 2"]),
        ("q = m; q ~ normal(0, 1)", ["defined twice", "target += logpdf"]),
        ("x = m", ["defined twice", "data column"]),
        ("b[0] ~ normal(0, 1); b[1] ~ normal(0, 1)", ["defined twice", "b[2] ~"]),
        ("h[3] ~ flat(); h[1:] ~ normal(h[:-1], 1)", ["defined twice", "cumsum"]),
        ("a = b; b ~ normal(c, 1); c = a", ["cycle", "'a'", "'b'", "'c'"]),
        ("a ~ normal(a, 1)", ["cycle", "'a' needs 'a'"]),
        ("q += m", ["only 'target'"]),
        ("log(q) = m", ["only a name"]),
        ("target = logpdf(normal(m, 1), y)", ["write target +="]),
        ("y - m ~ normal(0, 1)", ["expression of data alone"]),
        ("y[t] ~ normal(m, 1) for t in range(3)", ["only to a recurrence"]),
        ("y ~ normal(m * x[i], 1)", ["'i' is neither", "whole array"]),
        ("y ~ normal(random(normal(m, 1)), 1)", ["random(...)"]),
        ("q = random(normal(m, 1)); target += q", ["statement 3", "random(...)"]),
        ("y ~ normal(m * log(x - 1), 1)", ["column 12", "row 0", "-inf"]),
        ("y ~ normal(m / (x - 2), 1)", ["row 1", "inf"]),
        ("y ~ normal(sqrt(2 - x)[:, None] @ [m], 1)", ["row 2", "nan"]),
        ("target += logpdf(poisson(exp(m)), y)", ["row 0", "-inf"]),
    ],
)
def test_refusals(statements, words):
    assert_refused(f"m ~ flat(); {statements}", DATA, *words)


@pytest.mark.parametrize("mean", ["where(x > 1, m * log(x - 1), 0)", "exp(m + log(x - 1))"])
def test_an_infinity_that_does_no_harm_is_allowed(mean):
    assert np.isfinite(log_likelihood(f"m ~ flat(); y ~ normal({mean}, 1)", DATA, m=1.0).gradient).all()


@pytest.mark.parametrize(
    ("model", "lacking"), [(None, "statements"), ("# nothing", "statements"), ("q = x", "parameter")]
)
def test_a_model_needs_a_parameter(model, lacking):
    assert_refused(model, DATA, "/target/model", f"no {lacking}")


@settings(max_examples=300)
@given(st.binary(min_size=60, max_size=60))
def test_any_model_is_lowered_or_cleanly_refused(choices):
    fuzz.check(fuzz.Writer(choices).model(choices))
