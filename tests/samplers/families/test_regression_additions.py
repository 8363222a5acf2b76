"""The wider regression against statsmodels' maximum likelihood, and what each addition predicts."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit, softmax
from statsmodels.miscmodels.ordinal_model import OrderedModel

from drawbridge.samplers.diagnostics.compare import total_with_error
from tests.fits import Fitted, checked, refusal

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")

RNG, ROWS = np.random.default_rng(3), 500
X, NOISE, UNIFORM = RNG.uniform(-1, 1, ROWS), RNG.normal(size=ROWS), RNG.random(ROWS)
DESIGN, G = sm.add_constant(X), np.array(list("abc"))[np.arange(ROWS) % 3]
LINKS = sm.families.links


def regression(y, formula="y ~ x", data=None, options=None, **params):
    return Fitted("regression", {"y": y, "x": X} | (data or {}), None, options, formula=formula, **params)


def agrees(fit, names, estimates, errors=None, within=0.12):
    assert fit.result.converged
    for at, name in enumerate(names):
        row = fit.rows[name]
        assert row.q50 == pytest.approx(estimates[at], abs=0.3 * row.sd), name
        assert errors is None or row.sd == pytest.approx(errors[at], rel=within), name


def is_whole(fit, mean="y_mean"):
    """It has an answer, checks, leave-one-out and an average."""
    assert fit.result.fits_data, fit.result.warnings
    assert "95% interval" in fit.result.answer
    assert 0.5 < fit.result.loo.p_loo < 9
    assert_allclose(fit.predict(average={}, draws=20)["average"], fit.predict(draws=20)[mean].mean(1))


@pytest.mark.parametrize(
    ("likelihood", "link", "family", "y"),
    [
        ("bernoulli", "probit", sm.families.Binomial(LINKS.Probit()), NOISE < X),
        ("bernoulli", "cloglog", sm.families.Binomial(LINKS.CLogLog()), -np.expm1(-np.exp(X)) > UNIFORM),
        ("bernoulli", "log", sm.families.Binomial(LINKS.Log()), np.exp(0.5 * X - 1.2) > UNIFORM),
        ("bernoulli", "identity", sm.families.Binomial(LINKS.Identity()), 0.5 + 0.2 * X > UNIFORM),
        ("poisson", "identity", sm.families.Poisson(LINKS.Identity()), RNG.poisson(5 + 3 * X)),
        ("normal", "log", sm.families.Gaussian(LINKS.Log()), np.exp(1 + X) + NOISE),
        ("gamma", "identity", sm.families.Gamma(LINKS.Identity()), RNG.gamma(4, 5 + 3 * X)),
    ],
)
def test_links(likelihood, link, family, y):
    fit, peer = regression(y, likelihood=likelihood, link=link, options={"loo": True}), sm.GLM(1.0 * y, DESIGN, family)
    peer = peer.fit()
    agrees(fit, ["Intercept", "x"], peer.params, peer.bse)
    is_whole(fit)
    assert fit.predict({"x": 0.5})["y_mean"].mean() == pytest.approx(peer.predict([1, 0.5])[0], rel=0.02)


def test_ordered_probit():
    y = np.digitize(X + NOISE, [-1, 0, 1])
    fit = regression(y, likelihood="ordinal", link="probit", options={"loo": True})
    peer = OrderedModel(y, X, distr="probit").fit(method="bfgs", disp=False)
    agrees(fit, ["x", "cutpoints[0]"], peer.params, peer.bse)
    is_whole(fit)


@pytest.mark.parametrize("is_wide", [False, True])
def test_zero_inflation_with_a_formula_of_its_own(is_wide):
    mean = np.exp(1.5 + 0.5 * X)
    y = RNG.poisson(RNG.gamma(4, mean / 4) if is_wide else mean) * (expit(X - 1) < UNIFORM)
    name = "zero_inflated_negative_binomial" if is_wide else "zero_inflated_poisson"
    fit = regression(y, likelihood=name, formulas={"p_zero": "~ x"}, options={"loo": True})
    peer = (sm.ZeroInflatedNegativeBinomialP if is_wide else sm.ZeroInflatedPoisson)(y, DESIGN, exog_infl=DESIGN)
    peer = peer.fit(maxiter=500, disp=False)
    agrees(fit, ["p_zero_Intercept", "p_zero_x", "Intercept", "x"], peer.params, peer.bse)
    is_whole(fit)
    new = fit.predict({"x": 0.5})
    assert new["y_mean"].mean() == pytest.approx(peer.predict([[1, 0.5]], exog_infl=[[1, 0.5]])[0], rel=0.02)
    assert new["y"].mean() == pytest.approx(new["y_mean"].mean(), rel=0.08)


@pytest.mark.parametrize("likelihood", ["hurdle_lognormal", "hurdle_gamma"])
def test_a_hurdle_is_two_separate_regressions(likelihood):
    is_zero, is_gamma = expit(-X) > UNIFORM, likelihood == "hurdle_gamma"
    y = ~is_zero * np.exp(X) * (RNG.gamma(3, size=ROWS) if is_gamma else np.exp(NOISE / 2))
    fit = regression(y, likelihood=likelihood, formulas={"p_zero": "x"}, options={"loo": True})
    zeros, above, design = sm.Logit(is_zero, DESIGN).fit(disp=False), y[~is_zero], DESIGN[~is_zero]
    sizes = (sm.GLM(above, design, sm.families.Gamma(LINKS.Log())) if is_gamma else sm.OLS(np.log(above), design)).fit()
    agrees(fit, ["p_zero_Intercept", "p_zero_x"], zeros.params, zeros.bse)
    agrees(fit, ["Intercept", "x"], sizes.params, sizes.bse)
    is_whole(fit)
    new = fit.predict({"x": 0.5})
    assert new["y"].mean() == pytest.approx(new["y_mean"].mean(), rel=0.08)


def test_unordered_categories():
    codes = np.argmax(np.c_[0 * X, X + (G == "b"), -X] + RNG.gumbel(size=(ROWS, 3)), 1)
    y, design = np.array(["bus", "car", "train"])[codes], np.c_[DESIGN, G == "b", G == "c"]
    fit = regression(y, "y ~ x + g", {"g": G}, {"loo": True}, likelihood="categorical")
    peer = sm.MNLogit(codes, design).fit(disp=False)
    for at, level in enumerate(["car", "train"]):
        names = [f"Intercept[{level}]", f"x[{level}]", f"g[{level},b]", f"g[{level},c]"]
        agrees(fit, names, peer.params[:, at], peer.bse[:, at])
    is_whole(fit, "y_probability")
    new = fit.predict({"x": 1, "g": "a"})
    assert_allclose(new["y_probability"][:, 0], softmax(np.c_[np.zeros(len(fit["x"])), fit["Intercept"] + fit["x"]], 1))
    pinned = regression(
        y, likelihood="categorical", levels=["train", "bus", "car"], priors={"x[car]": "normal(3, 0.01)"}
    )
    assert pinned.rows["x[car]"].mean == pytest.approx(3, abs=0.02)
    assert pinned.rows["x[bus]"].sd > 0.1


def maximum(log_likelihood, count):
    return optimize.minimize(lambda values: -log_likelihood(*values).sum(), np.zeros(count)).x


def test_a_formula_for_sigma():
    y = X + np.exp(X - 0.5) * NOISE
    fit = regression(y, formulas={"sigma": "~ x"}, options={"loo": True})
    peak = maximum(lambda a, b, c, d: stats.norm.logpdf(y, a + b * X, np.exp(c + d * X)), 4)
    agrees(fit, ["Intercept", "x", "sigma_Intercept", "sigma_x"], peak)
    is_whole(fit)
    assert fit.predict({"x": [-1, 1]})["y"].std(0) == pytest.approx(np.exp(peak[2] + peak[3] * np.r_[-1, 1]), rel=0.06)


def test_censoring_on_both_sides():
    y = np.clip(X + NOISE, -1, 0.8)
    sides = np.select([y == -1, y == 0.8], ["left", "Right"], "none")
    fit = regression(y, "y | cens(c) ~ x", {"c": sides}, {"loo": True})

    def log_likelihood(a, b, c):
        own = stats.norm(a + b * X, np.exp(c))
        return np.select([y == -1, y == 0.8], [own.logcdf(y), own.logsf(y)], own.logpdf(y))

    agrees(fit, ["Intercept", "x"], maximum(log_likelihood, 3))
    is_whole(fit)
    assert fit.predict({"x": 1})["y"].max() > 3


def test_known_errors():
    errors = np.exp(2 * UNIFORM - 1)
    fit = regression(X + errors * NOISE, "y | se(s) ~ x", {"s": errors}, {"loo": True})
    peer = sm.WLS(X + errors * NOISE, DESIGN, errors**-2).fit(cov_type="fixed scale")
    agrees(fit, ["Intercept", "x"], peer.params, peer.bse)
    is_whole(fit)
    assert fit.predict({"x": 0, "s": 9})["y"].std() == pytest.approx(9, rel=0.06)
    assert fit.predict({"x": 0})["y"].std() == pytest.approx(np.median(errors), rel=0.06)
    noisier = X + np.hypot(errors, 2) * NOISE
    assert "sigma=TRUE" in regression(noisier, "y | se(s) ~ x", {"s": errors}).result.warnings[0].message
    regression(noisier, "y | se(s, sigma=TRUE) ~ x", {"s": errors}).recovers({"sigma": 2, "x": 1})


@pytest.mark.parametrize(("likelihood", "y"), [("normal", X + NOISE), ("poisson", RNG.poisson(np.exp(X)))])
def test_frequencies_equal_repeated_rows(likelihood, y):
    counts, right = RNG.poisson(2 + X), "scale(x) + poly(u, 2) + I(x > median(x))"
    data, options = {"y": y, "x": X, "u": UNIFORM}, {"loo": True}
    short = regression(y, f"y | frequency(n) ~ {right}", data | {"n": counts}, options, likelihood=likelihood)
    repeated = {name: np.repeat(each, counts) for name, each in data.items()}
    long = regression(y, f"y ~ {right}", repeated, options, likelihood=likelihood)
    assert [each for each in short.result.model if "~" in each][:-1] == [e for e in long.result.model if "~" in e][:-1]
    agrees(short, long.rows, [row.q50 for row in long.rows.values()], [row.sd for row in long.rows.values()])
    assert short.result.loo.elpd == pytest.approx(long.result.loo.elpd, abs=1)
    averages = [fit.predict(average={})["average"].mean() for fit in (short, long)]
    assert averages[0] == pytest.approx(averages[1], abs=0.01)


def test_a_tally_is_not_read_as_one_row_each():
    data = {"g": list("aabb"), "y": [0, 1, 0, 1], "n": [90, 10, 70, 30]}
    assert "y | frequency(n)" in refusal("regression", data, formula="y ~ g", likelihood="bernoulli").detail
    measured = {"g": G[:12], "y": np.arange(12), "n": np.arange(12) + 5, "x": X[:12]}
    assert checked("regression", measured, formula="y ~ g", likelihood="poisson").notices == []


def test_survey_weights_give_the_sandwich_interval_on_any_scale():
    weights, y, options = np.exp(X + RNG.normal(0, 0.5, ROWS)), X + NOISE, {"loo": True}
    fit, scaled = (regression(y, "y | weights(w) ~ x", {"w": weights * unit}, options) for unit in (1, 1e6))
    peer = sm.WLS(y, DESIGN, weights).fit(cov_type="HC0")
    agrees(fit, ["Intercept", "x"], peer.params, peer.bse, within=0.3)
    assert fit.rows["x"].sd > 0.93 * peer.bse[1]
    assert scaled.rows["x"].sd == pytest.approx(fit.rows["x"].sd, rel=0.1)
    assert fit.result.fits_data
    means = fit.predict(draws=20)["y_mean"]
    assert_allclose(fit.predict(average={}, draws=20)["average"], np.average(means, 1, weights))
    flat = regression(y, "y | weights(w) ~ 1", {"w": weights}, options)
    assert flat.store.pointwise.digest == fit.store.pointwise.digest
    leverage = weights * np.vecdot(DESIGN @ np.linalg.inv(DESIGN.T * weights @ DESIGN), DESIGN)
    left_out = stats.norm.logpdf(peer.resid / (1 - leverage), 0, fit.rows["sigma"].mean)
    assert fit.result.loo.elpd == pytest.approx(total_with_error(left_out, fit.store.pointwise.frequencies)[0], abs=2)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_quantiles(level):
    y = X + (1.5 + X) * RNG.gamma(3, size=ROWS)
    fit, peer = regression(y, likelihood="quantile", quantile=level, options={"loo": True}), sm.QuantReg(y, DESIGN)
    peer = peer.fit(level)
    for at, name in enumerate(["Intercept", "x"]):
        assert fit.rows[name].q50 == pytest.approx(peer.params[at], abs=0.7 * peer.bse[at])
        assert 0.6 < fit.rows[name].sd / peer.bse[at] < 1.7
    is_whole(fit, "y_quantile")
    assert list(fit.predict({"x": 0}).rows) == ["y_quantile[0]"]
    assert regression(y + 20 * X**2, likelihood="quantile", quantile=level).result.fits_data is False


def test_one_prior_covers_the_coefficients_that_have_none_of_their_own():
    priors = {"Coefficients": "normal(2, 0.001)", "u": "normal(-1, 0.001)"}
    fit = regression(NOISE, "y ~ x + g + u", {"g": G, "u": UNIFORM}, priors=priors)
    assert [fit.rows[name].mean for name in ("x", "g[b]", "g[c]", "u")] == pytest.approx([2, 2, 2, -1], abs=0.01)


def test_a_horseshoe_shrinks_noise_and_leaves_signal():
    columns = RNG.normal(size=(30, 100))
    y = 2 * columns[0] - columns[1] + NOISE[:100]
    data = {f"x{at}": each * 10.0 ** (at % 4) for at, each in enumerate(columns)} | {"y": y, "g": G[:100]}
    fit = Fitted("regression", data, formula="y ~ .", priors={"coefficients": "horseshoe"})
    fit.recovers({"x0": 2, "x1": -0.1, "g[b]": 0})
    shrunk = [fit.rows[f"x{at}"].mean * 10 ** (at % 4) for at in range(2, 30)]
    assert np.linalg.norm(shrunk) < 0.5 * np.linalg.norm(sm.OLS(y, sm.add_constant(columns.T)).fit().params[3:])
    assert fit.predict(group_effects=False, draws=5)["y_mean"] == pytest.approx(fit.predict(draws=5)["y_mean"])


@pytest.mark.parametrize(
    ("params", "pointer", "words"),
    [
        ({"link": "probit"}, "/params/link", "'identity', 'log'"),
        ({"formulas": {"sgima": "~ x"}}, "/params/formulas/sgima", "Did you mean 'sigma'"),
        ({"formulas": {"sigma": "~ x + zz"}}, "/params/formulas/sigma", "character 7"),
        ({"formulas": {"sigma": "y ~ x"}}, "/params/formulas/sigma", "starts with '~'"),
        ({"formulas": {"sigma": "~ y"}}, "/params/formulas/sigma", "is the outcome"),
        ({"formulas": {"sigma": "~ x"}, "priors": {"sigma": "exponential(1)"}}, "/params/priors/sigma", "sigma_x"),
        ({"formulas": {"sigma": "~ x"}, "formula": "y | se(w) ~ x"}, "/params/formulas/sigma", "sigma=TRUE"),
        ({"quantile": 0.9}, "/params/quantile", "likelihood 'quantile'"),
        ({"quantile": 90, "likelihood": "quantile"}, "/params/quantile", "below 1"),
        ({"quantile": 0.999, "likelihood": "quantile"}, "/params/quantile", "5,000 rows"),
        ({"formula": "y ~ (x | g)", "likelihood": "quantile"}, "/params/formula", "no slopes by group"),
        ({"formula": "y | weights(w) ~ (1 | g)"}, "/params/formula", "group terms"),
        ({"formula": "y | weights(w) + frequency(n) ~ x"}, "/params/formula", "cannot be combined"),
        ({"formula": "y | wieghts(w) ~ x"}, "/params/formula", "Did you mean 'weights'"),
        ({"formula": "y | se(w) ~ x", "likelihood": "gamma"}, "/params/formula", "'normal' or 'student_t'"),
        ({"formula": "y | se(w) + se(w) ~ x"}, "/params/formula", "twice"),
        ({"formula": "y | frequency(w) ~ x"}, "/data/w/0", "whole number"),
        ({"formula": "y | weights(w - 9) ~ x"}, "/data", "0 or more"),
        ({"formula": "y | cens(g) ~ x"}, "/data/g/0", "'left'"),
        ({"formula": "y ~ x + weights(w)"}, "/params/formula", "on the left"),
        ({"formula": "w ~ x", "likelihood": "categorical"}, "/data", "2 to 30 levels"),
    ],
)
def test_what_is_not_supported_is_refused(params, pointer, words):
    data = {"y": NOISE, "x": X, "w": UNIFORM, "g": G, "n": np.ones(ROWS)}
    problem = refusal("regression", data, **{"formula": "y ~ x"} | params)
    assert problem.pointer == f"/target{pointer}"
    assert words in problem.detail


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_a_far_row_that_agrees_changes_nothing(link):
    y = NOISE < X
    base = regression(y, likelihood="bernoulli", link=link).rows["x"]
    far = regression(np.r_[y, 1, 0], data={"x": np.r_[X, 200, -200]}, likelihood="bernoulli", link=link)
    agrees(far, ["x"], [base.q50], [base.sd])


def test_quantiles_of_engels_food_expenditure():
    engel = sm.datasets.engel.load_pandas().data
    data = {name: each.to_numpy() for name, each in engel.items()}
    fit = Fitted("regression", data, formula="foodexp ~ income", likelihood="quantile", quantile=0.25)
    peer = sm.QuantReg(engel.foodexp, sm.add_constant(engel.income)).fit(0.25)
    agrees(fit, ["Intercept", "income"], peer.params.to_numpy())


def test_party_identification_in_the_1996_election_study():
    study = sm.datasets.anes96.load_pandas().data[["PID", "selfLR", "age", "educ"]]
    data = {name: each.to_numpy() for name, each in study.items()}
    fit = Fitted("regression", data, formula="PID ~ .", likelihood="categorical")
    peer = sm.MNLogit(study.PID, sm.add_constant(study.iloc[:, 1:])).fit(disp=False)
    names = [f"{name}[{level}]" for name in ("Intercept", "selfLR", "age", "educ") for level in range(1, 7)]
    agrees(fit, names, peer.params.to_numpy().ravel(), peer.bse.to_numpy().ravel())
