"""Moving elements: `take` reads them, and `assemble`, its transpose, adds them into place.

Slices, transposes, broadcasts, gathers, concatenation and scatters are all one of the two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from drawbridge.samplers.arrays import Floats, Integers, Shape
from drawbridge.samplers.compiler.graph import (
    OPERATORS,
    Coordinate,
    GraphError,
    Node,
    Operation,
    Scattered,
    Stride,
    as_node,
    broadcast_shapes,
    constant,
    filled,
    make,
    reserve,
    shape_text,
)


@dataclass(frozen=True)
class Access:
    """The static half of some coordinates. None stands for an index node, which is among the node's arguments."""

    domain: Shape
    strides: tuple[Stride | None, ...]

    @staticmethod
    def split(domain: Shape, coordinates: Sequence[Coordinate]) -> tuple[Access, tuple[Node, ...]]:
        plain = [_as_stride(coordinate, domain) for coordinate in coordinates]
        strides = tuple(item if isinstance(item, Stride) else None for item in plain)
        return Access(domain, strides), tuple(item for item in plain if isinstance(item, Node))

    def join(self, indices: Iterator[Node]) -> tuple[Coordinate, ...]:
        return tuple(next(indices) if stride is None else stride for stride in self.strides)

    def positions(self, indices: Iterator[Floats]) -> tuple[Integers, ...]:
        """NumPy index arrays, which broadcast to the domain."""
        return tuple(
            next(indices).astype(np.int64) if stride is None else stride_positions(stride, self.domain)
            for stride in self.strides
        )


def stride_positions(stride: Stride, domain: Shape) -> Integers:
    if not stride.step:
        return np.array(stride.start)
    trailing = (1,) * (len(domain) - stride.axis - 1)
    return (stride.start + stride.step * np.arange(domain[stride.axis])).reshape(-1, *trailing)


def _as_stride(coordinate: Coordinate, domain: Shape) -> Coordinate:
    """The plainest form of a coordinate: evenly spaced constant indices are a stride."""
    if isinstance(coordinate, Stride):
        return coordinate if coordinate.step and domain[coordinate.axis] > 1 else Stride(coordinate.start)
    if coordinate.value is None or coordinate.size != max(coordinate.shape, default=1) or not coordinate.size:
        return coordinate
    positions = coordinate.value.ravel()
    step = positions[1] - positions[0] if positions.size > 1 else 0
    if positions[-1] != positions[0] + step * (positions.size - 1) or (np.diff(positions) != step).any():
        return coordinate
    if not step:
        return Stride(int(positions[0]))
    return Stride(int(positions[0]), int(step), len(domain) - coordinate.ndim + coordinate.shape.index(positions.size))


def aligned(shape: Shape, domain: Shape) -> tuple[Stride, ...]:
    """The coordinates by which an array of `shape` broadcasts over `domain`."""
    skipped = len(domain) - len(shape)
    return tuple(Stride(0, 1, skipped + axis) if length > 1 else Stride(0) for axis, length in enumerate(shape))


@dataclass(frozen=True)
class Take(Operation):
    """Arguments: the base, then the index nodes."""

    access: Access

    def coordinates(self, node: Node) -> tuple[Coordinate, ...]:
        return self.access.join(iter(node.arguments[1:]))

    def fold(self, shape: Shape, *values: Floats) -> Floats:
        base, *indices = values
        if indices:
            positions = self.access.positions(iter(indices))
            return np.broadcast_to(base[positions], shape)
        steps = [0] * len(shape)
        strides = [stride for stride in self.access.strides if stride is not None]
        for stride, base_step in zip(strides, base.strides, strict=True):
            if stride.step:
                steps[stride.axis] += stride.step * base_step
        corner: Any = (*(slice(stride.start, None) for stride in strides), ...)
        return as_strided(base[corner], shape, steps, writeable=False)

    def build(self, shape: Shape, *arguments: Node) -> Node:
        return take(arguments[0], shape, self.access.join(iter(arguments[1:])))

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Scattered | None]:
        return [Scattered(adjoint, node.shape, self.coordinates(node)), *[None] * (len(wanted) - 1)]


def is_view(node: Node) -> bool:
    """Whether `node` is a `take` by strides alone, which costs nothing."""
    return isinstance(node.operation, Take) and len(node.arguments) == 1


