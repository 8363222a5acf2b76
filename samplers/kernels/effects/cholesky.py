"""A sparse Cholesky factor L of a sum of squares, x' L L' x, in which the last element of x is always 1.

So one factorisation gives the precision of the other elements, their mean, and the least that the sum can be.
The first columns, of fine groups, are sparse. The last, of coarse groups and coefficients, make a dense corner.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.lanes import LANES, load, offset, store, vector, zeros
from drawbridge.samplers.kernels.routines import Routine, compiled, inlined
from drawbridge.samplers.kernels.structs import Struct, struct


@struct
class Graph(Struct):
    """The pattern of a symmetric matrix, as compressed rows."""

    size: int
    starts: Integers
    columns: Integers


@struct
class Elimination(Struct):
    counts: Integers
    """Of each column's entries under the diagonal."""
    parents: Integers
    marks: Integers
    work: int
    """The multiplications in a factorisation. Counting stops once they pass `most_work`."""
    most_work: int
    recorded: int
    """The first columns, whose rows are written to `rows`, each after the place that `starts` gives it."""
    starts: Integers
    rows: Integers

    def __init__(self, size: int, most_work: int) -> None:
        self.counts, self.parents, self.marks = np.zeros(size, int), np.full(size, -1), np.empty(size, int)
        self.most_work = most_work


@Routine
def eliminate(found: Elimination, graph: Graph) -> None:
    """Finds the factor's pattern from the elimination tree (Liu 1990), row by row."""
    for row in range(graph.size):
        found.marks[row] = row
        for entry in range(graph.starts[row], graph.starts[row + 1]):
            column = graph.columns[entry]
            while column < row and found.marks[column] != row:
                found.marks[column] = row
                found.counts[column] += 1
                found.work += found.counts[column]
                if column < found.recorded:
                    found.rows[found.starts[column] + found.counts[column]] = row
                if found.parents[column] < 0:
                    found.parents[column] = row
                column = found.parents[column]
        if found.work > found.most_work:
            return


@struct
class Pattern(Struct):
    size: int
    """Without the last element."""
    starts: Integers
    """With `ends`, each column's slots. The first holds the diagonal, and the last the last row."""
    ends: Integers
    rows: Integers
    """Of each slot."""
    slots: int
    sparse: int
    """How many columns come before the corner, which is stored whole."""
    stride: int
    """The length of a column of the corner, in whole lanes."""


@struct
class CholeskyFactor(Struct):
    pattern: Pattern
    values: Floats
    """The matrix, and then its factor with the reciprocals on the diagonal."""
    log_determinant: float
    """Of L, without its last row."""
    least: float
    scratch: Floats
    column: Floats

    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self.values = pattern, vector(pattern.slots)
        self.scratch, self.column = vector(pattern.size + 1), vector(pattern.stride)


@inlined
def _subtract_from_corner(factor: CholeskyFactor, start: int, end: int) -> None:
    """The outer product of these slots, all of whose rows are in the corner."""
    pattern, values, column = factor.pattern, factor.values, factor.column
    starts, rows, sparse, stride = pattern.starts, pattern.rows, pattern.sparse, pattern.stride
    if end - start <= stride // 4 + 4:  # Below this, the zeros in whole lanes cost more than the look-ups.
        for a in range(start, end):
            target, value = offset(values, starts[rows[a]] - rows[a]), values[a]
            for b in range(a, end):
                target[rows[b]] -= value * values[b]
        return
    for i in range(0, stride, LANES):
        store(column, i, zeros())
    for a in range(start, end):
        column[rows[a] - sparse] = values[a]
    for a in range(start, end):
        place, value = rows[a] - sparse, values[a]
        target = offset(values, starts[rows[a]] - place)
        for i in range(place & -LANES, stride, LANES):
            store(target, i, load(target, i) - value * load(column, i))


@compiled
def factorise(factor: CholeskyFactor) -> bool:
    """False unless the matrix is positive definite."""
    pattern, values = factor.pattern, factor.values
    starts, ends, rows, sparse = pattern.starts, pattern.ends, pattern.rows, pattern.sparse
    product, factor.log_determinant = 1.0, 0.0
    for column in range(pattern.size):
        a, end = starts[column] + 1, ends[column]
        if not 0.0 < values[a - 1] < math.inf:
            return False
        values[a - 1] = reciprocal = 1.0 / math.sqrt(values[a - 1])
        product *= reciprocal
        if not 1e-100 < product < 1e100:  # A logarithm costs more than a short column.
            factor.log_determinant -= math.log(product)
            product = 1.0
        for b in range(a, end):
            values[b] *= reciprocal
        while rows[a] < sparse:
            slot = starts[rows[a]]
            for b in range(a, end):
                while rows[slot] != rows[b]:
                    slot += 1
                values[slot] -= values[a] * values[b]
            a += 1
        _subtract_from_corner(factor, a, end)
    factor.log_determinant -= math.log(product)
    factor.least = values[starts[pattern.size]]
    return True


@compiled
def whiten(factor: CholeskyFactor, white: Floats) -> None:
    """white = L' scratch, which is standard normal if the density of scratch is exp(-sum of squares / 2)."""
    pattern, values, x = factor.pattern, factor.values, factor.scratch
    x[pattern.size] = 1.0
    for column in range(pattern.size):
        start = pattern.starts[column]
        value = x[column] / values[start]
        for slot in range(start + 1, pattern.ends[column]):
            value += values[slot] * x[pattern.rows[slot]]
        white[column] = value


@compiled
def colour(factor: CholeskyFactor, white: Floats) -> None:
    """The inverse of `whiten`, into `scratch`."""
    pattern, values, x = factor.pattern, factor.values, factor.scratch
    starts, ends, rows = pattern.starts, pattern.ends, pattern.rows
    x[pattern.size] = 1.0
    for column in range(pattern.size - 1, -1, -1):
        value = white[column]
        for slot in range(starts[column] + 1, ends[column]):
            value -= values[slot] * x[rows[slot]]
        x[column] = value * values[starts[column]]


@compiled
def solve(factor: CholeskyFactor) -> None:
    """Divides `scratch` by L, which turns a gradient in x into one in the whitened elements."""
    pattern, values, x = factor.pattern, factor.values, factor.scratch
    starts, ends, rows = pattern.starts, pattern.ends, pattern.rows
    for column in range(pattern.size):
        if x[column] != 0.0:
            x[column] = value = x[column] * values[starts[column]]
            for slot in range(starts[column] + 1, ends[column]):
                x[rows[slot]] -= values[slot] * value
