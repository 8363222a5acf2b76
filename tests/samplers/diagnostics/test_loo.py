import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz
from scipy.stats import norm

from drawbridge.samplers.diagnostics.loo import estimate_loo
from drawbridge.samplers.monitor import Monitor


def normal_fit(rng, observed, shape=(4, 1000)):
    """The log likelihood under exact posterior draws of a normal mean with a flat prior."""
    return norm.logpdf(observed[:, None, None], rng.normal(observed.mean(), len(observed) ** -0.5, shape))


def estimate(log_likelihood, relative_ess=1.0, frequencies=None):
    return estimate_loo(np.array_split(log_likelihood, 3), len(log_likelihood), relative_ess, Monitor(), frequencies)


@pytest.mark.parametrize(("shape", "relative_ess"), [((4, 1000), 1), ((4, 1000), 0.2), ((2, 50), 1), ((1, 999), 1.7)])
def test_equals_arviz(rng, shape, relative_ess):
    log_likelihood = normal_fit(rng, np.append(rng.normal(size=60), [6, -12, 25]), shape)
    elpd, pareto_k, p_loo = arviz.loo(log_likelihood, r_eff=relative_ess)
    found = estimate(log_likelihood, relative_ess)
    assert found.elpd == pytest.approx(elpd, rel=1e-9)
    assert found.pareto_k == pytest.approx(pareto_k, abs=1e-8)
    se = found.totals.se * (len(elpd) / (len(elpd) - 1)) ** 0.5  # ArviZ's variance divides by one row fewer.
    assert (found.totals.elpd, se, found.totals.p_loo) == pytest.approx(arviz.loo_summary(elpd, p_loo)[:3])
    counts = found.totals.pareto_k
    bins = np.histogram(pareto_k, [-np.inf, counts.threshold, 1, np.inf])[0]
    assert [counts.good, counts.bad, counts.very_bad] == bins.tolist()


def test_equals_exact_leave_one_out(rng):
    observed = rng.normal(size=20)
    found = estimate(normal_fit(rng, observed, (4, 5000)))
    assert found.elpd == pytest.approx(
        norm.logpdf(observed, (observed.sum() - observed) / 19, (20 / 19) ** 0.5), abs=0.02
    )
    assert not found.warnings


def test_an_influential_row_is_named(rng):
    (warning,) = estimate(normal_fit(rng, np.append(rng.normal(size=30), 25))).warnings
    assert warning.code == "high_pareto_k"
    assert "row 30 " in warning.message


def test_frequencies_stand_for_repeated_rows(rng):
    log_likelihood = normal_fit(rng, rng.normal(size=5))
    log_likelihood[1] = -np.inf
    frequencies = np.array([3, 0, 1, 7, 2])
    grouped = estimate(log_likelihood, frequencies=frequencies.astype(float))
    spelt_out = estimate(np.repeat(log_likelihood, frequencies, axis=0)).totals
    assert (grouped.totals.elpd, grouped.totals.se, grouped.totals.p_loo) == pytest.approx(
        (spelt_out.elpd, spelt_out.se, spelt_out.p_loo)
    )
    assert not grouped.warnings


def test_tied_likelihoods_need_no_smoothing(rng):
    log_likelihood = np.array([np.full((4, 1000), -2.0), rng.choice([-1.0, -2.0], (4, 1000))])
    found = estimate(log_likelihood)
    assert found.elpd == pytest.approx(-np.log(np.exp(-log_likelihood).mean(axis=(1, 2))))
    assert not found.warnings


@pytest.mark.parametrize("spread", [300, 1e3, 1e4, 1e9])
def test_weights_beyond_floating_point_are_finite_and_very_bad(rng, spread):
    found = estimate(rng.normal(0, spread, (20, 4, 1000)))
    assert np.isfinite(found.elpd).all()
    assert found.totals.pareto_k.very_bad == 20


@pytest.mark.parametrize("shape", [(1, 1), (4, 5)])
def test_too_few_draws_are_unreliable(rng, shape):
    assert estimate(normal_fit(rng, rng.normal(size=5), shape)).totals.pareto_k.very_bad == 5


def test_an_impossible_row_gives_null_and_a_warning(rng):
    log_likelihood = normal_fit(rng, rng.normal(size=30))
    log_likelihood[2, 0, 0] = -np.inf
    found = estimate(log_likelihood)
    assert found.totals.elpd is None
    assert "row 2 " in found.warnings[0].message
