"""Where arrays live: the workspace of one thread, and the pool of constants that all threads share."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.backend.code import Register

ALIGNMENT = 64
POOL_SLOT, GENERATOR_SLOT = 0, 1
"""The words at the head of a workspace that hold those two addresses."""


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


class Workspace:
    def __init__(self) -> None:
        self.words = ALIGNMENT // 8

    def allocate(self, shape: Shape, row_major: bool = True) -> Memory:
        memory = Memory("%workspace", self.words, dense_strides(shape, row_major))
        self.words += -(-math.prod(shape) * 8 // ALIGNMENT) * ALIGNMENT // 8
        return memory


class Pool:
    """Data is reached by pointer, so that models of one structure share their machine code."""

    def __init__(self) -> None:
        self._offsets: dict[Hashable, int] = {}
        self._arrays: list[tuple[int, NDArray[Any]]] = []
        self._bytes = 0

    def place(self, key: Hashable, make: Callable[[], NDArray[Any]]) -> int:
        """The offset, in elements, of the array that `make` gives the first time that `key` is seen."""
        if key not in self._offsets:
            array = make()
            self._bytes += -self._bytes % (ALIGNMENT if array.size > 1 else 8)
            self._offsets[key] = self._bytes // array.itemsize
            self._arrays.append((self._bytes, array))
            self._bytes += array.nbytes
        return self._offsets[key]

    def pack(self) -> Floats:
        packed = aligned_zeros(self._bytes // 8 + 1)
        for start, array in self._arrays:
            np.ndarray(array.shape, array.dtype, packed, start)[...] = array
        return packed
