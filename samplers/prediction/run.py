"""Runs a checked prediction: one compiled function, called on each stored draw."""

import time
from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import Chain, Watch, evaluate_at
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import DrawStore, column_ranges
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.prediction.plan import PredictionPlan
from drawbridge.samplers.result import Notice, Result, Seconds

BATCH_VALUES = 1 << 20
_STREAM = 1
"""Beside the seed, so that a prediction with its fit's seed shares no random numbers with it."""
_OF_VALUES = ("non_finite", "heavy_tails")
_NOT_CONVERGED = Notice("not_converged", "The fit did not converge, so do not use these numbers. Its warnings say why.")


def run_prediction(plan: PredictionPlan, store: DrawStore, monitor: Monitor) -> Result:
    """The request's seed must be set. Raises `SamplingFailed`, or whatever `monitor` raises."""
    seed, started = plan.request.seed, time.perf_counter()
    assert seed is not None
    monitor.report("compiling", 0.0)
    function = compile_function(list(plan.inputs.values()), None, plan.nodes)
    compiled = time.perf_counter()

    store.begin(plan.variables, plan.chains)
    seeds = np.random.SeedSequence([seed, _STREAM]).spawn(plan.chains)
    chains = [
        _predictions(plan, number, function, Chain(each, Watch(monitor, None))) for number, each in enumerate(seeds)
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

    # The fit's verdict stands. Of the warnings about these draws, only those of their values add to it.
    figures, is_thinned = (
        [ChainFigures(draws)] * plan.chains,
        not plan.request.draws and plan.draws < plan.fit.draws.draws,
    )
    diagnosis = diagnose(store, plan.variables, figures, draws, None, monitor, by_ranks=not is_thinned)
    store.keep_observed(plan.observed)
    fit = plan.fit.recipe
    warnings = [] if fit.converged else [_NOT_CONVERGED]
    warnings += [Notice(each.code, f"In the fit: {each.message}") for each in fit.warnings]
    if draws < plan.draws:
        warnings.append(Notice("deadline", f"The time allowed ran out at {draws:,} draws per chain. Raise `timeout`."))
    return Result(
        converged=fit.converged and draws == plan.draws,
        r_hat=diagnosis.r_hat,
        acceptance_rate=None,
        acceptance_rate_per_chain=[None] * plan.chains,
        warnings=[*warnings, *(each for each in diagnosis.warnings if each.code in _OF_VALUES), *plan.notices],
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


def simulate(plan: PredictionPlan, store: DrawStore) -> None:
    """The draws alone, for a caller that reduces them itself. The request's seed must be set."""
    assert plan.request.seed is not None
    function = compile_function(list(plan.inputs.values()), None, plan.nodes)
    store.begin(plan.variables, plan.chains)
    for number, seed in enumerate(np.random.SeedSequence([plan.request.seed, _STREAM]).spawn(plan.chains)):
        for block in _predictions(plan, number, function, Chain(seed, Watch(Monitor(), None))):
            store.append(number, block)


def _predictions(plan: PredictionPlan, number: int, function: NativeFunction, chain: Chain) -> Iterator[Floats]:
    """One chain's, in blocks whose lengths are the same for every chain."""
    walker = Walker(chain.bind(function, random=True), chain.stream, function.input_size, function.input_size)
    length = max(1, BATCH_VALUES // (function.input_size + function.output_size))
    held = np.empty((0, function.input_size))
    for points in _stored_points(plan, number):
        held = np.concatenate((held, points))
        while len(held) >= length:
            yield evaluate_at(walker, held[:length])[1]
            held = held[length:]
    if len(held):
        yield evaluate_at(walker, held)[1]


def _stored_points(plan: PredictionPlan, chain: int) -> Iterator[Floats]:
    """The plan's inputs at evenly spaced draws."""
    stored = plan.fit.draws
    ranges = {each.name: columns for each, columns in column_ranges(stored.variables) if each.role != "statistic"}
    columns = np.array([column for name in plan.inputs for column in ranges[name]], np.int64)
    chosen, first = np.arange(plan.draws) * stored.draws // plan.draws, 0
    for block in stored.read_blocks(chain):
        if plan.draws == stored.draws:
            yield block[:, columns]
        else:
            yield block[np.ix_(chosen[(chosen >= first) & (chosen < first + len(block))] - first, columns)]
        first += len(block)
