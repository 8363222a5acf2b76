"""What `auto` tries next when a try has not converged."""

import math
from dataclasses import replace
from typing import NamedTuple

from drawbridge.samplers.auto.attempt import Attempt, Run
from drawbridge.samplers.auto.extension import AFFORDABLE_OPERATIONS, PATIENT_DRAWS
from drawbridge.samplers.diagnostics.verdict import MAX_R_HAT, default_min_ess
from drawbridge.samplers.methods.choice import Strategy
from drawbridge.samplers.methods.nuts import TARGET_ACCEPT
from drawbridge.samplers.posterior.leaves import can_be_drawn

WALL_SHARE = 0.8
TELLING_DRAWS = 500
"""Per chain. With fewer, a high R-hat says little."""
SEPARATED_R_HAT, FAR_APART_R_HAT = 1.1, 1.3
TEMPERING_COST = 10


class Remedy(NamedTuple):
    strategy: Strategy
    reason: str


def remedy(run: Run, attempt: Attempt, can_extend: bool) -> Remedy | None:
    """With `can_extend`, only one that promises more than longer chains do."""
    if run.settings.method != "auto" or attempt.diagnosis.converged or attempt.timed_out or attempt.is_improper:
        return None
    strategy, model = attempt.strategy, run.posterior.plan.model
    r_hat = attempt.diagnosis.disagreement if attempt.draws >= TELLING_DRAWS else 0.0
    is_troubled, has_waited = attempt.diverged or r_hat > MAX_R_HAT, attempt.draws >= PATIENT_DRAWS
    if is_troubled and strategy.local != "gibbs" and not model.likelihood and all(map(can_be_drawn, model.parameters)):
        return Remedy(Strategy("gibbs"), "That mixed poorly. As there are no data, exact draws took its place.")

    divergences = sum(walker.divergences for walker in attempt.walkers)
    if attempt.diverged and sum(walker.walls for walker in attempt.walkers) > WALL_SHARE * divergences:
        reason = "NUTS kept hitting an edge where the density drops to zero, so a random walk took its place."
        return Remedy(replace(strategy, local="random_walk"), reason)
    # Longer chains would dilute the signs of a tail that is out of reach, and never enter it.
    is_slow = is_troubled or (attempt.diagnosis.ess or math.inf) < default_min_ess(run.settings.chains)
    if attempt.diverged or (divergences and is_slow and not (run.settings.draws or strategy.caution)):
        if strategy.caution + 1 == len(TARGET_ACCEPT):
            return None
        reason = (
            f"A try had {divergences:,} divergences, so it was repeated with a longer warm-up and smaller steps, "
            "split further wherever the density is sharply curved."
        )
        return Remedy(replace(strategy, caution=strategy.caution + 1), reason)

    if can_extend:
        is_separated = has_waited and r_hat > FAR_APART_R_HAT
    else:
        is_separated = r_hat > (SEPARATED_R_HAT if run.settings.draws else MAX_R_HAT)
    if is_separated and not strategy.tempered and TEMPERING_COST * attempt.operations < AFFORDABLE_OPERATIONS:
        reason = "The chains settled in different places, so they were run again with tempering."
        return Remedy(replace(strategy, tempered=True), reason)
    return None
