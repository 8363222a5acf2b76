"""The pictures of the other families and of custom models, against SciPy, statsmodels and closed forms."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight

from drawbridge.app.pictures.choice import picture_of
from tests.app.pictures.fits import Fit, assert_summarises, marks

N = 120


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_survival_curves_are_the_fitted_law_over_kaplan_meiers_steps(rng):
    plan = np.repeat(["basic", "pro"], N // 2)
    times, ends = np.ceil(rng.weibull(1.5, N) * np.where(plan == "pro", 90, 30)), rng.integers(20, 120, N)
    data = {"start": np.full(N, 100), "stop": 100 + np.minimum(times, ends), "left": times <= ends, "plan": plan}
    fit = Fit("survival", data, formula="Surv(I(stop - start), left) ~ plan")
    panel = fit.panel()
    for code, level in enumerate(("basic", "pro")):
        own, steps, line = plan == level, marks(panel, "steps", code), marks(panel, "line", code)
        sample = stats.CensoredData.right_censored(np.minimum(times, ends)[own], (times > ends)[own])
        assert steps.value == pytest.approx(stats.ecdf(sample).sf.evaluate(steps.at))
        scale = np.exp(fit["Intercept"] + code * fit["plan[pro]"])
        assert_summarises(line, stats.weibull_min.sf(line.at, fit["shape"], scale=scale), rtol=1e-6)


def test_late_entries_and_frequencies_count_in_both_curves(rng):
    entry, counts = rng.uniform(5, 15, N), rng.integers(1, 4, N)
    data = {"entry": entry, "exit": entry + rng.exponential(10, N), "died": rng.random(N) < 0.8, "n": counts}
    fit = Fit("survival", data, formula="Surv(entry, exit, died) | frequency(n) ~ 1", likelihood="exponential")
    steps, line = marks(fit.panel(), "steps"), marks(fit.panel(), "line")
    exits, died, entries = (np.repeat(data[name], counts) for name in ("exit", "died", "entry"))
    expected = SurvfuncRight(exits, died, entry=entries).surv_prob
    assert steps.value[1 : len(expected) + 1] == pytest.approx(expected)
    assert_summarises(line, np.exp(-(np.array(line.at) - entry.min()) / np.exp(fit["Intercept"])), rtol=1e-6)


def test_a_number_is_cut_in_thirds_whose_fitted_curves_follow_their_own_rows(rng):
    age, site = rng.normal(60, 10, 600), rng.choice(["a", "b"], 600)
    data = {"t": rng.exponential(np.exp((60 - age) / 10)), "age": age, "site": site}
    panel = Fit("survival", data, formula="Surv(t) ~ age + strata(site)", likelihood="cox").panel()
    assert len(panel.series) == 3
    for code in range(3):
        steps, line = marks(panel, "steps", code), marks(panel, "line", code)
        assert line.value == pytest.approx(np.interp(line.at, steps.at, steps.value), abs=0.08)


def test_events_within_ranges_get_no_steps(rng):
    low = np.floor(rng.exponential(5, N))
    panel = Fit("survival", {"a": low, "b": low + 1}, formula='Surv(a, b, type="interval2") ~ 1').panel()
    assert [each.mark for each in panel.layers] == ["line"]


def test_a_change_is_drawn_on_its_date_with_its_chance(rng):
    days = np.datetime64("2026-03-01") + np.arange(60)
    order, exposure = rng.permutation(60), rng.integers(50, 100, 60)
    counts = rng.poisson(exposure * np.where(np.arange(60) < 40, 1, 1.5))
    data = {"date": days.astype(str)[order], "count": counts[order], "exposure": exposure[order]}
    fit = Fit("change_point", data, likelihood="poisson")
    series, when = fit.panels()
    seconds, line, bars = days.astype(int) * 86_400, marks(series, "line"), marks(when, "bars")
    assert (series.at.scale, series.value.title) == ("time", "count per exposure")
    assert marks(series, "points").value == pytest.approx(counts / exposure)
    assert_summarises(line, np.where(np.searchsorted(seconds, line.at) < fit["index"], fit["before"], fit["after"]))
    assert bars.at[np.argmax(bars.value)] == seconds[40]
    assert sum(bars.value) == pytest.approx(fit["changed"].mean(), abs=0.02)


def test_a_series_without_a_change_gets_no_step(rng):
    data = {"time": np.arange(60) // 2, "value": rng.normal(size=60), "n": rng.integers(1, 3, 60)}
    (panel,) = Fit("change_point", data, columns={"frequency": "n"}, keep=["before"]).panels()
    assert [each.mark for each in panel.layers] == ["points", "rule"]
    pairs = (data[name].reshape(-1, 2) for name in ("value", "n"))
    assert marks(panel, "points").value == pytest.approx(np.average(next(pairs), 1, next(pairs)))
    assert "none is drawn" in panel.caption


def test_variants_are_side_by_side_and_measured_from_the_control():
    data = {"variant": ["new", "control", "other"], "trials": [4000] * 3, "successes": [260, 200, 190]}
    fit = Fit("ab_test", data)
    rates, differences = fit.panels()
    draws = np.hstack([fit[f"rate[{name}]"] for name in data["variant"]])
    assert_summarises(marks(rates, "intervals"), draws)
    assert rates.at.labels[0] == "new (chance of being best: over 99%)"
    assert (differences.title, differences.at.labels) == ("The difference from control", ["new", "other"])
    assert_summarises(marks(differences, "intervals"), 100 * (draws[:, [0, 2]] - draws[:, [1]]))


@pytest.mark.parametrize("effects", ["random", "fixed"])
def test_a_forest_has_each_study_as_given_and_the_overall_effect(effects):
    data = {"study": ["Cork", "Bern", "Faro"], "effect": [0.5, 0.1, 0.3], "variance": [0.04, 0.01, 0.09]}
    fit = Fit("meta_analysis", data, effects=effects)
    panel, pooled = fit.panel(), ["mu", "new_study"][: 1 + (effects == "random")]
    assert panel.at.labels == [*data["study"], "Overall", "A new setting"][: 3 + len(pooled)]
    assert marks(panel, "intervals", 0).low == pytest.approx(stats.norm.ppf(0.025, data["effect"], [0.2, 0.1, 0.3]))
    assert_summarises(marks(panel, "intervals", 1), np.hstack([fit[name] for name in pooled]))


def test_replicates_show_the_zeros_that_a_poisson_misses(rng):
    y = rng.poisson(6, 300) * (rng.random(300) < 0.7)
    fit = Fit("custom", {"y": [*y, None]}, "rate ~ gamma(1, 0.1); y ~ poisson(rate)")
    shape, by_row = fit.panels()
    bars, simulated = marks(shape, "bars"), marks(shape, "intervals")
    assert bars.at[:3] == [0, 1, 2]
    assert bars.value[:5] == pytest.approx(np.bincount(y)[:5] / 300)
    assert simulated.value[:5] == pytest.approx(stats.poisson.pmf(range(5), y.mean()), abs=0.01)
    assert bars.value[0] > 5 * simulated.high[0]
    assert marks(by_row, "points").value == y.tolist()


def test_censored_data_match_the_replicates_of_a_right_model(rng):
    t, ends = rng.exponential(10, 300), rng.uniform(0, 20, 300)
    model = "rate ~ gamma(1, 0.1); t ~ exponential(rate, right_censored=c)"
    panel = Fit("custom", {"t": np.minimum(t, ends), "c": t > ends}, model).panel()
    steps, line = marks(panel, "steps"), marks(panel, "line")
    assert line.value == pytest.approx(np.interp(line.at, steps.at, steps.value), abs=0.08)


def test_each_outcome_of_a_custom_model_is_a_view():
    model = "p ~ beta(1, 1); k ~ binomial(20, p); log(y) ~ normal(p, 1); z[0] ~ normal(0, 1); z[1:] ~ normal(z[:-1], p)"
    fit = Fit("custom", {"k": 7, "y": [1, 2], "z": [0, 0.5, 0.2]}, model)
    views = picture_of(fit.stored).views
    assert views[:2] == ["k", "log(y)"]
    observed = [marks(fit.panel(view), "points").value for view in views]
    assert observed[:2] == [[7], [0, pytest.approx(np.log(2))]]
    assert [value for each in observed[2:] for value in each] == [0, 0.5, 0.2]


def test_a_model_that_observes_nothing_has_a_note():
    assert "no observed statement" in picture_of(Fit("custom", {}, "x ~ normal(0, 1)").stored).note


def test_a_tally_is_drawn_by_its_frequencies():
    (panel,) = Fit(
        "custom", {"y": [0, 1, 2], "n": [60, 30, 10]}, "r ~ gamma(1, 1); y ~ poisson(r, frequency=n)"
    ).panels()
    assert marks(panel, "bars").value == [0.6, 0.3, 0.1]
    assert marks(panel, "intervals").value == pytest.approx([*stats.poisson.pmf([0, 1], 0.5), 0.09], abs=0.04)
