"""Runs a checked prediction: one compiled function, called on each stored draw."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import Chain, Watch, evaluate_at
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import DrawSource, DrawStore, Variable, column_ranges
from drawbridge.samplers.errors import SamplingFailed
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.prediction.plan import PredictionPlan
from drawbridge.samplers.result import Notice, Result, Seconds

BATCH_VALUES = 1 << 20
_STREAM = 1
"""Beside the seed, so that a prediction with its fit's seed shares no random numbers with it."""
_NOT_CONVERGED = Notice("not_converged", "The fit did not converge, so do not use these numbers. Its warnings say why.")


@dataclass(frozen=True)
class StoredFit:
    source: DrawSource
    variables: Sequence[Variable]
    converged: bool


def run_prediction(plan: PredictionPlan, fit: StoredFit, store: DrawStore, monitor: Monitor) -> Result:
    """The request's seed must be set. Raises `SamplingFailed`, or whatever `monitor` raises."""
    seed, started = plan.request.seed, time.perf_counter()
    assert seed is not None
    monitor.report("compiling", 0.0)
    function = compile_function(list(plan.inputs.values()), None, plan.nodes)
    compiled = time.perf_counter()

    store.begin(plan.variables, plan.chains)
    seeds = np.random.SeedSequence([seed, _STREAM]).spawn(plan.chains)
    chains = [
        _predictions(plan, fit, number, function, Chain(each, Watch(monitor, None)))
        for number, each in enumerate(seeds)
    ]
    draws = 0
    for blocks in zip(*chains, strict=True):
        for number, block in enumerate(blocks):
            store.append(number, block)
        draws += len(blocks[0])
        monitor.report("sampling", draws / plan.draws)
        if plan.request.timeout and time.perf_counter() - started > plan.request.timeout:
            break
    sampled = time.perf_counter()

    # The fit's verdict stands. Of the warnings about these draws, only that of undefined values adds to it.
    diagnosis = diagnose(store, plan.variables, [ChainFigures(draws)] * plan.chains, draws, None, monitor)
    warnings = [] if fit.converged else [_NOT_CONVERGED]
    if draws < plan.draws:
        warnings.append(Notice("deadline", f"The time allowed ran out at {draws:,} draws per chain. Raise `timeout`."))
    return Result(
        converged=fit.converged and draws == plan.draws,
        r_hat=diagnosis.r_hat,
        acceptance_rate=None,
        acceptance_rate_per_chain=[None] * plan.chains,
        warnings=[*warnings, *(each for each in diagnosis.warnings if each.code == "non_finite"), *plan.notices],
        summary=diagnosis.summary,
        method="prediction",
        explanation="Each draw was computed from one of the fit's, with no refit.",
        chains=plan.chains,
        draws=draws,
        seed=seed,
        model=plan.statements,
        density_evaluations=0,
        seconds=Seconds(compiled - started, sampled - compiled, time.perf_counter() - sampled),
    )


def _predictions(
    plan: PredictionPlan, fit: StoredFit, number: int, function: NativeFunction, chain: Chain
) -> Iterator[Floats]:
    """One chain's, in blocks whose lengths are the same for every chain."""
    walker = Walker(chain.bind(function, random=True), chain.stream, function.input_size, function.input_size)
    length = max(1, BATCH_VALUES // (function.input_size + function.output_size))
    held = np.empty((0, function.input_size))
    for points in _stored_points(plan, fit, number):
        held = np.concatenate((held, points))
        while len(held) >= length:
            yield evaluate_at(walker, held[:length])[1]
            held = held[length:]
    if len(held):
        yield evaluate_at(walker, held)[1]


def _stored_points(plan: PredictionPlan, fit: StoredFit, chain: int) -> Iterator[Floats]:
    """The plan's inputs at evenly spaced draws."""
    ranges = {each.name: columns for each, columns in column_ranges(fit.variables) if each.role != "statistic"}
    if any(len(ranges.get(name, ())) != node.size for name, node in plan.inputs.items()):
        raise SamplingFailed("The stored draws are not those of this model's variables. Run the fit again.")
    columns = np.array([column for name in plan.inputs for column in ranges[name]], np.int64)
    chosen, first = np.arange(plan.draws) * plan.stored_draws // plan.draws, 0
    for block in fit.source.read_blocks(chain):
        yield block[np.ix_(chosen[(chosen >= first) & (chosen < first + len(block))] - first, columns)]
        first += len(block)
