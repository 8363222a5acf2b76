"""The search for modes in the continuous coordinates, from its cheapest steps to those that only evidence calls for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import place
from drawbridge.samplers.search.modes import MAX_MODES, USABLE_MISFIT, Mode, Peaks, with_other_widths
from drawbridge.samplers.search.scans import Humps, Scan, humps_of, scan
from drawbridge.samplers.search.scatter import Scatter
from drawbridge.samplers.search.seeds import Switchboard, likelihood_peak

CLIMBS, EVALUATIONS = 64, 2000
"""Of each first step. A default run takes at least ten times as many evaluations."""
THOROUGH = 8
"""How many times more climbs are made when the first find several modes, each with as much more patience."""
BASES = 8
"""A rough density is scanned from so many points, since the others' values at one can hide the best peak."""
START_VALUES = 1 << 21
"""The most numbers that a set of starts may hold: 16 MB."""


@dataclass(frozen=True)
class Landscape:
    modes: Sequence[Mode] = ()
    """Those that are not negligible, largest first."""
    climbs: int = 0
    is_complete: bool = True
    """False if climbs kept finding new modes."""
    humps: Sequence[Humps] = ()
    """The coordinates that have several, with the others at the largest mode."""
    heavy_tails: Sequence[Scan] = ()
    """Those that have one hump, with such a tail."""
    unresolved: Sequence[str] = ()
    """The parameters in which there are more peaks than could be searched, so that the best may have been missed."""

    @property
    def uneven_scans(self) -> list[Scan]:
        """The coordinates whose whole range no local sampler covers."""
        return [*(each.scan for each in self.humps), *self.heavy_tails]


