"""The peaks that climbs reach, and the modes among them: those that are distinct, and whose mass is not negligible."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.budget import SEARCH, evaluations_within
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.diagnostics.measures import Flags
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
_WIDTHS = 2.0 ** np.arange(-24, 25, 0.5)


@dataclass(frozen=True)
class Mode:
    approximation: Approximation
    log_mass: float
    """By Laplace's method."""
    starts: Floats
    """Those that climbed to it."""
    state: Sequence[float] = ()
    """The values of the discrete coordinates in it."""

    @property
    def gaussian(self) -> Gaussian:
        return self.approximation.gaussian

    @property
    def height(self) -> float:
        return self.log_mass - self.gaussian.log_volume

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
        self._climbs = Climbs(walker.size)
        self._starts, self._outcomes = np.empty((0, walker.size)), np.empty(0, np.int64)
        self._assessed: dict[tuple[int, float], Approximation] = {}

    @property
    def climbs(self) -> int:
        return int(np.count_nonzero(self._outcomes >= NO_PEAK))

    @property
    def singletons(self) -> int:
        """How many peaks only one climb has reached."""
        return int(np.count_nonzero(np.bincount(self._outcomes[self._outcomes >= 0]) == 1))

    def _rough_log_masses(self) -> Floats:
        """From each coordinate's own scale. A level stretch without end is no peak, and has none."""
        count = self._climbs.peaks
        heights, scales = self._climbs.log_densities[:count], self._climbs.scales[:count, : self._walker.size]
        is_level = (scales.max(axis=1) > FAR_VALUE) & (heights < heights.max(initial=-math.inf) - NEGLIGIBLE)
        return np.where(is_level, -math.inf, heights + np.log(scales).sum(axis=1))

    def _rough_gaussian(self, peak: int) -> Gaussian:
        size = self._walker.size
        return Gaussian(self._climbs.positions[peak, :size].copy(), self._climbs.scales[peak, :size].copy())

    def best(self) -> Gaussian | None:
        return self._rough_gaussian(int(self._rough_log_masses().argmax())) if self._climbs.peaks else None

    def any(self, random: np.random.Generator) -> Gaussian:
        return self._rough_gaussian(int(random.integers(self._climbs.peaks)))

    def highest(self, count: int) -> Floats:
        order = np.argsort(-self._climbs.log_densities[: self._climbs.peaks], kind="stable")
        return self._climbs.positions[order[:count], : self._walker.size]

    def climb(self, starts: Floats, evaluations: int) -> None:
        """From as many of `starts` as the budget allows. The first few may overrun it, unless they are costly."""
        climbs, walker = self._climbs, self._walker
        overrun = min(MAX_OVERRUN, evaluations_within(SEARCH, walker))
        if len(starts):
            climbs.reserve(climbs.peaks + len(starts))
        for part, extra in ((starts[:MIN_CLIMBS], overrun), (starts[MIN_CLIMBS:], 0)):
            if not len(part):
                break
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
        if self._climbs.peaks <= 1:
            return [self._mode(0)] if self._climbs.peaks else []
        rough = self._rough_log_masses()
        order = np.argsort(-rough, kind="stable")[:MAX_MODES]
        # Correlations, which these masses leave out, can be worth several units for each coordinate.
        modes = [
            self._mode(peak) for peak in order if not is_negligible(rough[peak], rough.max(), 5 * self._walker.size)
        ]
        largest = max(modes, key=lambda mode: mode.approximation.log_mass)
        weighed, by_laplace, floor = largest.approximation.log_mass, max(mode.log_mass for mode in modes), -math.inf
        if len(modes) > 1 and largest.approximation.misfit > USABLE_MISFIT:  # They may all be necks of one funnel.
            floor = approach_bulk(self._walker, largest.starts[0]).log_mass
        kept: list[Mode] = []
        for mode in sorted(modes, key=lambda mode: -mode.height):
            is_small = is_negligible(mode.log_mass, by_laplace) and is_negligible(mode.approximation.log_mass, weighed)
            if mode is not largest and (is_small or is_negligible(mode.generous_log_mass, floor)):
                continue
            if not kept or _is_apart(self._walker, mode, kept):
                kept.append(mode)
        return largest_first(kept)

    def _mode(self, peak: int) -> Mode:
        walker, height = self._walker, float(self._climbs.log_densities[peak])
        if (peak, height) not in self._assessed:
            rough = self._rough_gaussian(peak)
            self._assessed[peak, height] = assess(walker, laplace(walker, rough.centre, rough.scale))
        approximation, state = self._assessed[peak, height], walker.position[walker.size : walker.coordinates].tolist()
        log_mass = height + approximation.gaussian.log_volume
        if approximation.misfit < USABLE_MISFIT:  # The top may be that of a spike which the Gaussian does not see.
            log_mass = min(log_mass, float(approximation.log_weights.max()))
        return Mode(approximation, log_mass, self._starts[self._outcomes == peak], state)


def largest_first(modes: Sequence[Mode]) -> list[Mode]:
    return sorted(modes, key=lambda mode: -mode.approximation.log_mass)


