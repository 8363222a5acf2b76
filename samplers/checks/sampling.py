"""Reasons to distrust a run that its draws alone cannot show. Each check returns a notice, or None."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.checks.proposal_tails import profiles
from drawbridge.samplers.checks.rounding import false_wall, is_noisy
from drawbridge.samplers.checks.stuck_discrete import unvisited_range, unvisited_start, unvisited_value
from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.diagnostics.gathering import where_divergences_gather
from drawbridge.samplers.diagnostics.verdict import MAX_DIVERGENT_SHARE, MAX_R_HAT, SEPARATED_R_HAT
from drawbridge.samplers.draws import DrawSource, Variable
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.result import Notice
from drawbridge.samplers.search.improper import escaped_coordinates, open_margins
from drawbridge.samplers.search.modes import USABLE_MISFIT, count_peaks
from drawbridge.samplers.search.survey import Survey

ROUND_TRIPS_PER_CHAIN = 25
"""With fewer, four chains could miss a mode that holds 5% of the mass."""
MOSTLY = 0.8
"""The share of divergences at a wall from which the rest are put down to it too."""


@dataclass(frozen=True)
class Evidence:
    """What the checks see of the chains on one part of a model."""

    posterior: Posterior
    survey: Survey
    chain: Chain
    """A spare one, for evaluating the density."""
    positions: Floats
    """Where each chain stands, with the settings of its centring. Shaped (chain, input)."""
    lowest: Floats
    """With `highest`, the box around each chain's draws. Shaped (chain, coordinate)."""
    highest: Floats
    transitions: int
    round_trips: float
    """Infinite unless tempering's round trips are what weighs the modes."""
    r_hat: float
    seems_converged: bool
    """Whether the draws passed their own diagnostics. Costly checks wait for that."""
    divergences: int | None
    """None unless the sampler is Hamiltonian."""
    walls: int
    """The divergences that were a step out of the support."""
    may_hide_walls: bool
    """Whether the sampler could lie against a wall and count none."""
    source: DrawSource
    variables: Sequence[Variable]
    """All that `source` holds."""

    @property
    def widths(self) -> Floats:
        """Of the draws in each continuous coordinate, or of the survey's approximation where no chain has moved."""
        widths = (self.highest - self.lowest)[:, : self.posterior.size].max(axis=0)
        return np.where(widths > 0, widths, 6 * self.survey.gaussians[0].deviations())

    def walker(self) -> Walker:
        """A walker of the check's own, where the first chain stands."""
        return self.posterior.walker(self.chain, self.posterior.density, self.positions[0])


def improper_posterior(run: Evidence) -> Notice | None:
    posterior, survey = run.posterior, run.survey
    names = survey.improper or posterior.names(escaped_coordinates(posterior, run.lowest, run.highest))
    if not names and posterior.flat.any() and run.r_hat > MAX_R_HAT:
        walker = posterior.walker(run.chain, posterior.density, np.concatenate((survey.points[0], survey.centring)))
        names = posterior.names(open_margins(posterior, walker, survey.gaussians[0]))
    return notices.improper_posterior(names) if names else None


def rounding(run: Evidence) -> Notice | None:
    if not (run.posterior.size and run.transitions and np.isfinite(widths := run.widths).all()):
        return None
    walker = run.walker()
    fitted = [mode.gaussian.deviations() for mode in run.survey.modes if mode.approximation.misfit < USABLE_MISFIT]
    if is_noisy(walker, 6 * np.min(fitted, axis=0) if fitted else widths):
        return notices.noisy_density()
    may_press = run.may_hide_walls or run.divergences  # NUTS diverges at any wall that has mass at its foot.
    term = false_wall(run.posterior, walker, run.positions, widths) if may_press else None
    return notices.false_wall(str(term.place)) if term else None


