import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.fits import Fitted, checked, is_standard_normal, refusal

RNG = np.random.default_rng(2)
G, X, Z = np.arange(1200) % 60, RNG.normal(1, 1, 1200), RNG.normal(size=1200)
COVARIANCE = np.array([[1, 0.36, 0], [0.36, 0.36, -0.12], [0, -0.12, 0.16]])
U = RNG.multivariate_normal(np.zeros(3), COVARIANCE, 60)
NOISE = RNG.normal(0, 0.5, 1200)
DATA = {"y": 2 + U[G, 0] + (1 + U[G, 1]) * X + NOISE, "x": X, "g": G}


@pytest.fixture(scope="module")
def slopes():
    return Fitted("regression", DATA, formula="y ~ x + (1 + x | g)")


def test_correlated_slopes_are_recovered(slopes):
    slopes.recovers(
        {"Intercept": 2, "x": 1, "sigma": 0.5, "g_Intercept_sd": 1, "g_x_sd": 0.6, "g_Intercept_x_cor": 0.6}
    )
    slopes.recovers({"g_Intercept[7]": U[7, 0], "g_x[7]": U[7, 1]})


def test_three_correlated_effects_are_recovered_under_a_prior_on_the_intercepts():
    data = DATA | {"y": DATA["y"] + U[G, 2] * Z, "z": Z}
    fit = Fitted("regression", data, formula="y ~ x + z + (x + z | g)", priors={"g_Intercept_sd": "half_normal(2)"})
    fit.recovers(
        {"g_Intercept_sd": 1, "g_z_sd": 0.4, "g_Intercept_x_cor": 0.6, "g_Intercept_z_cor": 0, "g_x_z_cor": -0.5}
    )


def test_uncentred_years_give_the_same_slopes(slopes):
    years = Fitted("regression", DATA | {"x": X + 2000}, formula="y ~ x + (1 + x | g)")
    for name in ("x", "g_x_sd", "g_x[3]"):
        assert years.rows[name].mean == pytest.approx(slopes.rows[name].mean, abs=0.2 * slopes.rows[name].sd)
    assert "center(x)" in refusal("regression", DATA | {"x": X + 2000}, formula="y ~ (x || g)").detail
    assert checked("regression", DATA | {"x": X + 2000}, formula="y ~ (I(x) || g)").notices[0].code == "uncentred_slope"


@pytest.mark.parametrize(("terms", "second"), [("(1 | g) + (1 | h)", "h"), ("(1 | h / g)", "h:g")])
def test_known_spreads_give_the_closed_form(terms, second):
    g, h, y = G[:90] % 5, np.arange(90) // 15, DATA["y"][:90]
    first, cells = ("g", [g, h]) if second == "h" else ("h", [h, 5 * h + g])
    pinned = {f"{first}_Intercept_sd": 1.0, f"{second}_Intercept_sd": 0.5, "sigma": 2.0}
    priors = {name: f"lognormal(log({value}), 0.001)" for name, value in pinned.items()} | {"Intercept": "normal(0, 3)"}
    fit = Fitted("regression", {"y": y, "g": g, "h": h}, formula=f"y ~ {terms}", priors=priors)
    blocks = [np.ones((90, 1)), *(np.eye(each.max() + 1)[each] for each in cells)]
    sds, design = np.repeat([3, 1, 0.5], [each.shape[1] for each in blocks]), np.hstack(blocks)
    covariance = np.linalg.inv(design.T @ design / 4 + np.diag(sds**-2.0))
    names = ["Intercept", *(name for by in (first, second) for name in fit.rows if name.startswith(f"{by}_Intercept["))]
    for name, mean, variance in zip(names, covariance @ design.T @ y / 4, np.diag(covariance), strict=True):
        fit.matches(name, mean, np.sqrt(variance))


def test_many_groups_some_of_one_row_and_uncorrelated_slopes_in_a_logistic_model():
    g = np.minimum(RNG.geometric(0.02, 1200), 150)
    y = RNG.logistic(size=1200) < Z * (1 + RNG.normal(0, 0.7, 151)[g]) + RNG.normal(0, 1, 151)[g]
    fit = Fitted("regression", {"y": y, "z": Z, "g": g}, formula="y ~ z + (z || g)", likelihood="bernoulli")
    fit.recovers({"Intercept": 0, "z": 1, "g_Intercept_sd": 1, "g_z_sd": 0.7})
    assert "g_z[1]" in fit.rows


def test_a_seen_group_keeps_its_effects_and_an_unseen_one_draws_correlated_ones(slopes):
    predicted = slopes.predict({"g": [7, "new", "new", "new", "other"], "x": [3, 0, 1, 2, 0]})
    mean = predicted["y_mean"] - slopes["Intercept"][:, None] - np.outer(slopes["x"], [3, 0, 1, 2, 0])
    assert_allclose(mean[:, 0], slopes["g_Intercept"][:, 7] + 3 * slopes["g_x"][:, 7], atol=1e-9)
    assert_allclose(mean[:, 3] - mean[:, 2], mean[:, 2] - mean[:, 1], atol=1e-9)
    intercept, slope = mean[:, 1] / slopes["g_Intercept_sd"], (mean[:, 2] - mean[:, 1]) / slopes["g_x_sd"]
    correlation = slopes["g_Intercept_x_cor"]
    assert is_standard_normal(intercept)
    assert is_standard_normal((slope - correlation * intercept) / np.sqrt(1 - correlation**2))
    assert abs(np.corrcoef(mean[:, 1], mean[:, 4])[0, 1]) < 0.08
    assert predicted.codes == ["new_groups"]
