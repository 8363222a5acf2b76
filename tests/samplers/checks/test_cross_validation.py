"""`loo: true` against closed forms, and against SciPy's densities under the same draws."""

import numpy as np
import pytest
from scipy import stats

import drawbridge
from drawbridge.samplers.checks import cross_validation
from drawbridge.samplers.diagnostics.psis import leave_one_out
from drawbridge.samplers.errors import InvalidJob

Y = np.random.default_rng(1).normal(2, 1, 30).round(1)


def fit(model, **data):
    data = {name: np.asarray(values).tolist() for name, values in data.items()}
    return drawbridge.sample({"target": {"family": "custom", "model": model, "data": data}, "loo": True, "seed": 1})


def smoothed(log_likelihood):
    return leave_one_out(log_likelihood, 1.0)[0]


def test_it_matches_the_exact_leave_one_out_density():
    precision = 0.01 + len(Y) - 1
    exact = stats.norm((Y.sum() - Y) / precision, np.sqrt(1 + 1 / precision)).logpdf(Y)
    found = fit("m ~ normal(0, 10); y ~ normal(m, 1)", y=Y)
    np.testing.assert_allclose(found.pointwise.elpd, exact, atol=0.04)
    assert found.result.loo.elpd == pytest.approx(exact.sum(), abs=0.15)
    assert found.result.loo.pareto_k.good == len(Y)


def test_chunks_change_nothing(monkeypatch):
    model = "b[2] ~ normal(0, 5); a[g] ~ normal(0, 1); y ~ normal(a[g] + X @ b, 1); Z ~ normal(b, 1)"
    data = {"y": Y, "g": np.arange(30) % 3, "X": np.column_stack([Y[::-1], np.arange(30)]), "Z": Y.reshape(15, 2)}
    whole = fit(model, **data)
    monkeypatch.setattr(cross_validation, "CHUNK_VALUES", 4000 * 14)
    np.testing.assert_allclose(fit(model, **data).pointwise.elpd, whole.pointwise.elpd, rtol=1e-9)


def test_censored_missing_and_repeated_rows():
    found = fit(
        "m ~ normal(0, 10); y ~ normal(m, 1, right_censored=c, frequency=f)",
        y=[1.0, None, 2.0, 3.0],
        c=[0, 0, 1, 0],
        f=[5, 1, 4, 7],
    )
    given = stats.norm(found.samples["m"].ravel(), 1)
    expected = smoothed(np.array([given.logpdf(1), given.logsf(2), given.logpdf(3)]))
    np.testing.assert_allclose(found.pointwise.elpd, expected, atol=2e-3)
    assert found.result.loo.elpd == pytest.approx(expected @ [5, 4, 7], abs=0.03)


def test_a_partly_imputed_row_is_left_out():
    found = fit("m[2] ~ normal(0, 9); y ~ multivariate_normal(m, eye(2))", y=[[1, 2], [None, 1], [0, 2], [1, 1]])
    assert found.pointwise.frequencies.tolist() == [1, 0, 1, 1]


def test_the_identity_is_that_of_the_observations_alone():
    def identity(model, y=Y):
        pointwise = fit(model, y=np.exp(y), z=[1, 2]).pointwise
        return pointwise.sides, pointwise.digest

    first = identity("m ~ normal(0, 9); log(y) ~ normal(m, 1); z ~ normal(m, 1)")
    assert first == identity("z ~ cauchy(k, 1); log( y ) ~ normal(k, 2); k ~ normal(0, 1)")
    assert first != identity("m ~ normal(0, 9); y ~ lognormal(m, 1); z ~ normal(m, 1)")
    assert first != identity("m ~ normal(0, 9); log(y) ~ normal(m, 1); z ~ normal(m, 1)", Y[::-1])


@pytest.mark.parametrize(
    ("model", "cause"), [("m ~ normal(0, 1); target += -m^2", r"'target \+='"), ("m ~ normal(0, 1)", "has none")]
)
def test_a_job_without_rows_is_refused(model, cause):
    with pytest.raises(InvalidJob, match=cause):
        fit(model)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"family": "regression", "params": {"formula": "y ~ 1"}}, "row 32 ("),
        ({"family": "custom", "model": "m ~ normal(0, 9); s ~ half_normal(9); y ~ normal(m, s)"}, "row 32 ("),
        ({"family": "custom", "model": "s ~ half_normal(9); a ~ normal(2, s); y ~ normal(2, s)"}, "row 32 of `y`"),
    ],
)
def test_an_influential_row_is_named_as_the_user_counts_it(target, words):
    data = {"y": [None, *Y.tolist(), None, 60], "a": [2, 3]}
    warnings = drawbridge.sample({"target": target | {"data": data}, "loo": True, "seed": 1}).result.warnings
    assert words in next(each.message for each in warnings if each.code == "high_pareto_k")
