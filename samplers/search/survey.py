"""The survey of a posterior: its modes, where each chain begins, and all else that is known before sampling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.budget import step_cost
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import RADIUS, Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.errors import SamplingFailed
from drawbridge.samplers.job import SamplerSettings
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.posterior.structure import Structure
from drawbridge.samplers.search.approximation import Approximation, approach_bulk, place
from drawbridge.samplers.search.discrete import settle
from drawbridge.samplers.search.improper import open_coordinates
from drawbridge.samplers.search.mass import is_negligible, rough_error
from drawbridge.samplers.search.modes import MAX_MODES, USABLE_MISFIT, Mode, Peaks, visible
from drawbridge.samplers.search.scatter import Scatter

CLIMBS, EVALUATIONS = 64, 2000
"""The first search. A default run takes at least 20,000 evaluations."""
THOROUGH = 8
"""How much larger the second search is, made when the first finds several modes."""
START_VALUES = 1 << 21
"""The most numbers that a set of starts may hold: 16 MB."""
SPARE_ORIGINS = 4
"""How many climbs may fail to reach the bulk before fewer starts have to do."""


@dataclass(frozen=True)
class Survey:
    points: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Where each chain starts, shaped (chain, coordinate)."""
    centring: Floats = field(default_factory=lambda: np.empty(0))
    """The settings under which `points` and `modes` are expressed."""
    gaussians: Sequence[Gaussian] = ()
    """For each chain, an approximation of the posterior where it starts."""
    structure: Structure = field(default_factory=Structure)
    step_cost: int = 0
    nearly_gaussian: bool = False
    climbs: int = 0
    modes: Sequence[Mode] = ()
    is_complete: bool = True
    """False if climbs kept finding new ones."""
    is_recentred: bool = False
    """Whether `centring` was learnt from draws."""
    improper: Sequence[str] = ()
    """Parameters in which the posterior appears to have no end."""

    @cached_property
    def visible_modes(self) -> list[Mode]:
        return visible(self.modes)


