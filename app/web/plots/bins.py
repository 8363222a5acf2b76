"""Chooses an axis for a set of draws, and places them on it."""

import math

import numpy as np

from drawbridge.app.web.plots.columns import Flags
from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.schemas.plots import Bins

TAIL = 0.01
LONG_TAILS = 3
"""Tails are cut if the draws span this many times what they span without the outer `TAIL` on each side."""
MARGIN = 0.25
"""What is then kept of each tail, as a share of that inner span."""
SKEWED = 50
"""Positive draws suit a logarithmic axis if their inner span ends at this many times its start."""


def choose_bins(ascending: Floats, count: int, allow_logarithmic: bool = False) -> Bins:
    """At most `count` bins for finite, sorted draws, of which there is at least one."""
    skip = int(TAIL * len(ascending))
    lower, start, end, upper = ascending[[0, skip, -1 - skip, -1]].tolist()
    whole = max(-lower, upper) < 2**50 and bool((ascending == np.rint(ascending)).all())
    logarithmic = allow_logarithmic and not whole and lower > 0 and _leans_left(ascending, start, end)
    if logarithmic:
        lower, start, end, upper = np.log10([lower, start, end, upper]).tolist()
    if 0 < LONG_TAILS * (end - start) < upper - lower and not (whole and upper - lower < count):
        margin = MARGIN * (end - start)
        lower, upper = max(lower, start - margin), min(upper, end + margin)
    if whole:
        first, values = math.floor(lower), math.ceil(upper) - math.floor(lower) + 1
        width = math.ceil(values / count)
        count = math.ceil(values / width)
        lower, upper = first - 0.5, first - 0.5 + width * count
    elif lower == upper:
        half = max(0.5, abs(lower) / 2)
        lower, upper, count = lower - half, upper + half, 1
    return Bins(lower=lower, upper=upper, count=count, whole=whole, logarithmic=logarithmic)


def _leans_left(ascending: Floats, start: float, end: float) -> bool:
    """True of a scale parameter near zero, and not of a uniform one."""
    return end > SKEWED * start and bool(ascending[len(ascending) // 2] < end / 3)


def on_scale(values: Floats, bins: Bins) -> Floats:
    return np.log10(values) if bins.logarithmic else values


def bin_numbers(scaled: Floats, bins: Bins) -> Integers:
    """The bin of each finite value. One beyond the bins gets the nearest."""
    position = scaled.clip(bins.lower, bins.upper)
    position -= bins.lower
    position /= bins.upper - bins.lower
    position *= bins.count
    np.minimum(position, bins.count - 1, out=position)
    return position.astype(np.int64)


def within(scaled: Floats, bins: Bins) -> Flags:
    return (scaled >= bins.lower) & (scaled <= bins.upper)
