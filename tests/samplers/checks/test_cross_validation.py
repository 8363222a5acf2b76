"""`loo: true` against closed forms, and against SciPy's densities under the same draws."""

import numpy as np
import pytest
from scipy import stats

import drawbridge
from drawbridge.samplers.checks import cross_validation
from drawbridge.samplers.diagnostics import log_likelihood
from drawbridge.samplers.diagnostics.log_likelihood import LogLikelihoodReader
from drawbridge.samplers.diagnostics.psis import leave_one_out
from drawbridge.samplers.errors import InvalidJob
from tests.fits import Fitted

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
    ("model", "cause"),
    [
        ("target += -m^2", "has none"),
        ("q = m", "has none"),
        ("y ~ normal(m, 1); target += -(m - mean(y))^2", "reads 'y'"),
        ("y ~ normal(m, 1); r = y - m; q = r^2; target += -q", "reads 'y'"),
        ("z = exp(y); z ~ normal(m, 1); target += -m * y[0]", "reads 'y'"),
    ],
)
def test_a_job_without_rows_or_with_data_in_a_potential_is_refused(model, cause):
    with pytest.raises(InvalidJob, match=cause):
        fit(f"m ~ normal(0, 1); {model}", **{"y": Y} if "y" in model else {})


def test_a_potential_that_reads_no_observed_column_is_a_prior():
    precision = len(Y) + len(Y) - 1
    exact = stats.norm((Y.sum() - Y) / precision, np.sqrt(1 + 1 / precision)).logpdf(Y)
    found = fit("m ~ flat(); target += -0.5 * len(y) * m^2 * n / 30; y[:n] ~ normal(m, 1)", y=Y, n=30)
    np.testing.assert_allclose(found.pointwise.elpd, exact, atol=0.04)


COVARIANCE = np.exp(-np.abs(np.arange(8)[:, None] - np.arange(8)) / 3) + 0.5 * np.eye(8)


@pytest.mark.parametrize(
    ("written", "matrix", "joint"),
    [
        ("multivariate_normal(mu, s * K)", COVARIANCE, stats.multivariate_normal),
        ("multivariate_normal(mu, cholesky=sqrt(s) * K)", np.linalg.cholesky(COVARIANCE), stats.multivariate_normal),
        ("multivariate_normal(mu, precision=K / s)", np.linalg.inv(COVARIANCE), stats.multivariate_normal),
        ("multivariate_student_t(4, mu, s * K)", COVARIANCE, lambda *given: stats.multivariate_t(*given, df=4)),
    ],
)
def test_each_element_of_a_joint_draw_is_scored_given_the_others(written, matrix, joint):
    model = f"m ~ normal(0, 3); s ~ lognormal(0, 0.3); mu = m * ones(8); y ~ {written}"
    found = Fitted("custom", {"y": Y[:8], "K": matrix}, options={"loo": True}, model=model)
    reader = LogLikelihoodReader(found.store)
    mean, covariance = np.full(8, found["m"][0]), found["s"][0] * COVARIANCE
    marginals = [
        joint(mean[1:], covariance[np.ix_(others, others)]).logpdf(Y[others])
        for others in (np.delete(np.arange(8), row) for row in range(8))
    ]
    np.testing.assert_allclose(
        next(reader.read(*reader.variables))[0], joint(mean, covariance).logpdf(Y[:8]) - marginals
    )


def test_a_joint_draw_with_a_null_has_the_exact_density_and_the_rows_of_an_independent_model():
    y = [*Y[:3].tolist(), None, *Y[4:8].tolist()]
    found = fit("m ~ normal(0, 3); y ~ multivariate_normal(m * ones(8), K)", y=y, K=COVARIANCE)
    kept = np.delete(np.arange(8), 3)
    precision = np.linalg.inv(COVARIANCE[np.ix_(kept, kept)] + 9)
    exact = stats.norm(0, np.diag(precision) ** -0.5).logpdf(precision @ Y[kept] / np.diag(precision))
    np.testing.assert_allclose(found.pointwise.elpd, exact, atol=0.05)
    assert found.pointwise.digest == fit("m ~ normal(0, 3); y ~ normal(m, 1)", y=y).pointwise.digest


def test_the_stored_log_likelihood_repeats_rows_and_joins_chunks_or_is_left_out(monkeypatch):
    def stored():
        data = {"y": [1.0, None, 2.0, 3.0, 4.0], "f": [2, 1, 0, 1, 3]}
        found = Fitted("custom", data, options={"loo": True}, model="m ~ normal(0, 9); y ~ normal(m, 1, frequency=f)")
        return found, LogLikelihoodReader(found.store)

    monkeypatch.setattr(cross_validation, "CHUNK_VALUES", 4000)
    monkeypatch.setattr(log_likelihood, "_PIECE_VALUES", 100)
    found, reader = stored()
    expected = stats.norm(found["m"].reshape(4, -1)[:, ::7].reshape(-1, 1), 1).logpdf([1, 1, 3, 4, 4, 4])
    np.testing.assert_allclose(np.vstack(list(reader.read(*reader.variables, thin=7))), expected)
    monkeypatch.setattr(log_likelihood, "MAX_BYTES", 1000)
    found, reader = stored()
    assert found.result.loo.elpd
    assert not reader.variables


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
