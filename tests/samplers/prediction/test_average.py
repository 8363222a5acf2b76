import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from drawbridge.samplers.compiler.graph import constant, evaluate
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS
from drawbridge.samplers.prediction import means
from tests.fits import Fitted

RNG = np.random.default_rng(3)
X, T, N = RNG.normal(size=60), RNG.integers(0, 2, 60), RNG.integers(1, 9, 60)
SITE, G = np.array(["east", "west"])[RNG.integers(0, 2, 60)], np.arange(60) % 6
DATA = {"x": X, "t": T, "n": N, "site": SITE, "y": 1 * (RNG.random(60) < expit(X + T))}
SHORT = {"sampler": {"draws": 200}}


@pytest.fixture(scope="module", params=["family", "custom"])
def logistic(request):
    """The fit, and each draw's probability on any rows."""
    if request.param == "family":
        fit = Fitted("regression", DATA, options=SHORT, formula="y ~ center(x) + t", likelihood="bernoulli")
        a, b, c = (fit[name][:, None] for name in ("Intercept", "center(x)", "t"))
    else:
        model = "b[3] ~ normal(0, 2); y ~ bernoulli(logit=b[0] + b[1] * (x - mean(x)) + b[2] * t)"
        fit = Fitted("custom", DATA, options=SHORT, model=model)
        a, b, c = fit["b"].T[:, :, None]
    return fit, lambda x, t: expit(a + b * (x - X.mean()) + c * t), b


def test_averages_contrasts_and_slopes_match_numpy_draw_by_draw(logistic):
    fit, p, b = logistic
    assert_allclose(fit.predict(average={})["average"], p(X, T).mean(axis=1))
    assert_allclose(fit.predict(average={"slope": "x"})["slope"], (b * p(X, T) * (1 - p(X, T))).mean(axis=1), 1e-4)
    both = fit.predict(average={"by": "site", "weights": "n", "set": {"t": [0, 1]}}, derive="gain = contrast > 0")
    assert {"average[east,0]", "contrast[west,1]", "gain[west,1]"} <= both.rows.keys()
    west = N * (SITE == "west")
    assert_allclose(both["contrast"][:, 1, 0], (p(X, 1) - p(X, 0)) @ west / west.sum())
    assert_allclose(fit.predict(average={"set": {"x": [2]}})["average"][:, 0], p(2, T).mean(axis=1))


def test_new_rows_are_poststratified_without_the_column_that_is_set(logistic):
    fit, p, _ = logistic
    new = fit.predict({"x": [0, 1], "people": [1, 3]}, average={"weights": "people", "set": {"t": [1, 0]}})
    assert_allclose(new["average"][:, 0], p(np.array([0, 1]), 1) @ [0.25, 0.75])
    assert not [each for each in new.result.warnings if "people" in each.message]


@pytest.mark.parametrize(
    ("data", "average", "pointer"),
    [
        (None, {"by": "sight"}, "/average/by"),
        (None, {"slope": "n"}, "/average/slope"),
        (None, {"set": {"n": [1, 2]}}, "/average/set"),
        (None, {"set": {"t": [1, 1]}}, "/average/set/t"),
        ({"x": [1, 2], "t": 0}, {"by": "site"}, "/average/by"),
        ({"x": [1, 2], "t": 0, "w": [1, -1]}, {"weights": "w"}, "/data/w/1"),
        ({"x": [1, 2], "t": 0, "w": [0, 0]}, {"weights": "w"}, "/average/weights"),
    ],
)
def test_an_average_that_has_no_meaning_is_refused(logistic, data, average, pointer):
    assert logistic[0].refuses(data, average=average).pointer == pointer


def test_rows_far_outside_the_fitted_range_are_flagged(logistic):
    assert "extrapolation" not in logistic[0].predict({"x": X.max() + 0.1, "t": 0}).codes
    assert "extrapolation" in logistic[0].predict({"x": [0, 50], "t": 0}).codes
    assert "extrapolation" in logistic[0].predict(average={"set": {"t": [0, 9]}}).codes


def test_a_step_adds_nothing_to_a_slope_and_a_new_group_is_the_same_in_each_setting():
    data = {"n": N, "g": G, "y": N + G + X}
    fit = Fitted("regression", data, options=SHORT, formula="y ~ n + I(n > 4) + (1 | g)")
    assert_allclose(fit.predict(average={"slope": "n"})["slope"], fit["n"], 1e-4)
    assert_allclose(fit.predict({"g": "new"}, average={"set": {"n": [1, 2]}})["contrast"][:, 0], fit["n"])


@pytest.mark.parametrize("groups", ["(x | g)", "(1 | site/g)", "(x || g)"])
def test_without_group_effects_a_family_needs_no_group_column(groups):
    fit = Fitted("regression", DATA | {"g": G, "y": G + X * T}, options=SHORT, formula=f"y ~ x + {groups}")
    for data, x in (({"x": [2, 3]}, [2, 3]), ({"x": 2, "g": 1, "site": "west"}, [2]), (None, X)):
        predicted = fit.predict(data, group_effects=False)
        assert_allclose(predicted["y_mean"], fit["Intercept"][:, None] + np.outer(fit["x"], x), atol=1e-9)
        assert "new_groups" not in predicted.codes


@pytest.mark.parametrize(
    "effects",
    ["e[g] ~ normal(a, s); mu = e[g]", "z[g] ~ normal(0, 1); mu = a + s * z[g]", "e[6] ~ normal(a, s); mu = e[g]"],
)
def test_without_group_effects_a_custom_model_has_its_centre(effects):
    model = f"a ~ normal(0, 5); s ~ lognormal(0, 0.3); {effects}; y ~ normal(mu + x, 1)"
    fit = Fitted("custom", {"x": X, "g": G, "y": G + X}, options=SHORT, model=model)
    assert_allclose(fit.predict({"x": [1, 3]}, group_effects=False, average={})["average"], fit["a"] + 2)


@pytest.fixture(scope="module")
def any_fit():
    return Fitted("normal", None, mean=0, sd=1)


@pytest.mark.parametrize("name", means._MEANS)
def test_each_mean_is_that_of_the_distributions_draws(any_fit, name):
    entry = DISTRIBUTIONS[name]
    given = {slot.name: slot.example for slot in entry.slots}
    (mean,) = evaluate([means.mean_of(entry(**{key: constant(each) for key, each in given.items()}))], {})
    draws = any_fit.predict(derive=f"r = random({name}({', '.join(map(str, given.values()))}))", keep="r")["r"]
    assert (abs(draws.mean(axis=0) - mean) < 4.5 * draws.std(axis=0) / np.sqrt(len(draws))).all()


@pytest.mark.parametrize(
    "law",
    [
        "normal(m, 2, lower=0, upper=3)",
        "hurdle(0.3, poisson(exp(m)))",
        "zero_inflated(0.3, poisson(exp(m)))",
        "mixture([0.2, 0.8], normal([m, 5], 1))",
    ],
)
def test_the_mean_of_a_composite_is_that_of_its_draws(law):
    fit = Fitted("custom", {"y": [0, 1, 2, 1]}, model=f"m ~ normal(0, 1); y ~ {law}")
    gaps = fit.predict(average={}, derive="gap = mean(y) - average")["gap"]
    assert abs(gaps.mean()) < 4.5 * gaps.std() / np.sqrt(len(gaps))
