"""Which effects are drawn together: as many as keep their Cholesky factor about as sparse as the data.

Nested factors, slopes and coefficients fill in nothing, so they share a block. Two large crossed factors do not.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.kernels.effects.cholesky import Elimination, Graph, Pattern, eliminate
from drawbridge.samplers.kernels.lanes import padded

DENSE_SHARE = 0.8
"""The corner begins at the first column that is this full."""
JOINT_WORK = 2
"""In gradients. A factorisation of no more work than this is cheaper than a second block."""
MOST_WORK = 8
"""Likewise. A sweep has a few factorisations and NUTS some 20 gradients, so beyond this nothing is gained."""
GROWTH = 4
"""A block may take in further factors until its work has grown this many times. Mixing gains more than that."""


class Ordered(NamedTuple):
    effects: Integers
    """In the order of elimination, without the number 1 that comes last."""
    graph: Graph
    counts: Integers
    work: int

    def pattern(self) -> tuple[Pattern, Integers]:
        """With the column of each slot."""
        size = len(self.counts)
        sparse = int(np.argmax(self.counts + 1 >= DENSE_SHARE * np.arange(size, 0, -1)))
        lengths, corner, stride = self.counts[:sparse] + 1, np.arange(size - sparse), padded(size - sparse)
        first, edges = padded(int(lengths.sum())), np.append(0, np.cumsum(lengths))
        columns = np.repeat(np.arange(size), np.append(lengths, np.full(len(corner), stride)))
        columns = np.insert(columns, edges[-1], np.full(first - edges[-1], sparse - 1))
        rows = np.concatenate((np.full(first, size), np.tile(sparse + np.arange(stride), len(corner))))
        rows[edges[:-1]] = np.arange(sparse)
        starts = np.append(edges[:-1], first + corner * (stride + 1))
        ends = np.append(edges[1:], first + corner * stride + len(corner))
        found = Elimination(size, self.work)
        found.recorded, found.starts, found.rows = sparse, starts, rows
        eliminate(found, self.graph)
        pattern = Pattern(size=size - 1, slots=len(rows), sparse=sparse, stride=stride)
        pattern.starts, pattern.ends, pattern.rows = starts, ends, rows
        return pattern, columns


def choose_blocks(
    links: csr_array, factors: Sequence[Integers], shared: Integers, gradient: int
) -> list[Ordered] | None:
    """Blocks that cover the `factors`, each with the `shared` effects. None if some factor is too costly even alone.

    `links` has an entry for each pair of effects that meet in a row, and `gradient` is the work of one step of NUTS.
    """
    if whole := _ordered(links, [shared, *factors], JOINT_WORK * gradient):
        return [whole]
    blocks, by_size = [], sorted(range(len(factors)), key=lambda number: len(factors[number]))
    waiting = list(by_size)
    while waiting:
        members = [waiting[-1]]
        if not (block := _ordered(links, [shared, factors[members[0]]], MOST_WORK * gradient)):
            return None
        # Up to twice the limit, since each of two blocks is factorised more often than one that holds both.
        most = min(max(JOINT_WORK * gradient, GROWTH * block.work), 2 * MOST_WORK * gradient)
        for other in (number for number in by_size if number != members[0]):
            if larger := _ordered(links, [shared, *(factors[number] for number in (*members, other))], most):
                block, members = larger, [*members, other]
        blocks.append(block)
        waiting = [number for number in waiting if number not in members]
    return blocks or None


def _ordered(links: csr_array, parts: Sequence[Integers], most_work: int) -> Ordered | None:
    """Effects with few links come first, which puts each group before the coarser ones that it lies in."""
    effects = np.concatenate(parts)
    inner = links[effects][:, effects]
    order = np.argsort(np.diff(inner.indptr), kind="stable")
    inner, size = inner[order], len(effects)
    graph = Graph(size=size + 1)
    graph.starts = np.append(inner.indptr, inner.nnz + size).astype(int)
    graph.columns = np.append(np.argsort(order)[inner.indices], np.arange(size))
    found = Elimination(size + 1, most_work)
    eliminate(found, graph)
    return Ordered(effects[order], graph, found.counts, found.work) if found.work <= most_work else None
