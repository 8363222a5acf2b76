"""Sums and maxima over axes, and what is built from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.elementwise import detach, equal, exp, is_finite, log, multiply, negative, where
from drawbridge.samplers.compiler.graph import GraphError, Node, Operation, Scattered, Stride, constant, make
from drawbridge.samplers.compiler.indexing import broadcast_to, take

Axes = int | Sequence[int] | None
Combine = Literal["sum", "max", "log", "log1p"]
"""The last two sum that function of the elements. `log_sums` puts them in, after differentiation."""


@dataclass(frozen=True)
class Reduce(Operation):
    combine: Combine
    axes: tuple[int, ...]

    def part(self, node: Node) -> Scattered:
        (array,) = node.arguments
        kept = [Stride(0, 1, axis) for axis in range(array.ndim) if axis not in self.axes]
        return Scattered(array, array.shape, tuple(kept))

    def fold(self, shape: Shape, *values: Floats) -> Floats:
        return np.asarray(values[0].sum(self.axes) if self.combine == "sum" else values[0].max(self.axes))

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Node]:
        (array,) = node.arguments
        spread = _restore(broadcast_to(adjoint, node.shape), self.axes) if adjoint.shape else adjoint
        if self.combine == "sum":
            return [spread]
        attains = equal(array, _restore(node, self.axes))
        return [where(attains, spread / reduce_sum(attains, self.axes, keep=True), 0.0)]


def _restore(reduced: Node, axes: tuple[int, ...]) -> Node:
    """`reduced`, made to broadcast against the array that it came from."""
    if not reduced.shape:
        return reduced
    return reduced[tuple(None if axis in axes else slice(None) for axis in range(reduced.ndim + len(axes)))]


def _reduce(combine: Literal["sum", "max"], array: Node, axes: Axes, keep: bool) -> Node:
    listed = range(array.ndim) if axes is None else [axes] if isinstance(axes, int) else axes
    chosen = tuple(sorted(axis % array.ndim for axis in listed))
    if combine == "max" and not array.size:
        raise GraphError("an empty array has no largest or smallest element")
    if all(array.shape[axis] == 1 for axis in chosen):
        reduced = array[tuple(0 if axis in chosen else slice(None) for axis in range(array.ndim))]
    else:
        shape = tuple(length for axis, length in enumerate(array.shape) if axis not in chosen)
        reduced = make(Reduce(combine, chosen), (array,), shape)
    return _restore(reduced, chosen) if keep else reduced


def reduce_sum(array: Node, axes: Axes = None, keep: bool = False) -> Node:
    """With `keep`, the result broadcasts against `array`."""
    return _reduce("sum", array, axes, keep)


def reduce_max(array: Node, axes: Axes = None, keep: bool = False) -> Node:
    return _reduce("max", array, axes, keep)


def split_factor(node: Node) -> tuple[Node, Node]:
    """A scalar and an array whose product is `node`."""
    factor = constant(1)
    while node.shape:
        if node.operation is negative:
            factor, node = -factor, node.arguments[0]
        elif node.operation is multiply and not all(argument.shape for argument in node.arguments):
            scalar, node = sorted(node.arguments, key=lambda argument: argument.ndim)
            factor = factor * scalar
        else:
            return factor, node
    return factor * node, constant(1)


def sum_to(value: Node, domain: Shape, shape: Shape) -> Node:
    """`value`, broadcast over `domain`, summed down to something that broadcasts to `shape`."""
    if domain == shape:
        return value
    factor, array = split_factor(value)
    target = (1,) * (len(domain) - len(shape)) + shape
    own = (1,) * (len(domain) - array.ndim) + array.shape
    summed = [axis for axis, length in enumerate(target) if length == 1]
    repeats = math.prod(domain[axis] for axis in summed if own[axis] == 1)
    reduced = reduce_sum(array, [axis - len(domain) for axis in summed if axis >= len(domain) - array.ndim])
    kept = [axis for axis in range(len(domain) - array.ndim, len(domain)) if axis not in summed]
    if kept:
        skipped = len(domain) - len(shape)
        final = tuple(own[axis] if axis in kept else 1 for axis in range(skipped, len(domain)))
        reduced = take(reduced, final, [Stride(0, 1, axis - skipped) for axis in kept])
    return (factor * repeats) * reduced


def logsumexp(array: Node, axes: Axes = None, keep: bool = False) -> Node:
    def shift(keep: bool) -> Node:
        largest = detach(reduce_max(array, axes, keep))
        return where(is_finite(largest), largest, 0.0)

    return shift(keep) + log(reduce_sum(exp(array - shift(keep=True)), axes, keep))


def softmax(array: Node, axes: Axes = None) -> Node:
    return exp(array - logsumexp(array, axes, keep=True))


def argmax(array: Node, axis: int | None = None) -> Node:
    """The first position of the maximum: along `axis`, or in row-major order."""
    if axis is None:
        positions = np.arange(array.size, dtype=float).reshape(array.shape)
    else:
        positions = np.arange(array.shape[axis], dtype=float).reshape(-1, *[1] * (array.ndim - 1 - axis % array.ndim))
    return 0 - reduce_max(where(equal(array, reduce_max(array, axis, keep=True)), -positions, -math.inf), axis)
