"""Reverse-mode differentiation, from graph to graph."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import DATUM, Node, Scattered, as_node, constant, dependents, topological
from drawbridge.samplers.compiler.indexing import aligned, assemble, broadcast_to
from drawbridge.samplers.compiler.reductions import Reduce, split_factor, sum_to

Share = Node | Scattered
"""A contribution to a node's adjoint."""

_POLYNOMIAL = (ew.add, ew.subtract, ew.negative, ew.multiply, ew.square, ew.copy)


def gradient(value: Node, inputs: Sequence[Node]) -> list[Node]:
    """The derivative of the sum of `value` in each input, shaped like it."""
    shares = backpropagate([(value, constant(1))], inputs)
    return [broadcast_to(combine(shares[node], node.shape), node.shape) for node in inputs]


def backpropagate(seeds: Sequence[tuple[Node, Share]], inputs: Sequence[Node]) -> dict[Node, list[Share]]:
    """Carry each seed's adjoint down to `inputs`, and leave the shares that arrive there uncombined."""
    order = topological([node for node, _ in seeds])
    active = dependents(order, inputs)
    shares: dict[Node, list[Share]] = defaultdict(list)
    for node, seed in seeds:
        shares[node].append(seed)
    # Under a `where`, or a function that saturates, an infinite or NaN value may have no effect on the result.
    # There a zero adjoint must absorb whatever it multiplies.
    guarded: set[Node] = set()
    for node in reversed(order):
        operation = node.operation
        if not node.arguments or node not in active or not shares[node]:
            continue
        adjoint = combine(shares.pop(node), node.shape)
        wanted = [argument in active for argument in node.arguments]
        nonlinear = isinstance(operation, ew.Elementwise) and operation not in _POLYNOMIAL
        if nonlinear or node in guarded or (isinstance(operation, Reduce) and operation.combine == "max"):
            guarded.add(node)
            guarded.update(node.arguments)
        if isinstance(operation, ew.Elementwise):
            pulled: Sequence[Share | None] = _chain(node, operation, adjoint, wanted, node in guarded)
        else:
            pulled = operation.pull_back(node, adjoint, wanted)
        for argument, share in zip(node.arguments, pulled, strict=True):
            if share is not None and argument in active:
                shares[argument].append(share)
    return {node: shares[node] for node in inputs}


def combine(shares: Sequence[Share], shape: Shape) -> Node:
    """The sum of `shares`, as a node that broadcasts to `shape`."""
    total = constant(0)
    scattered = []
    for share in shares:
        if isinstance(share, Node):
            total = total + share
        elif _is_broadcast(share, shape):
            total = total + sum_to(share.value, share.domain, shape)
        else:
            scattered.append(share)
    return total + assemble(shape, scattered) if scattered else total


def _is_broadcast(part: Scattered, shape: Shape) -> bool:
    trailing = part.domain[len(part.domain) - len(shape) :]
    return (
        len(shape) <= len(part.domain)
        and part.coordinates == aligned(shape, part.domain)
        and all(own in (1, length) for own, length in zip(shape, trailing, strict=True))
    )


def _chain(
    node: Node, operation: ew.Elementwise, adjoint: Node, wanted: Sequence[bool], guarded: bool
) -> list[Node | None]:
    shares: list[Node | None] = [None] * len(wanted)
    for position, argument in enumerate(node.arguments):
        slope = operation.slopes[position] if operation.slopes else None
        if wanted[position] and slope is not None:
            share = _product(adjoint, as_node(slope(node, *node.arguments)), guarded)
        elif wanted[position] and operation is ew.where and position:
            factor, array = split_factor(adjoint)
            share = factor * ew.where(node.arguments[0], *((array, 0.0) if position == 1 else (0.0, array)))
        else:
            continue
        shares[position] = sum_to(share, node.shape, argument.shape)
    return shares


def _product(adjoint: Node, slope: Node, guarded: bool) -> Node:
    """Scalar factors are multiplied apart from the arrays, so that they leave the loops and the sums."""
    (adjoint_factor, adjoint_array), (slope_factor, slope_array) = split_factor(adjoint), split_factor(slope)

    def times(a: Node, b: Node) -> Node:
        tame = a.is_number(1) or b.operation is DATUM or (b.value is not None and np.isfinite(b.value).all())
        return ew.nan_to_zero(a * b) if guarded and not tame else a * b

    return times(adjoint_factor, slope_factor) * times(adjoint_array, slope_array)
