"""An expression on some of its rows, and which of its rows are bound to be equal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.elementwise import Elementwise
from drawbridge.samplers.compiler.graph import Coordinate, Node, Stride, constant
from drawbridge.samplers.compiler.indexing import Take, take
from drawbridge.samplers.compiler.linear_algebra import DataProduct
from drawbridge.samplers.compiler.reductions import Reduce

_SAMPLE = 4096
"""If this many rows hold no repeat, the search for repeats stops."""
_CACHED_ELEMENTS = 40_000
"""Of an array that fits in a core's own cache beside its gradient."""


def _has_rows(argument: Node, node: Node) -> bool:
    return argument.ndim == node.ndim and argument.shape[0] == node.shape[0]


def _runs_along_rows(coordinate: Coordinate) -> bool:
    return isinstance(coordinate, Stride) and coordinate.step != 0 and coordinate.axis == 0


def _row_arguments(node: Node) -> list[Node] | None:
    """The arguments whose row i alone makes row i of `node`. None if it cannot be computed row by row."""
    operation = node.operation
    if isinstance(operation, Elementwise):
        return [argument for argument in node.arguments if _has_rows(argument, node)]
    if isinstance(operation, Reduce) and 0 not in operation.axes:
        return list(node.arguments)
    if isinstance(operation, DataProduct) and not operation.transposed:
        return [node.arguments[0]]
    if isinstance(operation, Take):
        base, coordinates = node.arguments[0], operation.coordinates(node)
        indices = [index for index in node.arguments[1:] if _has_rows(index, node)]
        along = [axis for axis, coordinate in enumerate(coordinates) if _runs_along_rows(coordinate)]
        if not along:
            return indices
        if along == [0] and coordinates[0] == Stride(0, 1, 0) and base.shape[0] == node.shape[0]:
            return [base, *indices]
    return None


def row_graph(root: Node) -> dict[Node, list[Node] | None]:
    """The nodes that are computed row by row under `root`, each after its row arguments."""
    graph: dict[Node, list[Node] | None] = {}
    stack = [root]
    while stack:
        arguments = _row_arguments(stack[-1])
        missing = [argument for argument in arguments or () if argument not in graph]
        if missing:
            stack += missing
        else:
            graph[stack.pop()] = arguments
    return graph


def select_rows(root: Node, rows: Node) -> Node:
    """`root[rows]`, with the selection moved down to the data so that no other row is computed."""
    selected: dict[Node, Node] = {}
    for node, arguments in row_graph(root).items():
        operation, shape = node.operation, (rows.size, *node.shape[1:])
        if arguments is None:
            selected[node] = node[rows]
        elif isinstance(operation, Take):
            coordinates = operation.coordinates(node)
            base = selected[node.arguments[0]] if any(map(_runs_along_rows, coordinates)) else node.arguments[0]
            moved = [
                selected[each] if isinstance(each, Node) and _has_rows(each, node) else each for each in coordinates
            ]
            selected[node] = take(base, shape, moved)
        else:
            selected[node] = operation.build(
                shape, *(selected[each] if each in arguments else each for each in node.arguments)
            )
    return selected[root]


class Groups(NamedTuple):
    first_rows: Integers
    of_row: Integers

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.of_row, values, len(self.first_rows)).astype(np.float64)


def row_data(root: Node) -> tuple[Node, ...] | None:
    """The constants that alone tell one row from another, or None if parameters do too."""
    leaves = tuple(node for node, arguments in row_graph(root).items() if arguments is None)
    return leaves if all(leaf.value is not None for leaf in leaves) else None


def _fingerprints(columns: Sequence[Floats]) -> np.ndarray:
    prints = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        prints = (prints ^ np.ascontiguousarray(column).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        prints ^= prints >> np.uint64(29)
    return prints


def equal_rows(data: Sequence[Node], count: int) -> Groups | None:
    """The groups of rows that are equal in all of `data`, or None if there are too many to be worth it."""
    columns = [column for node in data for column in np.asarray(node.value).reshape(count, -1).T] or [np.zeros(count)]
    sample = _fingerprints([column[:_SAMPLE] for column in columns])
    if len(np.unique(sample)) == len(sample):
        return None
    prints = _fingerprints(columns)
    distinct = np.unique(prints)
    if len(distinct) > 0.7 * count:
        return None
    of_row = np.searchsorted(distinct, prints)
    first_rows = np.empty(len(distinct), np.int64)
    first_rows[of_row[::-1]] = np.arange(count)[::-1]
    if not all(np.array_equal(column, column[first_rows][of_row], equal_nan=True) for column in columns):
        return None
    # With the most varied column changing fastest, an index array tends to become a plain run of 0, 1, 2, ...
    keys = sorted((column[first_rows] for column in columns), key=lambda key: -len(np.unique(key)))
    order = np.lexsort(keys)
    return Groups(first_rows[order], np.argsort(order)[of_row])


def cache_friendly_order(root: Node) -> Integers | None:
    """The rows in the order of their look-ups in the largest array, if that is too large for the cache."""
    lookups = [
        (node.arguments[0].size, index.value)
        for node in row_graph(root)
        if isinstance(node.operation, Take) and node.arguments[0].size > _CACHED_ELEMENTS
        for index in node.arguments[1:]
        if index.value is not None and index.shape == root.shape
    ]
    if not lookups:
        return None
    _, positions = max(lookups, key=lambda lookup: lookup[0])
    return np.argsort(positions, kind="stable") if (np.diff(positions) < 0).any() else None


def rows_constant(rows: Integers, known: dict[bytes, Node]) -> Node:
    """One node for equal selections, so that what is selected by them is shared."""
    return known.setdefault(rows.tobytes(), constant(rows))
