"""Samples a job and checks its fit. It is sampled again if the data conflict with a default prior, or vary more than a
family's likelihood allows.
"""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from drawbridge.samplers.auto.run import sample_plan
from drawbridge.samplers.checks.default_priors import Influence, influences
from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.checks.fit.verdict import check_fit
from drawbridge.samplers.checks.rewriting import rewritten
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan, plan_program
from drawbridge.samplers.result import Notice, Result, Seconds

FACTOR = 10
MOST_ROUNDS = 3
_TIME_FOR_A_ROUND = 4
"""In multiples of the last fit's time: a slower trial, and the fit that may have to undo it."""


@dataclass(frozen=True)
class Sampled:
    """The run whose draws are in the store."""

    result: Result
    relative_ess: float
    fit: RunEstimates
    influences: Mapping[str, Influence]


class _Runs:
    """Runs of one job into one store, which share its `timeout`."""

    def __init__(self, plan: Plan, store: DrawStore, monitor: Monitor) -> None:
        self._plan, self._store, self._monitor = plan, store, monitor
        self._started, self._last_seconds = time.monotonic(), 0.0
        self.results: list[Result] = []

    def _seconds_left(self) -> float | None:
        timeout = self._plan.job.timeout
        return timeout and max(timeout - (time.monotonic() - self._started), self._last_seconds)

    @property
    def have_time(self) -> bool:
        left = self._seconds_left()
        return left is None or left > _TIME_FOR_A_ROUND * self._last_seconds

    def sample(self, factors: Mapping[str, int], inflations: Mapping[str, float] = {}) -> Sampled:
        plan, started = self._plan, time.monotonic()
        if self.results:
            job = plan.job.model_copy(update={"timeout": self._seconds_left()})
            program = rewritten(plan.model, factors, inflations)
            plan = replace(plan_program(job, program), max_output_bytes=plan.max_output_bytes)
        result, relative_ess = sample_plan(plan, self._store, self._monitor)
        self.results.append(result)
        self._last_seconds = time.monotonic() - started
        fit = RunEstimates(plan, self._store, result.draws, self._monitor)
        is_judged = result.converged and not plan.job.prior_only
        return Sampled(result, relative_ess, fit, influences(fit) if is_judged else {})


def sample_widening(plan: Plan, store: DrawStore, monitor: Monitor) -> Sampled:
    """The result has its `checks`. A model that fails one is flagged as it stands, and is not sampled again."""
    runs = _Runs(plan, store, monitor)
    run, factors = _widen_priors(runs, any(each.code == "separation" for each in plan.notices))
    started, notices = time.perf_counter(), []
    checks, inflations = check_fit(run.fit) if run.result.converged else ([], {})
    checking = Seconds(0, 0, time.perf_counter() - started)
    if inflations:
        obstacle = _obstacle_to_refitting(plan, runs)
        notices.append(_inflation_notice(inflations, obstacle))
        run = run if obstacle else runs.sample(factors, inflations)
    seconds = (vars(each).values() for each in (checking, *(result.seconds for result in runs.results)))
    result = replace(
        run.result,
        checks=checks,
        warnings=[*run.result.warnings, *_notices(factors, run.influences), *notices],
        density_evaluations=sum(each.density_evaluations for each in runs.results),
        seconds=Seconds(*map(sum, zip(*seconds, strict=True))),
    )
    return replace(run, result=result)


def _widen_priors(runs: _Runs, is_separated: bool) -> tuple[Sampled, dict[str, int]]:
    """A prior that pulls an estimate is tried wider. That is kept if the data then have something to say.

    Draws alone cannot tell a prior that has squashed an estimate from data that put no limit on it. The trial can.
    Under separation the likelihood has no peak, so an estimate would follow any prior outwards.
    """
    run, factors, in_vain = runs.sample({}), dict[str, int](), set[str]()
    for _ in range(0 if is_separated else MOST_ROUNDS):
        pulled = {name: each for name, each in run.influences.items() if each.is_pulled.any() and name not in in_vain}
        if not (pulled and runs.have_time):
            break
        wider = {name: FACTOR * factors.get(name, 1) for name in pulled}
        run = runs.sample(factors | wider)
        helped = {name for name in pulled if run.result.converged and _helped(pulled[name], run.influences[name])}
        factors |= {name: wider[name] for name in helped}
        if helped != set(pulled):
            in_vain |= set(pulled) - helped
            run = runs.sample(factors)
    return run, factors


def _obstacle_to_refitting(plan: Plan, runs: _Runs) -> str | None:
    """A job that sets every prior has stated its whole model, and gets that model's posterior."""
    if isinstance(program := plan.model.program, ReadyMade) and not program.default_priors:
        return "They are left as they are, since the job sets every prior."
    return None if runs.have_time else "Give a longer timeout, and they will be."


def _inflation_notice(inflations: Mapping[str, float], obstacle: str | None) -> Notice:
    name, inflation = max(inflations.items(), key=lambda pair: pair[1])
    found = f"'{name}' seems to vary more than the model allows, overall or in some rows, or to resemble its neighbours"
    more = f"{math.sqrt(inflation) - 1:.0%}"
    if obstacle:
        return Notice("intervals_too_narrow", f"{found}, so the intervals should be {more} wider. {obstacle}")
    message = (
        f"{found}. That may be chance, but the intervals were widened by {more} in case it is not. To keep the "
        "likelihood as it is, set params.robust to false."
    )
    return Notice("intervals_widened", message)


def _helped(before: Influence, after: Influence) -> bool:
    """Whether the conflict was plain, or the wider prior has left an estimate to the data, or is itself too narrow."""
    is_free = ~after.is_decided & ~after.is_pulled
    return bool((before.is_pulled & (before.is_in_tail | is_free | (after.is_pulled & after.is_in_tail))).any())


def _notices(factors: Mapping[str, int], found: Mapping[str, Influence]) -> list[Notice]:
    notices = []
    if factors:
        message = (
            f"The data conflicted with the default prior of {listed(list(factors))}, so it was widened and the model "
            "was fitted again. `model` shows the priors that were used."
        )
        notices.append(Notice("prior_widened", message))
    if names := [name for name, each in found.items() if (each.is_pulled & each.is_in_tail).any()]:
        message = (
            f"The data conflict with the default prior of {listed(names)}, which could not be widened enough. "
            "Give a wider one in params.priors, or a longer timeout."
        )
        notices.append(Notice("prior_conflict", message))
    return notices
