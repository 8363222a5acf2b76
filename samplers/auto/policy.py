"""What to try first, and after each try whether to accept it, extend it, try another way or give up.

Both decisions are pure functions of the survey and the tries so far. In each table, the first rule to answer decides.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from drawbridge.samplers.chains import budget
from drawbridge.samplers.checks.sampling import MOSTLY
from drawbridge.samplers.diagnostics.verdict import (
    FAR_APART_R_HAT,
    MAX_DIVERGENT_SHARE,
    MAX_R_HAT,
    SEPARATED_R_HAT,
    default_min_ess,
)
from drawbridge.samplers.job import SamplerSettings
from drawbridge.samplers.methods.nuts import TARGET_ACCEPT
from drawbridge.samplers.methods.registry import EFFECTS, GIBBS, INDEPENDENCE, NUTS, RANDOM_WALK, SAMPLERS, Strategy
from drawbridge.samplers.plan import FIRST_DRAWS
from drawbridge.samplers.search.modes import count_peaks
from drawbridge.samplers.search.survey import Survey

MAX_DRAWS, DRAWS_PER_ESS = 256_000, 10
"""The cap per chain is the first, unless the second times `min_ess` is more."""
TELLING_DRAWS, PATIENT_DRAWS = 500, 4000
"""Per chain. Before the first a high R-hat says little, and by the second a sound sampler has mostly mixed."""
FEW_DRAWS, FEW_COLUMNS = 250, 100
"""Independent draws then have 2.5 times the least ESS. But R-hat passes its limit by chance in one column of 500, so
more columns than the second get twice the draws."""
AMPLE_ROUND_TRIPS = 200
"""Per chain. The least that `converged` allows visits a small mode only a few times."""
HOPELESS = frozenset(("improper_posterior", "rounding", "symmetry", "incomplete_search"))
"""The objections that no sampler can meet."""


@dataclass(frozen=True)
class Try:
    """How one strategy has done on one part of a model, as of its latest draws."""

    strategy: Strategy
    converged: bool
    draws: int = FIRST_DRAWS
    r_hat: float = 1.0
    ess: float | None = None
    operations: float = 0.0
    transitions: int = 0
    divergences: int = 0
    walls: int = 0
    """The divergences that were a step out of the support."""
    round_trips: float = math.inf
    objection: str | None = None
    """The code of the check that failed, if one did."""
    has_run_off: bool = False
    timed_out: bool = False

    @property
    def diverged(self) -> bool:
        return self.divergences > MAX_DIVERGENT_SHARE * self.transitions

    @property
    def needs_smaller_steps(self) -> bool:
        return self.diverged or self.objection == "divergences"

    def disagrees(self, r_hat: float = MAX_R_HAT) -> bool:
        return self.draws >= TELLING_DRAWS and self.r_hat > r_hat


@dataclass(frozen=True)
class Situation:
    survey: Survey
    settings: SamplerSettings
    most_draws: int
    """Per chain, within the limits on output."""
    tries: Sequence[Try] = ()

    @property
    def last(self) -> Try:
        return self.tries[-1]


@dataclass(frozen=True)
class Accept:
    pass


@dataclass(frozen=True)
class GiveUp:
    pass


@dataclass(frozen=True)
class Extend:
    draws: int
    """Per chain, in all."""


@dataclass(frozen=True)
class Retry:
    strategy: Strategy
    reason: str = ""
    """For the result's explanation."""


Decision = Accept | GiveUp | Extend | Retry


def _usual(survey: Survey, tempered: bool = False) -> Strategy:
    return Strategy(NUTS if survey.structure.continuous_size else GIBBS, tempered)


def _use_the_named_method(now: Situation) -> Retry | None:
    if now.settings.traits.is_automatic:
        return None
    sampler = SAMPLERS.get(now.settings.method)
    return Retry(Strategy(sampler) if sampler else _usual(now.survey, now.settings.traits.tempers))


def _draw_effects_in_blocks(now: Situation) -> Retry | None:
    reason = (
        "The model is a regression with many normal group effects, so Gibbs drew those in blocks, with their scales."
    )
    return Retry(Strategy(EFFECTS), reason) if now.survey.pilot else None


def _spend_little_on_a_symmetry(now: Situation) -> Retry | None:
    """Mirror images take long to weigh, and the weighing makes the answer no more useful."""
    if now.survey.symmetry and not (now.survey.is_complete and _tempering_is_quick(now)):
        return Retry(_usual(now.survey))
    return None


def _draw_heavy_tails_exactly(now: Situation) -> Retry | None:
    if now.survey.heavy_tails and now.survey.structure.can_be_drawn:
        return Retry(Strategy(GIBBS), "The tails are heavy. As there are no data, the draws are exact.")
    return None


