import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tests.fits import Fitted, refusal
from tests.r import run_r

RNG, ROWS = np.random.default_rng(4), 400
X, Z, NOISE = RNG.random(ROWS), RNG.gamma(2, size=ROWS), RNG.normal(0, 0.4, ROWS)
G, WAVE = np.array(list("ab"))[np.arange(ROWS) % 2], np.sin(2 * np.pi * X)
NEW = {"x": np.linspace(0.05, 0.95, 8), "z": np.linspace(0.5, 4, 8), "g": np.array(list("ab") * 4)}
MODELS = {
    "s(x) + s(z)": ("normal", 's(x, bs="cr", k=20) + s(z, bs="cr", k=20)', WAVE + np.sqrt(Z) + NOISE),
    "s(x, by=g)": ("normal", 'g + s(x, by=g, bs="cr", k=20)', np.where(G == "a", WAVE, X**2) + NOISE),
    "s(x, by=z)": ("normal", 's(x, by=z, bs="cr", k=20)', Z * WAVE + NOISE),
    's(x, bs="cc")': ("poisson", 's(x, bs="cc", k=20)', RNG.poisson(np.exp(1 + WAVE))),
    "s(x, k=8) + z": ("binomial", 's(x, bs="cr", k=8) + z', RNG.random(ROWS) < expit(2 * WAVE)),
}


def smooth(right, y, data=None, options=None, **params):
    data = {"y": y, "x": X, "z": Z, "g": G} | (data or {})
    return Fitted("regression", data, None, options, formula=f"y ~ {right}", **params)


@pytest.fixture(scope="module")
def mgcv():
    code = """
        lapply(given$models, function(model) {
            data <- data.frame(given$data, y = as.numeric(model$y), stringsAsFactors = TRUE)
            fit <- gam(as.formula(model$formula), model$family, data, method = "REML")
            lapply(predict(fit, as.data.frame(given$new), "response", se.fit = TRUE, unconditional = TRUE), as.vector)
        })
    """
    models = {
        right: {"family": family.replace("normal", "gaussian"), "formula": f"y ~ {theirs}", "y": y}
        for right, (family, theirs, y) in MODELS.items()
    }
    return run_r(code, {"models": models, "data": {"x": X, "z": Z, "g": G}, "new": NEW}, ["mgcv"])


@pytest.mark.needs("Rscript")
@pytest.mark.parametrize("right", MODELS)
def test_predictions_agree_with_mgcv(right, mgcv):
    fit = smooth(right, MODELS[right][2], likelihood=MODELS[right][0], options={"loo": True})
    assert fit.codes == []
    means, errors = fit.predict(NEW)["y_mean"], np.array(mgcv[right]["se.fit"])
    assert np.abs((means.mean(0) - mgcv[right]["fit"]) / errors).max() < 0.7
    assert_allclose(means.std(0), errors, rtol=0.3)


def test_new_rows_use_the_fits_own_basis_and_go_on_straight():
    fit = smooth("s(x) + ns(z, 3) + bs(u, 5)", WAVE + NOISE, {"u": Z * X})
    some = fit.predict({"x": X[:2], "z": Z[:2], "u": (Z * X)[:2]}, draws=20, group_effects=False)
    assert_allclose(some["y_mean"], fit.predict(draws=20)["y_mean"][:, :2])
    far = fit.predict({"x": [2, 3, 4], "z": [30, 40, 50], "u": 1}, draws=20)
    assert_allclose(np.diff(far["y_mean"], 2), 0, atol=1e-8)
    assert "extrapolation" in far.codes
    slope = fit.predict({"x": 0.5, "z": 1, "u": 1}, average={"slope": "x"})["slope"]
    assert slope.mean() == pytest.approx(-2 * np.pi, abs=3.5 * slope.std())
    assert "highest near 0.2" in fit.result.answer


def test_a_cycle_of_whole_numbers_does_not_merge_its_ends():
    day = np.arange(ROWS) % 7 + 1
    means = smooth('s(day, bs="cc")', day + NOISE, {"day": day}).predict({"day": [1, 7, 8, -7]})["y_mean"].mean(0)
    assert_allclose(means, [1, 7, 1, 7], atol=0.2)
    means = smooth('s(x, bs="cc", period=2)', X + NOISE).predict({"x": [0.5, 2.5]}, draws=20)["y_mean"]
    assert_allclose(means[:, 0], means[:, 1])


def test_units_and_origin_do_not_matter():
    fits = [smooth("s(x)", unit * (WAVE + NOISE), {"x": (X + 2000) / unit}) for unit in (1, 1e-9)]
    base, scaled = (fit.predict()["y_mean"] for fit in fits)
    assert np.abs((scaled.mean(0) * 1e9 - base.mean(0)) / base.std(0)).max() < 0.2


def test_a_smooth_serves_in_another_parameters_formula():
    fit = smooth("1", np.exp(WAVE) * NOISE, formulas={"sigma": "~ s(x)"})
    assert_allclose(fit.predict({"x": [0.25, 0.75]})["y"].std(0), 0.4 * np.exp([1, -1]), rtol=0.25)


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("s(x, z)", "one predictor"),
        ("s(x):g", "by=g"),
        ("(s(x) | g)", "before '|'"),
        ("s(g)", "used as numbers"),
        ("s(x > 0.5)", "distinct values"),
        ('s(g, bs="re")', "(1 | g)"),
        ("s(x, k=1)", "from 3"),
        ("s(x, period=1)", "cc"),
        ("s(x, by=factor(z))", "limit"),
        ("log(s(x))", "term of its own"),
        ("ns(floor(z / 4), 4)", "ties"),
        ("bs(x, 2)", "from 3"),
        ("ns(x, knots=z)", "takes numbers"),
    ],
)
def test_refusals(right, words):
    assert words in refusal("regression", {"y": NOISE, "x": X, "z": Z, "g": G}, formula=f"y ~ {right}").detail


@pytest.mark.needs("Rscript")
def test_new_yorks_ozone_agrees_with_mgcv():
    code = """
        air <- na.omit(airquality)
        fit <- gam(Ozone ~ s(Temp, bs="cr", k=20) + s(Wind, bs="cr", k=20), Gamma("log"), air, method = "REML")
        c(as.list(air), lapply(predict(fit, se.fit = TRUE, unconditional = TRUE), as.vector))
    """
    air = run_r(code, {}, ["mgcv"])
    fit = Fitted("regression", air, formula="Ozone ~ s(Temp) + s(Wind)", likelihood="gamma")
    linear = np.log(fit.predict(keep="Ozone_mean")["Ozone_mean"])
    assert np.abs((linear.mean(0) - air["fit"]) / air["se.fit"]).max() < 0.7
    assert_allclose(linear.std(0), air["se.fit"], rtol=0.3)


@pytest.mark.parametrize("likelihood", ["normal", "poisson"])
def test_fine_waves_are_followed_though_a_straight_line_is_a_peak_too(likelihood):
    rng = np.random.default_rng(7)
    wave = np.sin(50 * np.pi * (x := rng.random(2000)))
    y = rng.normal(wave, 1.8) if likelihood == "normal" else rng.poisson(0.4 * np.exp(wave))
    fit = Fitted("regression", {"x": x, "y": y}, formula="y ~ s(x, k=120)", likelihood=likelihood)
    assert (fit.codes, fit.result.draws) == ([], 1000)
    assert np.corrcoef(fit.predict()["y_mean"].mean(0), wave)[0, 1] > 0.8
