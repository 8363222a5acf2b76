"""Products with a data matrix, inside a loop over its rows.

The matrix is stored in tiles of one vector of rows by every column. So `X @ b`, the link function and the
gradient's `r @ X` all work on a tile while it is in cache, and a call reads the data once.
"""

from functools import reduce

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.backend.code import Lanes, Register
from drawbridge.samplers.compiler.backend.memory import ALIGNMENT
from drawbridge.samplers.compiler.backend.scope import CodeScope
from drawbridge.samplers.compiler.graph import Node

_CACHED_ELEMENTS = 32_768
_MOST_COPIED_ELEMENTS = 30_000_000
"""A larger matrix is read where it lies. That is slower than tiles, but they would double a job's memory."""


class DataProducts:
    def __init__(self, scope: CodeScope, lanes: Lanes) -> None:
        self.scope, self.code, self.lanes = scope, scope.code, lanes
        self.piece = Lanes(self.code, min(lanes.width, scope.unit.host_width))
        self.sums: dict[Node, Register] = {}
        """For each transposed product, one vector of partial sums for each column."""

    def _tile(self, matrix: Node, number: Register) -> tuple[Register, int]:
        """Where it starts, and the step from one of its columns to the next."""
        width, code = self.lanes.width, self.code
        self.scope.charge(matrix.size)
        if matrix.size > _MOST_COPIED_ELEMENTS and matrix.value is not None and matrix.value.flags.f_contiguous:
            rows = matrix.shape[0]
            first = code.call("llvm.umin.i64", "i64", ("i64", code.scale(number, width)), ("i64", str(rows - width)))
            return code.advance(self.scope.unit.borrow(matrix.value), first), rows

        def tiles(data: Floats) -> Floats:
            firsts = np.minimum(np.arange(0, len(data), width), len(data) - width)
            return data[firsts[:, None] + np.arange(width)].transpose(0, 2, 1)

        start = self.code.advance("%pool", self.scope.unit.pool.place_constant(matrix, ("tiles", width), tiles))
        return self.code.advance(start, self.code.scale(number, width * matrix.shape[1])), width

    def by_row(self, matrix: Node, vector: Node, tile_number: Register) -> Register:
        """The tile's rows of `matrix @ vector`."""
        code, lanes = self.code, self.lanes
        (tile, step), memory = self._tile(matrix, tile_number), self.scope.memory(vector)
        start = self.scope.start(memory)

        def plus_column(total: Register, column: Register) -> Register:
            entries = code.load(lanes.real, code.advance(tile, code.scale(column, step)))
            weight = code.load("double", code.advance(start, code.scale(column, memory.strides[0])))
            return lanes.multiply_add(entries, lanes.splat(weight), total)

        if vector.size < 4:
            return reduce(plus_column, map(str, range(vector.size)), lanes.literal(0.0))
        with code.loop(vector.size // 2) as pair:  # Two sums, so that neither waits for the other.
            first = code.scale(pair.counter, 2)
            even, odd = (pair.carry(lanes.real, lanes.literal(0.0)) for _ in range(2))
            even.value = plus_column(even.value, first)
            odd.value = plus_column(odd.value, code.emit(f"add i64 {first}, 1"))
        total = lanes.add(even.value, odd.value)
        return plus_column(total, str(vector.size - 1)) if vector.size % 2 else total

    def clear_sums(self, product: Node) -> None:
        sums = self.scope.unit.workspace.allocate((product.size, self.piece.width))
        self.scope.fill(sums, product.size * self.piece.width, 0.0)
        self.sums[product] = self.scope.start(sums)

    def by_column(self, product: Node, weights: Register, tile_number: Register) -> None:
        """Add the tile's share of `weights @ matrix` to the partial sums, and meanwhile fetch the next tile."""
        code, piece, matrix = self.code, self.piece, product.arguments[0]
        (tile, step), pieces = self._tile(matrix, tile_number), self.lanes.pieces(weights, piece.width)
        with code.loop(product.size) as column:
            entries = code.advance(tile, code.scale(column.counter, step))
            place = code.advance(self.sums[product], code.scale(column.counter, piece.width))
            total = code.load(piece.real, place)
            for number, weight in enumerate(pieces):
                entry = code.load(piece.real, code.advance(entries, number * piece.width))
                total = piece.multiply_add(entry, weight, total)
            code.store(piece.real, total, place)
            if matrix.size > _CACHED_ELEMENTS:
                ahead = self.lanes.width * (product.size if step == self.lanes.width else 1)
                for offset in range(0, self.lanes.width, ALIGNMENT // 8):
                    code.prefetch(code.advance(entries, offset + ahead))

    def finish_sums(self, product: Node) -> None:
        code, piece = self.code, self.piece
        home = self.scope.start(self.scope.allocate(product))
        with code.loop(product.size) as column:
            total = code.load(piece.real, code.advance(self.sums[product], code.scale(column.counter, piece.width)))
            code.store("double", piece.across("sum", total), code.advance(home, column.counter))
