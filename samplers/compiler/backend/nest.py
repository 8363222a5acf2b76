"""One fused loop nest, in SIMD along one axis.

The last vector of a row overlaps the one before it, so no load or store is ever masked or out of bounds. Storing
an element twice is harmless, and sums leave out the lanes that they have seen.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.backend.code import CountedLoop, Lanes, Register
from drawbridge.samplers.compiler.backend.data_products import DataProducts
from drawbridge.samplers.compiler.backend.memory import (
    GENERATOR_SLOT,
    SHORTEST_SHARED,
    Memory,
    vector_axis,
    vector_width,
)
from drawbridge.samplers.compiler.backend.primitives import (
    COMPARISONS,
    CONNECTIVES,
    LANE_BY_LANE,
    PRIMITIVES,
    random_draw,
)
from drawbridge.samplers.compiler.backend.running import IDENTITY, accumulate, combined
from drawbridge.samplers.compiler.backend.schedule import Task, Write, operands
from drawbridge.samplers.compiler.backend.scope import CodeScope
from drawbridge.samplers.compiler.graph import DATUM, Coordinate, Node, Stride
from drawbridge.samplers.compiler.indexing import Take, aligned, is_view
from drawbridge.samplers.compiler.linear_algebra import DataProduct
from drawbridge.samplers.compiler.noise import Random

_BINOMIAL_STATE_WORDS = 32
_LOOKUP_COST = 16
_LONG_ROW = 256


class Address(NamedTuple):
    """Lane i is at pointer + i * step, or else at its own pointer among `scattered`."""

    pointer: Register
    step: int
    scattered: list[Register] | None


def _choose_width(length: int, host_width: int, tasks: Sequence[Task]) -> int:
    operations = [(task.target if isinstance(task, Write) else task).operation for task in tasks]
    if any(isinstance(operation, Random) for operation in operations):
        return 1
    # Several vectors at once hide latency, above all that of a running sum over columns, and take longer to compile.
    has_product = any(isinstance(operation, DataProduct) for operation in operations)
    for vectors in (4, 2) if has_product else (2,) if length >= _LONG_ROW else ():
        width = vectors * host_width
        if width <= length and -length % width <= length // 4:
            return width
    return vector_width(length, host_width)


def _may_branch(task: Task) -> bool:
    """Such a task goes last, so that the rest of a loop's body is one block, which LLVM schedules as a whole."""
    return isinstance(task, Write) and task.combine in ("log", "log1p")