def take(base: Node, shape: Shape, coordinates: Sequence[Coordinate]) -> Node:
    """The array of `shape` whose every element is `base` at `coordinates`."""
    access, indices = Access.split(shape, coordinates)
    if shape == base.shape and access.strides == aligned(shape, shape):
        return base
    strides = [stride for stride in access.strides if stride is not None]
    if not indices and isinstance(base.operation, Take) and is_view(base):
        composed = [
            Stride(start + step * strides[axis].start, step * strides[axis].step, strides[axis].axis)
            if step
            else Stride(start)
            for start, step, axis in filter(None, base.operation.access.strides)
        ]
        return take(base.arguments[0], shape, composed)
    return make(Take(access), (base, *indices), shape)


def broadcast_to(node: Node, shape: Shape) -> Node:
    return node if node.shape == shape else take(node, shape, aligned(node.shape, shape))


@dataclass(frozen=True)
class Assemble(Operation):
    """Zeros, with each part added in. Arguments: for each part its value, then its index nodes."""

    accesses: tuple[Access, ...]

    def parts(self, arguments: Sequence[Node]) -> list[Scattered]:
        remaining = iter(arguments)
        return [Scattered(next(remaining), access.domain, access.join(remaining)) for access in self.accesses]

    def fold(self, shape: Shape, *values: Floats) -> Floats:
        result = np.zeros(shape)
        remaining = iter(values)
        for access in self.accesses:
            value = np.broadcast_to(next(remaining), access.domain)
            positions = tuple(np.broadcast_to(axis, access.domain) for axis in access.positions(remaining))
            np.add.at(result, positions, value)
        return result

    def build(self, shape: Shape, *arguments: Node) -> Node:
        return assemble(shape, self.parts(arguments))

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Scattered | None]:
        shares: list[Scattered | None] = []
        for value, domain, coordinates in self.parts(node.arguments):
            picked = take(broadcast_to(adjoint, node.shape), domain, coordinates) if adjoint.shape else adjoint
            shares.append(Scattered(picked, domain, aligned(value.shape, domain)))
            shares.extend(None for coordinate in coordinates if isinstance(coordinate, Node))
        return shares


def assemble(shape: Shape, parts: Sequence[Scattered]) -> Node:
    """An array of `shape`, which has at least one axis: the sum of `parts`, and zero elsewhere."""
    accesses: list[Access] = []
    arguments: list[Node] = []
    for value, domain, coordinates in parts:
        if 0 not in domain and not value.is_number(0):
            access, indices = Access.split(domain, coordinates)
            accesses.append(access)
            arguments += [value, *indices]
    return make(Assemble(tuple(accesses)), tuple(arguments), shape) if accesses else filled(shape, 0)


Subscript = int | slice | Node | Floats | Integers | EllipsisType | None


def subscript(base: Node, subscripts: Sequence[Subscript]) -> Node:
    """`base[subscripts]`, as NumPy means it. Index nodes must be in range."""
    return take(base, *locate(base.shape, subscripts))


def locate(shape: Shape, subscripts: Sequence[Subscript]) -> tuple[Shape, tuple[Coordinate, ...]]:
    """The domain and the coordinates that `subscripts` select in an array of `shape`."""
    spare = len(shape) - sum(item is not None and item is not ... for item in subscripts)
    if spare < 0:
        raise GraphError(f"there are too many indices for an array of shape {shape_text(shape)}")
    items = list(subscripts)
    gap = next((place for place, item in enumerate(items) if item is ...), len(items))
    items[gap : gap + 1] = [slice(None)] * spare

    arrays = {
        place: as_node(item) if isinstance(item, Node) else constant(item)
        for place, item in enumerate(items)
        if isinstance(item, Node | np.ndarray)
    }
    picked = broadcast_shapes(*(array.shape for array in arrays.values()))
    advanced = [place for place, item in enumerate(items) if item is not None and not isinstance(item, slice)]
    # The index arrays' axes stand where they are written if they are neighbours, and otherwise first.
    picked_at = advanced[0] if advanced and advanced[-1] - advanced[0] < len(advanced) else 0
    trailing = len(items) - len(advanced) - picked_at

    domain: list[int] = []
    coordinates: list[Coordinate] = []
    for place, item in enumerate(items):
        if place == picked_at:
            domain += picked
        if item is None:
            domain.append(1)
        elif isinstance(item, slice):
            span = range(*item.indices(shape[len(coordinates)]))
            coordinates.append(Stride(span.start, span.step, len(domain)))
            domain.append(len(span))
        elif isinstance(item, int):
            coordinates.append(Stride(item % shape[len(coordinates)]))
        else:
            array = arrays[place]
            padded = array.shape + (1,) * trailing if array.shape else ()
            coordinates.append(take(array, padded, aligned(array.shape, array.shape)))
    return tuple(domain), tuple(coordinates)


