"""Reasons to distrust a run that its draws alone cannot show. Each check returns a notice, or None."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.checks.proposal_tails import profiles
from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.diagnostics.verdict import MAX_R_HAT
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.result import Notice
from drawbridge.samplers.search.improper import escaped_coordinates, open_margins
from drawbridge.samplers.search.modes import count_peaks
from drawbridge.samplers.search.survey import Survey

ROUND_TRIPS_PER_CHAIN = 25
"""With fewer, four chains could miss a mode that holds 5% of the mass."""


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


def missed_mode(run: Evidence) -> Notice | None:
    """A mode counts as reached if the box around some chain's draws comes within three deviations of it."""
    modes, size = run.survey.visible_modes, run.posterior.size
    for gaussian in (mode.approximation.gaussian for mode in modes if len(modes) > 1 and run.transitions):
        low, high = gaussian.centre - 3 * gaussian.deviations(), gaussian.centre + 3 * gaussian.deviations()
        if not ((run.lowest[:, :size] < high) & (run.highest[:, :size] > low)).all(axis=1).any():
            return notices.missed_mode(len(modes))
    return None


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
    peaks = count_peaks(run.survey.visible_modes)
    return notices.multimodal(peaks, run.survey.is_complete) if peaks > 1 else None


Check = Callable[[Evidence], Notice | None]
OBJECTIONS: Sequence[Check] = (improper_posterior, missed_mode, few_round_trips, narrow_proposal)
"""The first of these that returns a notice makes `converged` false."""
REMARKS: Sequence[Check] = (multimodal,)
