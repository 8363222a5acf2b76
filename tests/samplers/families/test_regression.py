import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from tests.fits import Fitted, checked, is_standard_normal, plain, refusal

RNG = np.random.default_rng(1)
X, NOISE = RNG.normal(1, 1, 400), RNG.normal(size=400)
G, SIZE = np.array(["Köln", "北京", "a;b`#"])[np.arange(400) % 3], RNG.integers(1, 30, 400)
ETA = 0.3 + 0.7 * X - 0.5 * (G == "北京")
DATA = {"y": ETA + NOISE, "x": X, "g": G, "n": SIZE}
TRUTH = {"Intercept": 0.3, "x": 0.7, "g[北京]": -0.5, "g[a;b`#]": 0}
SUCCESSES = RNG.binomial(SIZE, expit(ETA))


def regression(formula, data=DATA, **params):
    return Fitted("regression", data, formula=formula, **params)


@pytest.mark.parametrize(
    ("likelihood", "formula", "y", "own"),
    [
        ("normal", "y ~ x + g + offset(n)", ETA + SIZE + 2 * NOISE, {"sigma": 2}),
        ("student_t", "y ~ x + g", ETA + RNG.standard_t(3, 400) / 2, {"sigma": 0.5, "df": 3}),
        ("bernoulli", "y ~ x + g", RNG.random(400) < expit(ETA), {}),
        ("binomial", "y | trials(n) ~ x + g", SUCCESSES, {}),
        ("binomial", "cbind(y, n - y) ~ x + g", SUCCESSES, {}),
        ("poisson", "y ~ x + g + offset(log(n))", RNG.poisson(SIZE * np.exp(ETA)), {}),
        ("negative_binomial", "y ~ x + g", RNG.negative_binomial(3, 3 / (3 + np.exp(ETA))), {"dispersion": 3}),
        ("gamma", "y ~ x + g", RNG.gamma(4, np.exp(ETA) / 4), {"shape": 4}),
        ("lognormal", "y ~ x + g", np.exp(ETA + NOISE / 2), {"sigma": 0.5}),
        ("beta", "y ~ x + g", RNG.beta(20 * expit(ETA), 20 * expit(-ETA)), {"precision": 20}),
    ],
)
def test_each_likelihood_recovers_its_values_and_predicts_its_mean(likelihood, formula, y, own):
    fit = regression(formula, DATA | {"y": y}, likelihood=likelihood)
    fit.recovers(TRUTH | own)
    assert fit.codes == []
    predicted = fit.predict({name: (DATA | {"y": y})[name][:3] for name in DATA})
    errors = predicted["y"] - predicted["y_mean"]
    assert (abs(errors.mean(axis=0)) < 4.5 * errors.std(axis=0) / np.sqrt(len(errors))).all()
    assert (predicted["y"].std(axis=0) > 2 * predicted["y_mean"].std(axis=0)).all()


def test_ratings_recover_their_cutpoints_and_are_predicted_as_sent():
    ranks = np.digitize(ETA - 0.3 + RNG.logistic(size=400), [-1, 0.5, 2])
    fit = regression("y ~ x + g", DATA | {"y": 10 * ranks + 10}, likelihood="ordinal")
    fit.recovers({"x": 0.7, "cutpoints[0]": -1, "cutpoints[1]": 0.5, "cutpoints[2]": 2})
    predicted = fit.predict({"x": 2, "g": "Köln"})
    shares = np.diff(expit(fit["cutpoints"] - 2 * fit["x"][:, None]), prepend=0, append=1)
    assert_allclose(predicted["y_probability"][:, 0], shares)
    assert_allclose(predicted["y_mean"][:, 0], shares @ [10, 20, 30, 40])
    assert (predicted["y"] == [10, 20, 30, 40]).mean(axis=0) == pytest.approx(shares.mean(axis=0), abs=0.035)
    levels = ["poor", "fair", "good", "great"]
    named = regression("y ~ x + g", DATA | {"y": np.array(levels)[ranks]}, likelihood="ordinal", levels=levels)
    assert_allclose(named["x"], fit["x"])


