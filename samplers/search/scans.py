"""The density along one coordinate, with the others fixed: at every scale around a peak, and across the prior."""

import math
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.chains.budget import SEARCH, evaluations_within
from drawbridge.samplers.kernels.probes import Line, evaluate_line
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.mass import is_negligible, shows
from drawbridge.samplers.search.modes import SHALLOW, valley_depths

FIRST_GRID, POINTS_PER_PEAK = 48, 6
"""A grid over the prior is made finer wherever its peaks are fewer points apart. If it steps over some, that is 3."""
FOLLOWED_PEAKS = 6
"""So many of the highest are looked at closely, and climbed from."""
LEAST_VALLEY = 1.5
"""In the mass at each distance from the top. Between two like peaks, it is where NUTS stops crossing often."""
SPIKE_RATIO = 20
"""No one step size serves humps whose widths differ by more."""
FAR_RANGES = 15
"""In interquartile ranges. A Student t has mass that shows past this if it has under 2.5 degrees of freedom."""
_OUTWARD = 2.0 ** np.concatenate((np.arange(-3, 4, 0.5), np.arange(4, 41, 1.5)))
_INWARD = 2.0 ** -np.arange(1.0, 28)


@dataclass(frozen=True)
class Scan:
    coordinate: int
    points: Floats
    """Ascending."""
    heights: Floats
    is_rough: bool
    """Whether it has so many peaks that most of the grid had to be made finer."""
    is_resolved: bool
    """False if the finest grid that could be afforded may still have stepped over peaks."""

    @property
    def edges(self) -> Floats:
        """Of the cell around each point."""
        return np.concatenate((self.points[:1], self.points[:-1] / 2 + self.points[1:] / 2, self.points[-1:]))

    @property
    def log_masses(self) -> Floats:
        return self.heights + np.log(np.diff(self.edges))

    @property
    def has_heavy_tail(self) -> bool:
        """Whether mass that shows lies so far out that steps which suit the middle would seldom get there."""
        shares = np.exp(self.log_masses - np.logaddexp.reduce(self.log_masses))
        low, middle, high = self.points[np.searchsorted(np.cumsum(shares), (0.25, 0.5, 0.75))]
        return shows(shares[np.abs(self.points - middle) > FAR_RANGES * (high - low)].sum(), FAR_RANGES)

    def peaks(self) -> Floats:
        """The highest few."""
        return self.points[_highest_peaks(self.heights)]


@dataclass(frozen=True)
class Humps:
    """A scan whose mass lies in separate humps: the one at its highest point, and the rest."""

    scan: Scan
    lesser_share: float
    width_ratio: float

    @property
    def shows(self) -> bool:
        return shows(self.lesser_share, self.width_ratio)

    @property
    def has_second_peak(self) -> bool:
        return self.shows and len(self.scan.peaks()) > 1

    @property
    def has_spike(self) -> bool:
        return self.shows and self.width_ratio > SPIKE_RATIO


def heights_along(walker: Walker, coordinate: int, points: Floats) -> Floats:
    line = Line(coordinate=coordinate, count=len(points), points=points, values=np.empty(len(points)))
    walker.stream.run(evaluate_line, line, walker)
    return line.values


def _peaks(heights: Floats) -> Integers:
    """Those that stand out from rounding. A level top counts once."""
    middle = heights[1:-1]
    return 1 + np.flatnonzero((middle - 1e-12 * np.abs(middle) - 1e-9 > heights[:-2]) & (middle >= heights[2:]))


def _crowded_cells(heights: Floats) -> Integers:
    """The gaps between points that lie near two close peaks. Ripples that are too low to hide anything do not count."""
    peaks = _peaks(heights)
    peaks = peaks[heights[peaks] - np.minimum(heights[peaks - 1], heights[peaks + 1]) > SHALLOW]
    near = peaks[:-1][np.diff(peaks) < POINTS_PER_PEAK, None] + np.arange(-POINTS_PER_PEAK, 2 * POINTS_PER_PEAK)
    return np.unique(near[(near >= 0) & (near < len(heights) - 1)])


def _highest_peaks(heights: Floats) -> Integers:
    peaks = _peaks(heights)
    return peaks[np.argsort(-heights[peaks], kind="stable")[:FOLLOWED_PEAKS]]


def scan(
    walker: Walker,
    coordinate: int,
    scale: float,
    knots: Floats,
    anchors: Floats,
    random: np.random.Generator,
) -> Scan:
    """From where the walker stands. The first grid has as many points between each two `knots`.

    `anchors` are further points at which a peak may lie.
    """
    centre, most = walker.position[coordinate], evaluations_within(SEARCH, walker)

    def with_more(points: Floats, heights: Floats, more: Floats) -> tuple[Floats, Floats]:
        points, heights = np.append(points, more), np.append(heights, heights_along(walker, coordinate, more))
        order = np.argsort(points, kind="stable")
        points, heights = points[order], heights[order]
        is_distinct = np.append(True, np.diff(points) > 4 * np.spacing(np.abs(points[1:])))
        return points[is_distinct], heights[is_distinct]

    levels = (np.arange(FIRST_GRID) + random.random(FIRST_GRID) / 2) / FIRST_GRID  # Uneven, against aliasing.
    grid, on_grid = with_more(np.empty(0), np.empty(0), np.interp(levels, np.linspace(0, 1, len(knots)), knots))
    while len(cells := _crowded_cells(on_grid)) and len(grid) + 3 * len(cells) < most:
        shares = (np.arange(1, 4) + random.uniform(-0.2, 0.2, (len(cells), 3))) / 4
        grid, on_grid = with_more(grid, on_grid, (grid[cells, None] + shares * np.diff(grid)[cells, None]).ravel())
    ladder = np.concatenate(([centre], centre + scale * _OUTWARD, centre - scale * _OUTWARD, anchors))
    points, heights = with_more(grid, on_grid, ladder[np.isfinite(ladder)])
    others = [  # The walker's own peak is known, unless `scale` does not describe it.
        peak
        for peak in _highest_peaks(heights)
        if abs(points[peak] - centre) > scale or np.ptp([*heights[peak - 1 : peak + 2], walker.log_density]) > 0.5
    ]
    if others:
        closer = [points[peak] + (points[peak + side] - points[peak]) * _INWARD for peak in others for side in (-1, 1)]
        points, heights = with_more(points, heights, np.concatenate(closer))
    return Scan(coordinate, points, heights, len(grid) > 4 * FIRST_GRID, not len(cells))


def humps_of(found: Scan) -> Humps | None:
    """A far peak and a wide base both show as a second hump in the mass at each distance from the highest point."""
    points, heights, top = found.points, found.heights, int(found.heights.argmax())
    masses, beyond = heights + np.log(np.abs(points - points[top])), np.zeros(len(points), bool)
    for side in (np.arange(top + 1, len(points)), np.arange(top - 1, -1, -1)):
        if len(side) and (is_deep := valley_depths(masses[side]) > LEAST_VALLEY).any():
            beyond[side[is_deep.argmax() :]] = True
    if not beyond.any():
        return None
    near, far = (float(np.logaddexp.reduce(found.log_masses[part])) for part in (~beyond, beyond))
    if is_negligible(min(near, far), max(near, far)):
        return None
    widths = (far - heights[beyond].max()) - (near - heights[top])
    return Humps(found, 1 / (1 + math.exp(abs(near - far))), math.exp(min(abs(widths), 100)))