def _is_apart(walker: Walker, mode: Mode, others: Sequence[Mode]) -> bool:
    """Whether a valley lies on the way to each of the others. A climb can stall in a heavy tail, or along a ridge."""
    here, ends = mode.gaussian.centre, np.array([each.gaussian.centre for each in others])
    path = here + np.multiply.outer(_WAYPOINTS, ends - here)
    heights = evaluate_at(walker, path.reshape(-1, walker.size))[0].reshape(len(_WAYPOINTS), -1)
    least = [LOW_VALLEY if _are_in_one_bulk(mode.approximation, each.approximation) else SHALLOW for each in others]
    return bool((valley_depths(heights).max(axis=0) > least).all())


def _are_in_one_bulk(first: Approximation, second: Approximation) -> bool:
    """Whether two peaks are close, and neither describes the mass around it, as is common with many latent effects.

    Their weights then mean nothing, and NUTS crosses a low valley between them by itself.
    """
    deviations = np.minimum(first.gaussian.deviations(), second.gaussian.deviations())
    are_close = (np.abs(first.gaussian.centre - second.gaussian.centre) < 10 * deviations).all()
    return bool(are_close) and min(first.misfit, second.misfit) > USABLE_MISFIT


def valley_depths(heights: Floats) -> Floats:
    """Along the first axis, how far each lies under the lower of the highest before it and the highest after it."""
    rims = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    return np.where(rims > heights, rims - heights, 0.0)


def with_other_widths(walker: Walker, modes: Sequence[Mode], branches: Sequence[Gaussian], spread: Flags) -> list[Mode]:
    """A narrow spike on a wide base has one peak, yet a chain tuned to either misses the other. They count as two.

    They are found among a mixture's `branches`, or else along a ray in all the coordinates that `spread` marks.
    """
    found = list(modes)
    for gaussian in [*branches, *_humps_on_ray(walker, modes[0].gaussian, spread)] if modes else ():
        if all(_distance(gaussian, mode.gaussian) > 1 for mode in found):
            approximation = assess(walker, gaussian)
            mode = replace(modes[0], approximation=approximation, log_mass=float(np.median(approximation.log_weights)))
            if approximation.misfit < USABLE_MISFIT + modes[0].approximation.misfit and not is_negligible(
                mode.log_mass, modes[0].log_mass
            ):
                found.append(replace(mode, starts=gaussian.centre[None]))
    return largest_first(found)


def _distance(first: Gaussian, second: Gaussian) -> float:
    """Bhattacharyya's, from the marginal widths. Past 1, the two have little mass in common."""
    ratios, sums = first.deviations() / second.deviations(), np.hypot(first.deviations(), second.deviations())
    return float((0.25 * ((first.centre - second.centre) / sums) ** 2 + 0.5 * np.log((ratios + 1 / ratios) / 2)).sum())


def _humps_on_ray(walker: Walker, peak: Gaussian, spread: Flags) -> list[Gaussian]:
    """The two widths at which the mass at each distance from the peak has a hump, if it has two."""
    if spread.sum() < 2:  # A scan does better along one coordinate.
        return []
    rays = np.multiply.outer(_WIDTHS, (peak.scale * spread, -peak.scale * spread))
    heights = evaluate_at(walker, (peak.centre + rays).reshape(-1, walker.size))[0].reshape(-1, 2).min(axis=1)
    masses = heights + spread.sum() * np.log(_WIDTHS)
    depths = valley_depths(masses)
    valley = int(depths.argmax())
    humps = [int(masses[: valley + 1].argmax()), valley + int(masses[valley:].argmax())] if depths[valley] > 1 else []
    return [replace(peak, scale=peak.scale * np.where(spread, _WIDTHS[hump], 1.0)) for hump in humps]


def visible(modes: Sequence[Mode]) -> list[Mode]:
    """Those without which an answer would be plainly wrong: the large, and the small that lie far out."""
    if len(modes) < 2:
        return list(modes)
    main = modes[0].gaussian
    distances = np.array([np.hypot(mode.gaussian.centre - main.centre, mode.gaussian.deviations()) for mode in modes])
    distances = np.maximum(distances / main.deviations() - 1, 0)
    return [
        mode
        for mode, share, distance in zip(modes, _shares(modes), distances.max(axis=1), strict=True)
        if shows(share, distance)
    ]


def count_peaks(modes: Sequence[Mode]) -> int:
    """A spike and its base count once, as do the modes of different discrete states."""
    peaks: list[Gaussian] = []
    for gaussian in (mode.gaussian for mode in modes if mode.state == modes[0].state):
        reaches = (np.maximum(gaussian.deviations(), peak.deviations()) for peak in peaks)
        if all(
            (np.abs(gaussian.centre - peak.centre) > reach).any() for peak, reach in zip(peaks, reaches, strict=True)
        ):
            peaks.append(gaussian)
    return len(peaks)


def _shares(modes: Sequence[Mode]) -> list[float]:
    """Each one's share of the mass, by whichever estimate gives it more."""
    estimates = np.array([(mode.log_mass, mode.approximation.log_mass) for mode in modes])
    return list(np.exp(np.fmax.reduce(estimates - np.logaddexp.reduce(estimates), axis=1)))


def enclosing(gaussians: Sequence[Gaussian]) -> Gaussian:
    """A diagonal Gaussian that reaches well past them all."""
    centres = np.array([gaussian.centre for gaussian in gaussians])
    deviations = np.max([gaussian.deviations() for gaussian in gaussians], axis=0)
    return Gaussian((centres.min(axis=0) + centres.max(axis=0)) / 2, np.ptp(centres, axis=0) + 10 * deviations)
