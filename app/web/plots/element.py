"""One element's trace, histogram, ranks and autocorrelation."""

import math

import numpy as np

from drawbridge.app.web.plots.bins import bin_numbers, choose_bins, within
from drawbridge.app.web.plots.columns import Flags
from drawbridge.samplers.arrays import Floats
from drawbridge.schemas.plots import Autocorrelation, ElementPlots, Histogram, Trace

STRETCHES = 500
MIN_BINS, MAX_BINS = 10, 100
RANK_BINS = 20
LAGS = 20
FADED = 0.1
"""The lags reach at least twice as far as the correlation stays above this."""


@np.errstate(all="ignore")
def plot_element(name: str, values: Floats, divergent: Flags) -> ElementPlots:
    """`values` and `divergent` are shaped (chain, draw). NaN stands for every draw that is not finite."""
    chains, draws = values.shape
    autocorrelation = _autocorrelation(values)
    ascending = np.sort(values, axis=None)
    finite = ascending[: np.searchsorted(ascending, np.nan)]
    return ElementPlots(
        name=name,
        chains=chains,
        draws=draws,
        non_finite=values.size - len(finite),
        constant=finite[0] if len(finite) and finite[0] == finite[-1] else None,
        trace=_trace(values, divergent),
        histogram=_histogram(values, finite) if len(finite) else None,
        ranks=_ranks(values, ascending).tolist() if draws else [],
        autocorrelation=autocorrelation,
    )


def _trace(values: Floats, divergent: Flags) -> Trace:
    """The extremes keep every excursion in sight, where thinning would skip most."""
    draws = values.shape[1]
    stretch = max(1, math.ceil(draws / STRETCHES))
    starts = np.arange(0, draws, stretch)
    return Trace(
        stretch=stretch,
        low=np.fmin.reduceat(values, starts, axis=1).tolist(),
        mean=(np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=draws)).tolist(),
        high=np.fmax.reduceat(values, starts, axis=1).tolist(),
        divergent=np.unique(np.flatnonzero(divergent.any(axis=0)) // stretch).tolist(),
    )


def _histogram(values: Floats, finite: Floats) -> Histogram:
    bins = choose_bins(finite, min(MAX_BINS, max(MIN_BINS, math.ceil(2.5 * len(finite) ** (1 / 3)))))
    counts = np.array(
        [np.bincount(bin_numbers(chain[within(chain, bins)], bins), minlength=bins.count) for chain in values]
    )
    return Histogram(bins=bins, counts=counts.tolist(), outside=len(finite) - int(counts.sum()))


def _ranks(values: Floats, ascending: Floats) -> Floats:
    """The rank histograms of Vehtari et al. (2021), as they would average out if ties were broken at random."""
    edges = np.linspace(0, values.size, RANK_BINS + 1)
    at_edge = ascending[np.minimum(edges.astype(np.int64), values.size - 1)]
    first, past = np.searchsorted(ascending, at_edge, "left"), np.searchsorted(ascending, at_edge, "right")
    ties_below = (edges - first) / (past - first)
    below = []
    for chain in map(np.sort, values):
        less, at_most = np.searchsorted(chain, at_edge, "left"), np.searchsorted(chain, at_edge, "right")
        below.append(less + ties_below * (at_most - less))
    return np.diff(below, axis=1)


def _autocorrelation(values: Floats) -> Autocorrelation:
    """A product for each lag shown, which takes less time and memory than a Fourier transform over all lags."""
    chains, draws = values.shape
    if draws < 2:
        return Autocorrelation(lags=[], values=[[] for _ in range(chains)])
    centred = values - values[:, :1]  # A chain that never moves becomes exactly zero.
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.maximum(centred.max(axis=1), -centred.min(axis=1))[:, None]  # So that no square overflows.

    def covariance(lag: int) -> Floats:
        products: Floats = np.einsum("cd,cd->c", centred[:, lag:], centred[:, : draws - lag])
        return products

    variance, step = covariance(0), 1
    while 4 * step * LAGS <= draws and (covariance(step * LAGS // 2) > FADED * variance).any():
        step *= 2
    lags = list(range(0, min(draws, step * LAGS + 1), step))
    return Autocorrelation(lags=lags, values=np.transpose([covariance(lag) / variance for lag in lags]).tolist())
