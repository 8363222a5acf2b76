"""Runs a checked prediction: one compiled function, called on each stored draw."""

import time
from collections import deque
from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import Chain, Watch, evaluate_at
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import DrawStore, column_ranges
from drawbridge.samplers.kernels.walker import Native, Walker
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

    draws = 0
    for draws in _simulate(plan, function, store, monitor):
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
    deque(_simulate(plan, compile_function(list(plan.inputs.values()), None, plan.nodes), store, Monitor()), maxlen=0)


def _simulate(plan: PredictionPlan, function: NativeFunction, store: DrawStore, monitor: Monitor) -> Iterator[int]:
    """Stores a block of each chain in turn, and yields how many draws each then has."""
    assert plan.request.seed is not None
    watch, seeds = Watch(monitor, None), np.random.SeedSequence([plan.request.seed, _STREAM]).spawn(plan.chains)
    chains = [Chain(seed, watch) for seed in seeds]
    bound = [chain.bind(function, random=True) for chain in chains]
    walker = Walker(bound[0], chains[0].stream, function.input_size, function.input_size)
    store.begin(plan.variables, plan.chains)
    draws = 0
    for blocks in zip(*(_predictions(plan, number, own, walker) for number, own in enumerate(bound)), strict=True):
        for number, block in enumerate(blocks):
            store.append(number, block)
        yield (draws := draws + len(blocks[0]))


def _predictions(plan: PredictionPlan, number: int, function: Native, walker: Walker) -> Iterator[Floats]:
    """One chain's, in blocks whose lengths are the same for every chain."""
    length = max(1, BATCH_VALUES // (function.input_size + function.output_size))
    held = np.empty((0, function.input_size))
    for points in _stored_points(plan, number):
        held = np.concatenate((held, points))
        while len(held) >= length:
            yield evaluate_at(walker, held[:length], function)[1]
            held = held[length:]
    if len(held):
        yield evaluate_at(walker, held, function)[1]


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