def test_flat_priors_give_the_closed_form_for_the_fit_and_for_a_new_row():
    x, y = X[:15] + 2000, DATA["y"][:15]
    priors = {"(Intercept)": "flat()", "X": "flat()", "sigma": "lognormal(0, 100)"}
    fit, line = regression("y ~ x", {"x": x, "y": y}, priors=priors), stats.linregress(x, y)
    widening = stats.t(13).std()
    fit.matches("x", line.slope, widening * line.stderr)
    fit.matches("Intercept", line.intercept, widening * line.intercept_stderr)
    variance = line.stderr**2 * (15 * x.var() + x.var() + (2005 - x.mean()) ** 2)
    fit.predict({"x": 2005}).matches("y[0]", line.intercept + 2005 * line.slope, widening * np.sqrt(variance))


def test_loo_is_that_of_the_same_model_written_by_hand():
    options, priors = {"loo": True}, {"Intercept": "normal(0, 9)", "x": "normal(0, 9)", "sigma": "half_normal(2)"}
    model = "a ~ normal(0, 9); b ~ normal(0, 9); s ~ half_normal(2); log(n) ~ normal(a + b * x, s)"
    ours, theirs = (
        regression("log(n) ~ x", options=options, priors=priors),
        Fitted("custom", DATA, None, options, model=model),
    )
    assert ours.result.loo.elpd == pytest.approx(theirs.result.loo.elpd, abs=0.3)
    assert (ours.store.pointwise.sides, ours.store.pointwise.digest) == (["log(n)"], theirs.store.pointwise.digest)


def test_a_prior_applies_to_the_coefficient_as_reported():
    fit = regression("y ~ x + g", priors={"Intercept": "normal(5, 1e-4)", "g[北京]": "normal(-3, 1e-4)"})
    assert (fit.rows["Intercept"].mean, fit.rows["g[北京]"].mean) == pytest.approx((5, -3), abs=1e-4)
    assert fit.rows["g[a;b`#]"].sd > 0.05
    assert "reference level: Köln" in " ".join(fit.result.model)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e12, 1), (1e-12, 1e9), (1, 1e-15)])
def test_units_change_only_the_units_of_coefficients(x_unit, y_unit):
    base, scaled = regression("y ~ x * g"), regression("y ~ x * g", DATA | {"x": X * x_unit, "y": DATA["y"] * y_unit})
    for name, row in base.rows.items():
        unit = y_unit / (x_unit if name.startswith("x") else 1)
        assert scaled.rows[name].mean / unit == pytest.approx(row.mean, abs=0.15 * row.sd)
        assert scaled.rows[name].sd / unit == pytest.approx(row.sd, rel=0.1)


def test_default_priors_leave_powers_of_uncentred_years_alone():
    year = 2000 + np.arange(400) % 25
    fit = regression("y ~ year + I(year^2)", {"year": year, "y": 0.1 * (year - 2012) ** 2 + NOISE})
    fit.recovers({"I(year^2)": 0.1, "sigma": 1})