def symmetry(run: Evidence) -> Notice | None:
    """Unless chains that began on both sides of it have come to agree."""
    found = run.survey.symmetry
    is_weighed = run.survey.is_mirrored or math.isfinite(run.round_trips) or len(run.survey.modes) > 1
    return (
        notices.symmetry(found.kind, found.names) if found and (run.r_hat > SEPARATED_R_HAT or not is_weighed) else None
    )


def incomplete_search(run: Evidence) -> Notice | None:
    return notices.incomplete_search(run.survey.unresolved) if run.survey.unresolved else None


def missed_mode(run: Evidence) -> Notice | None:
    """A mode counts as reached if the box around some chain's draws comes within three deviations of it."""
    modes = run.survey.visible_modes
    for mode in modes if len(modes) > 1 and run.transitions else ():
        centre, reach = np.append(mode.gaussian.centre, mode.state), 3 * mode.gaussian.deviations()
        reach = np.pad(reach, (0, len(mode.state)))
        if not ((run.lowest <= centre + reach) & (run.highest >= centre - reach)).all(axis=1).any():
            return notices.missed_mode(len(modes))
    return None


def stuck_discrete(run: Evidence) -> Notice | None:
    posterior, lowest, highest = run.posterior, run.lowest.min(axis=0), run.highest.max(axis=0)
    if not (run.seems_converged and posterior.discrete):
        return None
    walker, is_stuck = run.walker(), lowest == highest
    names = posterior.names(unvisited_range(posterior, walker, lowest, highest))
    names = names or posterior.names(unvisited_start(posterior, run.walker(), run.survey.points, lowest, highest))
    if not names and posterior.size and is_stuck[posterior.size :].any():
        names = posterior.names(unvisited_value(posterior, walker, is_stuck, run.widths / 6))
    return notices.stuck_discrete(names[0]) if names else None


def gathered_divergences(run: Evidence) -> Notice | None:
    """Those at a wall gather there too, but leave nothing out."""
    count = run.divergences or 0
    if not 1 < count <= MAX_DIVERGENT_SHARE * run.transitions or run.walls > MOSTLY * count:
        return None
    name = where_divergences_gather(run.source, run.variables)
    return notices.gathered_divergences(count, name) if name else None


def few_round_trips(run: Evidence) -> Notice | None:
    needed = ROUND_TRIPS_PER_CHAIN * len(run.positions)
    return notices.few_round_trips(int(run.round_trips), needed) if run.round_trips < needed else None


def narrow_proposal(run: Evidence) -> Notice | None:
    if not (run.seems_converged and run.posterior.plan.proposals and run.posterior.size):
        return None
    position, deviations = run.positions[0, : run.posterior.coordinates], run.survey.gaussians[0].deviations()
    found = profiles(run.posterior, run.chain, position, deviations)
    names = list(dict.fromkeys(each.parameter for each in found if not each.is_reached(run.transitions)))
    return notices.narrow_proposal(names) if names else None


def multimodal(run: Evidence) -> Notice | None:
    peaks = max(count_peaks(run.survey.visible_modes), 1 + any(each.has_second_peak for each in run.survey.humps))
    return notices.multimodal(peaks, run.survey.is_complete and not run.survey.humps[1:]) if peaks > 1 else None


def mirror_images(run: Evidence) -> Notice | None:
    found = run.survey.symmetry
    return notices.symmetry(found.kind, found.names) if found and multimodal(run) else None


def single_chain(run: Evidence) -> Notice | None:
    return notices.single_chain() if len(run.positions) == 1 else None


Check = Callable[[Evidence], Notice | None]
OBJECTIONS: Sequence[Check] = (
    improper_posterior,
    rounding,
    symmetry,
    incomplete_search,
    missed_mode,
    gathered_divergences,
    few_round_trips,
    stuck_discrete,
    narrow_proposal,
)
"""The first of these that returns a notice makes `converged` false."""
REMARKS: Sequence[Check] = (multimodal, mirror_images, single_chain)
