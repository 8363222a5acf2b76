"""Turns a system's rows into the steps of a Kalman filter that holds few variables at a time.

Each variable is defined by one row, from variables that are defined before it, and every other row is observed. A
variable that no row can define, such as the start of a series under a flat prior, gets a stand-in prior. A last
observation with the opposite variance takes that away again, exactly.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.compiler.kalman import KalmanFilter
from drawbridge.samplers.posterior.latent.equations import NotGaussian
from drawbridge.samplers.posterior.latent.system import System

_SMALLEST_PIVOT = 0.1
"""As a share of its row's largest constant. It is the usual threshold of sparse elimination (Duff et al. 2017)."""
_NARROW = 4
"""The filter pads its slots to this many, so no order can do better."""


class FilterPlan(NamedTuple):
    filter: KalmanFilter
    """Over the system's rows, then each stand-in prior, then each one's removal."""
    diffuse: Integers
    """The variables with a stand-in prior."""
    log_jacobian: float


@dataclass(frozen=True)
class _Network:
    """Which row defines each variable."""

    pattern: sparse.csr_array
    """Rows by variables, with the stand-in priors and their removals."""
    defines: Integers
    """For each row its variable, or -1."""
    definitions: list[int]
    """The defining rows, each after those of the variables that it reads."""
    members: list[list[int]]
    """Each row's variables."""
    removals: int


def schedule(system: System, is_vague: NDArray[np.bool_]) -> FilterPlan:
    """A row that `is_vague` defines nothing, since its variance would swamp the digits of the others."""
    network, diffuse = _orient(system, is_vague)
    best = None
    for ranks in _rankings(network):
        order, filtered = _in_order(network, ranks)
        last_reads, live = _lifetimes(network, order[:filtered])
        if best is None or live.max() < best[0]:
            best = live.max(), order, filtered, last_reads
        if best[0] <= _NARROW:
            break
    assert best is not None
    return _tabulate(system, network, diffuse, *best[1:])


def _lists(matrix: sparse.csr_array) -> list[list[int]]:
    indices, ends = matrix.indices.tolist(), matrix.indptr.tolist()
    return [indices[start:end] for start, end in pairwise(ends)]


def _pivots(system: System) -> set[tuple[int, int]]:
    """The rows and variables whose coefficient is a constant that is safe to divide by."""
    sizes = np.where(system.picks == 0, np.abs(system.scales), 0)
    largest = np.zeros(len(system.owners))
    np.maximum.at(largest, system.rows, sizes)
    repeats = (np.diff(system.rows) == 0) & (np.diff(system.columns) == 0)
    is_alone = ~(np.append(repeats, False) | np.append(False, repeats))
    is_large = (sizes >= _SMALLEST_PIVOT * largest[system.rows]) | (system.owners[system.rows] == system.columns)
    safe = is_alone & is_large & (sizes > 0)
    return set(zip(system.rows[safe].tolist(), system.columns[safe].tolist(), strict=True))


def _orient(system: System, is_vague: NDArray[np.bool_]) -> tuple[_Network, Integers]:
    """A row with one variable left defines it, if that is its own or has no row of its own."""
    count = len(system.owners)
    pattern = sparse.csr_array((np.ones(len(system.rows)), (system.rows, system.columns)), (count, system.variables))
    members, readers, pivots = _lists(pattern), _lists(pattern.T.tocsr()), _pivots(system)
    owners = np.where(is_vague, -1, system.owners).tolist()
    owner_rows = {variable: row for row, variable in enumerate(owners) if (row, variable) in pivots}
    left, is_defined = [len(each) for each in members], [not each for each in readers]
    # Running a stable recurrence backwards is unstable, so a row defines other than its last variable only at need.
    forwards, backwards = deque[tuple[int, int]](), deque[tuple[int, int]]()

    def offer(row: int) -> None:
        variable = next(each for each in members[row] if not is_defined[each])
        if owner_rows.get(variable, row) == row and (row, variable) in pivots and not is_vague[row]:
            (forwards if variable == members[row][-1] or variable in owner_rows else backwards).append((row, variable))

    for row in range(count):
        if left[row] == 1:
            offer(row)
    by_need = np.argsort(~_hubs(pattern), kind="stable").tolist()
    stuck = (each for each in by_need if not is_defined[each] and each not in owner_rows)
    defined, diffuse = dict[int, int](), list[int]()
    while True:
        if forwards or backwards:
            row, variable = (forwards or backwards).popleft()
            if is_defined[variable]:
                continue
        elif (variable := next(stuck, -1)) >= 0:
            row = count + len(diffuse)
            diffuse.append(variable)
        else:
            break
        defined[row], is_defined[variable] = variable, True
        for reader in readers[variable]:
            left[reader] -= 1
            if left[reader] == 1:
                offer(reader)
    if not all(is_defined):
        raise NotGaussian

    extra = sparse.eye_array(system.variables, format="csr")[diffuse * 2]
    defines = np.full(count + 2 * len(diffuse), -1)
    defines[list(defined)] = list(defined.values())
    members += [[each] for each in diffuse * 2]
    network = _Network(sparse.vstack((pattern, extra), "csr"), defines, list(defined), members, len(diffuse))
    return network, np.array(diffuse, np.int64)


