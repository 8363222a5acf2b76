"""From a checked job to its whole result: the draws, and then what can be said of the model given them."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drawbridge.samplers.auto.run import sample_plan
from drawbridge.samplers.checks.cross_validation import cross_validate
from drawbridge.samplers.checks.prior_conflict import prior_conflicts
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan
from drawbridge.samplers.result import Result, SummaryRow


@np.errstate(all="ignore")  # Infinite and undefined densities are part of the work, and each is tested for.
def fit_plan(plan: Plan, store: DrawStore, monitor: Monitor) -> Result:
    """The job's seed must be set. Raises `SamplingFailed`, or whatever `monitor` raises."""
    result, relative_ess = sample_plan(plan, store, monitor)
    started, warnings, loo = time.perf_counter(), [*result.warnings, *plan.notices], None
    if result.converged:
        warnings += prior_conflicts(plan.model, plan.variables, result.summary)
    if plan.job.loo and result.draws:
        estimate = cross_validate(plan, store, result.draws, relative_ess, monitor)
        loo, warnings = estimate.totals, [*warnings, *estimate.warnings]
    store.keep_observed(plan.observed_data)
    for name, content in plan.recipe_parts(bool(result.converged), warnings).items():
        store.keep_part(name, content)
    return replace(
        result,
        warnings=warnings,
        summary=_in_listed_order(result.summary, plan.model.program.listing),
        loo=loo,
        seconds=replace(result.seconds, diagnostics=result.seconds.diagnostics + time.perf_counter() - started),
    )


def _in_listed_order(summary: list[SummaryRow], listing: Sequence[str]) -> list[SummaryRow]:
    """The variables that a family lists come first, in its order."""
    places = {name: place for place, name in enumerate(listing)}
    return sorted(summary, key=lambda row: places.get(row.name, places.get(row.name.partition("[")[0], len(places))))
