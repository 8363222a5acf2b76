import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import signal, stats

from drawbridge.app.web.plots.columns import LARGEST
from drawbridge.app.web.plots.element import plot_element
from drawbridge.app.web.plots.pair import plot_pair


def plotted(values, divergent=None):
    return plot_element("x", values, np.zeros(values.shape, bool) if divergent is None else divergent)


def correlated(draws, correlation=0.9):
    return signal.lfilter([1], [1, -correlation], np.random.default_rng(1).normal(size=(4, draws)))


@pytest.mark.parametrize("draws", [7, 500, 1234])
def test_the_trace_holds_each_stretchs_extremes_and_mean(draws):
    values = correlated(draws)
    trace = plotted(values).trace
    stretches = np.split(values, range(trace.stretch, draws, trace.stretch), axis=1)
    assert len(stretches) <= 500
    for found, reduce in ((trace.low, np.min), (trace.mean, np.mean), (trace.high, np.max)):
        np.testing.assert_allclose(found, np.transpose([reduce(each, axis=1) for each in stretches]))


def test_the_trace_marks_the_stretches_that_diverged():
    divergent = np.zeros((4, 2000), bool)
    divergent[[0, 3, 1], [5, 6, 1999]] = True
    assert plotted(correlated(2000), divergent).trace.divergent == [1, 499]


@pytest.mark.parametrize("distribution", [stats.norm(1e6, 0.01), stats.cauchy(), stats.lognorm(2), stats.poisson(4)])
def test_the_histogram_is_numpys(distribution):
    values = distribution.rvs((4, 1000), random_state=1).astype(float)
    histogram = plotted(values).histogram
    bins = histogram.bins
    expected = [np.histogram(chain, bins.count, (bins.lower, bins.upper))[0] for chain in values]
    np.testing.assert_array_equal(histogram.counts, expected)
    assert histogram.outside == values.size - np.sum(expected) <= 0.02 * values.size


def test_long_tails_do_not_flatten_the_histogram():
    bins = plotted(stats.cauchy.rvs(size=(4, 10_000), random_state=1)).histogram.bins
    assert -100 < bins.lower < -20
    assert 20 < bins.upper < 100


def test_each_whole_number_has_a_bin():
    values = np.array([[3.0, 5, 5, 7]])
    histogram = plotted(values).histogram
    assert (histogram.bins.lower, histogram.bins.upper, histogram.bins.whole) == (2.5, 7.5, True)
    assert histogram.counts == [[1, 0, 2, 0, 1]]


def test_ranks_are_scipys():
    values = correlated(1000) + np.arange(4)[:, None]
    ranks = stats.rankdata(values).reshape(values.shape) - 0.5
    np.testing.assert_allclose(plotted(values).ranks, [np.histogram(chain, 20, (0, 4000))[0] for chain in ranks])


def test_tied_ranks_are_the_average_over_random_tie_breaks():
    rng = np.random.default_rng(1)
    values = rng.binomial(2, [[0.2], [0.6]], (2, 100)).astype(float)
    ranks = stats.rankdata(values.ravel() + rng.uniform(0, 0.5, (2000, 200)), axis=1).reshape(2000, 2, 100) - 0.5
    expected = [np.histogram(ranks[:, chain], 20, (0, 200))[0] / 2000 for chain in range(2)]
    np.testing.assert_allclose(plotted(values).ranks, expected, atol=0.15)


@pytest.mark.parametrize(("correlation", "least_reach"), [(0, 20), (0.99, 400)])
def test_autocorrelation_is_arvizs_and_reaches_past_where_it_fades(correlation, least_reach):
    values = correlated(20_000, correlation)
    found = plotted(values).autocorrelation
    np.testing.assert_allclose(found.values, array_stats.autocorr(values)[:, found.lags], atol=1e-9)
    assert least_reach <= found.lags[-1] <= 4 * least_reach


def test_a_stuck_chain_has_no_autocorrelation():
    values = correlated(100)
    values[2] = 0.1
    assert np.isnan(plotted(values).autocorrelation.values).all(axis=1).tolist() == [False, False, True, False]


@settings(max_examples=150)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.floats(-LARGEST, LARGEST) | st.just(np.nan),
    )
)
def test_every_draw_is_accounted_for(values):
    plots = plotted(values)
    binned = plots.histogram.outside + np.sum(plots.histogram.counts) if plots.histogram else 0
    assert (binned, plots.non_finite) == (np.isfinite(values).sum(), np.isnan(values).sum())
    np.testing.assert_allclose(np.sum(plots.ranks, axis=1), values.shape[1])
    pair = plot_pair(values, np.abs(values[::-1]), values > 0)
    assert sum(pair.cells.counts) + pair.outside == values.size
