"""From a checked job to its whole result: the draws, and then what can be said of the model given them."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drawbridge.samplers.checks.answer import NO_ANSWER, PRIOR_ONLY, write_answer
from drawbridge.samplers.checks.cross_validation import cross_validate
from drawbridge.samplers.checks.default_priors import prior_decides
from drawbridge.samplers.checks.fit.verdict import fits_data, poor_fit
from drawbridge.samplers.checks.ode_steps import cut_off_by_steps
from drawbridge.samplers.checks.prior_conflict import prior_conflicts
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.families.finding import iso_date
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan
from drawbridge.samplers.result import Result, SummaryDates, SummaryRow
from drawbridge.samplers.widening import sample_widening


@np.errstate(all="ignore")  # Infinite and undefined densities are part of the work, and each is tested for.
def fit_plan(plan: Plan, store: DrawStore, monitor: Monitor) -> Result:
    """The job's seed must be set. Raises `SamplingFailed`, or whatever `monitor` raises."""
    run = sample_widening(plan, store, monitor)
    result, fit, plan = run.result, run.fit, run.fit.plan
    started, warnings, loo = time.perf_counter(), [*result.warnings, *plan.notices], None
    if result.draws and (objection := cut_off_by_steps(fit)):
        result, warnings = replace(result, converged=False), [objection, *warnings]
    checks = result.checks if result.converged else []
    if result.converged:
        warnings += poor_fit(checks)
        warnings += prior_conflicts(plan.model, plan.variables, result.summary, run.influences)
    if plan.job.loo and result.draws:
        estimate = cross_validate(plan, store, result.draws, run.relative_ess, monitor)
        loo, warnings = estimate.totals, [*warnings, *estimate.warnings]
    program, answer, summary = plan.model.program, None, result.summary
    if isinstance(program, ReadyMade):
        summary = [_with_dates(row) if row.name.partition("[")[0] in program.dated else row for row in summary]
        if plan.job.prior_only:
            answer = PRIOR_ONLY
        elif not result.converged:
            answer = NO_ANSWER
        elif program.finding:
            finding = program.finding(fit)
            warnings += prior_decides(fit, run.influences, finding.about)
            answer = write_answer(finding, warnings)
    store.keep_observed(plan.observed_data)
    plan.keep_recipe(store, bool(result.converged), warnings)
    return replace(
        result,
        answer=answer,
        fits_data=fits_data(checks),
        checks=checks,
        warnings=warnings,
        summary=_in_listed_order(summary, program.listing),
        loo=loo,
        seconds=replace(result.seconds, diagnostics=result.seconds.diagnostics + time.perf_counter() - started),
    )


def _in_listed_order(summary: list[SummaryRow], listing: Sequence[str]) -> list[SummaryRow]:
    """The variables that a family lists come first, in its order."""
    places = {name: place for place, name in enumerate(listing)}
    return sorted(summary, key=lambda row: places.get(row.name, places.get(row.name.partition("[")[0], len(places))))


def _with_dates(row: SummaryRow) -> SummaryRow:
    if row.q2_5 is None or row.q50 is None or row.q97_5 is None:
        return row
    return replace(row, dates=SummaryDates(iso_date(row.q2_5), iso_date(row.q50), iso_date(row.q97_5)))