class Explorer:
    def __init__(self, posterior: Posterior, chain: Chain, walker: Walker, scatter: Scatter) -> None:
        self._posterior, self._chain, self._walker, self._scatter = posterior, chain, walker, scatter
        self._switchboard = Switchboard(posterior) if posterior.structure.irregular_terms and walker.size else None
        self._allowance = max(EVALUATIONS, budget.evaluations_within(budget.GLANCE, walker))
        self._irregular = np.flatnonzero(posterior.irregular).tolist()

    def explore(self, starts: Floats, is_thorough: bool, evaluations: int = EVALUATIONS) -> Landscape:
        """With the walker's discrete values. `is_thorough` allows many more climbs, if these find several modes."""
        walker, peaks = self._walker, Peaks(self._walker)
        peaks.climb(starts, evaluations)
        seeds, branches = self._seeds(peaks.best() or Gaussian(starts[0], np.ones(walker.size)))
        peaks.climb(seeds, self._allowance)
        scans = self._scan_until_settled(peaks, seeds)
        modes = peaks.modes()
        if is_thorough and (len(modes) > 1 or _is_lucky(modes, peaks)):
            count, before = min(THOROUGH * CLIMBS, START_VALUES // walker.size + 1), modes[0].log_mass
            allowed = min(THOROUGH**2 * EVALUATIONS, budget.evaluations_within(5 * budget.SEARCH, walker))
            peaks.climb(self._scatter.points(count)[:, : walker.size], allowed)
            modes = peaks.modes()
            if modes[0].log_mass > before + 1:
                scans, modes = self._scan_until_settled(peaks, seeds), peaks.modes()
        singletons = sum(len(mode.starts) == 1 for mode in modes)
        humps = [found for each in scans if (found := humps_of(each))]
        unresolved = [each.coordinate for each in scans if not each.is_resolved]
        if len(scans) < len(self._irregular) and any(each.shows for each in humps):
            unresolved += sorted(set(self._irregular) - {each.coordinate for each in scans})
        elif is_thorough and not humps and _is_lucky(modes, peaks):
            unresolved += range(walker.size)
        return Landscape(
            modes=with_other_widths(walker, modes, branches, self._posterior.irregular),
            climbs=peaks.climbs,
            # Good and Turing: the share of climbs that found a mode once is the chance that the next finds a new one.
            is_complete=len(modes) <= 1 or (len(modes) < MAX_MODES and singletons < 0.05 * peaks.climbs),
            humps=humps,
            heavy_tails=[each for each in scans if each.has_heavy_tail and all(each is not h.scan for h in humps)],
            unresolved=self._posterior.names(np.array(unresolved, np.int64)),
        )

    def explore_briefly(self, starts: Floats) -> Landscape | None:
        """For a concave likelihood. None unless it finds one mode that a Gaussian describes, and no hint of another.

        A prior's heavy tails can add a mode only where the prior is about as narrow as the likelihood, along
        a ridge of correlated coefficients too.
        """
        walker, peaks = self._walker, Peaks(self._walker)
        peaks.climb(starts, EVALUATIONS)
        if (peak := peaks.best()) is None:
            return None
        peaks.climb(likelihood_peak(self._posterior, walker, peak)[None], EVALUATIONS)
        modes = peaks.modes()
        is_settled = peaks.singletons == 0 and len(modes) == 1 and modes[0].approximation.misfit < USABLE_MISFIT
        if is_settled and self._irregular:
            gaps = np.diff(self._scatter.knots[self._irregular]).min(axis=1)
            is_settled = bool((modes[0].gaussian.deviations()[self._irregular] < gaps).all())
        return Landscape(modes, peaks.climbs) if is_settled else None

    def _seeds(self, start: Gaussian) -> tuple[Floats, list[Gaussian]]:
        """Also the branches of mixtures that each make most of the density somewhere."""
        walker, chain = self._walker, self._chain
        seeds = [likelihood_peak(self._posterior, walker, start)] if self._posterior.model.likelihood else []
        branches, last = [], walker.stream.evaluations + self._allowance
        if self._switchboard:
            for gaussian, dominates in self._switchboard.branches(chain, walker, start):
                seeds.append(gaussian.centre)
                branches += [gaussian] * dominates
                if walker.stream.evaluations > last:
                    break
            last += self._allowance
            for seed in self._switchboard.seeds(chain, walker, start):
                seeds.append(seed)
                if walker.stream.evaluations > last:
                    break
        return np.reshape(seeds, (-1, walker.size)), branches

    def _scan_until_settled(self, peaks: Peaks, seeds: Floats) -> list[Scan]:
        """Scans, and climbs from what they show, until the best peak stays the best. Returns the scans from it."""
        walker, base = self._walker, peaks.best()
        last = walker.stream.evaluations + budget.evaluations_within(budget.RUN / 20, walker)
        best_scans: list[Scan] = []
        other_bases: Iterator[Gaussian] | None = None
        for _ in range(BASES if self._irregular and base else 0):
            best = peaks.best()
            assert base is not None
            assert best is not None
            scans, starts = self._scan_from(base, np.concatenate((seeds, peaks.highest(MAX_MODES))))
            best_scans = scans if np.array_equal(base.centre, best.centre) else best_scans
            peaks.climb(starts, self._allowance)
            base = peaks.best()
            if walker.stream.evaluations > last:
                break
            if base is not None and np.array_equal(base.centre, best.centre):
                if not (rough := [each for each in scans if each.is_rough]):
                    break
                other_bases = other_bases or self._other_bases(peaks, best, rough[0])
                base = next(other_bases)
        return best_scans

    def _other_bases(self, peaks: Peaks, best: Gaussian, rough: Scan) -> Iterator[Gaussian]:
        """In turn: the best with the sign changed of a coordinate that the rough one pulls on hard, and any peak."""
        axes = np.arange(self._walker.size)
        points = np.where(axes == rough.coordinate, rough.peaks()[:, None], best.centre)
        pulls = np.abs(evaluate_at(self._walker, points)[1][:, : len(axes)]).max(axis=0) * best.scale
        for coordinate in cycle(np.argsort(-np.where(axes == rough.coordinate, 0, pulls), kind="stable")):
            yield replace(best, centre=np.where(axes == coordinate, -best.centre, best.centre))
            yield peaks.any(self._chain.generator)

    def _scan_from(self, base: Gaussian, anchors: Floats) -> tuple[list[Scan], Floats]:
        """Each irregular coordinate in turn, as far as the budget goes, and the points that are worth a climb.

        The first of those has every coordinate at its highest, if that is not the base.
        """
        walker, random = self._walker, self._chain.generator
        scans, starts, highest = [], [], base.centre.copy()
        place(walker, base.centre)
        first, allowed = walker.stream.evaluations, self._allowance
        for coordinate in random.permutation(self._irregular).tolist():
            knots = self._scatter.knots[coordinate]
            found = scan(walker, coordinate, base.scale[coordinate], knots, anchors[:, coordinate], random)
            scans.append(found)
            for value in found.peaks():
                if abs(value - base.centre[coordinate]) > base.scale[coordinate]:
                    starts.append(np.where(np.arange(walker.size) == coordinate, value, base.centre))
            if found.heights.max() > walker.log_density + 1:
                highest[coordinate] = found.points[found.heights.argmax()]
            if allowed == self._allowance and (found.is_rough or ((humps := humps_of(found)) and humps.shows)):
                allowed += budget.evaluations_within(budget.RUN / 20, walker)
            if walker.stream.evaluations - first > allowed:
                break
        starts = [highest] * (not np.array_equal(highest, base.centre)) + starts[: START_VALUES // walker.size]
        return scans, np.reshape(starts, (-1, walker.size))


def _is_lucky(modes: Sequence[Mode], peaks: Peaks) -> bool:
    """Whether one climb alone reached the largest mode, while most climbs found a peak that no other did.

    A larger mode may then have been missed as easily. Peaks that do not describe the mass around them do not count.
    """
    is_telling = bool(modes) and modes[0].approximation.misfit < USABLE_MISFIT
    return is_telling and len(modes[0].starts) == 1 and peaks.singletons > max(4, peaks.climbs / 4)