def test_a_factor_of_many_levels_matches_least_squares():
    level = np.arange(400) % 20
    fit = regression("y ~ x + factor(level)", {"y": DATA["y"] + level, "x": X, "level": level})
    design = np.c_[np.ones(400), X, np.eye(20)[level][:, 1:]]
    exact = np.linalg.lstsq(design, DATA["y"] + level)[0]
    for name, value in (("Intercept", exact[0]), ("x", exact[1]), ("level[19]", exact[-1])):
        fit.matches(name, value)
    expected = fit["Intercept"][:, None] + np.c_[0 * fit["x"], fit["level"][:, 6]]
    assert_allclose(fit.predict({"x": 0, "level": [0, 7]})["y_mean"], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("formula", "data", "likelihood", "code"),
    [
        ("y ~ x", {"y": X > 1}, "bernoulli", "separation"),
        ("y ~ x + g", {"y": SIZE * (G != "北京")}, "poisson", "separation"),
        ("y ~ x", {"y": np.digitize(X, [0, 1])}, "ordinal", "separation"),
        ("y ~ x + w", {"w": 2 * X + 1}, "normal", "collinear_columns"),
        ("y ~ x + w", {"w": np.full(400, 0.1)}, "normal", "collinear_columns"),
        ("y ~ x + w", {"w": ["same"] * 400}, "normal", "collinear_columns"),
        ("y ~ x + w", {"w": ["Oslo", "oslo"] * 200}, "normal", "doubtful_labels"),
        ("y ~ x + factor(w)", {"w": [1, 2, 3, "NA"] * 100}, "normal", "missing_data"),
        ("y ~ x", {"y": 2 * X + 1}, "normal", "perfect_fit"),
    ],
)
def test_degenerate_data_give_a_finite_answer_and_a_warning(formula, data, likelihood, code):
    fit = regression(formula, DATA | data, likelihood=likelihood)
    assert fit.result.converged
    assert code in fit.codes
    assert abs(fit.rows["x"].mean) + fit.rows["x"].sd < 100


def test_new_rows_reuse_the_fits_contrasts_and_constants():
    fit = regression("log(n) ~ poly(x, 2) + g + scale(y) + I(y > median(y))")
    own, some = fit.predict(draws=50), [7, 4]
    new = fit.predict([{name: plain(DATA)[name][row] for name in "xyg"} for row in some], draws=50)
    assert_allclose(new["log(n)_mean"], own["log(n)_mean"][:, some])
    assert is_standard_normal((own["log(n)"] - own["log(n)_mean"]) / fit["sigma"][::20, None])
    for data, pointer in (
        ({"g": ["Köln", "Koln"]}, "/data/g/1"),
        ({"x": [1, None]}, "/data/x/1"),
        ({"x": "a"}, "/data/x"),
    ):
        assert fit.refuses({"x": 1, "y": 1, "g": "Köln"} | data).pointer == pointer
    assert "no column 'g'" in fit.refuses({"x": 1, "y": 1}).detail


def test_rows_with_nulls_are_left_out_and_keep_their_numbers():
    data = {
        "y": [1, 2, None, 4.5, 5, 7, 6],
        "x": [1, "NA", 3, 4, 5, 6, 7],
        "w": [None, 1, 1, 1, 1, 1, 1],
        "v": list(range(7)),
    }
    fit = Fitted("regression", data, derive="total = x * sum(v)", formula="y ~ x")
    assert_allclose(fit["x"], regression("y ~ x", {"y": [1, 4.5, 5, 7, 6], "x": [1, 4, 5, 6, 7]})["x"])
    assert_allclose(fit["total"], 18 * fit["x"])
    assert "missing_data" in fit.codes
    assert list(fit.predict(keep="y").rows) == ["y[0]", "y[3]", "y[4]", "y[5]", "y[6]"]


def test_tables_as_users_send_them_give_the_same_draws():
    clean = {"y": (ETA + NOISE > 1)[:40] * 1, "x": X[:40], "g": G[:40], "f": (SIZE[:40] > 9) * 1}
    expected = regression("y ~ x + g + f", clean, likelihood="bernoulli")["x"]
    columns = plain(clean)
    as_text = {name: [f" {cell} " for cell in cells] for name, cells in columns.items()}
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    for data in (
        as_text,
        rows,
        [{name: [cell] for name, cell in row.items()} for row in rows],
        {"\ufeffY": np.where(clean["y"], "Yes", "no"), "x ": clean["x"], "g": clean["g"], "f": clean["f"] > 0},
    ):
        assert np.array_equal(regression("y ~ x + g + f", data, likelihood="Bernoulli")["x"], expected)


@pytest.mark.parametrize(
    "name",
    [
        "Sepal.Length",
        "price ($)",
        "体重",
        "2024",
        "in",
        "pi",
        "target",
        "coefficients",
        "a;b # c",
        "it's",
        "None",
        "exp",
    ],
)
def test_any_column_name_serves_as_outcome_predictor_or_group(name):
    for formula, data, reported in (
        ("`{}` ~ x", {name: X + NOISE, "x": X}, "x"),
        ("y ~ `{}`", {"y": NOISE, name: X}, name.replace("None", "None_")),
        ("y ~ (x | `{}`)", {"y": NOISE, "x": X, name: G}, f"{name}_x_sd"),
    ):
        assert reported in [each.name for each in checked("regression", data, formula=formula.format(name)).variables]


