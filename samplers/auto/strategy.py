"""Which strategy to try first, and for `auto`, what to try when it fails."""

from dataclasses import replace

from drawbridge.samplers.auto.attempt import Attempt, Run
from drawbridge.samplers.auto.remedies import remedy
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import DeadlinePassed
from drawbridge.samplers.compiler.graph import inputs_of
from drawbridge.samplers.distributions.composite import Mixture
from drawbridge.samplers.job import Method
from drawbridge.samplers.methods.choice import Strategy
from drawbridge.samplers.search.modes import count_peaks
from drawbridge.samplers.search.starts import Starts, find_starts

MAX_MIXED_SIZE = 50
"""Up to this many coordinates, a mixture prior is reason enough to temper."""


def sample(run: Run) -> Attempt:
    """The last try that has draws. Raises `DeadlinePassed` if none has."""

    def has_better_way(attempt: Attempt) -> bool:
        return remedy(run, attempt, can_extend=True) is not None

    run.watch.report("starting", 0.0)
    starts = find_starts(run.posterior, run.settings, run.scout)
    if not starts.improper:
        starts.improper.extend(_improper_in_a_neck(run))
    if len(starts.modes) > 1:
        starts = _recentred(run, starts)
    attempt = _warmed_up(run, starts, _first_strategy(run, starts))
    attempt.sample(has_better_way)
    while found := remedy(run, attempt, can_extend=False):
        try:
            attempt = _warmed_up(run, starts, found.strategy)
        except DeadlinePassed:
            attempt.timed_out = True
            break
        run.notes.append(found.reason)
        attempt.sample(has_better_way)
    return attempt


def _improper_in_a_neck(run: Run) -> list[str]:
    """Infinite mass where a hierarchy's scale vanishes (Hobert and Casella 1996) shows only when it is non-centred."""
    posterior = run.posterior
    if len(posterior.hierarchy) or not (posterior.has_hierarchy and posterior.flat.any()):
        return []
    non_centred = Posterior(posterior.plan, recentres=True)
    names = find_starts(non_centred, run.settings, run.scout).improper if len(non_centred.hierarchy) else []
    posterior.compile_seconds += non_centred.compile_seconds
    return names


def _first_strategy(run: Run, starts: Starts) -> Strategy:
    posterior, method = run.posterior, run.settings.method
    local: Method = "nuts" if posterior.size else "gibbs"
    if method != "auto":
        return Strategy(local, tempered=True) if method == "tempering" else Strategy(method)
    if not posterior.size:
        run.notes.append("Every parameter to be sampled is discrete, so Gibbs was chosen.")
    elif posterior.discrete:
        run.notes.append("NUTS cannot move discrete values, so Gibbs updates of those came between its steps.")
    if not starts.improper and (reason := _reason_to_temper(posterior, starts)):
        run.notes.append(f"{reason} NUTS alone cannot weigh such parts, so the chains were tempered.")
        return Strategy(local, tempered=True)
    if starts.climbs and not posterior.discrete:
        run.notes.append(f"Climbs from {starts.climbs} scattered starts found no second mode, so NUTS was chosen.")
    return Strategy(local)


def _reason_to_temper(posterior: Posterior, starts: Starts) -> str | None:
    if (peaks := count_peaks(starts.modes)) > 1:
        count = f"{peaks}" if starts.modes_are_complete else f"at least {peaks}"
        return f"Climbs from {starts.climbs} scattered starts found {count} modes that matter."
    if len(starts.modes) > 1:
        return "The posterior is a narrow spike on a wide base."
    switches = {block.parameter.node for block in posterior.discrete}
    for block in posterior.space.blocks if posterior.size <= MAX_MIXED_SIZE else ():
        parameter = block.parameter
        is_switched = switches and switches.intersection(inputs_of([parameter.prior.log_density]))
        if not parameter.is_discrete and (is_switched or isinstance(parameter.distribution, Mixture)):
            return f"The prior of `{parameter.name}` mixes components that may differ in place or width."
    return None


def _recentred(run: Run, starts: Starts) -> Starts:
    """Learns the hierarchies' centring in a pilot, and searches again under it.

    All the rungs of a ladder share one centring. And under a wrong one, climbs stall along a ridge as if on many modes.
    """
    if not len(run.posterior.hierarchy) or starts.improper or starts.is_recentred:
        return starts
    pilot = _warmed_up(run, replace(starts, modes=(), nearly_gaussian=False), Strategy("nuts"))
    return replace(find_starts(run.posterior, run.settings, run.scout, pilot.walkers), is_recentred=True)


def _warmed_up(run: Run, starts: Starts, strategy: Strategy) -> Attempt:
    attempt = Attempt(run, _recentred(run, starts) if strategy.tempered else starts, strategy)
    attempt.warm_up()
    return attempt
