import numpy as np

from drawbridge.app.web.plots.pair import plot_pair

RNG = np.random.default_rng(1)
SCALE = np.exp(RNG.normal(0, 2, (4, 2000)))
EFFECT = RNG.normal(0, SCALE)
UNIFORM = RNG.uniform(size=SCALE.shape)


def as_grid(plot, cells):
    grid = np.zeros((plot.x.count, plot.y.count))
    grid[cells.x, cells.y] = cells.counts
    return grid


def test_a_funnel_is_numpys_histogram_with_the_scale_on_a_logarithmic_axis():
    plot = plot_pair(EFFECT, SCALE, SCALE < 0)
    assert (plot.x.logarithmic, plot.y.logarithmic) == (False, True)
    edges = [np.linspace(bins.lower, bins.upper, bins.count + 1) for bins in (plot.x, plot.y)]
    expected, *_ = np.histogram2d(EFFECT.ravel(), np.log10(SCALE.ravel()), edges)
    np.testing.assert_array_equal(as_grid(plot, plot.cells), expected)
    assert plot.outside == SCALE.size - expected.sum() > 0


def test_divergences_are_counted_where_they_lie():
    divergent = SCALE < 0.02
    plot = plot_pair(UNIFORM, SCALE, divergent)
    assert not plot.x.logarithmic
    edges = [np.linspace(bins.lower, bins.upper, bins.count + 1) for bins in (plot.x, plot.y)]
    expected, *_ = np.histogram2d(UNIFORM[divergent], np.log10(SCALE[divergent]), edges)
    np.testing.assert_array_equal(as_grid(plot, plot.divergent), expected)


def test_a_divergence_beyond_the_axes_is_shown_at_their_edge():
    plot = plot_pair(EFFECT, SCALE, np.equal(EFFECT, EFFECT.max()))
    assert plot.x.upper < EFFECT.max()
    assert (plot.divergent.x, plot.divergent.counts) == ([plot.x.count - 1], [1])
