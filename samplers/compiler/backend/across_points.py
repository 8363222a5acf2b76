"""Sums over rows with one point in each SIMD lane: `double model(double* shared, double* sums, double* workspace)`.

Both arrays are shaped (element, lane). A row's data is read once for all the points, from wherever it already lies,
and looking up a row's coefficient is one plain load.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.backend.code import CountedLoop, Lanes, Register
from drawbridge.samplers.compiler.backend.function import finish_function, start_function
from drawbridge.samplers.compiler.backend.memory import dense_strides
from drawbridge.samplers.compiler.backend.primitives import COMPARISONS, CONNECTIVES, PRIMITIVES
from drawbridge.samplers.compiler.backend.running import IDENTITY, combined, grown_product
from drawbridge.samplers.compiler.backend.scope import Unit
from drawbridge.samplers.compiler.graph import Node, Stride
from drawbridge.samplers.compiler.indexing import Take
from drawbridge.samplers.compiler.linear_algebra import DataProduct
from drawbridge.samplers.compiler.reductions import Reduce
from drawbridge.samplers.compiler.row_sums import RowSum

VECTORS = 4
"""Of points in one pass. So many hide each operation's latency, and still fit in the registers."""

Index = int | Register
Position = tuple[int, ...]
"""Within one row."""


def write_row_sums(sums: Sequence[RowSum], shared: Sequence[Node], host_width: int) -> tuple[str, Unit]:
    unit = start_function(host_width)
    lanes = Lanes(unit.code, VECTORS * host_width)
    starts = dict(zip(shared, np.cumsum([0, *(node.size for node in shared)]).tolist(), strict=False))
    places = {each: unit.code.advance("%outputs", number * lanes.width) for number, each in enumerate(sums)}
    for place in places.values():
        unit.code.store(lanes.real, lanes.literal(0.0), place)
    for rows in dict.fromkeys(each.rows for each in sums):
        _Pass(unit, lanes, starts, rows).emit({each: place for each, place in places.items() if each.rows == rows})
    return finish_function(unit, "0.0"), unit


def _positions(shape: Shape) -> list[Position]:
    return list(product(*map(range, shape)))


