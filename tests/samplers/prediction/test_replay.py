import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.fits import Fitted, is_standard_normal

RNG = np.random.default_rng(1)
X = RNG.normal(5, 2, 24)
G = np.array(list("bdfh"))[np.arange(24) % 4]
U = np.array([0.5, -1.0, 2.0, 0.0])[np.arange(24) % 4]
Y = 1 + 2 * X + U + RNG.normal(size=24)
LINE = "a ~ normal(0, 20); b ~ normal(0, 20); "
SHORT = {"sampler": {"draws": 400}}


def fitted(model, **data):
    return Fitted("custom", data, options=SHORT, model=model)


@pytest.fixture(scope="module")
def line():
    return fitted(LINE + "s ~ half_normal(2); mu = a + b * (x - mean(x)) / sd(x); y ~ normal(mu, s)", x=X, y=Y)


def test_the_fitted_rows_are_simulated_draw_by_draw(line):
    predicted = line.predict(derive="higher = max(y) > max(`data.y`)")
    assert is_standard_normal((predicted["y"] - line["mu"]) / line["s"][:, None])
    assert_allclose(predicted["higher"], predicted["y"].max(axis=1) > Y.max())


@pytest.mark.parametrize("data", [{"x": [9.0]}, {"x": 9}, [{"x": "9"}], {"x": [9], "y": [None]}])
def test_one_new_row_is_scaled_as_the_fitted_ones_were(line, data):
    assert_allclose(line.predict(data, keep="mu")["mu"][:, 0], line["a"] + line["b"] * (9 - X.mean()) / X.std(ddof=1))


def test_an_origin_in_the_first_row_stays_the_fits():
    fit = fitted(LINE + "mu = a + b * (x - x[0]) / max(x); y ~ normal(mu, 1)", x=X, y=Y)
    assert_allclose(fit.predict({"x": 9}, keep="mu")["mu"][:, 0], fit["a"] + fit["b"] * (9 - X[0]) / X.max())


@pytest.mark.parametrize("count", ["len(x)", "n", "N"])
def test_a_count_of_rows_is_the_fits_in_a_mean_and_the_new_one_in_a_size(count):
    model = f"n = len(y); mu = a * ones({count}) + b * (x - sum(x) / {count}); y ~ normal(mu, 1)"
    fit = fitted(LINE + model, x=X, y=Y, N=24)
    for more in ({}, {"N": 2}):
        predicted = fit.predict({"x": [0, 1]} | more, keep=["mu", "y"])
        assert_allclose(predicted["mu"], fit["a"][:, None] + np.outer(fit["b"], [0, 1] - X.mean()))


@pytest.mark.parametrize(
    "effects",
    [
        "e[g] ~ normal(a + b * by(g, u), tau)",
        "z[g] ~ normal(0, 1); e = a + b * by(g, u) + tau * z",
        "e ~ normal(a + b * by(g, u), tau)",
    ],
)
def test_an_unseen_group_is_drawn_once_from_the_group_distribution(effects):
    fit = fitted(f"{LINE}tau ~ lognormal(0, 0.3); {effects}; mu = e[g] + 2 * x; y ~ normal(mu, 1)", x=X, y=Y, g=G, u=U)
    predicted = fit.predict({"g": ["f", "c", "c", "z"], "u": [2, 7, 7, 0], "x": 0}, keep=["mu", "y"])
    mu = predicted["mu"]
    assert_allclose(mu[:, 0], fit["e"][:, 2])
    assert_allclose(mu[:, 1], mu[:, 2])
    fresh = (mu[:, 2:] - fit["a"][:, None] - np.outer(fit["b"], [7, 0])) / fit["tau"][:, None]
    assert is_standard_normal(fresh)
    assert abs(np.corrcoef(fresh.T)[0, 1]) < 0.12
    assert "new_groups" in predicted.codes
    assert_allclose(fit.predict({"g": "h", "x": 0}, keep="mu")["mu"][:, 0], fit["e"][:, 3])
    assert "'u'" in fit.refuses({"g": "new", "x": 0}).detail


