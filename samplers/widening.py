"""Samples a job, and samples it again with any default prior widened that the data conflict with."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from drawbridge.samplers.auto.run import sample_plan
from drawbridge.samplers.checks.default_priors import Influence, influences, widened
from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.families.rows import listed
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

    def sample(self, factors: Mapping[str, int]) -> Sampled:
        plan, started = self._plan, time.monotonic()
        if self.results:
            job = plan.job.model_copy(update={"timeout": self._seconds_left()})
            plan = replace(plan_program(job, widened(plan.model, factors)), max_output_bytes=plan.max_output_bytes)
        result, relative_ess = sample_plan(plan, self._store, self._monitor)
        self.results.append(result)
        self._last_seconds = time.monotonic() - started
        fit = RunEstimates(plan, self._store, result.draws, self._monitor)
        is_judged = result.converged and not plan.job.prior_only
        return Sampled(result, relative_ess, fit, influences(fit) if is_judged else {})


def sample_widening(plan: Plan, store: DrawStore, monitor: Monitor) -> Sampled:
    """A prior that pulls an estimate is tried wider. That is kept if the data then have something to say.

    Draws alone cannot tell a prior that has squashed an estimate from data that put no limit on it. The trial can.
    """
    runs, factors, in_vain = _Runs(plan, store, monitor), dict[str, int](), set[str]()
    run = runs.sample(factors)
    if any(each.code == "separation" for each in plan.notices):
        return run  # The likelihood has no peak, so an estimate would follow any prior outwards.
    for _ in range(MOST_ROUNDS):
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
    result = replace(
        run.result,
        warnings=[*run.result.warnings, *_notices(factors, run.influences)],
        density_evaluations=sum(each.density_evaluations for each in runs.results),
        seconds=Seconds(*map(sum, zip(*(vars(each.seconds).values() for each in runs.results), strict=True))),
    )
    return replace(run, result=result)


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