class _Pass:
    """One loop over the rows."""

    def __init__(self, unit: Unit, lanes: Lanes, starts: dict[Node, int], rows: int) -> None:
        self.unit, self.code, self.lanes, self.starts, self.rows = unit, unit.code, lanes, starts, rows
        self.row: Register = "0"
        self.values: dict[Node, dict[Position, Register]] = {}
        self.addresses: dict[Node, Register] = {}

    def emit(self, places: dict[RowSum, Register]) -> None:
        steps = [node for node in dict.fromkeys(node for each in places for node in each.steps) if node.value is None]
        read = [*(each.steps[-1] for each in places), *(argument for node in steps for argument in node.arguments)]
        for node in dict.fromkeys(read):
            if node.value is not None and node.shape:
                self.addresses[node] = self.unit.borrow(node.value)
        with self.code.loop(self.rows) as loop:
            self.row = loop.counter
            for node in steps:
                self.values[node] = {position: self._compute(node, position) for position in _positions(node.shape[1:])}
            finishers = [
                self._accumulate(loop, each, place, self._broadcast(each.steps[-1], (self.row, *position)))
                for each, place in places.items()
                for position in _positions(each.steps[-1].shape[1:])
            ]
        for finish in finishers:
            finish()

    def _charge(self, multiplications: int) -> None:
        self.unit.cost += multiplications * self.rows * self.lanes.width

    # Reading

    def _offset(self, indices: Sequence[Index], strides: Sequence[int], start: int = 0) -> Index:
        offset: Index = start + sum(
            i * stride for i, stride in zip(indices, strides, strict=True) if isinstance(i, int)
        )
        for index, stride in zip(indices, strides, strict=True):
            if isinstance(index, str) and stride:
                offset = self.code.emit(f"add i64 {self.code.scale(index, stride)}, {offset}")
        return offset

    def _datum(self, node: Node, indices: Sequence[Index]) -> Register:
        """One element of a constant."""
        value: Floats = np.asarray(node.value)
        if not node.shape:
            return Lanes(self.code, 1).literal(float(value))
        return self.code.load(
            "double", self.code.advance(self.addresses[node], self._offset(indices, value.strides), "i8")
        )

    def _element(self, node: Node, indices: Sequence[Index]) -> Register:
        """One element of any node, at every point."""
        code, lanes = self.code, self.lanes
        if node.value is not None:
            return lanes.splat(self._datum(node, indices))
        if node in self.values and indices[0] == self.row:
            return self._picked(self.values[node], indices[1:])
        self._charge(1)
        strides = [stride * lanes.width for stride in dense_strides(node.shape, row_major=True)]
        return code.load(
            lanes.real, code.advance("%inputs", self._offset(indices, strides, self.starts[node] * lanes.width))
        )

    def _picked(self, row: dict[Position, Register], indices: Sequence[Index]) -> Register:
        """The element of a row that `indices` name, some of which may come from the data."""
        code = self.code
        known = [(axis, index) for axis, index in enumerate(indices) if isinstance(index, int)]
        first, *others = (position for position in row if all(position[axis] == index for axis, index in known))
        picked = row[first]
        for position in others:
            self._charge(1)
            tests = [
                code.emit(f"icmp eq i64 {i}, {at}")
                for i, at in zip(indices, position, strict=True)
                if isinstance(i, str)
            ]
            matches = reduce(lambda a, b: code.emit(f"and i1 {a}, {b}"), tests)
            picked = code.emit(f"select i1 {matches}, {self.lanes.real} {row[position]}, {self.lanes.real} {picked}")
        return picked

    def _broadcast(self, node: Node, point: Sequence[Index]) -> Register:
        return self._element(node, _own_indices(node, point))

    # Computing

    def _compute(self, node: Node, position: Position) -> Register:
        operation, lanes = node.operation, self.lanes
        point: list[Index] = [self.row, *position]
        if isinstance(operation, Take):
            return self._element(node.arguments[0], [self._index(each, point) for each in operation.coordinates(node)])
        if isinstance(operation, DataProduct):
            return self._product(*node.arguments)
        if isinstance(operation, Reduce):
            terms = self.values[node.arguments[0]]
            self._charge(len(terms) // math.prod(node.shape[1:]))
            return reduce(
                partial(combined, lanes, operation.combine),
                (
                    term
                    for at, term in terms.items()
                    if position == tuple(index for axis, index in enumerate(at, 1) if axis not in operation.axes)
                ),
            )
        values = [self._broadcast(argument, point) for argument in node.arguments]
        self._charge(PRIMITIVES[operation][1] if operation in PRIMITIVES else 1)
        if operation in PRIMITIVES:
            return PRIMITIVES[operation][0](lanes, *values)
        if operation is ew.where:
            return lanes.select(lanes.compare("une", values[0], 0.0), values[1], values[2])
        if operation in COMPARISONS:
            return lanes.select(lanes.compare(COMPARISONS[operation], *values), 1.0, 0.0)
        first, second = [*(lanes.compare("une", value, 0.0) for value in values), lanes.splat("true", "i1")][:2]
        return lanes.select(self.code.emit(f"{CONNECTIVES[operation]} {lanes.truth} {first}, {second}"), 1.0, 0.0)

    def _index(self, coordinate: Stride | Node, point: Sequence[Index]) -> Index:
        if isinstance(coordinate, Node):
            return self.code.emit(f"fptosi double {self._datum(coordinate, _own_indices(coordinate, point))} to i64")
        start, step, axis = coordinate
        return point[axis] if (start, step) == (0, 1) else self._offset([point[axis]], [step], start)

    def _product(self, matrix: Node, vector: Node) -> Register:
        """This row of `matrix @ vector`."""
        lanes, columns = self.lanes, vector.size

        def plus_column(total: Register, column: Index) -> Register:
            entry = self._element(matrix, (self.row, column))
            return lanes.multiply_add(entry, self._element(vector, (column,)), total)

        if columns < 4:
            return reduce(plus_column, range(columns), lanes.literal(0.0))
        self._charge(columns - 2)
        with self.code.loop(columns // 2) as pair:  # Two sums, so that neither waits for the other.
            even, odd = (pair.carry(lanes.real, lanes.literal(0.0)) for _ in range(2))
            even.value = plus_column(even.value, self._offset([pair.counter], [2]))
            odd.value = plus_column(odd.value, self._offset([pair.counter], [2], 1))
        total = lanes.add(even.value, odd.value)
        return plus_column(total, columns - 1) if columns % 2 else total

    # Summing

    def _accumulate(self, loop: CountedLoop, row_sum: RowSum, place: Register, term: Register) -> Callable[[], object]:
        """Take in one term. What is returned writes the code that adds the result to `place`, after the loop."""
        code, lanes = self.code, self.lanes
        assert isinstance(row_sum.total.operation, Reduce)
        combine = row_sum.total.operation.combine
        neutral = lanes.literal(IDENTITY[combine])
        total = loop.carry(lanes.real, neutral)
        self._charge(1)
        if combine == "sum":
            total.value = lanes.add(total.value, term)
            return lambda: code.store(lanes.real, lanes.add(code.load(lanes.real, place), total.value), place)

        def spill(*vectors: Register) -> list[Register]:
            stash = code.stack_space(lanes.width)
            for vector in vectors:
                code.store(lanes.real, vector, stash)
                with code.loop(lanes.width) as lane:
                    factor, home = (
                        code.load("double", code.advance(stash, lane.counter)),
                        code.advance(place, lane.counter),
                    )
                    logarithm = code.call(combine, "double", ("double", factor))
                    code.store("double", Lanes(code, 1).add(code.load("double", home), logarithm), home)
            return [neutral]

        grown, safe = grown_product(lanes, combine, total.value, term)
        (total.value,) = code.unless(lanes.all(safe), [(lanes.real, grown)], partial(spill, total.value, term))
        return partial(spill, total.value)


def _own_indices(node: Node, point: Sequence[Index]) -> list[Index]:
    """Where `node` is read when it is broadcast to a domain that holds `point`."""
    return [
        index if length > 1 else 0 for index, length in zip(point[len(point) - node.ndim :], node.shape, strict=True)
    ]