def test_a_column_named_like_a_parameter_is_renamed_with_a_warning():
    fit = regression("Intercept ~ sigma", {"Intercept": 3 * X + NOISE, "sigma": X})
    fit.recovers({"sigma_": 3, "sigma": 1})
    assert fit.codes == ["renamed", "renamed"]


@pytest.mark.parametrize(
    ("data", "params", "pointer", "words"),
    [
        ({"x": [1, 2.5, "n/k", 4]}, {}, "/data/x/2", "n/k"),
        ({"x": ["1,5", "2,5", "3", "4,25"]}, {}, "/data/x/0", "1,5"),
        ({"x": [1, 2, 3]}, {}, "/data/x", "3 rows"),
        ({"y": [1]}, {}, "/data/x", "4 rows"),
        ({"x": {"0": 1, "1": 2}}, {}, "/data/x", "object"),
        ({"x": [None] * 4}, {}, "/data", "Every row"),
        ({"x": [1, 0, 2, 3]}, {"formula": "y ~ log(x)"}, "/data/x/1", "infinite"),
        ({"x": [1e-200, 0, 2e-200, 3e-200]}, {}, "/params/formula", "other units"),
        ({"y": list("abab")}, {}, "/data/y/0", "bernoulli"),
        ({"y": [0, 1, 2, 1]}, {"likelihood": "bernoulli"}, "/data/y/2", "0 or 1"),
        ({"y": [0, 1.5, 2, 1]}, {"likelihood": "poisson"}, "/data/y/1", "whole number"),
        ({"y": [1, 1, 0, 1]}, {"likelihood": "gamma"}, "/data/y/2", "above 0"),
        ({}, {"likelihood": "beta"}, "/data/y/0", "below 1"),
        ({}, {"likelihood": "binomial", "formula": "y | trials(x) ~ 1"}, "/data/y/1", "at most"),
        ({"y": list("abab")}, {"likelihood": "ordinal"}, "/params", "levels"),
        ({"y": list("abcb")}, {"likelihood": "ordinal", "levels": ["b", "a"]}, "/data/y/2", "unknown level"),
        ({}, {"levels": [1, 2]}, "/params/levels", "ordinal"),
        ({}, {"likelihood": "gaussian"}, "/params/likelihood", "Did you mean 'normal'"),
        ({}, {"likelihood": "negbinomial"}, "/params/likelihood", "Did you mean 'negative_binomial'"),
        ({"x": list("abcd")}, {}, "/params/formula", "identifier"),
        ({}, {"formula": "y ~ Q('x')"}, "/params/formula", "backticks"),
        ({}, {"priors": {"sgima": "half_normal(1)"}}, "/params/priors/sgima", "Did you mean 'sigma'"),
        ({}, {"priors": {"x": "normal(0, -1)"}}, "/params/priors/x", "sd"),
        ({}, {"priors": {"x": "normal(0, wide)"}}, "/params/priors/x", "wide"),
        ({}, {"priors": {"x": "poisson(1)"}}, "/params/priors/x", "continuous"),
        ({}, {"priors": {"x": "normal(0, 1); y = 2"}}, "/params/priors/x", "One distribution"),
        ({}, {"priors": {"sigma": "uniform(-1, 1)"}}, "/params/priors/sigma", "below 0"),
    ],
)
def test_a_refusal_points_at_the_users_own_input(data, params, pointer, words):
    problem = refusal("regression", {"y": [1, 3, 2, 5], "x": [1, 2, 3, 4]} | data, **{"formula": "y ~ x"} | params)
    assert problem.pointer == "/target" + pointer
    assert words in problem.detail
    assert "statement" not in problem.detail or "priors" in pointer
