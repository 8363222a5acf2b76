"""The search for modes: climbs from many starts, then the mass around each peak that they reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.budget import SEARCH, evaluations_within
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.kernels.climbs import NO_PEAK, Climbs, climb_all
from drawbridge.samplers.kernels.lanes import vectors
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import Approximation, approach_bulk, assess, laplace
from drawbridge.samplers.search.improper import FAR_VALUE
from drawbridge.samplers.search.mass import NEGLIGIBLE, is_negligible, shows

MAX_MODES = 32
"""Each costs a Hessian, and a kernel of its own when chains jump between them."""
MIN_CLIMBS, MAX_OVERRUN = 8, 20_000
"""So many climbs may overrun their budget, by as many evaluations as the shortest default run takes."""
CLOSE_MISFIT, USABLE_MISFIT = 0.4, 3.0
"""Under the first a Gaussian needs no tuning, and over the second its importance weights say nothing."""
SHALLOW, LOW_VALLEY = 0.01, 3.0
"""Depths in log density: the least that is not rounding, and the most that NUTS crosses often by itself."""
_WAYPOINTS = np.array([0, 0.02, 0.11, 0.24, 0.38, 0.53, 0.71, 0.87, 0.97, 1])
"""Uneven, so that they miss evenly spaced peaks."""
MAX_RAY_SIZE = 8
_WIDTHS = 2.0 ** np.arange(-24, 25)


@dataclass(frozen=True)
class Mode:
    approximation: Approximation
    log_mass: float
    """By Laplace's method."""
    starts: Floats
    """Those that climbed to it."""

    @property
    def is_nearly_gaussian(self) -> bool:
        return self.approximation.misfit < CLOSE_MISFIT

    @property
    def generous_log_mass(self) -> float:
        return max(self.log_mass, self.approximation.log_mass)