def _hop_along_coordinates(now: Situation) -> Retry | None:
    """Humps in several coordinates make a mode of each combination, which no list could hold."""
    survey = now.survey
    humps = [each for each in survey.humps if each.shows]
    if (
        not humps
        or survey.improper
        or (
            len(survey.modes) > 1
            and survey.is_complete
            and len({each.scan.coordinate for each in humps}) <= len(survey.modes)
        )
    ):
        return None
    if survey.structure.can_be_drawn or any(each.has_spike for each in humps):
        return Retry(Strategy(GIBBS), "Some elements have several humps, so Gibbs was chosen: it suits any width.")
    return Retry(_usual(survey), "Some elements have several humps, which NUTS alone would not travel between.")


def _jump_between_discrete_states(now: Situation) -> Retry | None:
    survey = now.survey
    if survey.structure.has_discrete and len(survey.modes) > 1 and survey.is_complete:
        return Retry(_usual(survey), "The discrete values cannot change unless others do, so they changed together.")
    return None


def _temper_what_has_several_parts(now: Situation) -> Retry | None:
    survey = now.survey
    if survey.improper:
        return None
    if (peaks := count_peaks(survey.modes)) > 1:
        count = f"{peaks}" if survey.is_complete else f"at least {peaks}"
        reason = f"Climbs from {survey.climbs} starts found {count} modes that matter."
    elif len(survey.modes) > 1:
        reason = "The posterior is a narrow spike on a wide base."
    elif survey.structure.mixed_prior and _tempering_is_quick(now):
        reason = f"The prior of `{survey.structure.mixed_prior}` mixes components that may differ in place or width."
    else:
        return None
    return Retry(_usual(survey, True), f"{reason} NUTS alone cannot weigh such parts, so the chains were tempered.")


def _tempering_is_quick(now: Situation) -> bool:
    """A ladder needs about 2.5 sqrt(size) rungs, and a round trip their square in steps of 30 evaluations."""
    evaluations = 30 * 6 * now.survey.structure.continuous_size * FIRST_DRAWS * now.settings.chains
    return evaluations * now.survey.step_cost < budget.RUN / 10


def _propose_from_the_peak(now: Situation) -> Retry | None:
    if not now.survey.proposal or now.survey.structure.mixed_prior:
        return None
    reason = (
        f"Climbs from {now.survey.climbs} starts found one mode, of a simple shape. So proposals were drawn "
        "from a fit to it, which takes less work than NUTS."
    )
    return Retry(Strategy(INDEPENDENCE), reason)


def _use_nuts_and_gibbs(now: Situation) -> Retry:
    survey = now.survey
    if not survey.structure.continuous_size:
        return Retry(_usual(survey), "Every parameter to be sampled is discrete, so Gibbs was chosen.")
    if survey.structure.has_discrete:
        return Retry(
            _usual(survey), "NUTS cannot move discrete values, so Gibbs updates of those came between its steps."
        )
    return Retry(_usual(survey), f"Climbs from {survey.climbs} starts found no second mode, so NUTS was chosen.")


OPENINGS: Sequence[Callable[[Situation], Retry | None]] = (
    _use_the_named_method,
    _draw_effects_in_blocks,
    _spend_little_on_a_symmetry,
    _draw_heavy_tails_exactly,
    _hop_along_coordinates,
    _jump_between_discrete_states,
    _temper_what_has_several_parts,
    _propose_from_the_peak,
    _use_nuts_and_gibbs,
)


def _stop_at_the_deadline(now: Situation) -> Decision | None:
    return (Accept() if now.last.converged else GiveUp()) if now.last.timed_out else None


def _fall_back_to_nuts(now: Situation) -> Decision | None:
    """From a sampler that was picked for the model's structure, unless all that it lacks is more draws."""
    last, least = now.last, now.last.strategy.sampler.least_efficiency
    if least is None or last.converged:
        return None
    if last.objection:
        return Retry(_usual(now.survey), "Those draws failed a check, so NUTS took over.")
    is_slow = (last.ess or 0.0) < least * last.draws * now.settings.chains
    if is_slow or last.disagrees(SEPARATED_R_HAT if last.draws < PATIENT_DRAWS else MAX_R_HAT):
        return Retry(_usual(now.survey), "That mixed poorly, so NUTS took over.")
    return None


def _add_cheap_round_trips(now: Situation) -> Decision | None:
    is_few = now.last.round_trips < AMPLE_ROUND_TRIPS * now.settings.chains
    return _extend(now) if now.last.converged and is_few and now.last.operations < budget.SEARCH else None


def _accept_what_converged(now: Situation) -> Decision | None:
    return Accept() if now.last.converged else None


def _give_up_on_the_hopeless(now: Situation) -> Decision | None:
    last = now.last
    has_missed_for_long = last.objection == "multimodal" and last.strategy.tempered and last.draws > PATIENT_DRAWS
    return GiveUp() if last.objection in HOPELESS or has_missed_for_long else None


def _draw_exactly_without_data(now: Situation) -> Decision | None:
    if now.survey.structure.can_be_drawn and (now.last.diverged or now.last.disagrees()):
        return Retry(Strategy(GIBBS), "That mixed poorly. As there are no data, exact draws took its place.")
    return None


