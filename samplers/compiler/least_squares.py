"""Sufficient statistics for a sum of squared residuals that are linear in some of the parameters.

With residual = columns @ coefficients + rest, and `rest` constant within groups of rows, the sum splits into one
row for each group's means and a triangular factor for what varies within groups. The factor comes from QR, not
from the normal equations, so it stays exact on ill-conditioned data.
"""

from dataclasses import dataclass, field

import numpy as np

from samplers.arrays import Floats
from samplers.compiler import elementwise as ew
from samplers.compiler.graph import Node, constant
from samplers.compiler.linear_algebra import DataProduct, matmul
from samplers.compiler.reductions import reduce_sum
from samplers.compiler.rows import equal_rows, row_data, select_rows

_MOST_COLUMNS = 300
_MOST_PIECES = 2000
_BLOCK_ROWS = 2048


@dataclass
class LinearForm:
    """A vector as the sum of `columns @ coefficient` over `blocks`, plus `rest`."""

    blocks: dict[Node, Floats] = field(default_factory=dict)
    """Data alone has the coefficient 1."""
    rest: Node = field(default_factory=lambda: constant(0))

    def add(self, coefficient: Node, columns: Floats) -> None:
        if (known := coefficient.value) is not None:
            coefficient, columns = constant(1), columns * known
        self.blocks[coefficient] = self.blocks.get(coefficient, 0) + columns


def linear_form(vector: Node) -> LinearForm:
    form, rows = LinearForm(), vector.size
    pending: list[tuple[Node, Node, Floats]] = [(vector, constant(1), np.ones(()))]
    for node, factor, scale in pending:  # Each stands for factor * scale * node. The list grows.
        operation, arguments = node.operation, node.arguments
        splits = len(pending) < _MOST_PIECES
        simple = [each for each in arguments if not each.shape or each.value is not None]
        if node.value is not None:
            form.add(factor, np.broadcast_to(scale * node.value, rows)[:, None])
        elif not node.shape:
            form.add(factor * node, np.broadcast_to(scale, rows)[:, None])
        elif isinstance(operation, DataProduct) and not operation.transposed and node.size == rows:
            form.add(factor * arguments[1], scale[..., None] * np.asarray(arguments[0].value))
        elif splits and operation in (ew.add, ew.subtract, ew.negative):
            signs = (1, 1) if operation is ew.add else (1, -1) if operation is ew.subtract else (-1,)
            pending += [(each, factor, sign * scale) for each, sign in zip(arguments, signs, strict=True)]
        elif splits and operation is ew.multiply and simple:
            other = arguments[1] if simple[0] is arguments[0] else arguments[0]
            known = simple[0].value
            pending.append((other, factor * simple[0], scale) if known is None else (other, factor, scale * known))
        elif splits and operation is ew.divide and arguments[1].value is not None:
            pending.append((arguments[0], factor, scale / arguments[1].value))
        else:
            form.rest = form.rest + factor * (scale * node)
    return form


def _triangular_factor(matrix: Floats) -> Floats:
    """R of the QR decomposition, by blocks of rows that fit in cache."""
    whole = len(matrix) // _BLOCK_ROWS * _BLOCK_ROWS
    if whole > _BLOCK_ROWS:
        factors = np.linalg.qr(matrix[:whole].reshape(-1, _BLOCK_ROWS, matrix.shape[1]), mode="r")
        matrix = np.concatenate([*factors, matrix[whole:]])
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _combination(form: LinearForm, matrix: Floats) -> Node:
    """The form's linear part, with `matrix` in place of its columns."""
    result, start = constant(0), 0
    for coefficient in form.blocks:
        columns = matrix[:, start : start + coefficient.size]
        start += coefficient.size
        if columns.any():
            result = result + (
                matmul(constant(columns), coefficient) if coefficient.shape else coefficient * columns[:, 0]
            )
    return result


def sum_of_squares(residual: Node, weights: Floats) -> Node | None:
    """sum(weights * residual^2) on fewer rows, or None where that cannot be had."""
    with np.errstate(all="ignore"):
        form, rows = linear_form(residual), residual.size
    width = sum(coefficient.size for coefficient in form.blocks)
    if not 0 < width <= min(_MOST_COLUMNS, rows // 3) or not (weights >= 0).all():
        return None
    matrix, weights = np.concatenate(list(form.blocks.values()), axis=1), np.broadcast_to(weights, rows)
    if not (np.isfinite(matrix).all() and np.isfinite(weights).all()):
        return None
    between = constant(0)
    if not form.rest.is_number(0):
        data = row_data(form.rest) if form.rest.shape == residual.shape else None
        groups = None if data is None else equal_rows(data, rows)
        if groups is None:
            return None
        sizes = groups.sums(weights)
        means = (
            np.stack([groups.sums(weights * column) for column in matrix.T], axis=1)
            / np.where(sizes, sizes, 1)[:, None]
        )
        rest = select_rows(form.rest, constant(groups.first_rows))
        between = reduce_sum(ew.weighted(sizes, ew.square(_combination(form, means) + rest)))
        matrix -= means[groups.of_row]
    matrix *= np.sqrt(weights)[:, None]
    return between + reduce_sum(ew.square(_combination(form, _triangular_factor(matrix))))
