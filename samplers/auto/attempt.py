"""The warmed-up chains of all of a model's parts, storing draws and judging them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drawbridge.samplers.auto.part import Part, Run, chain_figures
from drawbridge.samplers.auto.policy import Try
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import ChainRunner, DeadlinePassed
from drawbridge.samplers.checks.sampling import OBJECTIONS, REMARKS, Evidence
from drawbridge.samplers.compiler.graph import Node, dependents, topological
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.compiler.noise import is_random
from drawbridge.samplers.diagnostics.diagnose import diagnose, summary_seconds
from drawbridge.samplers.diagnostics.verdict import ChainFigures, Diagnosis
from drawbridge.samplers.draws import DrawStore, Variable
from drawbridge.samplers.kernels.block import STATISTICS, StepBlock
from drawbridge.samplers.kernels.product import Product
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.plan import FIRST_DRAWS
from drawbridge.samplers.result import Notice


@dataclass(frozen=True)
class Recorder:
    function: NativeFunction
    """From all the parts' positions, one after the other, to a stored draw."""
    is_random: bool
    variables: Sequence[set[str]]
    """For each part, those that depend on it."""


def compile_recorder(posteriors: Sequence[Posterior], stored: Sequence[Node]) -> Recorder:
    settings = posteriors[0].plan.job.sampler
    with posteriors[0].compiling():
        for posterior in posteriors:
            stored = posterior.space.lower(stored)
        inputs = [node for posterior in posteriors for node in posterior.inputs]
        calls = settings.chains * (settings.draws or FIRST_DRAWS)
        names, order = [each.name for each in posteriors[0].plan.variables], topological(stored)
        moved = [dependents(order, posterior.inputs) for posterior in posteriors]
        variables = [{name for name, node in zip(names, stored, strict=True) if node in nodes} for nodes in moved]
        return Recorder(compile_function(inputs, None, stored, calls), is_random(*stored), variables)


@dataclass(frozen=True)
class Judgement:
    """An attempt as of its latest draws."""

    parts: Sequence[Part]
    tries: Sequence[Try]
    """One for each part."""
    diagnosis: Diagnosis
    figures: Sequence[ChainFigures]
    draws: int
    seconds: float
    """What judging it took."""


class Attempt:
    def __init__(self, run: Run, parts: Sequence[Part], recorder: Recorder, store: DrawStore) -> None:
        self._run, self._parts, self._store, self._settings = run, parts, store, run.plan.job.sampler
        self._recorder = recorder
        for part in parts:
            part.clear_totals()
        self._edges = np.cumsum([0, *(part.posterior.input_size for part in parts)])
        walkers, updates = parts[0].walkers, parts[0].kernel.updates
        if len(parts) > 1:
            walkers = [Walker(chain.bind(recorder.function), chain.stream, 0, 0) for chain in run.chains]
            updates = [
                Product(
                    [part.kernel.updates[chain] for part in parts], [part.walkers[chain] for part in parts], self._edges
                )
                for chain in range(len(walkers))
            ]
        is_hamiltonian = any(part.kernel.hamiltonian for part in parts)
        self._blocks = [
            StepBlock(update, chain.bind(recorder.function, recorder.is_random), is_hamiltonian, walker.input_width)
            for update, walker, chain in zip(updates, walkers, run.chains, strict=True)
        ]
        self._runner = ChainRunner(run.watch, walkers, self._blocks, sum(part.step_seconds for part in parts))
        statistics = STATISTICS[: self._blocks[0].columns - recorder.function.output_size]
        self._variables = [
            *run.plan.variables,
            *(Variable(name, (), "statistic", (), reported=False) for name in statistics),
        ]
        store.begin(self._variables, self._settings.chains)
        self._operations, self._seconds_per_draw = 0, summary_seconds(run.plan.columns, self._settings.chains)
        self._thin = self._settings.thin * max(part.steps_per_draw for part in parts)

    @property
    def operations_per_draw(self) -> float:
        """Of all chains, as far as warm-up shows, with the summary's share."""
        summary = summary_seconds(self._run.plan.columns, self._settings.chains) * budget.SECOND
        return summary + self._thin * sum(part.operations_per_step for part in self._parts)

    def sample_up_to(self, total: int) -> Judgement:
        run, first, timed_out = self._run, min(self._runner.draws), False
        before = run.evaluations

        def progress(done: int) -> None:
            run.watch.reserved = max(summary_seconds(run.plan.columns), self._seconds_per_draw * (first + done))
            run.watch.report("sampling", (first + done) / total)

        try:
            self._runner.sample(total - first, self._thin, self._store, progress)
        except DeadlinePassed:
            timed_out = True
        self._operations += (run.evaluations - before) * max(part.step_cost for part in self._parts)
        run.watch.reserved = -math.inf  # No check may be cut short. Each has a small budget of its own.
        outcome = self._judge(timed_out)
        run.watch.reserved = outcome.seconds
        return outcome

    def _judge(self, timed_out: bool) -> Judgement:
        started, draws, settings = time.perf_counter(), min(self._runner.draws), self._settings
        figures = chain_figures(self._parts, [count * self._thin for count in self._runner.draws])
        diagnosis = diagnose(self._store, self._variables, figures, draws, settings.min_ess, self._run.watch.monitor)
        self._seconds_per_draw = (time.perf_counter() - started) / max(1, draws)
        tries, objections, remarks = [], list[Notice](), list[Notice]()
        for part in self._parts:
            evidence, objection = self._evidence(part, diagnosis, figures), part.kernel.objection()
            objection = next((notice for check in OBJECTIONS if (notice := check(evidence))), objection)
            objections += [objection] if objection else []
            remarks += [notice for check in REMARKS if (notice := check(evidence))]
            tries.append(
                Try(
                    part.strategy,
                    diagnosis.converged and not objection,
                    draws,
                    evidence.r_hat,
                    diagnosis.ess,
                    self._operations,
                    evidence.transitions,
                    evidence.divergences or 0,
                    evidence.walls,
                    evidence.round_trips,
                    objection.code if objection else None,
                    diagnosis.has_run_off,
                    timed_out,
                )
            )
        codes = {objection.code for objection in objections}
        others = [each for each in (*diagnosis.warnings, *remarks) if each.code not in codes]
        warnings = list(dict.fromkeys([*objections, *others]))
        diagnosis = replace(diagnosis, converged=diagnosis.converged and not objections, warnings=warnings)
        return Judgement(self._parts, tries, diagnosis, figures, draws, time.perf_counter() - started)

    def _evidence(self, part: Part, diagnosis: Diagnosis, figures: Sequence[ChainFigures]) -> Evidence:
        posterior = part.posterior
        index = self._parts.index(part)
        start, own = self._edges[index], self._recorder.variables[index]
        span = slice(start, start + posterior.coordinates)
        return Evidence(
            posterior,
            part.survey,
            self._run.spare,
            np.array([walker.position[: posterior.input_size] for walker in part.walkers]),
            np.array([block.lowest[span] for block in self._blocks]),
            np.array([block.highest[span] for block in self._blocks]),
            sum(chain.transitions for chain in figures),
            part.round_trips,
            max((r_hat for name, r_hat in diagnosis.r_hats.items() if name in own), default=1.0),
            diagnosis.converged,
            sum(walker.divergences for walker in part.walkers) if part.kernel.hamiltonian else None,
            sum(walker.walls for walker in part.walkers),
            part.kernel.may_hide_walls(),
            self._store,
            self._variables,
        )
