"""Where arrays live: the workspace of one thread, and the pool of constants that all threads share."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.backend.code import Register
from drawbridge.samplers.compiler.graph import Node

ALIGNMENT = 64
POOL_SLOT, GENERATOR_SLOT = 0, 1
"""The words at the head of a workspace that hold those two addresses."""
SHORTEST_SHARED = 24
"""A shorter loop is written for its own length, which lets LLVM unroll it."""

type Layout = Callable[[Floats], NDArray[Any]]


class Memory(NamedTuple):
    """An array in memory. Offset and strides count elements."""

    pointer: Register
    offset: int
    strides: tuple[int, ...]


def vector_axis(shape: Shape) -> int:
    """The axis that a loop over `shape` runs along in SIMD: the last if it is long enough, otherwise the longest."""
    return len(shape) - 1 if shape[-1] >= min(max(shape), 32) else shape.index(max(shape))


def vector_width(length: int, host_width: int) -> int:
    """The widest vector that fits in a row."""
    return min(host_width, 1 << (length.bit_length() - 1))


def axis_order(shape: Shape, row_major: bool) -> list[int]:
    """From the outermost axis in memory to the innermost."""
    innermost = None if row_major or not shape else vector_axis(shape)
    return sorted(range(len(shape)), key=lambda axis: axis == innermost)


def dense_strides(shape: Shape, row_major: bool) -> tuple[int, ...]:
    order = axis_order(shape, row_major)
    return tuple(math.prod(shape[inner] for inner in order[order.index(axis) + 1 :]) for axis in range(len(shape)))


def aligned_zeros(words: int) -> Floats:
    spare = np.zeros(words + ALIGNMENT // 8)
    start = -spare.ctypes.data % ALIGNMENT // 8
    return spare[start : start + words]


def _room(elements: int) -> int:
    """What an array is given in code that many lengths share, so that the next lies at the same offset for them all.

    The line beyond each power of four keeps arrays from meeting in the same sets of the processor's cache.
    """
    if elements < SHORTEST_SHARED:
        return elements
    return (1 << 2 * max(4, ((elements - 1).bit_length() + 1) // 2)) + ALIGNMENT // 8


class Workspace:
    def __init__(self, shares_lengths: bool) -> None:
        self.words, self._shares_lengths = ALIGNMENT // 8, shares_lengths

    def allocate(self, shape: Shape, row_major: bool = True) -> Memory:
        memory = Memory("%workspace", self.words, dense_strides(shape, row_major))
        words = _room(math.prod(shape)) if self._shares_lengths else math.prod(shape)
        self.words += -(-words * 8 // ALIGNMENT) * ALIGNMENT // 8
        return memory


class DataPool:
    """Data is reached by pointer, so that models of one structure share their machine code."""

    def __init__(self, shares_lengths: bool) -> None:
        self._offsets: dict[Hashable, int] = {}
        self._arrays: list[tuple[int, NDArray[Any]]] = []
        self._awaited: list[tuple[int, Node, Layout]] = []
        self._bytes, self._shares_lengths = 0, shares_lengths

    def place(self, key: Hashable, make: Callable[[], NDArray[Any]]) -> int:
        """The offset, in elements, of the array that `make` gives the first time that `key` is seen."""
        if key not in self._offsets:
            self._arrays.append((self._reserve(key, array := make()), array))
        return self._offsets[key]

    def place_constant(self, node: Node, name: Hashable, layout: Layout) -> int:
        """The same, for a constant or a datum in the layout of that name."""
        key, value = (node, name), node.value
        if value is not None:
            return self.place(key, lambda: layout(value))
        if key not in self._offsets:
            self._awaited.append((self._reserve(key, layout(np.zeros(node.shape))), node, layout))
        return self._offsets[key]

    def _reserve(self, key: Hashable, array: NDArray[Any]) -> int:
        start = self._bytes + -self._bytes % (ALIGNMENT if array.size > 1 else 8)
        self._offsets[key] = start // array.itemsize
        self._bytes = start + array.itemsize * (_room(array.size) if self._shares_lengths else array.size)
        return start

    def pack(self, data: Mapping[Node, Floats]) -> Floats:
        """A new pool, with these values for the data that it awaits."""
        packed = aligned_zeros(self._bytes // 8 + 1)
        for start, array in [*self._arrays, *((start, layout(data[node])) for start, node, layout in self._awaited)]:
            np.ndarray(array.shape, array.dtype, packed, start)[...] = array
        return packed