class Peaks:
    """Collects peaks. The walker's discrete coordinates stay as they are."""

    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._climbs = Climbs(walker.size, max(2, min(8 * MAX_MODES, 2**20 // walker.size)))
        self._starts, self._outcomes = np.empty((0, walker.size)), np.empty(0, np.int64)
        self._assessed: dict[tuple[int, float], Approximation] = {}

    @property
    def climbs(self) -> int:
        return int(np.count_nonzero(self._outcomes >= NO_PEAK))

    def climb(self, starts: Floats, evaluations: int) -> None:
        """From as many of `starts` as the budget allows. The first few may overrun it, unless they are costly."""
        climbs, walker = self._climbs, self._walker
        overrun = min(MAX_OVERRUN, evaluations_within(SEARCH, walker))
        for part, extra in ((starts[:MIN_CLIMBS], overrun), (starts[MIN_CLIMBS:], 0)):
            climbs.count, climbs.outcomes = len(part), np.empty(len(part), np.int64)
            climbs.starts = vectors(len(part), walker.size)
            climbs.starts[:, : walker.size] = part
            before = walker.stream.evaluations
            climbs.last_evaluation = before + evaluations + extra
            walker.stream.run(climb_all, climbs, walker)
            evaluations -= walker.stream.evaluations - before
            self._outcomes = np.append(self._outcomes, climbs.outcomes)
        self._starts = np.concatenate((self._starts, starts))

    def modes(self) -> list[Mode]:
        """Those that matter, largest first. Empty if no climb came to an end."""
        count, size = self._climbs.peaks, self._walker.size
        heights, scales = self._climbs.log_densities[:count], self._climbs.scales[:count, :size]
        if count <= 1:
            return _with_other_width(self._walker, self._mode(0)) if count else []
        # A plateau far below the top has a vast width, but no chain would ever find it.
        plateau = (scales.max(axis=1) > FAR_VALUE) & (heights < heights.max() - NEGLIGIBLE)
        rough = np.where(plateau, -math.inf, heights + np.log(scales).sum(axis=1))
        order = np.argsort(-rough, kind="stable")[:MAX_MODES]
        modes = [self._mode(peak) for peak in order if not is_negligible(rough[peak], rough[order[0]], 5 * size)]
        modes.sort(key=lambda mode: -mode.approximation.log_mass)
        weighed, by_laplace = modes[0].approximation.log_mass, max(mode.log_mass for mode in modes)
        floor = -math.inf
        if len(modes) > 1 and modes[0].approximation.misfit > USABLE_MISFIT:  # They may all be necks of one funnel.
            floor = approach_bulk(self._walker, modes[0].starts[0]).log_mass
        kept = modes[:1]
        for mode in modes[1:]:
            matters = not (
                is_negligible(mode.log_mass, by_laplace) and is_negligible(mode.approximation.log_mass, weighed)
            )
            if matters and not is_negligible(mode.generous_log_mass, floor) and _is_apart(self._walker, mode, kept):
                kept.append(mode)
        return kept if len(kept) > 1 else _with_other_width(self._walker, kept[0])

    def _mode(self, peak: int) -> Mode:
        size, height = self._walker.size, float(self._climbs.log_densities[peak])
        if (peak, height) not in self._assessed:
            position, scale = self._climbs.positions[peak, :size].copy(), self._climbs.scales[peak, :size].copy()
            self._assessed[peak, height] = assess(self._walker, laplace(self._walker, position, scale))
        approximation = self._assessed[peak, height]
        return Mode(approximation, height + approximation.gaussian.log_volume, self._starts[self._outcomes == peak])


def _is_apart(walker: Walker, mode: Mode, others: Sequence[Mode]) -> bool:
    """Whether a valley lies on the way to each of the others. A climb can stall in a heavy tail, or along a ridge."""
    here, ends = mode.approximation.gaussian.centre, np.array([each.approximation.gaussian.centre for each in others])
    path = here + np.multiply.outer(_WAYPOINTS, ends - here)
    heights = evaluate_at(walker, path.reshape(-1, walker.size))[0].reshape(len(_WAYPOINTS), -1)
    least = [LOW_VALLEY if _are_in_one_bulk(mode.approximation, each.approximation) else SHALLOW for each in others]
    return bool((_valley_depths(heights).max(axis=0) > least).all())


def _are_in_one_bulk(first: Approximation, second: Approximation) -> bool:
    """Whether two peaks are close, and neither describes the mass around it, as is common with many latent effects.

    Their weights then mean nothing, and NUTS crosses a low valley between them by itself.
    """
    deviations = np.minimum(first.gaussian.deviations(), second.gaussian.deviations())
    are_close = (np.abs(first.gaussian.centre - second.gaussian.centre) < 10 * deviations).all()
    return bool(are_close) and min(first.misfit, second.misfit) > USABLE_MISFIT


def _valley_depths(heights: Floats) -> Floats:
    """Along the first axis, how far each lies under the lower of the highest before it and the highest after it."""
    rims = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    return np.where(rims > heights, rims - heights, 0.0)


def _with_other_width(walker: Walker, mode: Mode) -> list[Mode]:
    """A narrow spike on a wide slab has one peak, yet a chain tuned to either misses the other. They count as two.

    Along rays from the peak, the mass at each distance then has two humps.
    """
    gaussian, size = mode.approximation.gaussian, walker.size
    if size > MAX_RAY_SIZE:
        return [mode]
    rays = np.multiply.outer(_WIDTHS, (gaussian.scale, -gaussian.scale))
    heights = evaluate_at(walker, (gaussian.centre + rays).reshape(-1, size))[0].reshape(-1, 2).min(axis=1)
    masses = heights + size * np.log(_WIDTHS)
    depths = _valley_depths(masses)
    valley = int(depths.argmax())
    humps = [int(masses[: valley + 1].argmax()), valley + int(masses[valley:].argmax())]
    if not (depths[valley] > 1 and shows(math.exp(-np.ptp(masses[humps])))):
        return [mode]
    parts = [Gaussian(gaussian.centre, gaussian.scale * _WIDTHS[hump]) for hump in humps]
    return [
        Mode(assess(walker, part), heights[hump] + size / 2 + part.log_volume, mode.starts)
        for hump, part in zip(humps, parts, strict=True)
    ]


def visible(modes: Sequence[Mode]) -> list[Mode]:
    """Those without which an answer would be plainly wrong: the large, and the small that lie far out."""
    if len(modes) < 2:
        return list(modes)
    main = modes[0].approximation.gaussian
    distances = np.abs([mode.approximation.gaussian.centre - main.centre for mode in modes]) / main.deviations()
    return [
        mode
        for mode, share, distance in zip(modes, _shares(modes), distances.max(axis=1), strict=True)
        if shows(share, distance)
    ]


def count_peaks(modes: Sequence[Mode]) -> int:
    return len({mode.approximation.gaussian.centre.tobytes() for mode in modes})


def _shares(modes: Sequence[Mode]) -> list[float]:
    """Each one's share of the mass, by whichever estimate gives it more."""
    estimates = np.array([(mode.log_mass, mode.approximation.log_mass) for mode in modes])
    return list(np.exp(np.fmax.reduce(estimates - np.logaddexp.reduce(estimates), axis=1)))


def enclosing(gaussians: Sequence[Gaussian]) -> Gaussian:
    """A diagonal Gaussian that reaches well past them all."""
    centres = np.array([gaussian.centre for gaussian in gaussians])
    deviations = np.max([gaussian.deviations() for gaussian in gaussians], axis=0)
    return Gaussian((centres.min(axis=0) + centres.max(axis=0)) / 2, np.ptp(centres, axis=0) + 10 * deviations)
