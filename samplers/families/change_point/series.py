"""A series as one point for each distinct time."""

from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.dates import seconds_since_1970
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.values import Labels, number_text


@dataclass(frozen=True)
class Timeline:
    times: Floats
    """The distinct ones, ascending. Dates are in seconds since 1970."""
    positions: Integers
    """Each row's place among them."""
    first_rows: Integers
    dates: Labels | None
    """Each time as the user wrote it, if they are dates."""

    def label(self, position: int) -> str:
        return self.dates[position] if self.dates else number_text(self.times[position])

    @property
    def elapsed(self) -> Floats:
        """From -0.5 at the first time to 0.5 at the last."""
        return np.asarray((self.times - self.times[0]) / np.ptp(self.times) - 0.5)


def read_timeline(rows: Rows, name: str | None) -> Timeline:
    """Without a column, the rows go as they are listed."""
    are_dates = name is not None and rows.holds_text(name)
    if name is None:
        times = rows.positions.astype(float)
    else:
        times = seconds_since_1970(rows, name) if are_dates else rows.numbers(name)
    distinct, first_rows, positions = np.unique(times, return_index=True, return_inverse=True)
    if len(distinct) < 3:
        refuse(rows.table.pointer, f"A change needs a series of 3 or more times, but this has {len(distinct)}.")
    if not (name and are_dates):
        return Timeline(distinct, positions, first_rows, None)
    codes, levels = rows.categories(name)
    return Timeline(distinct, positions, first_rows, tuple(levels[code] for code in codes[first_rows]))


@dataclass(frozen=True)
class Series:
    """In the order of time."""

    elapsed: Floats
    totals: Floats
    sizes: Floats
    """Each time's rows, exposure or trials."""

    @property
    def means(self) -> Floats:
        return self.totals / np.where(self.sizes > 0, self.sizes, 1)

    @property
    def mean(self) -> float:
        return float(self.totals.sum() / (self.sizes.sum() or 1))


def pooled(timeline: Timeline, values: Floats, sizes: Floats, frequencies: Floats) -> Series:
    totals, sizes = (np.bincount(timeline.positions, each * frequencies).astype(float) for each in (values, sizes))
    return Series(timeline.elapsed, totals, sizes)
