"""A small graph, parted into its skeleton and its data, so that all graphs of one skeleton share their compilation.

A skeleton holds operations, shapes and the few numbers that rewrites look for. Whatever is made from a skeleton
alone cannot hold a job's data, and so is safe to keep for the next job.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import (
    DATUM,
    Node,
    Operation,
    Placeholder,
    constant,
    dependents,
    evaluator,
    make,
    placeholder,
    substitute,
    topological,
)
from drawbridge.samplers.compiler.indexing import Assemble, Take
from drawbridge.samplers.compiler.intervals import ANYTHING, Interval, interval
from drawbridge.samplers.compiler.linear_algebra import DataProduct
from drawbridge.samplers.compiler.noise import Random
from drawbridge.samplers.compiler.reductions import Reduce

_MOST_ELEMENTS = 10_000
"""In any one array. Past this, sampling takes many times as long as compiling."""
_MOST_NODES = 600
"""It bounds the memory of a cache of skeletons."""
_PLAIN_OPERATIONS = (ew.Elementwise, Take, Assemble, Reduce, DataProduct)
"""The others, such as a loop, have graphs and data of their own inside them."""

type _Entry = tuple[Any, Any, Shape]
"""An operation with the places of its arguments, or a kind of leaf with what is known of it."""
type DataValues = Callable[[Sequence[Floats]], dict[Node, Floats]]
"""From the data of a graph to the value of each datum in the code of its skeleton."""


class Skeleton(NamedTuple):
    entries: tuple[_Entry, ...]
    """The inputs first, and each node after its arguments."""
    roots: tuple[int, ...]


def is_literal(number: float) -> bool:
    """Whether a number is likely to be part of a formula, rather than of the data."""
    return not math.isfinite(number) or (abs(number) <= 2 and (2 * number).is_integer())


def skeleton_of(inputs: Sequence[Node], roots: Sequence[Node]) -> tuple[Skeleton, list[Floats]] | None:
    """The skeleton and the data of a graph, or None if it is not small and plain."""
    places = {node: place for place, node in enumerate(inputs)}
    order = topological(roots, places)
    if len(inputs) + len(order) > _MOST_NODES or len(places) < len(inputs):
        return None
    if not all(isinstance(node.operation, Placeholder) and node.size <= _MOST_ELEMENTS for node in inputs):
        return None
    # Only a sum of log1p looks at signs. Elsewhere they would tell apart graphs that compile alike.
    signed = set(topological([node for node in order if node.operation is ew.log1p and node.shape]))
    entries: list[_Entry] = [("input", node.interval, node.shape) for node in inputs]
    data, draws = [], dict[Operation, int]()
    for node in order:
        operation, value = node.operation, node.value
        if not 0 < node.size <= _MOST_ELEMENTS or node.origin:
            return None
        if isinstance(operation, _PLAIN_OPERATIONS):
            entry: _Entry = (operation, tuple([places[each] for each in node.arguments]), node.shape)
        elif isinstance(operation, Random):
            arguments = tuple([places[each] for each in node.arguments])
            entry = ("random", (operation.name, draws.setdefault(operation, len(draws)), arguments), node.shape)
        elif value is None:
            return None
        elif node.size == 1 and is_literal(number := value.item()):
            entry = ("literal", number.hex(), node.shape)
        elif node.size == 1 or np.isfinite(value).all():
            entry = ("datum", node in signed and interval(node)[0] >= 0, node.shape)
            data.append(value)
        else:
            return None
        places[node] = len(entries)
        entries.append(entry)
    return Skeleton(tuple(entries), tuple([places[root] for root in roots])), data


@dataclass(frozen=True)
class Blank:
    """The graph of a skeleton, with an empty node for each of the data."""

    inputs: list[Node]
    data: list[Node]
    roots: list[Node]

    @classmethod
    def of(cls, skeleton: Skeleton) -> Blank:
        blank, nodes, draws = cls([], [], []), list[Node](), dict[int, Random]()
        for entry in skeleton.entries:
            match entry:
                case "input", bounds, shape:
                    blank.inputs.append(node := placeholder("input", shape, *(bounds or ANYTHING)))
                case "datum", is_positive, shape:
                    blank.data.append(node := _datum(shape, (0.0, math.inf) if is_positive else ANYTHING))
                case "literal", digits, shape:
                    node = constant(np.full(shape, float.fromhex(digits)))
                case "random", (name, number, arguments), shape:
                    node = make(draws.setdefault(number, Random(name)), tuple(nodes[at] for at in arguments), shape)
                case operation, arguments, shape:
                    node = make(operation, tuple(nodes[at] for at in arguments), shape)
            nodes.append(node)
        blank.roots.extend(nodes[at] for at in skeleton.roots)
        return blank

    def folded(self, roots: Sequence[Node]) -> tuple[list[Node], DataValues]:
        """`roots`, with a new datum for whatever depends on data alone."""
        order = topological(roots)
        varying = dependents(order, [*self.inputs, *(node for node in order if not node.operation.foldable)])
        used = [*roots, *(argument for node in order if node in varying for argument in node.arguments)]
        derived = {node: _datum(node.shape, interval(node)) for node in used if node.arguments and node not in varying}
        compute, given, new = evaluator(list(derived)), self.data, list(derived.values())

        def values(data: Sequence[Floats]) -> dict[Node, Floats]:
            known = dict(zip(given, data, strict=True))
            return known | dict(zip(new, compute(known), strict=True))

        return substitute(roots, derived), values


def _datum(shape: Shape, bounds: Interval) -> Node:
    node = Node(DATUM, (), shape)
    node.interval = bounds
    return node
