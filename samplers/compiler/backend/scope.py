"""What the code of one function, or of one loop body in it, knows about each node."""

from dataclasses import dataclass, field

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.backend.code import Code, Lanes, Register
from drawbridge.samplers.compiler.backend.memory import (
    DataPool,
    Memory,
    Workspace,
    axis_order,
    dense_strides,
    vector_width,
)
from drawbridge.samplers.compiler.graph import DATUM, Node
from drawbridge.samplers.compiler.indexing import Take, is_view
from drawbridge.samplers.compiler.skeleton import is_literal


@dataclass
class Unit:
    """One function as it is written."""

    host_width: int
    shares_lengths: bool
    """Whether loops over rows read their lengths from the pool, so that the code serves for other lengths too."""
    pool: DataPool
    workspace: Workspace
    code: Code = field(default_factory=Code)
    cost: int = 0
    callbacks: list[str] = field(default_factory=list)
    """The text of each function that its routines call."""
    borrowed: list[Floats] = field(default_factory=list)
    """Arrays that the code reads where they lie, and that must outlive it."""

    def borrow(self, array: Floats) -> Register:
        """A pointer to an array that is not copied into the pool."""
        self.borrowed.append(array)
        slot = self.pool.place(("address", id(array)), lambda: np.array([array.ctypes.data], np.uint64))
        return self.code.load("ptr", self.code.advance("%pool", slot))

    def whole_number(self, number: int) -> Register:
        """One that is read from the pool, and so is no part of the code."""
        slot = self.pool.place(object(), lambda: np.array([number], np.int64))
        return self.code.load("i64", self.code.advance("%pool", slot))


class CodeScope:
    def __init__(self, unit: Unit, repeats: int = 1) -> None:
        self.unit = unit
        self.code = unit.code
        self.repeats = repeats
        """How many times this code runs in one call."""
        self.homes: dict[Node, Memory] = {}
        self.scalars: dict[Node, Register] = {}
        self.row_major: set[Node] = set()

    def charge(self, multiplications: int) -> None:
        self.unit.cost += multiplications * self.repeats

    def start(self, memory: Memory, kind: str = "double") -> Register:
        return self.code.advance(memory.pointer, memory.offset, kind)

    def allocate(self, node: Node) -> Memory:
        if node not in self.homes:
            self.homes[node] = self.unit.workspace.allocate(node.shape, node in self.row_major)
        return self.homes[node]

    def scalar(self, node: Node) -> Register:
        if node not in self.scalars:
            number = None if node.value is None else node.value.item()
            if number is not None and is_literal(number):
                self.scalars[node] = Lanes(self.code, 1).literal(number)
            else:
                self.scalars[node] = self.code.load("double", self.start(self.memory(node)))
        return self.scalars[node]

    def memory(self, node: Node, row_major: bool = False) -> Memory:
        """Where a finished node's elements are. `row_major` is a wish that only a constant can meet."""
        if node in self.homes:
            return self.homes[node]
        if node.value is not None or node.operation is DATUM:
            return self.constant(node, row_major, np.float64)
        if isinstance(node.operation, Take) and is_view(node) and node.shape:
            base = self.memory(node.arguments[0])
            offset, strides = base.offset, [0] * node.ndim
            for (start, step, axis), stride in zip(
                filter(None, node.operation.access.strides), base.strides, strict=True
            ):
                offset += start * stride
                strides[axis] += step * stride
            return Memory(base.pointer, offset, tuple(strides))
        self.code.store("double", self.scalars[node], self.start(self.allocate(node)))
        return self.homes[node]

    def constant(self, node: Node, row_major: bool, kind: type[np.generic]) -> Memory:
        order = axis_order(node.shape, row_major)
        offset = self.unit.pool.place_constant(
            node, (*order, kind), lambda value: value.transpose(order).astype(kind, copy=False)
        )
        return Memory("%pool", offset, dense_strides(node.shape, row_major))

    def fill(self, memory: Memory, size: int, number: float) -> None:
        """Set every element of a dense array."""
        code = self.code
        lanes = Lanes(code, vector_width(size, self.unit.host_width))
        start = self.start(memory)
        with code.loop(size // lanes.width) as loop:
            code.store(lanes.real, lanes.literal(number), code.advance(start, code.scale(loop.counter, lanes.width)))
        if size % lanes.width:
            code.store(lanes.real, lanes.literal(number), code.advance(start, size - lanes.width))
        self.charge(size)
