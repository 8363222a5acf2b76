"""The sums over data rows in a graph that one pass can compute at many points at once.

Such a sum's term in each row is made from that row's data and from shared values, which are the same for all rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from drawbridge.samplers.compiler.graph import Node, dependents, topological
from drawbridge.samplers.compiler.indexing import Take
from drawbridge.samplers.compiler.reductions import Reduce
from drawbridge.samplers.compiler.rows import row_graph

_FEWEST_ROWS = 256
"""Fewer stay in the processor's nearest cache from one point to the next, so a shared pass saves nothing."""
_MOST_OPERATIONS = 1500
"""In one row. A row's vectors are written out element by element, and past this the compiling takes too long."""


@dataclass(frozen=True, eq=False)
class RowSum:
    total: Node
    steps: Sequence[Node]
    """The nodes that have a row for each data row, each after its arguments. The last is what `total` adds up."""
    shared: Sequence[Node]
    """What they read apart from one another and from constants."""

    @property
    def rows(self) -> int:
        return self.steps[-1].shape[0]


def row_sums(value: Node) -> list[RowSum]:
    """Those under `value`, which is expanded. A sum that needs another's result is left out."""
    order = topological([value])
    found = [each for node in order if (each := _as_row_sum(node))]
    later = dependents(order, [each.total for each in found])
    return [each for each in found if later.isdisjoint(each.shared)]


def _as_row_sum(total: Node) -> RowSum | None:
    if not isinstance(total.operation, Reduce) or total.shape or total.operation.combine == "max":
        return None
    (terms,) = total.arguments
    if terms.shape[0] < _FEWEST_ROWS:
        return None
    graph, shared = row_graph(terms), dict[Node, None]()
    for node, arguments in graph.items():
        if node.value is not None:
            continue
        if arguments is None:
            return None
        if isinstance(node.operation, Take) and any(index.value is None for index in node.arguments[1:]):
            return None
        shared |= dict.fromkeys(each for each in node.arguments if each not in arguments and each.value is None)
    if sum(math.prod(node.shape[1:]) for node in graph) > _MOST_OPERATIONS:
        return None
    return RowSum(total, list(graph), list(shared))
