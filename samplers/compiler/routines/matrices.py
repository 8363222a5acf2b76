"""Dense linear algebra on stacks of row-major matrices: plain loops for small ones, LAPACK for the rest."""

import math
from typing import Any

from numba import carray

from drawbridge.samplers.compiler.linear_algebra import SYMMETRY_TOLERANCE
from drawbridge.samplers.compiler.routines.blas import (
    GEMM,
    LEFT,
    PLAIN,
    POTRF,
    POTRI,
    TRANSPOSED,
    TRSM,
    UPPER,
    fortran_call,
)
from drawbridge.samplers.jit import jit

Pointer = Any
_SMALL = 16
"""Up to this order, a call to LAPACK costs more than it saves."""


def running_sum(source: Pointer, result: Pointer, rows: int, length: int, blas: int) -> None:
    for row in range(rows):
        total = 0.0
        for at in range(row * length, (row + 1) * length):
            total += source[at]
            result[at] = total


def matrix_product(left: Pointer, right: Pointer, result: Pointer, n: int, k: int, m: int, blas: int) -> None:
    fortran_call(blas, GEMM, (PLAIN, PLAIN, m, n, k, 1.0, right, m, left, k, 0.0, result, m))


@jit
def _copy_lower(matrix: Any, factor: Any, n: int) -> bool:
    """False if `matrix` is not symmetric."""
    symmetric = True
    for i in range(n):
        for j in range(i + 1):
            gap = matrix[i, j] - matrix[j, i]
            symmetric &= gap * gap <= SYMMETRY_TOLERANCE**2 * matrix[i, i] * matrix[j, j]
            factor[i, j] = matrix[i, j]
        for j in range(i + 1, n):
            factor[i, j] = 0.0
    return symmetric


@jit
def _factor_in_place(factor: Any, n: int) -> bool:
    for i in range(n):
        for j in range(i + 1):
            rest = factor[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if i == j and not rest > 0:
                return False
            factor[i, j] = math.sqrt(rest) if i == j else rest / factor[j, j]
    return True


def cholesky(source: Pointer, result: Pointer, count: int, n: int, blas: int) -> None:
    matrices, factors = carray(source, (count, n, n)), carray(result, (count, n, n))
    for each in range(count):
        factor = factors[each]
        valid = _copy_lower(matrices[each], factor, n)
        if valid and n <= _SMALL:
            valid = _factor_in_place(factor, n)
        elif valid:
            valid = fortran_call(blas, POTRF, (UPPER, n, factor, n, 0)) == 0
        if not valid:
            for at in range(each * n * n, (each + 1) * n * n):
                result[at] = math.nan


@jit
def _substitute(factor: Any, rows: Any, solved: Any, transposed: bool, blas: int) -> None:
    count, n = rows.shape
    valid = True
    for i in range(n):
        valid &= factor[i, i] > 0
    for row in range(count):
        for i in range(n):
            solved[row, i] = rows[row, i] if valid else math.nan
    if n > _SMALL and count > 2:
        form = PLAIN if transposed else TRANSPOSED
        fortran_call(blas, TRSM, (LEFT, UPPER, form, PLAIN, n, count, 1.0, factor, n, solved, n))
    elif transposed:
        for i in range(n - 1, -1, -1):
            reciprocal = 1 / factor[i, i]
            for row in range(count):
                known = solved[row, i] * reciprocal
                solved[row, i] = known
                for k in range(i):
                    solved[row, k] -= known * factor[i, k]
    else:
        for i in range(n):
            reciprocal = 1 / factor[i, i]
            for row in range(count):
                rest = solved[row, i]
                for k in range(i):
                    rest -= factor[i, k] * solved[row, k]
                solved[row, i] = rest * reciprocal


def solve(
    factor: Pointer, source: Pointer, result: Pointer, count: int, n: int, rows: int, transposed: int, blas: int
) -> None:
    factors = carray(factor, (count, n, n))
    sources, results = carray(source, (count, rows, n)), carray(result, (count, rows, n))
    for each in range(count):
        _substitute(factors[each], sources[each], results[each], transposed == 1, blas)


def inverse_from_factor(source: Pointer, result: Pointer, count: int, n: int, blas: int) -> None:
    for at in range(count * n * n):
        result[at] = source[at]
    inverses = carray(result, (count, n, n))
    for each in range(count):
        inverse = inverses[each]
        fortran_call(blas, POTRI, (UPPER, n, inverse, n, 0))
        for i in range(n):
            for j in range(i):
                inverse[j, i] = inverse[i, j]