def test_a_new_group_in_a_new_parent_draws_both():
    model = "t ~ lognormal(0, 0.2); d[p] ~ normal(0, t); e[g] ~ normal(d[by(g, p)], 1); y ~ normal(e[g] - mean(e), 9)"
    fit = fitted(model, y=Y, g=G, p=np.where(G < "e", "north", "south"))
    predicted = fit.predict({"g": ["x", "y"], "p": ["south", "west"]}, keep=["y", "e", "d"])
    assert is_standard_normal(predicted["d"][:, 2] / fit["t"])
    assert is_standard_normal(predicted["e"][:, 4:] - predicted["d"][:, 1:])
    assert is_standard_normal((predicted["y"] - predicted["e"][:, 4:] + fit["e"].mean(axis=1, keepdims=True)) / 9)


@pytest.mark.parametrize("mean", ["e[g]", 'e["b"] * (g == "d")'])
def test_an_unseen_level_of_a_fixed_effect_is_refused(mean):
    fit = fitted(f"e[g] ~ normal(0, 1); y ~ normal({mean}, 9)", y=Y, g=G)
    problem = fit.refuses([{"g": "b"}, {"g": "D"}])
    assert (problem.pointer, "Did you mean 'd'" in problem.detail) == ("/data/1/g", True)
    assert fit.predict({"g": ["h"]})["y"].shape == (1600, 1)


def test_a_latent_for_each_row_is_drawn_afresh():
    fit = fitted("m ~ normal(0, 5); t ~ lognormal(1, 0.3); e[24] ~ normal(m, t); y ~ normal(e, x)", x=X, y=Y)
    assert is_standard_normal((fit.predict()["y"] - fit["e"]) / X)
    new = fit.predict({"x": [1, 4]})["y"]
    assert is_standard_normal((new - fit["m"][:, None]) / np.hypot(fit["t"][:, None], [1, 4]))


def test_a_new_row_draws_its_own_class():
    fit = fitted("b ~ normal(0, 9); z[24] ~ bernoulli(0.3); y ~ normal(b * x + 100 * z, 1)", x=X, y=Y)
    assert (fit.predict({"x": np.zeros(24)})["y"] > 50).mean() == pytest.approx(0.3, abs=0.01)


def test_a_series_is_extended_by_its_length():
    model = "s ~ lognormal(0, 0.3); z[T] ~ normal(0, 1); h[0] = s * z[0]; y ~ normal(h, 1)"
    fit = fitted(model + "; h[t] = h[t - 1] + s * z[t] for t in range(1, T)", y=U[:5], T=5)
    predicted = fit.predict({"T": 8}, keep=["h", "y"])
    assert_allclose(predicted["h"][:, :5], fit["h"])
    assert is_standard_normal(np.diff(predicted["h"][:, 4:]) / fit["s"][:, None])
    assert is_standard_normal(predicted["y"] - predicted["h"])


def test_an_outcome_that_is_not_sent_feeds_the_next_as_simulated():
    fit = fitted(LINE + "y ~ normal(b * m, 1); m ~ normal(a * x, 2)", x=X, m=X + U, y=Y)
    predicted = fit.predict({"x": [1, 2]})
    assert is_standard_normal(predicted["y"] - fit["b"][:, None] * predicted["m"])
    assert is_standard_normal(fit.predict({"m": [3, 4]}, keep="y")["y"] - np.outer(fit["b"], [3, 4]))
    assert "'x'" in fit.refuses({"m": [3, 4]}).detail


def test_a_transformed_outcome_is_named_by_its_left_side():
    fit = fitted(LINE + "log(y) ~ normal(a + b * x, 0.2)", x=X, y=Y)
    predicted = fit.predict({"x": [2, 3]}, derive="back = exp(`log(y)`)")
    assert_allclose(predicted["back"], np.exp(predicted["log(y)"]))
    assert "`log(y)`" in fit.refuses(derive="m = mean(y)").detail


def test_truncation_holds_and_censoring_does_not():
    model = "a ~ normal(0, 1); stopped = 1 - event; y ~ normal(a * x, 4, lower=2, right_censored=stopped)"
    fit = fitted(model, x=X, y=Y, event=U > 0)
    for data, x in ((None, X[0]), ({"x": [0.5]}, 0.5)):
        mean = fit["a"] * x
        shares = stats.truncnorm.cdf(fit.predict(data)["y"][:, 0], (2 - mean) / 4, np.inf, mean, 4)
        assert stats.kstest(shares, "uniform").pvalue > 1e-3


def test_imputed_predictors_and_stored_random_quantities_are_read_from_the_fit():
    model = LINE + "x ~ normal(5, 2); y ~ normal(a + b * x, 1); r = random(normal(a, 1))"
    fit = fitted(model, x=[None, *X[1:].tolist()], y=Y)
    predicted = fit.predict(derive="again = r")
    assert_allclose(predicted["again"], fit["r"])
    assert is_standard_normal(predicted["y"][:, 0] - fit["a"] - fit["b"] * fit["x"][:, 0])
    assert is_standard_normal(fit.predict({"x": [3]})["y"][:, 0] - fit["a"] - fit["b"] * 3)