OPERATORS["subscript"] = subscript


def permute_axes(node: Node, order: Sequence[int]) -> Node:
    shape = tuple(node.shape[axis] for axis in order)
    return take(node, shape, [Stride(0, 1, order.index(axis)) for axis in range(node.ndim)])


def swap_axes(node: Node, first: int = -2, second: int = -1) -> Node:
    order = list(range(node.ndim))
    order[first], order[second] = order[second], order[first]
    return permute_axes(node, order)


def diagonal(matrices: Node) -> Node:
    """Of the last two axes."""
    strides = aligned(matrices.shape[:-1], matrices.shape[:-1])
    return take(matrices, matrices.shape[:-1], (*strides, strides[-1]))


def pick(table: Node, index: Node, event_rank: int = 0) -> Node:
    """`table[..., index]`, with `index` broadcast against the leading axes. The last `event_rank` axes come along."""
    axis = table.ndim - 1 - event_rank
    leading, event = table.shape[:axis], table.shape[axis + 1 :]
    domain = (*broadcast_shapes(leading, index.shape), *event)
    padded = index[(..., *[None] * event_rank)] if index.shape else index
    return take(table, domain, (*aligned(leading, domain[: len(domain) - event_rank]), padded, *aligned(event, domain)))


def concatenate(nodes: Sequence[Node], axis: int = 0) -> Node:
    first = nodes[0].shape
    axis %= len(first)
    parts = []
    length = 0
    for node in nodes:
        if node.ndim != len(first) or node.shape[:axis] + node.shape[axis + 1 :] != first[:axis] + first[axis + 1 :]:
            raise GraphError(f"the shapes {shape_text(first)} and {shape_text(node.shape)} cannot be joined")
        strides = [Stride(length if each == axis else 0, 1, each) for each in range(node.ndim)]
        parts.append(Scattered(node, node.shape, tuple(strides)))
        length += node.shape[axis]
    return assemble((*first[:axis], length, *first[axis + 1 :]), parts)


def flatten(node: Node) -> Node:
    """A vector of the elements, in row-major order."""
    if node.ndim < 2:
        return node if node.shape else node[None]
    reserve((node.ndim, node.size), folded=True)
    return take(node, (node.size,), [constant(each.ravel()) for each in np.indices(node.shape)])


def stack(nodes: Sequence[Node]) -> Node:
    """Along a new first axis."""
    shape = nodes[0].shape
    for node in nodes:
        if node.shape != shape:
            raise GraphError(f"a list mixes the shapes {shape_text(shape)} and {shape_text(node.shape)}")
    values = [node.value for node in nodes if node.value is not None]
    if len(values) == len(nodes):
        reserve((len(nodes), *shape), folded=True)
        return constant(values)
    parts = [Scattered(node, shape, (Stride(row), *aligned(shape, shape))) for row, node in enumerate(nodes)]
    return assemble((len(nodes), *shape), parts)


def stacked_columns(matrix: Node) -> list[Node]:
    """The vectors of `transpose([a, b, ...])`. The list is empty if the matrix was made in another way."""
    rows = swap_axes(matrix) if matrix.ndim == 2 else matrix
    if rows.ndim != 2 or not isinstance(rows.operation, Assemble):
        return []
    columns = [filled(rows.shape[1:], 0)] * rows.shape[0]
    for value, _, (row, _) in rows.operation.parts(rows.arguments):
        if not isinstance(row, Stride) or value.shape != rows.shape[1:]:
            return []
        columns[row.start] = value
    return columns if stack(columns) is rows else []
