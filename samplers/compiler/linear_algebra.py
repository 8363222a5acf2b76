"""Matrix operations, running sums and the hidden Markov likelihood.

Products with a data matrix are fused into the row loops. The rest are routines: calls on whole, contiguous arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.special

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.elementwise import copy, detach, exp, is_finite, log, square, where
from drawbridge.samplers.compiler.graph import (
    GraphError,
    Node,
    Operation,
    broadcast_shapes,
    constant,
    filled,
    make,
    shape_text,
    spend,
)
from drawbridge.samplers.compiler.indexing import broadcast_to, diagonal, is_view, swap_axes
from drawbridge.samplers.compiler.reductions import reduce_max, reduce_sum, split_factor


@dataclass(frozen=True)
class DataProduct(Operation):
    """A constant matrix, or its transpose, times a vector."""

    transposed: bool

    def fold(self, shape: Shape, *values: Floats) -> Floats:
        matrix, vector = values
        return vector @ matrix if self.transposed else matrix @ vector

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Node | None]:
        matrix, vector = node.arguments
        factor, array = split_factor(adjoint)
        opposite = DataProduct(not self.transposed)
        return [None, factor * make(opposite, (matrix, broadcast_to(array, node.shape)), vector.shape)]


class Callback(NamedTuple):
    """A closed graph that a routine calls as a compiled function, about `calls` times."""

    inputs: Sequence[Node]
    outputs: Sequence[Node]
    calls: int


@dataclass(frozen=True, eq=False)
class ArrayRoutine:
    """A function in `routines`. It is passed its arguments, its outputs, then `sizes`."""

    name: str
    twin: Callable[..., Any] | None
    """None for a routine that only serves gradients."""
    shapes: Callable[..., Sequence[Shape]]
    """From the arguments' shapes to the outputs'."""
    sizes: Callable[..., Sequence[int]]
    cost: Callable[..., int]
    """From the sizes, in the units of `NativeFunction.cost`."""
    adjoints: Callable[..., Sequence[Node | None]] | None = None
    """From the first output's adjoint, that output and the arguments, to the arguments' adjoints."""
    callbacks: Sequence[Callback] = ()
    """After `sizes` come their addresses, and the workspace to call them with."""
    skips_gradient: bool = False
    """Whether `sizes` end with one more number, which is 0 if only the first output is wanted."""

    def __call__(self, *arguments: Node, output: int = 0) -> Node:
        shape = self.shapes(*(argument.shape for argument in arguments))[output]
        return RoutineOutput(self, output).build(shape, *arguments)


@dataclass(frozen=True)
class RoutineOutput(Operation):
    routine: ArrayRoutine
    output: int

    def fold(self, shape: Shape, *values: Floats) -> Floats:
        assert self.routine.twin
        assert self.output == 0, "further outputs serve gradients, which constants do not have"
        cost = self.routine.cost(*self.routine.sizes(*map(np.shape, values)))
        spend("multiplications in matrix operations on data", cost, limits.MAX_FOLDED_MULTIPLICATIONS)
        return np.asarray(self.routine.twin(*values))

    def build(self, shape: Shape, *arguments: Node) -> Node:
        return make(self, tuple(copy(node) if is_view(node) else node for node in arguments), shape)

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> Sequence[Node | None]:
        assert self.routine.adjoints is not None
        return self.routine.adjoints(broadcast_to(adjoint, node.shape), node, *node.arguments)


_running_sum: ArrayRoutine = ArrayRoutine(
    "running_sum",
    lambda rows: np.cumsum(rows, axis=-1),
    lambda rows: [rows],
    lambda rows: [int(np.prod(rows[:-1])), rows[-1]],
    lambda rows, length: 32 * rows * length,
    lambda adjoint, out, rows: [_running_sum(adjoint[..., ::-1])[..., ::-1]],
)


def cumsum(array: Node, axis: int = -1) -> Node:
    return swap_axes(_running_sum(swap_axes(array, axis, -1)), axis, -1)


_matrix_product = ArrayRoutine(
    "matrix_product",
    np.matmul,
    lambda left, right: [(left[0], right[1])],
    lambda left, right: [*left, right[1]],
    lambda n, k, m: 2 * n * k * m + 4000,
    lambda adjoint, out, left, right: [matmul(adjoint, swap_axes(right)), matmul(swap_axes(left), adjoint)],
)

_SMALL_FACTOR = 16
"""With a factor of no more elements than this, a product is faster as plain loops than as a call to BLAS."""


def matmul(left: Node, right: Node) -> Node:
    if not left.shape or not right.shape or left.shape[-1] != right.shape[-min(2, right.ndim)]:
        raise GraphError(f"the shapes {shape_text(left.shape)} and {shape_text(right.shape)} do not match for '@'")
    if left.ndim + right.ndim == 3 and left.size and right.size:
        matrix, vector = (left, right) if left.ndim == 2 else (right, left)
        if matrix.value is not None:
            matrix = matrix if left.ndim == 2 else swap_axes(matrix)
            return make(DataProduct(transposed=False), (matrix, vector), matrix.shape[:1])
    if right.ndim == 1:
        return reduce_sum(left * right, -1)
    if left.ndim == 1:
        return reduce_sum(left[:, None] * right, -2)
    if left.ndim == right.ndim == 2 and left.shape[1] > 2 and min(left.size, right.size) > _SMALL_FACTOR:
        return _matrix_product(left, right)
    broadcast_shapes(left.shape[:-2], right.shape[:-2])
    return reduce_sum(left[..., None] * right[..., None, :, :], -2)


def _stack_sizes(matrices: Shape) -> list[int]:
    return [int(np.prod(matrices[:-2])), matrices[-1]]


def _cubic_cost(count: int, n: int) -> int:
    return count * n * n * (n + 100)


def _cholesky_twin(matrices: Floats) -> Floats:
    """NaN unless symmetric and positive definite."""
    scale = np.sqrt(np.abs(np.diagonal(matrices, axis1=-2, axis2=-1)))
    if (np.abs(matrices - matrices.mT) <= SYMMETRY_TOLERANCE * scale[..., None] * scale[..., None, :]).all():
        try:
            return np.linalg.cholesky(matrices).astype(np.float64)
        except np.linalg.LinAlgError:
            pass
    return np.full(matrices.shape, np.nan)


def _lower_triangle(matrices: Node, on_diagonal: float = 1.0) -> Node:
    size = matrices.shape[-1]
    return matrices * (np.tri(size, k=-1) + on_diagonal * np.eye(size))


def _cholesky_adjoints(adjoint: Node, factor: Node, matrices: Node) -> list[Node]:
    """Murray (2016), "Differentiation of the Cholesky decomposition", equation 10."""
    inner = _lower_triangle(matmul(swap_axes(factor), _lower_triangle(adjoint)), on_diagonal=0.5)
    full = _solve_transposed(factor, swap_axes(_solve_transposed(factor, inner)))
    return [0.5 * (full + swap_axes(full))]


SYMMETRY_TOLERANCE = 1e-8
_cholesky = ArrayRoutine(
    "cholesky", _cholesky_twin, lambda matrices: [matrices], _stack_sizes, _cubic_cost, _cholesky_adjoints
)


def cholesky(matrices: Node) -> Node:
    """The lower factor over the last two axes. It is NaN for a matrix that is not symmetric and positive definite."""
    if matrices.ndim < 2 or matrices.shape[-1] != matrices.shape[-2]:
        raise GraphError(f"a square matrix is needed, and this has shape {shape_text(matrices.shape)}")
    return _cholesky(matrices)


def _solve_twin(factor: Floats, rows: Floats, transposed: bool) -> Floats:
    from scipy.linalg import solve_triangular  # Slow to import, and seldom needed.

    if not (np.diagonal(factor, axis1=-2, axis2=-1) > 0).all():
        return np.full(rows.shape, np.nan)
    return np.asarray(
        solve_triangular(factor, rows.mT, trans="T" if transposed else "N", lower=True, check_finite=False)
    ).mT


def _solver(transposed: bool) -> ArrayRoutine:
    def adjoints(adjoint: Node, out: Node, factor: Node, rows: Node) -> list[Node]:
        pulled = (_solve if transposed else _solve_transposed)(factor, adjoint)
        left, right = (out, pulled) if transposed else (pulled, out)
        return [-_lower_triangle(matmul(swap_axes(left), right)), pulled]

    return ArrayRoutine(
        "solve",
        lambda factor, rows: _solve_twin(factor, rows, transposed),
        lambda factor, rows: [rows],
        lambda factor, rows: [*_stack_sizes(factor), rows[-2], int(transposed)],
        lambda count, n, rows, transposed: 8 * count * n * rows * (n + 8),
        adjoints,
    )


_solve, _solve_transposed = _solver(transposed=False), _solver(transposed=True)


def solve_lower(factor: Node, vectors: Node, transposed: bool = False) -> Node:
    """Solve `factor @ x = v`, or its transpose, for each vector `v` along the last axis."""
    routine = _solve_transposed if transposed else _solve
    if factor.ndim == 2 and vectors.ndim == 2:
        if factor.size <= _SMALL_FACTOR < vectors.shape[0]:  # A product runs in SIMD across the vectors.
            return matmul(vectors, routine(factor, constant(np.eye(factor.shape[0]))))
        return routine(factor, vectors)
    batch = broadcast_shapes(factor.shape[:-2], vectors.shape[:-1])
    rows = broadcast_to(vectors, (*batch, vectors.shape[-1]))[..., None, :]
    return routine(broadcast_to(factor, (*batch, *factor.shape[-2:])), rows)[..., 0, :]


inverse_from_factor = ArrayRoutine(
    "inverse_from_factor",
    lambda factor: np.linalg.inv(factor @ factor.mT),
    lambda factor: [factor],
    _stack_sizes,
    _cubic_cost,
)


class _LogDeterminant(Operation):
    def expand(self, *arguments: Node) -> Node:
        return 2 * reduce_sum(log(diagonal(cholesky(arguments[0]))), -1)

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Node]:
        spread = adjoint[..., None, None] if adjoint.shape else adjoint
        return [spread * inverse_from_factor(cholesky(node.arguments[0]))]


class _InverseForm(Operation):
    def expand(self, *arguments: Node) -> Node:
        return reduce_sum(square(solve_lower(cholesky(arguments[0]), arguments[1])), -1)

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Node]:
        factor = cholesky(node.arguments[0])
        solved = solve_lower(factor, solve_lower(factor, node.arguments[1]), transposed=True)
        scaled = (adjoint[..., None] if adjoint.shape else adjoint) * solved
        outer = matmul(swap_axes(scaled), solved) if solved.ndim == 2 else scaled[:, None] * solved
        return [-outer, 2 * scaled]


_LOG_DETERMINANT, _INVERSE_FORM = _LogDeterminant(), _InverseForm()


def log_determinant(matrices: Node) -> Node:
    """Of positive definite matrices. Its gradient costs a quarter of that through the Cholesky factor."""
    return make(_LOG_DETERMINANT, (matrices,), matrices.shape[:-2])


def inverse_form(matrices: Node, vectors: Node) -> Node:
    """v @ inverse(matrix) @ v, for each vector `v` along the last axis."""
    if matrices.ndim == 2 and vectors.ndim <= 2 and matrices.value is None:
        return make(_INVERSE_FORM, (matrices, vectors), vectors.shape[:-1])
    return _INVERSE_FORM.expand(matrices, vectors)


def _hmm_twin(initial: Floats, transition: Floats, log_emissions: Floats, scaled: Floats, shifts: Floats) -> Any:
    spend("steps in recurrences of data", log_emissions.shape[1], limits.MAX_FOLDED_STEPS)
    log_transition = np.log(transition)
    forward = np.log(initial) + log_emissions[:, 0]
    for emission in log_emissions.T[1:]:
        forward = np.logaddexp.reduce(forward[:, None] + log_transition, axis=0) + emission
    return scipy.special.logsumexp(forward)


_hmm: ArrayRoutine = ArrayRoutine(
    "hidden_markov",
    _hmm_twin,
    lambda initial, transition, emissions, scaled, shifts: [(), initial, transition, emissions, (2, *initial)],
    lambda initial, transition, emissions, scaled, shifts: emissions,
    lambda states, steps: 100 * states * states * steps,
    lambda adjoint, out, *arguments: [*(adjoint * _hmm(*arguments, output=k) for k in (1, 2, 3)), None, None],
)


def hmm_marginal(initial: Node, transition: Node, log_emissions: Node) -> Node:
    """The log likelihood of a hidden Markov model. `log_emissions` is time by state."""
    if not log_emissions.size:
        return filled((), 0)
    by_state = swap_axes(log_emissions)
    largest = detach(reduce_max(by_state, 0))
    shifts = where(is_finite(largest), largest, 0.0)
    return _hmm(initial, transition, by_state, exp(detach(by_state) - shifts), shifts)
