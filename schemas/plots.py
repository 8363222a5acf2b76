"""Draws reduced to what a plot can show. Every figure counts all the draws: none is thinned away."""

from typing import Annotated

from pydantic import Field

from drawbridge.schemas.base import Document, Options

ElementName = Annotated[str, Field(min_length=1, max_length=2000)]


class Bins(Document):
    """Equal steps from `lower` to `upper`. They leave out tails so long that they would flatten the rest."""

    lower: float
    upper: float
    count: int
    whole: bool
    """Whether the draws are whole numbers, so that edges fall halfway between two."""
    logarithmic: bool
    """Whether the steps, `lower` and `upper` are in the base-10 logarithm of the draws."""


class Trace(Document):
    """Each chain, cut into stretches of consecutive draws. Arrays are `[chain][stretch]`, and null where not finite."""

    stretch: int
    """Draws in each stretch but the last."""
    low: list[list[float | None]]
    mean: list[list[float | None]]
    high: list[list[float | None]]
    divergent: list[int]
    """The stretches in which any chain diverged."""


class Histogram(Document):
    bins: Bins
    counts: list[list[int]]
    """`[chain][bin]`."""
    outside: int
    """Finite draws beyond the bins."""


class Autocorrelation(Document):
    lags: list[int]
    """Evenly spaced from 0, to past where the correlation fades."""
    values: list[list[float | None]]
    """`[chain][lag]`. Null for a chain that never moves, or has draws that are not finite."""


class ElementPlots(Document):
    name: str
    chains: int
    draws: int
    """Per chain."""
    non_finite: int
    """Draws that are infinite, undefined or beyond 1e300, and so have no place on an axis."""
    constant: float | None
    """The value of every finite draw, if they are all the same."""
    trace: Trace
    histogram: Histogram | None
    """Null if no draw is finite."""
    ranks: list[list[float]]
    """`[chain][bin]`: its draws in each equal share of all the draws, in order. Ties are spread evenly."""
    autocorrelation: Autocorrelation


class Cells(Document):
    """The occupied cells of a grid, as arrays of one length."""

    x: list[int]
    y: list[int]
    counts: list[int]


class PairPlot(Document):
    x: Bins | None
    """Null, like `y`, if no draw is finite in both."""
    y: Bins | None
    cells: Cells
    divergent: Cells
    """Kept draws whose transition diverged. One beyond the bins is counted in the nearest cell."""
    outside: int
    """Draws that `cells` leaves out, as not finite or beyond the bins."""


class ElementOptions(Options):
    name: ElementName
    """An element, named as in the summary: `mu`, `b[0]`. Any parameter or sampler statistic may be named."""


class PairOptions(Options):
    x: ElementName
    """The element on the horizontal axis."""
    y: ElementName
    """The element on the vertical axis."""
