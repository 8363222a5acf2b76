"""Leave-one-out cross-validation of a finished run: each observed row's log likelihood, under every stored draw."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import Chain, Watch, evaluate_at
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.compiler.rows import select_rows
from drawbridge.samplers.diagnostics.loo import LooEstimate, estimate_loo
from drawbridge.samplers.draws import DrawStore, Pointwise, column_ranges
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.language.model import Model, Term
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan

CHUNK_VALUES = 1 << 23
"""Rows times draws in memory at once: 64 MB."""
BATCH_VALUES = 1 << 18


def cross_validate(plan: Plan, store: DrawStore, draws: int, relative_ess: float, monitor: Monitor) -> LooEstimate:
    """Also hands the store what a comparison with other fits needs."""
    # In order of name, so that two models line up however their statements are ordered.
    terms = sorted(plan.model.likelihood, key=_left_side)
    values = [_observed_values(plan.model, term) for term in terms]
    frequencies = np.concatenate([_frequencies(*each) for each in zip(terms, values, strict=True)])
    chunks = (chunk for term in terms for chunk in _log_likelihoods(plan, term, store, draws, monitor))
    estimate = estimate_loo(
        chunks, len(frequencies), relative_ess, monitor, frequencies, partial(_name_row, plan, terms)
    )
    if estimate.totals.elpd is not None:
        sides = [_left_side(term) for term in terms]
        store.keep_pointwise(Pointwise(sides, _digest([*values, frequencies]), estimate.elpd, frequencies))
    return estimate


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


def _left_side(term: Term) -> str:
    return "".join(term.name.split())


def _observed_values(model: Model, term: Term) -> Floats:
    """Of the term's rows. NaN stands for a null inside a multivariate row."""
    assert term.value is not None
    if term.value.value is not None:
        return term.value.value
    return np.asarray(next(each for each in model.observations if each.place is term.place).value.node.value)


def _frequencies(term: Term, values: Floats) -> Floats:
    """A row that is partly imputed is no observation to predict, and counts as none."""
    counts = np.broadcast_to(1.0 if term.frequency is None else np.asarray(term.frequency.value), term.shape)
    imputed = np.isnan(values).any(axis=tuple(range(len(term.shape), values.ndim)))
    return np.where(imputed, 0.0, counts).ravel()


def _digest(arrays: Sequence[Floats]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.int64(array.size).tobytes() + (array + 0.0).astype("<f8").tobytes())  # -0.0 is 0.0.
    return digest.hexdigest()


def _log_likelihoods(plan: Plan, term: Term, store: DrawStore, draws: int, monitor: Monitor) -> Iterator[Floats]:
    """Chunks shaped (row, chain, draw). Each is compiled for its own rows, and computes no others."""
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
        yield np.moveaxis(chunk, 2, 0)
