"""Means and standard deviations are given where they exist, and only there."""

import numpy as np
import pytest
from scipy import stats

COLUMNS = 60


def given(run, chains, distribution, phi=0.5):
    """The shares of many quantities with this distribution that get a mean, and a standard deviation."""
    diagnosis = run(x=distribution(stats.norm.cdf(chains(phi, (COLUMNS, 4, 1000)))))
    assert any(each.code == "heavy_tails" for each in diagnosis.warnings) == any(
        row.sd is None for row in diagnosis.summary
    )
    return [np.mean([getattr(row, figure) is not None for row in diagnosis.summary]) for figure in ("mean", "sd")]


@pytest.mark.parametrize(
    "quantile",
    [stats.cauchy(1e6, 1e-3).ppf, stats.t(0.7).ppf, stats.pareto(0.9).ppf, lambda u: -stats.levy.ppf(u)],
)
def test_a_mean_that_does_not_exist_is_null(run, chains, quantile):
    assert given(run, chains, quantile) == [0, 0]


@pytest.mark.parametrize(
    "quantile",
    [
        *(each.ppf for each in (stats.norm(), stats.expon(), stats.t(6), stats.lognorm(0.7), stats.gamma(0.3))),
        *(each.ppf for each in (stats.bernoulli(0.001), stats.poisson(0.05))),
        lambda u: np.where(u > 0.9, 1000 + u, u),
    ],
)
def test_lighter_tails_and_far_modes_keep_both(run, chains, quantile):
    assert given(run, chains, quantile) == [1, 1]


def test_a_power_law_has_no_mean_even_if_no_draw_stands_out(run, chains):
    assert given(run, chains, lambda u: stats.cauchy.ppf(np.clip(u, 0.002, 0.998))) == [0, 0]


def test_a_tail_between_keeps_only_its_mean(run, chains):
    with_mean, with_sd = given(run, chains, stats.t(1.7).ppf, phi=0)
    assert with_sd < 0.2 < 0.7 < with_mean


def test_the_warning_counts_the_draws_that_are_not_finite(run, chains):
    draws = chains()
    draws[1, :7] = np.nan
    (warning,) = run(x=chains(), y=(draws, {"role": "derived"})).warnings
    assert "7 of the 4,000 draws of y" in warning.message