def test_a_matrix_and_a_model_with_no_predictor_take_their_rows_from_the_new_data():
    fit = fitted("b[2] ~ normal(0, 9); y ~ normal(X @ b, 1); w ~ poisson(exp(b[0]))", X=np.c_[X, U], y=Y, w=[3, 9])
    predicted = fit.predict({"X": [1, 2], "w": [None] * 3})
    assert is_standard_normal(predicted["y"][:, 0] - fit["b"] @ [1, 2])
    assert predicted["w"].shape == (1600, 3)


@pytest.mark.parametrize(
    ("data", "pointer", "words"),
    [
        ({"x": [1] * 24}, "/data", "need the column 'u'"),
        ({"x": [1], "U": [1]}, "/data", "misspelt as 'U'"),
        ({"X": [1]}, "/data", "Did you mean 'x'"),
        ({"x": [1, None], "u": 0}, "/data/x/1", "null"),
        ({"x": [1, "two"], "u": 0}, "/data/x/1", "two"),
        ({"x": [1, 2], "u": [1, 2, 3]}, "/data/u", "has 3 rows"),
        ({"x": [], "u": []}, "/data/x", "one or more rows"),
    ],
)
def test_new_rows_are_never_mixed_with_the_fitted_ones(data, pointer, words):
    problem = fitted(LINE + "y ~ normal(a * u + b * x, 1)", x=X, u=U, y=Y).refuses(data)
    assert problem.pointer == pointer
    assert words in problem.detail


def test_a_series_that_reads_its_own_past_is_forecast_by_a_recurrence_in_derive():
    fit = fitted("a ~ uniform(-1, 1); s ~ half_normal(3); y[1:] ~ normal(a * y[:-1], s)", y=Y)
    start = ["z = random(normal(zeros(5), s))", "next[0] = a * `data.y`[-1] + z[0]"]
    ahead = fit.predict(derive=[*start, "next[t] = a * next[t - 1] + z[t] for t in range(1, 5)"])["next"][:, 4]
    a, s = fit["a"], fit["s"]
    assert is_standard_normal((ahead - a**5 * Y[-1]) / (s * np.sqrt((1 - a**10) / (1 - a**2))))


def test_a_summary_that_only_reports_is_of_the_new_rows():
    model = "n = len(y); mu = a * ones(n) + b * x; y ~ normal(mu, 1); pooled = sum(u * mu) / sum(u); each = sum(mu) / n"
    fit = fitted(LINE + model, x=X, u=U + 2, y=Y)
    predicted = fit.predict({"x": [0, 4], "u": [1, 3]}, keep=["pooled", "each"])
    assert_allclose(predicted["pooled"], fit["a"] + 3 * fit["b"])
    assert_allclose(predicted["each"], fit["a"] + 2 * fit["b"])


def test_tables_of_one_length_are_told_apart():
    fit = fitted(LINE + "y ~ normal(a * x, 1); w ~ normal(b * u, 1)", x=X, y=Y, u=U, w=X)
    predicted = fit.predict({"x": [1, 2]})
    assert (predicted["y"].shape[1], predicted["w"].shape[1]) == (2, 24)


def test_groups_by_position_keep_their_draws_when_more_are_added():
    fit = fitted(
        "t ~ lognormal(0, 0.2); e[J] ~ normal(u, t); y ~ normal(e[at], 9)", J=4, u=U[:4], at=np.arange(24) % 4, y=Y
    )
    predicted = fit.predict({"u": [*U[:4], 7], "at": [4, 1]}, keep=["e", "y"])
    assert_allclose(predicted["e"][:, :4], fit["e"])
    assert is_standard_normal((predicted["e"][:, 4] - 7) / fit["t"])


def test_a_long_chain_of_definitions_is_read():
    chain = "; ".join(f"m{step + 1} = m{step} + 1" for step in range(400))
    fit = fitted(f"a ~ normal(0, 1); m0 = a * x; {chain}; y ~ normal(m400, 1)", x=X[:2], y=[400, 401])
    assert_allclose(fit.predict({"x": 2}, keep="m400")["m400"][:, 0], 2 * fit["a"] + 400)
