import numpy as np
import pytest
from scipy import stats

from drawbridge import sample
from drawbridge.samplers.checks.fit.discrepancies import discrepancies
from drawbridge.samplers.checks.fit.residuals import Residuals
from tests.fits import Fitted
from tests.misfit.models import SOUND, WRONG, generated

LINE = ["a ~ normal(0, 10)", "b ~ normal(0, 10)", "s ~ half_normal(10)"]


def failures(result):
    return {check.name: check.message for check in result.checks if check.passed is False}


def test_true_models_are_seldom_flagged():
    results = [sample(generated(kind, seed)).result for kind in SOUND for seed in range(5)]
    verdicts = [result.fits_data for result in results if result.converged]
    assert len(verdicts) >= 23
    assert verdicts.count(True) >= len(verdicts) - 1


@pytest.mark.parametrize("kind", WRONG)
def test_gross_misfit_is_flagged_by_its_own_check(kind):
    results = [sample(generated(kind, seed)).result for seed in range(4)]
    named = [result for result in results if WRONG[kind] in failures(result)]
    assert len(named) >= 3
    for result in named:
        assert result.converged
        assert result.fits_data is False
        assert "poor_fit" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize("rows", [12, 60, 400])
def test_p_values_hold_for_normal_residuals(rows):
    rng, p_values = np.random.default_rng(rows), {}
    for _ in range(250):
        z, x = rng.normal(size=(2, 1, rows))
        none = np.empty((1, 0))
        residuals = Residuals(z, none, np.arange(rows), rows, z[0], np.ones(rows - 1), x, x[None] ** 2, None, None)
        for found in discrepancies(residuals):
            p_values.setdefault(found.name, []).append(found.p_value)
    for name, own in p_values.items():
        assert stats.binomtest(int((np.array(own) < 0.05).sum()), len(own), 0.05, "greater").pvalue > 0.001, name
    for name in ("dispersion", "outliers"):  # These are exact.
        assert stats.kstest(p_values[name], "uniform").pvalue > 0.001, name


def test_a_message_names_the_column_and_the_users_row():
    rng = np.random.default_rng(0)
    age, dose, noise = rng.normal(size=(3, 200))
    bent = Fitted("regression", {"age": age, "dose": dose, "y": 3 * age + dose**2 + noise}, formula="y ~ age + dose")
    assert "`dose`" in failures(bent.result)["curvature"]
    y = (age + noise).tolist()
    y[3], y[150] = None, 40
    wild = Fitted("regression", {"age": age, "y": y}, formula="y ~ age")
    assert "row 150" in failures(wild.result)["outliers"]


def test_a_large_table_shows_a_lone_outlier_but_not_a_trifle():
    x, noise = np.random.default_rng(0).normal(size=(2, 100_000))
    y, model = x + 0.04 * x**2 + noise, [*LINE, "y ~ normal(a + b * x, s)"]
    assert Fitted("custom", {"x": x, "y": y}, model=model).result.fits_data
    y[77_777] = 200
    assert "row 77777" in failures(Fitted("custom", {"x": x, "y": y}, model=model).result)["outliers"]


def test_frequencies_count_as_their_rows():
    y, f = np.unique(np.random.default_rng(0).negative_binomial(2, 0.3, 10**6), return_counts=True)
    fit = Fitted("custom", {"y": y, "f": f}, model=["m ~ exponential(0.1)", "y ~ poisson(m, frequency=f)"])
    assert "negative_binomial" in failures(fit.result)["dispersion"]


@pytest.mark.parametrize(
    ("statement", "options"),
    [
        ("total = a + sum(y)", None),
        ("target += -sum((y - a)^2)", None),
        ("y ~ normal(a, s)", {"sampler": {"draws": 10}}),
        ("y ~ dirichlet([s, s, s])", None),
    ],
)
def test_no_verdict_without_a_check(statement, options):
    assert Fitted("custom", {"y": [0.2, 0.3, 0.5]}, options=options, model=[*LINE, statement]).result.fits_data is None


def test_scalars_matrices_and_recurrences_are_checked():
    rng = np.random.default_rng(0)
    data = {"one": 0.3, "grid": rng.normal(size=(30, 3)) + np.arange(3), "walk": rng.normal(size=40)}
    model = [
        *LINE,
        "one ~ normal(a, s)",
        "grid ~ normal(a + b * arange(3), s)",
        "level[0] = a",
        "level[t] = 0.1 * level[t - 1] + a for t in range(1, 40)",
        "walk ~ normal(level, s)",
    ]
    result = Fitted("custom", data, model=model).result
    assert result.fits_data
    assert {check.outcome for check in result.checks if check.passed} == set(data)


def test_waves_too_fine_for_a_smooth_are_found():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    data = {"x": x, "y": np.sin(120 * x) + rng.normal(0, 0.7, 400)}
    assert "`x`" in failures(Fitted("regression", data, formula="y ~ s(x)").result)["curvature"]
    assert Fitted("regression", data, formula="y ~ s(x, k=50)").result.fits_data


def test_a_curve_shows_in_rare_events():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    data = {"x": x, "y": rng.logistic(size=len(x)) < np.minimum(x * x, 4) - 5.5}
    assert "curvature" in failures(Fitted("regression", data, formula="y ~ x", likelihood="bernoulli").result)
