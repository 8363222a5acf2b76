"""Reads a run's draws in bounded pieces, and returns its summary and verdict."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics import advice
from drawbridge.samplers.diagnostics.columns import ColumnMeter
from drawbridge.samplers.diagnostics.measures import MIN_DRAWS, Measures
from drawbridge.samplers.diagnostics.ridge import find_ridge
from drawbridge.samplers.diagnostics.tails import NO_MEAN, NO_VARIANCE
from drawbridge.samplers.diagnostics.verdict import ChainFigures, Diagnosis, Verdict, default_min_ess
from drawbridge.samplers.draws import DrawSource, Variable, column_ranges
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.result import SummaryRow

READ_VALUES = 1 << 21
"""How many draws are read, and being measured, at once, unless one column has more."""
BATCH_VALUES = 1 << 15
"""How many are measured together: few enough to stay in the processor's cache."""


def summary_seconds(columns: int, draws: int = 80) -> float:
    """About how long `diagnose` takes, with `draws` over all chains. A row alone costs as much as the default."""
    return 1e-7 * columns * draws


def diagnose(
    source: DrawSource,
    variables: Sequence[Variable],
    figures: Sequence[ChainFigures],
    draws: int,
    min_ess: float | None,
    monitor: Monitor,
    by_ranks: bool = True,
) -> Diagnosis:
    """Summarise and judge stored draws: `variables` are all that are stored, and `figures` has one entry per chain.

    Without `by_ranks` there is no R-hat, and no bulk or tail ESS, so the verdict says nothing of mixing.
    """
    names = [name for variable in variables for name in variable.element_names()]
    measures = Measures.blank(len(names), len(figures))
    if draws:
        _measure(source, _wanted_ranges(variables), draws, measures, monitor, by_ranks)
    e_bfmi = _e_bfmi(source, variables) if draws >= MIN_DRAWS else None

    verdict = Verdict(variables, names, measures, draws)
    verdict.judge_draws(default_min_ess(len(figures)) if min_ess is None else min_ess)
    if ridge := find_ridge(source, verdict.slow_parameters(), partial(monitor.report, "diagnostics", 1.0)):
        verdict.warnings.append(
            advice.correlated_parameters(names[ridge.first], names[ridge.second], ridge.correlation)
        )
    verdict.judge_sampler(figures, e_bfmi)
    return Diagnosis(
        summary=_summary(variables, names, measures) if draws else [],
        r_hat=_finite(verdict.r_hat),
        r_hats=verdict.r_hats,
        ess=_finite(verdict.ess),
        relative_ess=verdict.relative_ess(),
        e_bfmi=None if e_bfmi is None else list(map(_finite, e_bfmi.tolist())),
        converged=verdict.converged,
        has_run_off=verdict.has_run_off,
        warnings=verdict.warnings,
    )


def _wanted_ranges(variables: Sequence[Variable]) -> list[range]:
    """The columns of every parameter and of all that is reported, with neighbours joined."""
    ranges: list[range] = []
    for variable, columns in column_ranges(variables):
        if variable.role == "parameter" or _is_reported(variable):
            joins = ranges and ranges[-1].stop == columns.start
            ranges.append(range(ranges.pop().start if joins else columns.start, columns.stop))
    return ranges


def _is_reported(variable: Variable) -> bool:
    return variable.reported and variable.role != "statistic"


def _pieces(columns: range, width: int) -> Iterator[range]:
    return (columns[start : start + width] for start in range(0, len(columns), width))


def _measure(
    source: DrawSource, ranges: Sequence[range], draws: int, measures: Measures, monitor: Monitor, by_ranks: bool
) -> None:
    columns, chains = measures.frozen.shape
    meter = ColumnMeter(chains, draws, by_ranks)

    def measure_batch(chunk: Floats, first: int, batch: range) -> None:
        checkpoint = partial(monitor.report, "diagnostics", batch.start / columns)
        checkpoint()
        meter.measure(
            chunk[batch.start - first : batch.stop - first], measures.view(batch.start, batch.stop), checkpoint
        )

    for wanted in ranges:
        for piece in _pieces(wanted, max(1, READ_VALUES // (chains * draws))):
            task = partial(measure_batch, source.read_columns(piece.start, piece.stop), piece.start)
            batches = list(_pieces(piece, max(1, BATCH_VALUES // (chains * draws))))
            threads = min(monitor.cores(), len(batches) // 2)
            if threads > 1:
                with ThreadPoolExecutor(threads) as pool:
                    list(pool.map(task, batches))
            else:
                list(map(task, batches))
            del task  # Frees this chunk before the next is read.


@np.errstate(all="ignore")
def _e_bfmi(source: DrawSource, variables: Sequence[Variable]) -> Floats | None:
    """Each chain's energy Bayesian fraction of missing information (Betancourt 2016)."""
    for variable, columns in column_ranges(variables):
        if variable.role == "statistic" and variable.name == "energy":
            energy = source.read_columns(columns.start, columns.stop)[0]
            jumps = energy[:, 1:] - energy[:, :-1]
            centred = energy - energy.mean(axis=1, keepdims=True)
            fractions: Floats = np.einsum("cd,cd->c", jumps, jumps) / np.einsum("cd,cd->c", centred, centred)
            return fractions
    return None


def _summary(variables: Sequence[Variable], names: Sequence[str], measures: Measures) -> list[SummaryRow]:
    mean = np.where(measures.tail_shape > NO_MEAN, np.nan, measures.mean)
    sd = np.where(measures.tail_shape > NO_VARIANCE, np.nan, measures.sd)
    mcse_mean = sd / np.sqrt(measures.ess_mean)
    location = (mean, sd, measures.q2_5, measures.q50, measures.q97_5)
    shown = [columns for variable, columns in column_ranges(variables) if _is_reported(variable)]
    places = np.concatenate([np.arange(each.start, each.stop) for each in (range(0), *shown)])
    table = np.array([*location, mcse_mean, measures.ess_bulk, measures.ess_tail, measures.r_hat])[:, places]
    cells = np.full(table.shape, None)
    np.copyto(cells, table, where=np.isfinite(table))
    return list(
        map(
            SummaryRow, (name for each in shown for name in names[each.start : each.stop]), *cells.tolist(), strict=True
        )
    )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