def survey_posterior(
    posterior: Posterior, settings: SamplerSettings, chain: Chain, pilots: Sequence[Walker] = ()
) -> Survey:
    """`pilots` are warmed-up walkers, whose centring is kept and whose positions join the search."""
    walker = posterior.walker(chain, posterior.density)
    centring = walker.position[posterior.coordinates : posterior.density.input_size]
    if pilots:
        centring[:] = pilots[0].position[posterior.coordinates :][: len(centring)]
    scatter = Scatter(posterior, chain, walker)
    count = max(settings.chains, min(CLIMBS, START_VALUES // posterior.coordinates))
    scattered = scatter.points(count)

    given = posterior.plan.starts or ()
    base = scattered[0] if len(scattered) else np.zeros(posterior.coordinates)
    hints = [pilot.position[: posterior.coordinates] for pilot in pilots]
    hints += [point for values in given if _is_inside(walker, point := posterior.locate(values, base, centring))]
    candidates = np.array([*hints, *scattered])
    if not len(candidates):
        tried = posterior.locate(given[0], base, centring) if given else scatter.rejected
        assert tried is not None
        raise SamplingFailed(
            f"No starting point with a finite density was found. At one of them, {posterior.explain(tried, centring)}. "
            "Check that the model can produce these data, or give a start in `sampler.init`."
        )

    if posterior.discrete or not posterior.size:
        origins, climbs = settle(posterior, chain, walker, candidates, settings.chains)
        starts = replace(_approach(walker, origins, centring), climbs=climbs)
        if posterior.size:
            place(walker, starts.points[0])
            starts = replace(starts, improper=posterior.names(open_coordinates(posterior, walker, starts.gaussians[0])))
    else:
        starts = _from_modes(posterior, walker, scatter, candidates, centring, bool(pilots) or not len(centring))
    starts = replace(starts, structure=posterior.structure, step_cost=step_cost(walker))
    if given:
        points = [posterior.locate(values, point, centring) for values, point in zip(given, starts.points, strict=True)]
        return _stay(posterior, walker, np.array(points), starts)
    if settings.init == "random":
        nearest = np.argsort(np.abs(scattered[:, : posterior.size]).max(axis=1, initial=0) > RADIUS, kind="stable")
        return _stay(posterior, walker, _cycled(scattered[nearest], settings.chains), starts)
    return starts


def _cycled(points: Floats, count: int) -> Floats:
    return points[np.arange(count) % len(points)]


def _is_inside(walker: Walker, point: Floats) -> bool:
    place(walker, point)
    return walker.log_density > -math.inf


def _approach(walker: Walker, origins: Floats, centring: Floats) -> Survey:
    """Each chain climbs from its own origin, as far as the bulk."""
    points, gaussians = origins.copy(), []
    for point in points:
        if walker.size:
            approximation = approach_bulk(walker, point)
            point[: walker.size] = approximation.typical_points(1)[0]
        gaussians.append(approximation.gaussian if walker.size else Gaussian(np.empty(0), np.empty(0)))
    return Survey(points, centring, gaussians)


def _from_modes(
    posterior: Posterior,
    walker: Walker,
    scatter: Scatter,
    candidates: Floats,
    centring: Floats,
    is_last_search: bool,
) -> Survey:
    peaks, chains = Peaks(walker), posterior.plan.job.sampler.chains
    thorough = scatter.thorough_points()
    peaks.climb(np.concatenate((candidates[:4], thorough, candidates[4:])), EVALUATIONS + 50 * len(thorough))
    modes = peaks.modes()
    if len(modes) > 1 and is_last_search:
        peaks.climb(scatter.points(min(THOROUGH * CLIMBS, START_VALUES // walker.size + 1)), THOROUGH**2 * EVALUATIONS)
        modes = peaks.modes()
    may_have_necks = posterior.has_hierarchy or posterior.flat.any()
    if may_have_necks and modes and (len(modes) > 1 or modes[0].approximation.misfit < USABLE_MISFIT):
        is_centred = posterior.has_hierarchy and not len(posterior.hierarchy)
        modes = _without_necks(walker, modes, candidates, is_centred)
    singletons = sum(len(mode.starts) == 1 for mode in modes)
    found = Survey(
        np.empty((chains, walker.size)),
        centring,
        gaussians=[],
        nearly_gaussian=len(modes) == 1 and modes[0].is_nearly_gaussian,
        climbs=peaks.climbs,
        modes=modes,
        is_complete=len(modes) <= 1 or (len(modes) < MAX_MODES and singletons < 0.05 * peaks.climbs),
    )

    # Chains go round the modes, so that R-hat sees any that a sampler cannot travel between.
    homes = found.visible_modes[:chains]
    fits: dict[int, Approximation] = {}
    for first, mode in enumerate(homes or [None]):
        members = range(first, chains, len(homes) or 1)
        if mode and mode.approximation.misfit < USABLE_MISFIT:
            found.points[members] = mode.approximation.typical_points(len(members))
            fits |= dict.fromkeys(members, mode.approximation)
        else:
            origins = mode.starts if mode and len(homes) > 1 else candidates
            # Where the climbs all met, further ones would only meet again.
            climbed = _bulk_fits(walker, origins, min(2, len(members)) if mode else len(members))
            fits |= zip(members, cycle(climbed), strict=False)
            found.points[members] = [fits[chain].typical_points(chains)[chain] for chain in members]
    best = max([*fits.values(), *(mode.approximation for mode in modes[:1])], key=lambda fit: fit.log_mass)
    improper = posterior.names(open_coordinates(posterior, walker, best.gaussian))
    return replace(found, improper=improper, gaussians=[fits[chain].gaussian for chain in range(chains)])


def _without_necks(walker: Walker, modes: list[Mode], origins: Floats, is_centred: bool) -> list[Mode]:
    """Far down a funnel a climb stalls on what looks like a peak, but has less mass than is met on the way there.

    In a centred hierarchy the highest peak is usually such a neck, so the way is searched with more care.
    """
    fits = _bulk_fits(walker, origins, 2) if is_centred else [approach_bulk(walker, origins[0], stages=(8,))]
    largest = max(fit.log_mass for fit in fits)
    return [mode for mode in modes if not is_negligible(mode.generous_log_mass, largest, rough_error(walker.size))]


def _bulk_fits(walker: Walker, origins: Floats, count: int) -> list[Approximation]:
    """Up to `count`, from different origins, passing over those whose climb never came near the bulk."""
    fits: list[Approximation] = []
    for origin in origins[: count + SPARE_ORIGINS]:
        fits.append(approach_bulk(walker, origin))
        largest, error = max(fit.log_mass for fit in fits), rough_error(walker.size) / 4
        if len(worthy := [fit for fit in fits if not is_negligible(fit.log_mass, largest, error)] or fits) == count:
            break
    return worthy


def _stay(posterior: Posterior, walker: Walker, points: Floats, starts: Survey) -> Survey:
    """Start exactly at `points`, which may be far from the bulk, with the scale that is measured there."""
    for chain, point in enumerate(points):
        if not _is_inside(walker, point):
            cause = posterior.explain(point, starts.centring)
            raise SamplingFailed(f"`sampler.init` starts chain {chain} where the density is not finite: {cause}.")
    gaussians = [approach_bulk(walker, point, stages=(0,)).gaussian for point in points] if walker.size else []
    return replace(starts, points=points, gaussians=gaussians or starts.gaussians, nearly_gaussian=False)
