"""Each curve is held to its formula, written out here over the fit's own draws."""

import numpy as np
import pytest
from scipy import special

from drawbridge.app.pictures.choice import picture_of
from drawbridge.samplers.errors import InvalidJob
from tests.app.pictures.fits import Fit, assert_summarises, marks

N = 120


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_factor_splits_the_curve_within_its_own_range_and_other_columns_are_held(rng):
    g, z = np.repeat(["a", "b"], N // 2), rng.normal(size=N)
    x = rng.uniform(size=N) + 2 * (g == "b")
    y = 2 * x - (g == "b") * x + z + rng.normal(size=N)
    fit = Fit("regression", {"y": y, "X": x, "g": g, "z": z}, formula="y ~ x * g + z")
    panel, held = fit.panel(), np.sort(z)[N // 2 - 1]
    assert panel.series == ["g: a", "g: b"]
    assert f"`z` at {held:.3g}" in panel.caption
    for code, level in enumerate("ab"):
        line = marks(panel, "line", code)
        at = np.array(line.at)
        assert (at[0], at[-1]) == (x[g == level].min(), x[g == level].max())
        own = code * (fit["g[b]"] + fit["x:g[b]"] * at)
        assert_summarises(line, fit["Intercept"] + fit["x"] * at + fit["z"] * held + own)
        assert marks(panel, "points", code).value == y[g == level].tolist()
    assert "band" not in {each.mark for each in panel.layers}

    by_level = fit.panel("g")
    assert by_level.at.labels == ["a", "b"]
    typical = np.sort(x)[N // 2 - 1]
    base = fit["Intercept"] + fit["x"] * typical + fit["z"] * held
    assert_summarises(marks(by_level, "intervals"), base + (fit["g[b]"] + fit["x:g[b]"] * typical) * [0, 1])
    assert picture_of(fit.stored).views == ["X", "g", "z"]
    with pytest.raises(InvalidJob, match="no view 'y'"):
        fit.panel("y")


def test_the_band_of_new_cases_holds_most_rows_and_censored_ones_are_marked(rng):
    x = rng.uniform(0, 10, N)
    y = x + rng.normal(size=N)
    data = {"y": np.minimum(y, 8), "x": x, "c": y > 8}
    panel = Fit("regression", data, formula="y | cens(c) ~ x").panel()
    band = marks(panel, "band")
    inside = (np.interp(x, band.at, band.low) < y) & (y < np.interp(x, band.at, band.high))
    assert 0.9 < inside.mean() <= 0.99
    assert marks(panel, "above").at == x[y > 8].tolist()
    assert marks(panel, "points").at == x[y <= 8].tolist()


def test_counts_are_drawn_as_rates_per_unit_of_their_offset(rng):
    x, days = rng.normal(size=N), rng.integers(1, 30, N)
    y = rng.poisson(days * np.exp(0.5 * x))
    fit = Fit("regression", {"y": y, "x": x, "days": days}, formula="y ~ x + offset(log(days))", likelihood="poisson")
    panel = fit.panel()
    line = marks(panel, "line")
    assert panel.value.title == "y per days"
    assert_summarises(line, np.exp(fit["Intercept"] + fit["x"] * line.at))
    assert marks(panel, "points").value == pytest.approx(y / days)


def test_successes_are_drawn_as_shares_through_their_link(rng):
    x, n = rng.normal(size=N), rng.integers(1, 30, N)
    won = rng.binomial(n, special.ndtr(x))
    data = {"won": won, "lost": n - won, "x": x}
    fit = Fit("regression", data, formula="cbind(won, lost) ~ x", likelihood="binomial", link="probit")
    panel = fit.panel()
    line = marks(panel, "line")
    assert panel.value.scale == "share"
    assert_summarises(line, special.ndtr(fit["Intercept"] + fit["x"] * line.at))
    assert marks(panel, "points").value == pytest.approx(won / n)


def test_a_tally_of_yes_or_no_is_pooled_by_its_frequencies():
    data = {"y": ["won", "lost"] * 3, "x": [1, 1, 2, 2, 3, 3], "n": [10, 30, 20, 20, 45, 5]}
    fit = Fit("regression", data, formula="y | frequency(n) ~ x", likelihood="bernoulli", levels=["lost", "won"])
    panel = fit.panel()
    assert panel.value.title == "chance of y being won"
    assert marks(panel, "points").value == [0.25, 0.5, 0.9]
    assert_summarises(marks(panel, "line"), special.expit(fit["Intercept"] + fit["x"] * [1, 2, 3]))


@pytest.mark.parametrize("likelihood", ["ordinal", "categorical"])
def test_each_category_has_its_own_curve_and_they_sum_to_one(rng, likelihood):
    x, levels = rng.normal(size=N), ["poor", "fair", "good"]
    y = np.array(levels)[np.digitize(2 * x + rng.logistic(size=N), [-1, 1])]
    panel = Fit("regression", {"y": y, "x": x}, formula="y ~ x", likelihood=likelihood, levels=levels).panel()
    assert panel.series == [f"y: {level}" for level in levels]
    lines, points = ([marks(panel, mark, code).value for code in range(3)] for mark in ("line", "points"))
    assert np.sum(lines, axis=0) == pytest.approx(1, abs=0.03)
    assert np.sum(points, axis=0) == pytest.approx(1)
    assert min(lines[0][0], lines[2][-1], points[0][0], points[2][-1]) > 0.6


def test_a_curve_is_for_a_typical_group_and_each_group_is_drawn_for_its_own_rows(rng):
    codes, x, t = np.arange(N) % 40, rng.normal(size=N), rng.uniform(1, 5, N)
    y = rng.poisson(t * np.exp(1 + 0.3 * x + rng.normal(0, 0.5, 40)[codes]))
    data = {"y": y, "x": x, "g": codes, "t": t}
    fit = Fit("regression", data, formula="y ~ (1 | g) + x + offset(log(t))", likelihood="poisson")
    line = marks(fit.panel(), "line")
    assert_summarises(line, np.exp(fit["Intercept"] + fit["x"] * line.at))
    panel = fit.panel("g")
    assert "30 commonest of 40" in panel.caption
    means = []
    for label in panel.at.labels:
        own = codes == int(label)
        means.append(
            np.exp(fit["Intercept"] + fit["x"] * x[own] + fit[f"g_Intercept[{label}]"]) @ t[own] / t[own].sum()
        )
    assert_summarises(marks(panel, "intervals"), np.transpose(means))


def test_dates_stay_dates_and_rows_with_nulls_are_left_out(rng):
    days = np.datetime64("2026-01-01") + np.arange(N)
    y = [None, *(np.exp(np.arange(1, N) / 50 + rng.normal(0, 0.1, N - 1)))]
    fit = Fit("regression", {"y": y, "day": days.astype(str)}, formula="log(y) ~ as.numeric(day)")
    panel = fit.panel()
    line, points = marks(panel, "line"), marks(panel, "points")
    assert (panel.at.scale, panel.value.title) == ("time", "log(y)")
    assert points.at == (days[1:].astype(int) * 86_400).tolist()
    assert points.value == pytest.approx(np.log(y[1:]))
    assert_summarises(line, fit["Intercept"] + fit["as.numeric(day)"] * np.divide(line.at, 86_400), rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "params", "scale"),
    [
        ("y ~ 1", {}, "labels"),
        ("y ~ flag", {}, "labels"),
        ("y ~ factor(k) * g", {}, "labels"),
        ("y ~ log(x)", {"likelihood": "gamma"}, "logarithmic"),
        ("y ~ s(x, by=g, k=4)", {}, "number"),
        ("y ~ I(k > 1)", {"likelihood": "quantile"}, "whole"),
        ("y | se(x) ~ k + offset(x)", {}, "whole"),
        ("y | weights(x) ~ g", {"formulas": {"sigma": "~ k"}}, "labels"),
    ],
)
def test_other_formulas_give_an_estimate_among_their_data(rng, formula, params, scale):
    data = {"y": rng.gamma(100, 1, N), "x": rng.uniform(1, 2, N), "k": np.arange(N) % 4, "flag": rng.random(N) < 0.5}
    panel = Fit("regression", data | {"g": rng.choice(["a", "b"], N)}, formula=formula, **params).panel()
    assert panel.at.scale == scale
    values = [value for each in panel.layers if each.name == "Fitted" for value in each.value]
    assert values == pytest.approx([100] * len(values), rel=0.15)
    assert sum(len(each.at) for each in panel.layers if each.mark == "points") == N


def test_a_dose_of_zero_and_trials_are_drawn_on_the_hill_curve():
    data = {"dose": [0, 0.1, 1, 10, 100], "successes": [1, 4, 19, 37, 78], "trials": [40, 40, 40, 40, 80]}
    fit = Fit("dose_response", data, likelihood="binomial")
    panel = fit.panel()
    line = marks(panel, "line")
    assert (panel.at.scale, line.at[:2]) == ("logarithmic", [0, 0.1])
    rise = np.array(line.at) ** fit["hill"] / (np.array(line.at) ** fit["hill"] + fit["ec50"] ** fit["hill"])
    assert_summarises(line, fit["baseline"] + (fit["plateau"] - fit["baseline"]) * rise)
    assert marks(panel, "points").value == pytest.approx(np.divide(data["successes"], data["trials"]))


def test_many_rows_are_sampled_and_the_caption_says_so(rng):
    panel = Fit("regression", {"y": rng.normal(size=5000), "x": rng.normal(size=5000)}, formula="y ~ x").panel()
    assert len(marks(panel, "points").at) == 1500
    assert "a random 1,500 of 5,000 rows" in panel.caption
