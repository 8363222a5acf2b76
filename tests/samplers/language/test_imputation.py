import numpy as np
import pytest
from scipy import stats

import drawbridge
from tests.graphs import assert_density, assert_refused, log_likelihood, log_prior, plan_of

DATA = {"y": [1, None, 2.5, None], "x": [1, 2, 3, 4], "Y": [[0.5, None], [1, 2]], "lone": None}


def test_null_rows_leave_the_likelihood_and_take_their_own_distribution():
    model, values = "m ~ flat(); y ~ gamma(x, exp(m), frequency=x)", {"m": 0.0, "y": [0.3, 5]}
    assert_density(log_likelihood(model, DATA, **values), [1, 3] * stats.gamma([1, 3]).logpdf([1, 2.5]))
    assert_density(log_prior(model, DATA, **values), stats.gamma([2, 4]).logpdf([0.3, 5]))


def test_other_statements_read_the_completed_column():
    density = log_likelihood("x ~ normal(2 * y, 1); y ~ flat()", DATA, y=[0.3, 5])
    assert_density(density, stats.norm([2, 0.6, 5, 10]).logpdf(DATA["x"]))


def test_part_of_a_multivariate_row():
    density = log_likelihood("Y ~ multivariate_normal(0, [[1, 0.5], [0.5, 2]])", DATA, Y=[0.7])
    assert_density(density, stats.multivariate_normal(None, [[1, 0.5], [0.5, 2]]).logpdf([[0.5, 0.7], [1, 2]]))


@pytest.mark.parametrize(
    ("left", "labels"),
    [
        ("y", (("1", "3"),)),
        ("log(y) - x", (("1", "3"),)),
        ("y[2:]", (("1",),)),
        ("where(x < 3, 0, y)", (("3",),)),
        ("Y", (("0,1",),)),
    ],
)
def test_imputed_elements_are_named_by_their_rows(left, labels):
    plan = plan_of(f"{left} ~ normal(0, 1)", DATA)
    assert [(variable.name, variable.labels) for variable in plan.variables] == [(left, labels)]
    assert plan.notices[0].code == "missing_data"


@pytest.mark.parametrize(
    ("model", "y", "truth"),
    [
        ("m ~ normal(0, 1); y ~ normal(m, 1)", [1, None, 2], {"m": 1, "y[1]": 1}),
        ("m ~ normal(3, 1); y ~ normal(m, 1)", None, {"m": 3, "y": 3}),
        ("r ~ gamma(1, 1); y ~ poisson(r)", [1, None, 4], {"r": 2, "y[1]": 2}),
        ("p ~ beta(1, 1); y ~ hurdle(p, gamma(4, 1))", [0, None, 3, 0, 0, None], {"p": 2 / 3, "y[5]": 4 / 3}),
    ],
)
def test_the_posterior_is_that_of_the_rows_that_are_there(model, y, truth):
    result = drawbridge.sample({"target": {"family": "custom", "model": model, "data": {"y": y}}, "seed": 1}).result
    rows = {row.name: row for row in result.summary}
    assert result.converged
    for name, mean in truth.items():
        assert np.abs(rows[name].mean - mean) < 4 * rows[name].mcse_mean


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("x ~ normal(m * y, 1)", ["/target/data/y/1", "'y' is null at row 1", "y ~ normal(...)"]),
        ("y[1:] ~ normal(m * y[:-1], 1)", ["/target/data/y/1", "y ~ flat()"]),
        ("y ~ normal(m * y, 1)", ["/target/data/y/1", "y ~ flat()"]),
        ("y - mean(y) ~ normal(m, 1)", ["row 1", "across rows"]),
        ("y ~ flat(); log(y) ~ normal(m, 1)", ["imputed by another statement"]),
        ("Y ~ dirichlet([1, 1])", ["row 0", "cannot be imputed"]),
        ("y ~ hurdle(0.5, gamma(1, 1)); x ~ normal(m * y, 1)", ["no other statement can read it"]),
        ("y ~ poisson(exp(m))", ["/target/data/y/2", "row 2 it is 2.5"]),
    ],
)
def test_refusals(statements, words):
    assert_refused(f"m ~ flat(); {statements}", DATA, *words)