def _hubs(pattern: sparse.csr_array) -> NDArray[np.bool_]:
    """The variables that are in too many rows to belong to one time or place, such as a drift or a coefficient."""
    return np.bincount(pattern.indices, minlength=pattern.shape[1]) > 2 * math.sqrt(pattern.shape[0]) + 4


def _rankings(network: _Network) -> Iterator[Integers]:
    """Orders in which to observe rows: one series after another, all series in step, and as a front across a field."""
    pattern, is_hub = network.pattern, _hubs(network.pattern)
    count, variables = pattern.shape
    local = pattern @ sparse.diags_array(1.0 * ~is_hub)
    local.eliminate_zeros()
    links = sparse.block_array([[None, local], [local.T, None]], format="csr")
    groups = csgraph.connected_components(links, directed=False)[1][:count]

    depths, defines = [0] * variables, network.defines.tolist()
    for row in network.definitions:
        depths[defines[row]] = 1 + max(depths[each] for each in network.members[row])
    times = np.zeros(count, np.int64)
    np.maximum.at(times, np.repeat(np.arange(count), np.diff(pattern.indptr)), np.array(depths)[pattern.indices])

    def with_removals_last(order: Integers) -> Integers:
        """A stand-in prior goes once all that bears on its variable has been observed."""
        ranks, real = np.empty(count, np.int64), count - network.removals
        ranks[order] = 2 * np.arange(count)
        ends = np.zeros(groups.max() + 1, np.int64)
        np.maximum.at(ends, groups[:real], ranks[:real])
        ranks[real:] = 1 + np.where(is_hub[pattern.indices[pattern.indptr[real:-1]]], ranks.max(), ends[groups[real:]])
        return ranks

    yield with_removals_last(np.lexsort((times, groups)))
    yield with_removals_last(np.argsort(times, kind="stable"))
    front = csgraph.reverse_cuthill_mckee(links, symmetric_mode=True).astype(np.int64)
    yield with_removals_last(front[front < count])
    yield with_removals_last(front[front < count][::-1])


def _in_order(network: _Network, ranks: Integers) -> tuple[Integers, int]:
    """All rows, with each definition as late as its readers allow, and how many come before those that none needs."""
    pattern, count = network.pattern, len(ranks)
    never = (int(ranks.max()) + 2) * count
    due = np.where(network.defines < 0, ranks * count, never)
    needed = np.full(pattern.shape[1], never)
    np.minimum.at(needed, pattern.indices, np.repeat(due, np.diff(pattern.indptr)))
    due, needed, defines = due.tolist(), needed.tolist(), network.defines.tolist()
    for row in reversed(network.definitions):
        time = due[row] = needed[defines[row]] - 1
        for variable in network.members[row]:
            needed[variable] = min(needed[variable], time)
    return np.argsort(due, kind="stable"), int(np.count_nonzero(np.array(due) < never - count))


def _lifetimes(network: _Network, order: Integers) -> tuple[Integers, Integers]:
    """The last step that reads each variable, and how many variables are held after each step."""
    steps = network.pattern[order]
    last_reads = np.full(steps.shape[1], -1)
    np.maximum.at(last_reads, steps.indices, np.repeat(np.arange(len(order)), np.diff(steps.indptr)))
    ends = np.bincount(last_reads[last_reads >= 0], minlength=len(order))
    return last_reads, np.append(np.cumsum((network.defines[order] >= 0) - ends), 0)


def _tabulate(
    system: System, network: _Network, diffuse: Integers, order: Integers, filtered: int, last_reads: Integers
) -> FilterPlan:
    defines, last = network.defines[order], last_reads.tolist()
    slots, free, width = [0] * system.variables, list[int](), 0
    for step, (row, defined) in enumerate(zip(order[:filtered].tolist(), defines.tolist(), strict=False)):
        free += [slots[each] for each in network.members[row] if last[each] == step]
        if defined >= 0:
            slots[defined], width = (free.pop(), width) if free else (width, width + 1)

    extra = 2 * len(diffuse)
    rows = np.append(system.rows, len(system.owners) + np.arange(extra))
    columns = np.concatenate((system.columns, diffuse, diffuse))
    scales, picks = np.append(system.scales, np.ones(extra)), np.append(system.picks, np.zeros(extra))
    is_pivot = network.defines[rows] == columns
    multipliers = np.ones(len(order))
    multipliers[rows[is_pivot]] = -1 / scales[is_pivot]
    step_of = np.argsort(order)[rows]
    kept = np.flatnonzero(~is_pivot)
    kept = kept[np.argsort(step_of[kept], kind="stable")]
    slot_of = np.array(slots)
    entries = np.column_stack((slot_of[columns], columns, scales * multipliers[rows], picks))[kept]
    ends = np.cumsum(np.bincount(step_of[kept], minlength=len(order)))
    steps = np.column_stack((order, multipliers[order], np.where(defines < 0, -1, slot_of[defines]), defines, ends))
    padded = _NARROW * max(1, -(-width // _NARROW))
    log_jacobian = float(np.log(np.abs(multipliers)).sum())
    return FilterPlan(
        KalmanFilter(steps.astype(float), entries.astype(float), filtered, padded, system.variables),
        diffuse,
        log_jacobian,
    )
