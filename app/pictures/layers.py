"""Marks from arrays."""

import numpy as np
from numpy.typing import ArrayLike

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.finding import INTERVAL
from drawbridge.schemas.pictures import Layer, Mark

MAX_POINTS = 1500
"""More would blot a picture."""
_LARGEST = 1e300
"""Beyond this, the length of an axis would overflow."""


def layer(
    mark: Mark,
    name: str,
    at: ArrayLike = (),
    value: ArrayLike = (),
    low: ArrayLike = (),
    high: ArrayLike = (),
    series: int | None = None,
) -> Layer:
    places = np.asarray(at, float).tolist()
    return Layer(mark=mark, name=name, series=series, at=places, value=_safe(value), low=_safe(low), high=_safe(high))


def fitted(mark: Mark, name: str, at: ArrayLike, draws: Floats, series: int | None = None) -> Layer:
    """The median and 95% interval of draws shaped (draw, place). A band has no median."""
    low, median, high = np.quantile(draws, INTERVAL, axis=0, method="inverted_cdf")
    return layer(mark, name, at, () if mark == "band" else median, low, high, series)


def some_of(rows: Integers, most: int = MAX_POINTS) -> Integers:
    """A random sample in order, which is the same at every call. Even steps could fall in with a cycle in the rows."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def sample_note(count: int, noun: str = "rows") -> str:
    return f" The points are a random {MAX_POINTS:,} of {count:,} {noun}." * (count > MAX_POINTS)


def _safe(values: ArrayLike) -> list[float | None]:
    return [each if abs(each) < _LARGEST else None for each in np.asarray(values, float).tolist()]
