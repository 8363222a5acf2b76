"""Two elements' draws, counted on a grid about as fine as the dots of a scatter plot."""

import numpy as np

from drawbridge.app.web.plots.bins import bin_numbers, choose_bins, on_scale, within
from drawbridge.app.web.plots.columns import Flags
from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.schemas.plots import Cells, PairPlot

GRID = 150


@np.errstate(all="ignore")
def plot_pair(x: Floats, y: Floats, divergent: Flags) -> PairPlot:
    """All are shaped (chain, draw). NaN stands for every draw that is not finite."""
    finite = ~(np.isnan(x) | np.isnan(y))
    if not finite.any():
        empty = Cells(x=[], y=[], counts=[])
        return PairPlot(x=None, y=None, cells=empty, divergent=empty, outside=x.size)
    x, y, divergent = x[finite], y[finite], divergent[finite]
    x_bins, y_bins = (choose_bins(np.sort(values), GRID, allow_logarithmic=True) for values in (x, y))
    x, y = on_scale(x, x_bins), on_scale(y, y_bins)
    shown = within(x, x_bins) & within(y, y_bins)
    cell = bin_numbers(x, x_bins) * GRID
    cell += bin_numbers(y, y_bins)
    return PairPlot(
        x=x_bins,
        y=y_bins,
        cells=_occupied(cell[shown]),
        divergent=_occupied(cell[divergent]),
        outside=finite.size - int(shown.sum()),
    )


def _occupied(cell: Integers) -> Cells:
    counts = np.bincount(cell)
    occupied = np.flatnonzero(counts)
    return Cells(x=(occupied // GRID).tolist(), y=(occupied % GRID).tolist(), counts=counts[occupied].tolist())
