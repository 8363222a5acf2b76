"""Models whose rows depend on one another, against their closed forms draw by draw."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.fits import Fitted, is_standard_normal

RNG = np.random.default_rng(2)
X, Y, W = RNG.uniform(0, 4, 12), RNG.normal(size=12), RNG.normal(size=12)
CARRY = "d ~ beta(2, 2); h[0] = x[0]; h[t] = x[t] + d * h[t - 1] for t in range(1, {}); y ~ normal(h, 3)"


def fitted(model, **data):
    return Fitted("custom", data, options={"sampler": {"draws": 400}}, model=model)


def nulls(count):
    return [None] * count


@pytest.mark.parametrize("stop", ["len(x)", "len(y)", "T", "12"])
def test_a_recurrence_follows_or_starts_afresh(stop):
    fit = fitted(CARRY.format(stop) + "; total = sum(h)", x=X, y=Y, T=12)
    follow, d = fit.predict({"x": [1, 0]}, rows="follow", keep=["h", "y", "total"]), fit["d"]
    assert_allclose(follow["h"], np.c_[1 + d * fit["h"][:, -1], d + d * d * fit["h"][:, -1]])
    assert_allclose(follow["total"], follow["h"].sum(axis=1))
    assert is_standard_normal((follow["y"] - follow["h"]) / 3)
    assert_allclose(fit.predict({"x": [1, 0]}, rows="fresh", keep="h")["h"][:, 1], d)
    for count in (1, 12):
        problem = fit.refuses({"x": [1] * count})
        assert (problem.pointer, '"follow"' in problem.detail, '"fresh"' in problem.detail) == ("/rows", True, True)


def test_a_trend_goes_on_at_the_fits_scale():
    fit = fitted("b ~ normal(0, 1); t = arange(len(y)); mu = b * (t - mean(t)) / len(y); y ~ normal(mu, 1)", y=Y)
    assert_allclose(fit.predict({"y": nulls(2)}, rows="follow", keep="mu")["mu"], np.outer(fit["b"], [6.5, 7.5]) / 12)


def test_an_autoregression_feeds_on_its_own_draws():
    fit = fitted("a ~ uniform(-1, 1); y[1:] ~ normal(a * y[:-1] + x[1:], 2)", x=X, y=Y)
    a, new = fit["a"][:, None], np.array([3.0, 0, 1])
    for asked, last in (
        ({"data": {"x": new}, "rows": "follow"}, Y[-1]),
        ({"data": {"x": [0, *new], "y": [9, *nulls(3)]}, "rows": "fresh"}, 9),
    ):
        y = fit.predict(**asked)["y"][:, -3:]
        assert is_standard_normal((y - a * np.c_[np.full(len(y), last), y[:, :-1]] - new) / 2)
    assert "new row 0" in fit.refuses({"x": new}, rows="fresh").detail
    assert is_standard_normal((fit.predict({"x": 0}, rows="follow")["y"] - a * Y[-1]) / 2)


def test_a_variance_that_reads_past_outcomes_is_updated_at_each_step():
    model = "a ~ beta(2, 2); h[0] = sd(y)^2; h[t] = 1 + a * y[t - 1]^2 + 0.3 * h[t - 1] for t in range(1, len(y))"
    fit = fitted(model + "; y ~ normal(0, sqrt(h))", y=Y)
    new = fit.predict({"y": nulls(4)}, rows="follow", keep=["y", "h"])
    y, h = np.c_[np.full(1600, Y[-1]), new["y"]], np.c_[fit["h"][:, -1], new["h"]]
    assert_allclose(h[:, 1:], 1 + fit["a"][:, None] * y[:, :-1] ** 2 + 0.3 * h[:, :-1])
    assert is_standard_normal(new["y"] / np.sqrt(new["h"]))


def test_two_series_that_read_each_other_are_drawn_in_order():
    fit = fitted("a ~ normal(0, 0.3); w[1:] ~ normal(3 * (y[1:] > 0), 1); y[1:] ~ normal(a * w[:-1], 1)", y=Y, w=W)
    new = fit.predict({"y": nulls(3)}, rows="follow")
    assert is_standard_normal(new["w"] - 3 * (new["y"] > 0))
    assert is_standard_normal(new["y"][:, 1:] - fit["a"][:, None] * new["w"][:, :-1])


def kernel(x):
    return np.exp(-((x[:, None] - x) ** 2)) + 0.1 * np.eye(len(x))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("y ~ multivariate_normal(m, K)", "y"),
        ("y ~ multivariate_normal(m, cholesky=cholesky(K))", "y"),
        ("f ~ multivariate_normal(m, K); y ~ normal(f, 1)", "f"),
        ("z[len(x)] ~ normal(0, 1); f = m + cholesky(K) @ z; y ~ normal(f, 1)", "f"),
    ],
)
def test_a_gaussian_process_is_conditioned_on_the_fitted_rows(model, name):
    fit = fitted(f"m ~ normal(0, 1); K = exp(-(x[:, None] - x)^2) + 0.1 * eye(len(x)); {model}", x=X[:5], y=Y[:5])
    full, m = kernel(np.r_[X[:5], 1, 1.2]), fit["m"][:, None]
    gain = np.linalg.solve(full[:5, :5], full[:5, 5:])
    mean = m + ((Y[:5] if name == "y" else fit["f"]) - m) @ gain
    new = fit.predict({"x": [1, 1.2]}, rows="follow", keep=name)[name]
    assert is_standard_normal(np.linalg.solve(np.linalg.cholesky(full[5:, 5:] - full[5:, :5] @ gain), (new - mean).T))
    assert_allclose(
        fit.predict({"x": [1, 1.2]}, rows="follow", average={"of": "y"})["average"],
        (mean if name == "y" else new).mean(axis=1),
    )
    assert fit.refuses({"x": X[:5] + 1}).pointer == "/rows"


def test_a_student_t_process_widens_with_its_residuals():
    model = "m ~ normal(0, 1); y ~ multivariate_student_t(3, m, exp(-(x[:, None] - x)^2) + 0.1 * eye(len(x)))"
    fit, full = fitted(model, x=X[:5], y=3 * Y[:5]), kernel(np.r_[X[:5], 1])
    residual, gain = 3 * Y[:5] - fit["m"][:, None], np.linalg.solve(full[:5, :5], full[:5, 5])
    distance = (residual * np.linalg.solve(full[:5, :5], residual.T).T).sum(axis=1)
    exact = stats.t(8, fit["m"] + residual @ gain, np.sqrt((3 + distance) / 8 * (full[5, 5] - full[5, :5] @ gain)))
    assert stats.kstest(exact.cdf(fit.predict({"x": 1}, rows="follow")["y"][:, 0]), "uniform").pvalue > 1e-3


@pytest.mark.parametrize(
    "mean", ["softmax(b * x)", "b * x - logsumexp(b * x)", "b * x[::-1]", "exp(-(x[:, None] - x)^2) @ (b * x)"]
)
def test_rows_cannot_follow_if_they_would_change_the_fitted_ones(mean):
    fit = fitted(f"b ~ normal(0, 1); y ~ normal({mean}, 1)", x=X, y=Y)
    assert "cannot follow" in fit.refuses({"x": [1, 2]}, rows="follow").detail
    assert fit.predict({"x": [1, 2]}, rows="fresh")["y"].shape == (1600, 2)


def test_as_many_new_rows_are_not_taken_for_the_fitted_ones():
    fit = fitted("e[12] ~ normal(5, 2); y ~ normal(e, x)", x=X, y=Y)
    assert "belongs to the fitted rows" in fit.refuses({"x": X}).detail
    assert is_standard_normal((fit.predict({"x": X}, rows="fresh", keep="e")["e"] - 5) / 2)


def test_points_of_a_process_that_rows_look_up_cannot_be_swapped():
    model = "z[len(u)] ~ normal(0, 1); f = cholesky(exp(-(u[:, None] - u)^2)) @ z; y ~ normal(f[at], 1)"
    fit = fitted(model, u=[0, 1, 2], at=np.arange(12) % 3, y=Y)
    assert "depend on one another" in fit.refuses({"u": [5, 6, 7], "at": [0]}).detail
    assert_allclose(fit.predict({"u": [0, 1, 2, 3], "at": [3]}, keep="f")["f"][:, :3], fit["f"])
