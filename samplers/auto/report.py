"""The sampler's fields of a result, and its explanation in words."""

from collections.abc import Sequence
from dataclasses import replace

from drawbridge.samplers.auto.attempt import Judgement
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.notices import quoted
from drawbridge.samplers.diagnostics.verdict import ChainFigures, Diagnosis
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import FIRST_DRAWS, Plan
from drawbridge.samplers.posterior.rewrites import Formulation
from drawbridge.samplers.result import Result, Seconds, VariableUpdate


def report(plan: Plan, formulation: Formulation, outcome: Judgement, reasons: Sequence[str]) -> Result:
    parts, result = outcome.parts, _result(plan, outcome.diagnosis, outcome.figures, outcome.draws)
    findings = [part.kernel.findings() for part in parts]
    trips = [each.round_trips for each in findings if each.round_trips is not None]
    updates = None
    if formulation.predictive or formulation.integrated or any(each.updates for each in findings):
        updates = []
        for part, found in zip(parts, findings, strict=True):
            name, parameters = part.strategy.sampler.name, part.posterior.model.parameters
            updates += found.updates or [VariableUpdate(each.name, name, result.acceptance_rate) for each in parameters]
        updates += [VariableUpdate(each.name, "prior_draw", 1.0) for each in formulation.predictive]
        exact = {each.name: VariableUpdate(each.name, "kalman_draw", 1.0) for each in formulation.integrated}
        updates = [*(each for each in updates if each.variable not in exact), *exact.values()]
    is_hamiltonian = any(part.kernel.hamiltonian for part in parts)
    return replace(
        result,
        method=max(parts, key=lambda part: (part.strategy.tempered, part.kernel.hamiltonian)).strategy.method,
        explanation=" ".join(filter(None, dict.fromkeys([*reasons, *_notes(plan, formulation, outcome)]))),
        warmup=max(part.warmup for part in parts),
        divergences=sum(chain.divergences for chain in outcome.figures) if is_hamiltonian else None,
        round_trips=min(trips, default=None),
        log_evidence=findings[0].log_evidence if len(parts) == 1 else None,
        log_evidence_error=findings[0].log_evidence_error if len(parts) == 1 else None,
        updates=updates,
    )


def report_nothing(plan: Plan, store: DrawStore, monitor: Monitor) -> Result:
    """For a run whose deadline came before its first draw."""
    figures = [ChainFigures(0)] * plan.job.sampler.chains
    store.begin(plan.variables, len(figures))
    return _result(plan, diagnose(store, plan.variables, figures, 0, None, monitor), figures, 0)


def _result(plan: Plan, diagnosis: Diagnosis, figures: Sequence[ChainFigures], draws: int) -> Result:
    assert plan.job.seed is not None
    rates = [chain.acceptance_rate for chain in figures]
    known = [rate for rate in rates if rate is not None]
    return Result(
        converged=diagnosis.converged,
        r_hat=diagnosis.r_hat,
        acceptance_rate=sum(known) / len(known) if known else None,
        acceptance_rate_per_chain=rates,
        warnings=diagnosis.warnings,
        summary=diagnosis.summary,
        method=plan.job.sampler.method,
        chains=len(figures),
        draws=draws,
        seed=plan.job.seed,
        model=plan.statements,
        density_evaluations=0,
        seconds=Seconds(0.0, 0.0, 0.0),
        e_bfmi=diagnosis.e_bfmi,
    )


def _notes(plan: Plan, formulation: Formulation, outcome: Judgement) -> list[str]:
    notes = [note for part in outcome.parts for note in part.kernel.notes()]
    if names := [parameter.name for parameter in formulation.predictive]:
        notes.append(f"No data depend on {quoted(names)}, so each draw of that was exact, given the rest.")
    if names := [parameter.name for parameter in formulation.integrated]:
        notes.append(
            f"A Kalman filter integrated out {quoted(names)}, and each draw of that was exact, given the rest."
        )
    if any(part.restarts for part in outcome.parts):
        notes.append("A chain that was stranded in a mode of negligible mass was restarted during warm-up.")
    if not plan.job.sampler.draws and outcome.draws > FIRST_DRAWS:
        ending = "at which they had converged" if outcome.diagnosis.converged else "and had still not converged"
        notes.append(f"The chains were extended to {outcome.draws:,} draws, {ending}.")
    return notes
