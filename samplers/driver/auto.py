"""Which strategy to try first, and for `auto`, what to try when it fails."""

from dataclasses import replace

from samplers.driver.attempt import Attempt, Run
from samplers.driver.chains import DeadlinePassed
from samplers.driver.extension import AFFORDABLE_OPERATIONS
from samplers.driver.methods.choice import Strategy
from samplers.driver.methods.nuts import TARGET_ACCEPT
from samplers.driver.starts import Starts, find_starts
from samplers.job import Method

WALL_SHARE = 0.8
SEPARATED_R_HAT, SEPARATED_DRAWS = 1.2, 500
TEMPERING_COST = 10


def sample(run: Run) -> Attempt:
    """The last try that has draws. Raises `DeadlinePassed` if none has."""
    run.watch.report("starting", 0.0)
    starts = find_starts(run.posterior, run.settings, run.scout)
    strategy = _first_strategy(run, starts)
    attempt = _warmed_up(run, starts, strategy)
    attempt.sample()
    while run.settings.method == "auto" and (remedy := _remedy(attempt)):
        strategy, reason = remedy
        try:
            retry = _warmed_up(run, starts, strategy)
        except DeadlinePassed:
            attempt.timed_out = True
            break
        run.notes.append(reason)
        attempt = retry
        attempt.sample()
    return attempt


def _first_strategy(run: Run, starts: Starts) -> Strategy:
    method, modes = run.settings.method, len(starts.modes)
    local: Method = "nuts" if run.posterior.size else "gibbs"
    if method != "auto":
        return Strategy(local, tempered=True) if method == "tempering" else Strategy(method)
    if run.posterior.discrete or not run.posterior.size:
        mixed = "NUTS cannot move discrete values, so Gibbs updates of those came between its steps."
        run.notes.append(mixed if run.posterior.size else "Every parameter is discrete, so Gibbs was chosen.")
        return Strategy(local)
    if modes > 1 and not starts.improper:
        count = f"{modes}" if starts.modes_are_complete else f"at least {modes}"
        run.notes.append(
            f"Climbs from {starts.climbs} scattered starts found {count} modes that matter. NUTS alone cannot weigh "
            "separate modes, so the chains were tempered."
        )
        return Strategy("nuts", tempered=True)
    if starts.climbs:
        run.notes.append(f"Climbs from {starts.climbs} scattered starts found no second mode, so NUTS was chosen.")
    return Strategy("nuts")


def _warmed_up(run: Run, starts: Starts, strategy: Strategy) -> Attempt:
    if strategy.tempered and len(run.posterior.hierarchy):
        # All rungs share one centring, so it is learnt first, and the modes are then found again under it.
        pilot = Attempt(run, replace(starts, modes=()), replace(strategy, tempered=False))
        pilot.warm_up()
        starts = find_starts(run.posterior, run.settings, run.scout, pilot.walkers)
    attempt = Attempt(run, starts, strategy)
    attempt.warm_up()
    return attempt


def _remedy(attempt: Attempt) -> tuple[Strategy, str] | None:
    """What to try next, and why."""
    strategy, diagnosis = attempt.strategy, attempt.diagnosis
    if diagnosis.converged or attempt.timed_out or attempt.is_improper:
        return None
    if attempt.diverged:
        divergences = sum(walker.divergences for walker in attempt.walkers)
        if sum(walker.walls for walker in attempt.walkers) > WALL_SHARE * divergences:
            reason = "NUTS kept hitting an edge where the density drops to zero, so a random walk took its place."
            return replace(strategy, local="random_walk"), reason
        if strategy.caution + 1 < len(TARGET_ACCEPT):
            reason = (
                f"A try had {divergences:,} divergences, so it was repeated with smaller steps and a longer warm-up."
            )
            return replace(strategy, caution=strategy.caution + 1), reason
        return None
    separated = attempt.draws >= SEPARATED_DRAWS and (diagnosis.r_hat or 0) > SEPARATED_R_HAT
    if separated and not strategy.tempered and TEMPERING_COST * attempt.operations < AFFORDABLE_OPERATIONS:
        return replace(
            strategy, tempered=True
        ), "The chains settled in different places, so they were run again with tempering."
    return None
