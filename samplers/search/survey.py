"""The survey of a posterior: its modes, where each chain begins, and all else that is known before sampling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import RADIUS, Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.errors import SamplingFailed
from drawbridge.samplers.job import SamplerSettings
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.posterior.effects.reading import Effects
from drawbridge.samplers.posterior.generalised_linear import is_generalised_linear
from drawbridge.samplers.posterior.structure import Structure
from drawbridge.samplers.search.approximation import Approximation, approach_bulk, place
from drawbridge.samplers.search.discrete import explore_states, few_states, needs_jumps, settle
from drawbridge.samplers.search.effects.pilot import Pilot, run_pilot
from drawbridge.samplers.search.effects.sweeps import Unsuited
from drawbridge.samplers.search.exploration import CLIMBS, EVALUATIONS, START_VALUES, Explorer, Landscape
from drawbridge.samplers.search.improper import open_coordinates
from drawbridge.samplers.search.mass import is_negligible, rough_error
from drawbridge.samplers.search.modes import USABLE_MISFIT, Mode, visible
from drawbridge.samplers.search.proposals.choice import propose
from drawbridge.samplers.search.proposals.proposal import Proposal
from drawbridge.samplers.search.scatter import Scatter
from drawbridge.samplers.search.symmetry import Symmetry, find_symmetry

SPARE_ORIGINS = 4
"""How many climbs may fail to reach the bulk before fewer starts have to do."""


@dataclass(frozen=True)
class Survey(Landscape):
    points: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Where each chain starts, shaped (chain, coordinate)."""
    centring: Floats = field(default_factory=lambda: np.empty(0))
    """The settings under which `points` and `modes` are expressed."""
    gaussians: Sequence[Gaussian] = ()
    """For each chain, an approximation of the posterior where it starts."""
    structure: Structure = field(default_factory=Structure)
    step_cost: int = 0
    nearly_gaussian: bool = False
    is_recentred: bool = False
    """Whether `centring` was learnt from draws."""
    improper: Sequence[str] = ()
    """Parameters in which the posterior appears to have no end."""
    symmetry: Symmetry | None = None
    is_mirrored: bool = False
    """Whether the chains start on both sides of the `symmetry`."""
    proposal: Proposal | None = None
    """One that follows the whole posterior closely. It is sought only where it could save time."""
    pilot: Pilot | None = None
    """Set if group effects can be drawn in blocks. Its runs have then taken the place of the climbs."""

    @cached_property
    def visible_modes(self) -> list[Mode]:
        return visible(self.modes)


