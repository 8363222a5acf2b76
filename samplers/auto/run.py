"""Runs a checked job."""

import time
from typing import Any

import numpy as np

from drawbridge.samplers.auto import strategy
from drawbridge.samplers.auto.attempt import Attempt, Run
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, DeadlinePassed, Watch
from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import FIRST_DRAWS, Plan
from drawbridge.samplers.result import Result, Seconds, VariableUpdate


def sample_plan(plan: Plan, store: DrawStore, monitor: Monitor) -> tuple[Result, float]:
    """Sample into `store`. Returns the sampler's part of the result, and the draws' relative effective size."""
    job, started = plan.job, time.perf_counter()
    assert job.seed is not None
    monitor.report("compiling", 0.0)
    watch, posterior = Watch(monitor, job.timeout), Posterior(plan)
    scout, *chains = (Chain(seed, watch) for seed in np.random.SeedSequence(job.seed).spawn(1 + job.sampler.chains))
    run = Run(posterior, job.sampler, chains, scout, watch, store)
    try:
        fields = _describe(run, strategy.sample(run))
    except DeadlinePassed:
        fields = _describe_nothing(run)
    diagnosis, timed_out = fields.pop("diagnosis"), fields.pop("timed_out")
    sampling_seconds = time.perf_counter() - started - posterior.compile_seconds - run.diagnostics_seconds
    warnings = [*diagnosis.warnings, *([notices.deadline(fields["draws"])] if timed_out else [])]
    return Result(
        converged=diagnosis.converged,
        r_hat=diagnosis.r_hat,
        warnings=warnings,
        summary=diagnosis.summary,
        e_bfmi=diagnosis.e_bfmi,
        chains=job.sampler.chains,
        seed=job.seed,
        model=plan.statements,
        density_evaluations=run.evaluations,
        seconds=Seconds(posterior.compile_seconds, sampling_seconds, run.diagnostics_seconds),
        **fields,
    ), diagnosis.relative_ess


def _describe(run: Run, attempt: Attempt) -> dict[str, Any]:
    rates = [chain.acceptance_rate for chain in attempt.figures]
    known = [rate for rate in rates if rate is not None]
    rate = sum(known) / len(known) if known else None
    notes, findings = [*run.notes, *attempt.kernel.notes()], attempt.kernel.findings()
    if leaves := [parameter.name for parameter in run.posterior.leaves]:
        notes.append(f"No data depend on {notices.quoted(leaves)}, so each draw of that was exact, given the rest.")
        moved = [
            VariableUpdate(each.parameter.name, attempt.strategy.local, rate) for each in run.posterior.space.blocks
        ]
        findings["updates"] = findings.get("updates", moved) + [
            VariableUpdate(name, "prior_draw", 1.0) for name in leaves
        ]
    if attempt.restarts:
        notes.append("A chain that was stranded in a mode of negligible mass was restarted during warm-up.")
    if not run.settings.draws and attempt.draws > FIRST_DRAWS:
        outcome = "at which they had converged" if attempt.diagnosis.converged else "and had still not converged"
        notes.append(f"The chains were extended to {attempt.draws:,} draws, {outcome}.")
    return {
        "diagnosis": attempt.diagnosis,
        "timed_out": attempt.timed_out,
        "method": attempt.strategy.method,
        "explanation": " ".join(notes),
        "draws": attempt.draws,
        "warmup": attempt.warmup,
        "acceptance_rate": rate,
        "acceptance_rate_per_chain": rates,
        "divergences": sum(walker.divergences for walker in attempt.walkers) if attempt.kernel.hamiltonian else None,
        **findings,
    }


def _describe_nothing(run: Run) -> dict[str, Any]:
    """For a run whose deadline came before its first draw."""
    variables, chains = run.posterior.plan.variables, run.settings.chains
    run.store.begin(variables, chains)
    return {
        "diagnosis": diagnose(run.store, variables, [ChainFigures(0)] * chains, 0, None, run.watch.monitor),
        "timed_out": True,
        "method": run.settings.method,
        "explanation": " ".join(run.notes),
        "draws": 0,
        "acceptance_rate": None,
        "acceptance_rate_per_chain": [None] * chains,
    }
