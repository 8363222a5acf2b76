"""A product with a data matrix of indicators, as look-ups in the products of its few distinct rows."""

from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.graph import Node, constant, rewrite
from drawbridge.samplers.compiler.linear_algebra import DataProduct, matmul

_MOST_PATTERNS = 64
"""In one table. At 256 bytes for each, several tables still fit in the processor's nearest cache."""
_FEWEST_ROWS = 32 * _MOST_PATTERNS
"""With fewer, making the tables at each point takes much of what they save."""


def with_look_ups(value: Node) -> Node:
    return rewrite([value], {}, _looked_up)[0]


def _looked_up(node: Node) -> Node:
    if not isinstance(node.operation, DataProduct) or node.operation.transposed or node.size < _FEWEST_ROWS:
        return node
    matrix, vector = np.asarray(node.arguments[0].value), node.arguments[1]
    indicators = [number for number, column in enumerate(matrix.T) if _has_two_values(column)]
    if len(indicators) < max(4, vector.size / 2):  # The other columns are copied.
        return node
    others = np.setdiff1d(np.arange(vector.size), indicators)
    result = matmul(constant(matrix[:, others]), vector[others]) if len(others) else constant(0)
    for columns, patterns in _groups(matrix, indicators):
        examples = np.empty(patterns.max() + 1, np.int64)
        examples[patterns] = np.arange(len(patterns))
        result = result + matmul(constant(matrix[examples][:, columns]), vector[np.array(columns)])[patterns]
    return result


def _has_two_values(column: Floats) -> bool:
    """Or one. The first rows rule most columns out."""
    parts = column[:_MOST_PATTERNS], column
    return all(((part == part[0]) | (part == part[np.argmax(part != part[0])])).all() for part in parts)


def _groups(matrix: Floats, indicators: list[int]) -> Iterator[tuple[list[int], Integers]]:
    """Runs of columns, each with the number of every row's pattern in them."""
    columns, patterns = list[int](), np.zeros(len(matrix), np.int64)
    for column in indicators:
        differs = matrix[:, column] != matrix[0, column]
        refined = 2 * patterns + differs
        occurs = np.bincount(refined) > 0
        if occurs.sum() > _MOST_PATTERNS:
            yield columns, patterns
            columns, patterns = [column], differs.astype(np.int64)
        else:
            columns, patterns = [*columns, column], (np.cumsum(occurs) - 1)[refined]
    yield columns, patterns
