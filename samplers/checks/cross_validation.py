"""Leave-one-out cross-validation of a finished run: each observed row's log likelihood, under every stored draw."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import Chain, Watch, evaluate_at
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.compiler.rows import select_rows
from drawbridge.samplers.diagnostics import log_likelihood
from drawbridge.samplers.diagnostics.events import MEASURES_PART, Events, digest_of, events_of
from drawbridge.samplers.diagnostics.loo import LooEstimate, estimate_loo
from drawbridge.samplers.draws import DrawStore, Pointwise, Variable, column_ranges
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.language.model import Term
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan

CHUNK_VALUES = 1 << 23
"""Rows times draws in memory at once: 64 MB."""
BATCH_VALUES = 1 << 18


def cross_validate(plan: Plan, store: DrawStore, draws: int, relative_ess: float, monitor: Monitor) -> LooEstimate:
    """Also hands the store what a comparison with other fits needs, and the log likelihood if there is room for it."""
    events = events_of(plan.model)
    frequencies = np.concatenate([each.frequencies for each in events])
    column_bytes = 8 * plan.job.sampler.chains * draws
    room = min(log_likelihood.MAX_BYTES, plan.max_output_bytes - column_bytes * plan.columns)
    is_weighted = any(each.term.is_weighted for each in events)
    has_powers = is_weighted or any(each.term.power != 1 for each in events)
    powers = np.concatenate([each.powers for each in events]) if has_powers else None
    is_kept = not is_weighted and column_bytes * frequencies.sum() <= room  # Other tools know no weights.
    writer = log_likelihood.LogLikelihoodWriter(store) if is_kept else None

    def chunks() -> Iterator[Floats]:
        for each in events:
            found = _log_likelihoods(plan, each.term, store, draws, monitor)
            for chunk in _kept(writer, each, found) if writer else found:
                yield np.moveaxis(chunk, 2, 0)

    name_row = partial(_name_row, plan, [each.term for each in events])
    estimate = estimate_loo(chunks(), len(frequencies), relative_ess, monitor, frequencies, name_row, powers)
    if writer:
        writer.finish()
    if estimate.totals.elpd is not None:
        store.keep_pointwise(Pointwise([each.side for each in events], digest_of(events), estimate.elpd, frequencies))
        store.keep_part(MEASURES_PART, b"".join(each.measures for each in events))
    return estimate


def _kept(writer: log_likelihood.LogLikelihoodWriter, events: Events, chunks: Iterator[Floats]) -> Iterator[Floats]:
    """Pass the chunks on, and write each row once for each time that it occurred, since other tools know no weights."""
    counts = events.frequencies.astype(np.int64)
    axes = (events.term.shape, events.labels) if (counts == 1).all() else ((int(counts.sum()),), (None,))
    variable = Variable(events.term.name, axes[0], "log_likelihood", axes[1])
    for chunk in chunks:
        own, counts = np.split(counts, [chunk.shape[2]])
        if own.any():
            writer.append(variable, chunk if (own == 1).all() else np.repeat(chunk, own, axis=2))
        yield chunk


def _name_row(plan: Plan, terms: Sequence[Term], row: int) -> str:
    """As the user counts it: within its own statement, and with the rows that nulls took out."""
    for term in terms:
        if row < (size := math.prod(term.shape)):
            break
        row -= size
    index = np.unravel_index(row, term.shape or 1)
    if term.rows is not None:
        index = tuple(np.asarray(axis.value, np.intp)[row] for axis in term.rows)
    if isinstance(program := plan.model.program, ReadyMade):
        index = (program.table.rows.positions[index[0]],)
    position = ",".join(map(str, index))
    return position if len(terms) == 1 and term.name.isidentifier() else f"{position} of `{term.name}`"


def _log_likelihoods(plan: Plan, term: Term, store: DrawStore, draws: int, monitor: Monitor) -> Iterator[Floats]:
    """Chunks shaped (chain, draw, row). Each is compiled for its own rows, and computes no others."""
    chains = plan.job.sampler.chains
    parameters = [columns for variable, columns in column_ranges(plan.variables) if variable.role == "parameter"]
    inputs, width = plan.nodes[: len(parameters)], parameters[-1].stop
    worker = Chain(np.random.SeedSequence(0), Watch(monitor, None))

    by_row, length = term.by_row, math.prod(term.shape[:1])
    step = max(1, CHUNK_VALUES // (chains * draws * max(1, math.prod(term.shape[1:]))))
    for start in range(0, length if by_row.size else 0, step):
        rows = by_row if step >= length else select_rows(by_row, constant(np.arange(start, min(length, start + step))))
        function = compile_function(inputs, None, [rows])
        walker = Walker(worker.bind(function), worker.stream, width, width)
        chunk, batch = np.empty((chains, draws, rows.size)), max(1, BATCH_VALUES // rows.size)
        for chain in range(chains):
            done = 0
            for block in store.read_blocks(chain):
                for points in np.array_split(block[:, :width], math.ceil(len(block) / batch)):
                    chunk[chain, done : done + len(points)] = evaluate_at(walker, points)[1]
                    done += len(points)
        yield chunk