def _walk_along_walls(now: Situation) -> Decision | None:
    if now.last.diverged and now.last.walls > MOSTLY * now.last.divergences:
        reason = "NUTS kept hitting an edge where the density drops to zero, so a random walk took its place."
        return Retry(replace(now.last.strategy, sampler=RANDOM_WALK), reason)
    return None


def _take_smaller_steps(now: Situation) -> Decision | None:
    """Longer chains would dilute the signs of a tail that is out of reach, and never enter it."""
    last, strategy = now.last, now.last.strategy
    if not last.needs_smaller_steps or strategy.retries + 1 == len(TARGET_ACCEPT):
        return None
    reason = f"A try had {last.divergences:,} divergences, so it was repeated with a longer warm-up and smaller steps."
    return Retry(replace(strategy, retries=strategy.retries + 1), reason)


def _sample_a_few_divergences_away(now: Situation) -> Decision | None:
    """Too few to show whether they gather in one place. One more try settles it, if that is cheap or needed anyway."""
    last = now.last
    is_affordable = last.operations < budget.RUN / 20 or not (last.converged or now.settings.draws)
    if last.divergences > last.walls and is_affordable and not last.strategy.retries:
        return _take_smaller_steps(replace(now, tries=[replace(last, objection="divergences")]))
    return None


def _give_up_on_divergences(now: Situation) -> Decision | None:
    return GiveUp() if now.last.needs_smaller_steps else None


def _temper(now: Situation) -> Decision | None:
    """If a tempered try, at about ten times the cost of the last, is affordable."""
    if 10 * now.last.operations > budget.RUN:
        return None
    reason = "The chains settled in different places, so they were run again with tempering."
    strategy = _usual(now.survey) if now.last.strategy.sampler is GIBBS else now.last.strategy
    return Retry(replace(strategy, tempered=True), reason)


def _temper_chains_far_apart(now: Situation) -> Decision | None:
    is_apart = now.last.draws >= PATIENT_DRAWS and now.last.disagrees(FAR_APART_R_HAT)
    return _temper(now) if is_apart or now.last.objection == "stuck_discrete" else None


def _extend(now: Situation) -> Decision | None:
    """Doubles or quadruples the draws, unless the ESS so far shows that convergence is out of reach."""
    last, settings = now.last, now.settings
    min_ess = settings.min_ess or default_min_ess(settings.chains)
    cap = min(now.most_draws, max(MAX_DRAWS, math.ceil(DRAWS_PER_ESS * min_ess / settings.chains)))
    shortfall = min_ess / last.ess if last.ess else 1.0
    # Where the ESS is well measured, the work is what the user's `min_ess` asked for.
    is_mixing = last.ess is not None and last.ess > 25 * settings.chains
    is_spent = last.draws >= PATIENT_DRAWS and last.operations > budget.RUN and not (is_mixing and shortfall > 1)
    is_too_far = shortfall * last.draws > 2 * cap or (shortfall > 20 and shortfall * last.operations > budget.RUN)
    if settings.draws or last.has_run_off or last.draws >= cap or is_spent or (is_too_far and not is_mixing):
        return None
    return Extend(min(cap, last.draws * (2 if shortfall < 1.8 else 4)))


def _temper_chains_still_apart(now: Situation) -> Decision | None:
    return _temper(now) if now.last.disagrees(SEPARATED_R_HAT if now.settings.draws else MAX_R_HAT) else None


RULES: Sequence[Callable[[Situation], Decision | None]] = (
    _stop_at_the_deadline,
    _fall_back_to_nuts,
    _give_up_on_the_hopeless,
    _draw_exactly_without_data,
    _walk_along_walls,
    _take_smaller_steps,
    _sample_a_few_divergences_away,
    _add_cheap_round_trips,
    _accept_what_converged,
    _give_up_on_divergences,
    _temper_chains_far_apart,
    _extend,
    _temper_chains_still_apart,
)


def open_with(now: Situation) -> Retry:
    return next(choice for rule in OPENINGS if (choice := rule(now)))


def first_draws(strategies: Sequence[Strategy], operations_per_draw: float, columns: int) -> int:
    """Per chain, for a job that names no number. Draws that are all but independent are fewer if they take a while."""
    are_independent = all(each.sampler.least_efficiency is not None for each in strategies)
    if not are_independent or FIRST_DRAWS * operations_per_draw < budget.GLANCE:
        return FIRST_DRAWS
    return FEW_DRAWS if columns <= FEW_COLUMNS else 2 * FEW_DRAWS


def decide(now: Situation) -> Decision:
    """Only `auto` retries, and it never repeats a strategy."""

    def is_allowed(decision: Decision) -> bool:
        return not isinstance(decision, Retry) or (
            now.settings.traits.is_automatic and all(each.strategy != decision.strategy for each in now.tries)
        )

    return next((decision for rule in RULES if (decision := rule(now)) and is_allowed(decision)), GiveUp())