class Nest:
    def __init__(self, scope: CodeScope, domain: Shape, tasks: Sequence[Task]) -> None:
        self.scope, self.code, self.domain, self.tasks = scope, scope.code, domain, tasks
        self.axis = vector_axis(domain) if domain else 0
        self.length = domain[self.axis] if domain else 1
        self.lanes = Lanes(self.code, _choose_width(self.length, scope.unit.host_width, tasks))
        self.single = Lanes(self.code, 1)
        self.vectors = -(-self.length // self.lanes.width)
        self.products = DataProducts(scope, self.lanes)
        self.counters = ["0"] * len(domain)
        self.fresh: Register | None = None
        """Which lanes the last vector has not already covered."""
        self.values: dict[Node, Register] = {}
        self.truths: dict[Node, Register] = {}
        self.indices: dict[tuple[Node, int], list[Register]] = {}
        self.after_row: list[Callable[[], None]] = []

    def emit(self, stored: set[Node]) -> None:
        own = set(self.tasks)
        for task in self.tasks:
            self._prepare(task, own)
        vectors, last = self._extent()
        with ExitStack() as outer:
            for axis, length in enumerate(self.domain):
                if axis != self.axis:
                    self.counters[axis] = outer.enter_context(self.code.loop(length)).counter
            with self.code.loop(vectors) as row:
                self._enter(row, last)
                for task in sorted(self.tasks, key=_may_branch):
                    if isinstance(task, Write):
                        self._write(task, row)
                        continue
                    self.values[task] = self._compute(task, row)
                    if not task.shape:
                        self.scope.scalars[task] = self.values[task]
                    elif task in stored:
                        home = self.address(self.scope.allocate(task), aligned(task.shape, self.domain))
                        self._update(home, self.values[task], "assign")
            for finish in self.after_row:
                finish()

    def _prepare(self, task: Task, own: set[Task]) -> None:
        """What a task needs before the loop starts."""
        for node, whole in operands(task):
            if not node.shape and node not in own and not whole:
                self.scope.scalar(node)
        if isinstance(task, Write) and task.combine == "columns":
            self.products.clear_sums(task.target)

    def _extent(self) -> tuple[int | Register, Register | None]:
        """The number of vectors in a row, and where the last one starts if it may overlap."""
        unit, last = self.scope.unit, self.length - self.lanes.width
        if unit.shares_lengths and self.length >= SHORTEST_SHARED:
            return unit.whole_number(self.vectors), unit.whole_number(last) if self.lanes.width > 1 else None
        return self.vectors, str(last) if self.length % self.lanes.width else None

    def _enter(self, row: CountedLoop, last: Register | None) -> None:
        if not self.domain:
            return
        code, lanes, width = self.code, self.lanes, self.lanes.width
        first = unseen = code.scale(row.counter, width)
        if last:
            first = code.call("llvm.umin.i64", "i64", ("i64", unseen), ("i64", last))
            seen = lanes.splat(code.emit(f"sub i64 {unseen}, {first}"), "i64")
            numbers = ", ".join(f"i64 {lane}" for lane in range(width))
            self.fresh = code.emit(f"icmp sge {lanes.whole} <{numbers}>, {seen}")
        self.counters[self.axis] = first

    def _charge(self, multiplications: int, lane_by_lane: bool = False) -> None:
        # A vector operation takes as long whatever its width.
        width = self.lanes.width if lane_by_lane else max(self.lanes.width, 8)
        self.scope.charge(multiplications * (math.prod(self.domain) // self.length) * self.vectors * width)

    # Reading

    def value(self, node: Node) -> Register:
        """`node`, broadcast, at the current point."""
        if node not in self.values:
            source = node.arguments[0] if is_view(node) and not node.arguments[0].shape else node
            if source.shape:
                self.values[node] = self._load(self.address(self.scope.memory(node), aligned(node.shape, self.domain)))
            else:
                self.values[node] = self.lanes.splat(self.scope.scalar(source))
        return self.values[node]

    def truth(self, node: Node) -> Register:
        if node not in self.truths:
            self.truths[node] = self.lanes.compare("une", self.value(node), 0.0)
        return self.truths[node]

    def _index(self, node: Node, length: int) -> list[Register]:
        """Each lane's index, or one for all. A computed index is clamped, so no model can reach outside an array."""
        if (node, length) not in self.indices:
            code = self.code
            own_axis = self.axis - len(self.domain) + node.ndim
            count = self.lanes.width if node.shape and own_axis >= 0 and node.shape[own_axis] > 1 else 1
            if node.value is not None or node.operation is DATUM:
                memory = self.scope.constant(node, False, np.int32)
                pointer, step, _ = self.address(memory, aligned(node.shape, self.domain), kind="i32")
                narrow = [code.load("i32", code.advance(pointer, lane * step, "i32")) for lane in range(count)]
                indices = [code.emit(f"zext i32 {index} to i64") for index in narrow]
            else:
                reals = [self.lanes.lane(self.value(node), lane) for lane in range(count)]
                wholes = [code.emit(f"freeze i64 {code.emit(f'fptosi double {real} to i64')}") for real in reals]
                indices = [
                    code.call("llvm.umin.i64", "i64", ("i64", each), ("i64", str(length - 1))) for each in wholes
                ]
            self.indices[node, length] = indices
        return self.indices[node, length]

    def address(
        self, memory: Memory, coordinates: Sequence[Coordinate], shape: Shape = (), kind: str = "double"
    ) -> Address:
        """`shape` is the array's, and is needed only where a coordinate is a node."""
        code = self.code
        offset, steps = memory.offset, [0] * len(self.domain)
        shared, varying = [], []
        for axis, (coordinate, stride) in enumerate(zip(coordinates, memory.strides, strict=True)):
            if isinstance(coordinate, Stride):
                offset += coordinate.start * stride
                if coordinate.step:
                    steps[coordinate.axis] += coordinate.step * stride
            else:
                scaled = [code.scale(index, stride) for index in self._index(coordinate, shape[axis])]
                if len(scaled) == 1:
                    shared += scaled
                else:
                    varying.append(scaled)
        pointer = code.advance(memory.pointer, offset, kind)
        for term in [*shared, *(code.scale(at, step) for at, step in zip(self.counters, steps, strict=True) if step)]:
            pointer = code.advance(pointer, term, kind)
        step = steps[self.axis] if self.lanes.width > 1 else 1
        if not varying and (step in (0, 1) or kind != "double"):
            return Address(pointer, step, None)
        scattered = [code.advance(pointer, lane * step) for lane in range(self.lanes.width)]
        for offsets in varying:
            scattered = [code.advance(each, by) for each, by in zip(scattered, offsets, strict=True)]
        self._charge(_LOOKUP_COST)
        return Address(pointer, step, scattered)

    def _load(self, address: Address) -> Register:
        if address.scattered:
            return self.lanes.pack([self.code.load("double", pointer) for pointer in address.scattered])
        if address.step:
            return self.code.load(self.lanes.real, address.pointer)
        return self.lanes.splat(self.code.load("double", address.pointer))

    def _compute(self, node: Node, row: CountedLoop) -> Register:
        operation, arguments, lanes, code = node.operation, node.arguments, self.lanes, self.code
        self._charge(PRIMITIVES[operation][1] if operation in PRIMITIVES else 1, operation in LANE_BY_LANE)
        if operation in PRIMITIVES:
            return PRIMITIVES[operation][0](lanes, *map(self.value, arguments))
        if operation is ew.where:
            return lanes.select(self.truth(arguments[0]), self.value(arguments[1]), self.value(arguments[2]))
        if isinstance(operation, Take):
            base = arguments[0]
            return self._load(self.address(self.scope.memory(base), operation.coordinates(node), base.shape))
        if isinstance(operation, DataProduct):
            return self.products.by_row(arguments[0], arguments[1], row.counter)
        if isinstance(operation, Random):
            generator = code.load("ptr", code.advance("%workspace", GENERATOR_SLOT))
            scratch = self.scope.start(self.scope.unit.workspace.allocate((_BINOMIAL_STATE_WORDS,)))
            return random_draw(lanes, operation.name, generator, scratch, [self.value(each) for each in arguments[1:]])
        if operation in COMPARISONS:
            self.truths[node] = lanes.compare(COMPARISONS[operation], *map(self.value, arguments))
        else:
            first, second = [*map(self.truth, arguments), lanes.splat("true", "i1")][:2]
            self.truths[node] = code.emit(f"{CONNECTIVES[operation]} {lanes.truth} {first}, {second}")
        return lanes.select(self.truths[node], 1.0, 0.0)

    # Writing

    def _update(self, address: Address, value: Register, combine: str, lanes: Lanes | None = None) -> None:
        lanes = lanes or self.lanes
        if address.scattered:
            for lane, pointer in enumerate(address.scattered):
                self._update(Address(pointer, 1, None), lanes.lane(value, lane), combine, self.single)
            return
        if combine != "assign":
            value = combined(lanes, combine, self.code.load(lanes.real, address.pointer), value)
        self.code.store(lanes.real, value, address.pointer)

    def _write(self, write: Write, row: CountedLoop) -> None:
        target, combine = write.target, write.combine
        value = self.value(write.part.value)
        self._charge(1)
        if self.fresh and combine not in ("max", "assign"):
            value = self.lanes.select(self.fresh, value, IDENTITY.get(combine, 0.0))
        if combine == "columns":
            self.products.by_column(target, value, row.counter)
            self.after_row.append(lambda: self.products.finish_sums(target))
        elif writes_register(write):
            total = accumulate(self.lanes, row, combine, value)
            self.after_row.append(lambda: self.scope.scalars.update({target: total()}))
        else:
            address = self.address(self.scope.homes[target], write.part.coordinates, target.shape)
            if address.step or address.scattered:
                self._update(address, value, combine)
            else:
                total = accumulate(self.lanes, row, combine, value)
                self.after_row.append(lambda: self._update(address, total(), combine, self.single))


def writes_register(write: Write) -> bool:
    """Whether a write is a whole reduction of one row, which needs no memory."""
    domain = write.part.domain
    return not write.target.shape and bool(write.target.arguments) and math.prod(domain) == max(domain)