def survey_posterior(
    posterior: Posterior, settings: SamplerSettings, chain: Chain, pilots: Sequence[Walker] = ()
) -> Survey:
    """`pilots` are warmed-up walkers, whose centring is kept and whose positions join the search."""
    walker = posterior.walker(chain, posterior.density)
    centring = walker.position[posterior.coordinates : posterior.input_size]
    if pilots:
        centring[:] = pilots[0].position[posterior.coordinates :][: len(centring)]
    scatter = Scatter(posterior, chain, walker)
    count = max(settings.chains, min(CLIMBS, START_VALUES // posterior.coordinates))
    is_brief = not pilots and _needs_few_climbs(posterior, walker)
    scattered = scatter.points(settings.chains if is_brief else count)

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

    explorer = Explorer(posterior, chain, walker, scatter)
    if posterior.discrete or not posterior.size:
        survey = _survey_discrete(posterior, chain, walker, explorer, candidates)
    else:
        if not (landscape := explorer.explore_briefly(candidates[: len(hints) + 1]) if is_brief else None):
            candidates = np.vstack((candidates, scatter.points(count))) if is_brief else candidates
            landscape = explorer.explore(candidates, is_thorough=bool(pilots) or not len(centring))
        survey = _from_modes(posterior, walker, landscape, candidates)
    survey = replace(survey, centring=centring, structure=posterior.structure, step_cost=budget.step_cost(walker))
    survey = _mirrored(posterior, walker, survey)
    if given:
        points = [posterior.locate(values, point, centring) for values, point in zip(given, survey.points, strict=True)]
        return _stay(posterior, walker, np.array(points), survey)
    if settings.init == "random":
        nearest = np.argsort(np.abs(scattered[:, : posterior.size]).max(axis=1, initial=0) > RADIUS, kind="stable")
        return _stay(posterior, walker, _cycled(scattered[nearest], settings.chains), survey)
    if len(survey.modes) == 1 and not (posterior.discrete or survey.humps or survey.improper or survey.symmetry):
        return replace(survey, proposal=propose(posterior, chain, walker, survey.modes[0].approximation))
    return survey


def survey_effects(posterior: Posterior, effects: Effects, settings: SamplerSettings, chain: Chain) -> Survey:
    """Raises `Unsuited`, as it does for settings that only NUTS would obey."""
    if posterior.plan.starts or settings.init == "random" or settings.target_accept or settings.max_tree_depth:
        raise Unsuited
    pilot = run_pilot(posterior, effects, chain)
    return Survey(
        points=pilot.points[: settings.chains],
        centring=np.zeros(posterior.input_size - posterior.coordinates),
        gaussians=[pilot.gaussian] * settings.chains,
        structure=posterior.structure,
        pilot=pilot,
    )


def _needs_few_climbs(posterior: Posterior, walker: Walker) -> bool:
    """Whether the likelihood provably has one peak, and is either concave in every coordinate or costly to search.

    A second mode can then come only from a prior that contradicts it, so one climb from near zero and one from the
    likelihood's own peak find both.
    """
    is_costly = budget.evaluations_within(budget.GLANCE / 20, walker) < EVALUATIONS
    return (is_costly or not posterior.bounded.any()) and is_generalised_linear(posterior.model, posterior.structure)


def _cycled(points: Floats, count: int) -> Floats:
    return points[np.arange(count) % len(points)]


def _is_inside(walker: Walker, point: Floats) -> bool:
    place(walker, point)
    return walker.log_density > -math.inf


def _mirrored(posterior: Posterior, walker: Walker, survey: Survey) -> Survey:
    """With the last chain at the image of the first, so that R-hat shows whether the chains can travel between them."""
    symmetry = find_symmetry(posterior, walker, survey.points[0], survey.centring)
    if symmetry is None or len(survey.points) < 2:
        return replace(survey, symmetry=symmetry)
    image = approach_bulk(walker, symmetry.image, stages=(0,)).gaussian
    points, gaussians = np.vstack((survey.points[:-1], symmetry.image)), [*survey.gaussians[:-1], image]
    return replace(
        survey, symmetry=symmetry, is_mirrored=True, points=points, gaussians=gaussians, nearly_gaussian=False
    )


def _survey_discrete(
    posterior: Posterior, chain: Chain, walker: Walker, explorer: Explorer, candidates: Floats
) -> Survey:
    landscape, states = Landscape(), few_states(posterior) if posterior.size else []
    if states:
        landscape = explore_states(explorer, walker, states, candidates)
        if needs_jumps(walker, visible(landscape.modes)):
            return _from_modes(posterior, walker, landscape, candidates)
    origins, climbs, sampled = settle(posterior, chain, walker, candidates, posterior.plan.job.sampler.chains)
    if posterior.structure.irregular_terms and not states:
        place(walker, origins[0])
        landscape = explorer.explore(np.vstack((origins[:1], candidates))[:, : walker.size], is_thorough=False)
        if len(visible(landscape.modes)) > 1:  # In one state of many, so that the list is never complete.
            return _from_modes(posterior, walker, replace(landscape, is_complete=False), candidates)
    modes = explore_states(explorer, walker, sampled, origins).modes if sampled[1:] and not states else ()
    landscape = replace(landscape, modes=modes if needs_jumps(walker, modes) else (), climbs=climbs, is_complete=True)
    survey = replace(_approach(walker, origins), **vars(landscape))
    if not posterior.size:
        return survey
    place(walker, survey.points[0])
    return replace(survey, improper=posterior.names(open_coordinates(posterior, walker, survey.gaussians[0])))


def _approach(walker: Walker, origins: Floats) -> Survey:
    """Each chain climbs from its own origin, as far as the bulk."""
    points, gaussians = origins.copy(), []
    for point in points:
        if walker.size:
            approximation = approach_bulk(walker, point)
            point[: walker.size] = approximation.typical_points(1)[0]
        gaussians.append(approximation.gaussian if walker.size else Gaussian(np.empty(0), np.empty(0)))
    return Survey(points=points, gaussians=gaussians)


def _from_modes(posterior: Posterior, walker: Walker, landscape: Landscape, candidates: Floats) -> Survey:
    modes, chains, size = list(landscape.modes), posterior.plan.job.sampler.chains, walker.size
    candidates = candidates[:, :size]
    if modes:
        walker.position[size : walker.coordinates] = modes[0].state
    may_have_necks = posterior.has_hierarchy or posterior.flat.any()
    if may_have_necks and modes and (len(modes) > 1 or modes[0].approximation.misfit < USABLE_MISFIT):
        is_centred = posterior.has_hierarchy and not len(posterior.hierarchy)
        modes = _without_necks(walker, modes, candidates, is_centred)

    # Chains go round the modes, so that R-hat sees any that a sampler cannot travel between.
    homes, points = visible(modes)[:chains], np.empty((chains, walker.coordinates))
    fits: dict[int, Approximation] = {}
    for first, mode in reversed(list(enumerate(homes or [None]))):
        members = range(first, chains, len(homes) or 1)
        points[members, size:] = walker.position[size : walker.coordinates] = mode.state if mode else ()
        if mode and mode.approximation.misfit < USABLE_MISFIT:
            points[members, :size] = mode.approximation.typical_points(len(members))
            fits |= dict.fromkeys(members, mode.approximation)
        else:
            origins = mode.starts if mode and len(homes) > 1 else _towards(mode, candidates)
            # Where the climbs all met, further ones would only meet again.
            climbed = _bulk_fits(walker, origins, min(2, len(members)) if mode else len(members))
            fits |= zip(members, cycle(climbed), strict=False)
            points[members, :size] = [fits[chain].typical_points(chains)[chain] for chain in members]
    best = max([*fits.values(), *(mode.approximation for mode in modes[:1])], key=lambda fit: fit.log_mass)
    return Survey(
        **vars(replace(landscape, modes=modes)),
        points=points,
        gaussians=[fits[chain].gaussian for chain in range(chains)],
        nearly_gaussian=len(modes) == 1 and modes[0].is_nearly_gaussian and not landscape.uneven_scans,
        improper=posterior.names(open_coordinates(posterior, walker, best.gaussian)),
    )


def _towards(mode: Mode | None, candidates: Floats) -> Floats:
    """Origins that lead to the mode, if one was found, and then any."""
    return candidates if mode is None else np.concatenate((mode.starts[:2], candidates))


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


def _stay(posterior: Posterior, walker: Walker, points: Floats, survey: Survey) -> Survey:
    """Start exactly at `points`, which may be far from the bulk, with the scale that is measured there."""
    for chain, point in enumerate(points):
        if not _is_inside(walker, point):
            cause = posterior.explain(point, survey.centring)
            raise SamplingFailed(f"`sampler.init` starts chain {chain} where the density is not finite: {cause}.")
    gaussians = [approach_bulk(walker, point, stages=(0,)).gaussian for point in points] if walker.size else []
    return replace(
        survey, points=points, gaussians=gaussians or survey.gaussians, nearly_gaussian=False, is_mirrored=False
    )
