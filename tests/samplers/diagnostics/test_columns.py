"""The summary's figures, against arviz-stats, NumPy and exact arithmetic."""

import statistics
from dataclasses import astuple

import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz

SHAPES = {
    "plain": lambda x: x,
    "heavy tails": lambda x: np.sinh(4 * x),
    "ties": lambda x: np.round(3 * x),
    "repeats": lambda x: np.repeat(x, 3, axis=1)[:, : x.shape[1]],
    "one chain apart": lambda x: x + 3 * (np.arange(len(x)) == 0)[:, None],
    "one chain wide": lambda x: x * (1 + 3 * (np.arange(len(x)) == 0))[:, None],
    "one chain frozen": lambda x: x * (np.arange(len(x)) > 0)[:, None],
}


def cells(row):
    """The name and the figures."""
    return astuple(row)[:10]


def expected(draws):
    tails = [draws <= quantile for quantile in np.quantile(draws, [0.05, 0.95])]
    half = draws.shape[1] // 2
    moving = [tail for tail in tails if np.ptp(np.vstack([tail[:, :half], tail[:, -half:]]) * 1, axis=1).any()]
    figures = (
        draws.mean(),
        draws.std(ddof=1),
        *np.quantile(draws, [0.025, 0.5, 0.975]),
        arviz.mcse(draws),
        arviz.ess(draws),
        arviz.ess(draws, method="tail", prob=(0.05, 0.95))
        if len(moving) == 2
        else min((arviz.ess(tail * 1.0, method="mean") for tail in moving), default=np.nan),
        arviz.rhat(draws),
    )
    return [float(figure) for figure in figures]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:arviz_stats")
@pytest.mark.parametrize("size", [(2, 4), (4, 7), (3, 12), (4, 101), (4, 1000), (2, 3001)])
@pytest.mark.parametrize("shape", SHAPES)
def test_figures_equal_arviz(run, chains, shape, size):
    columns = np.array([SHAPES[shape](chains(phi, size)) for phi in (-0.7, 0, 0.5, 0.9, 0.995)])
    for row, draws in zip(run(x=columns).summary, columns, strict=True):
        if row.ess_bulk is not None:
            found = np.array(cells(row)[1:], float)
            is_given = ~np.isnan(found) if shape == "heavy tails" else np.ones(9, bool)
            assert is_given[2:5].all()
            np.testing.assert_allclose(found[is_given], np.array(expected(draws))[is_given], rtol=1e-9, atol=1e-12)
        else:
            half = size[1] // 2
            assert not np.ptp(draws[:, :half], axis=1).any()


def test_long_slow_chains_equal_arviz(run, chains):
    draws = chains(0.999, (2, 300_000))
    assert cells(run(x=draws).summary[0])[1:] == pytest.approx(expected(draws), rel=1e-8)


@pytest.mark.parametrize("scale", [1e-310, 1e-300, 1e-20, 1e160, 1e300, 4e307])
def test_scale_changes_only_the_units(run, chains, scale):
    draws = chains(0.5)
    plain, scaled = (np.array(cells(row)[1:]) for row in run(a=draws, b=draws * scale).summary)
    assert scaled[:6] / scale == pytest.approx(plain[:6], rel=1e-9)
    assert scaled[6:] == pytest.approx(plain[6:], rel=1e-4)  # Rounding may break the tie around the median.


def test_a_tiny_spread_far_from_zero_keeps_its_digits(run, chains):
    draws = 1e9 + 1e-3 * chains(0.5)
    row = run(x=draws).summary[0]
    assert row.mean == statistics.mean(draws.ravel().tolist())
    assert row.sd == pytest.approx(statistics.stdev(draws.ravel().tolist()), rel=1e-12)
    assert cells(row)[7:] == pytest.approx(expected(draws)[6:], rel=1e-6)
    assert row.mcse_mean == pytest.approx(float(arviz.mcse(draws - 1e9)), rel=1e-9)  # Unshifted, ArviZ loses digits.


@pytest.mark.parametrize("value", [0.0, 0.1, -1e300, 5e-324])
def test_a_constant_has_its_value_and_null_diagnostics(run, value):
    row = run(x=np.full((4, 101), value)).summary[0]
    assert cells(row)[1:] == (value, 0, value, value, value, None, None, None, None)


def test_one_chain_is_split_in_two(run, chains):
    draws = chains(0.3, (1, 2000))
    diagnosis = run(x=draws)
    assert diagnosis.converged
    assert diagnosis.summary[0].ess_bulk == pytest.approx(arviz.ess(draws))
    assert run(x=draws + np.linspace(0, 2, 2000)).r_hat > 1.1


def test_infinite_draws_leave_only_the_quantiles(run, chains):
    draws = chains()
    draws[1, 5], draws[2, 7] = np.inf, -np.inf
    row = run(x=draws).summary[0]
    assert cells(row)[3:6] == pytest.approx(np.quantile(draws, [0.025, 0.5, 0.975]))
    assert cells(row)[1:3] + cells(row)[6:] == (None,) * 6


@pytest.mark.parametrize("count", [1, 400, 1000])
def test_an_undefined_draw_leaves_nothing_and_spares_other_columns(run, chains, count):
    draws = chains(shape=(2, 4, 1000))
    draws[0, :, :count] = np.nan
    broken, sound = run(x=draws).summary
    assert cells(broken)[1:] == (None,) * 9
    assert cells(sound)[1:] == pytest.approx(expected(draws[1]))
