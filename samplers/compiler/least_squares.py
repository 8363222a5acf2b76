"""Sufficient statistics for a sum of squared residuals that are linear in some of the parameters.

The residual is a sum of data columns times coefficients, each either shared by all rows or constant within groups
of rows. Rotating the rows changes no sum of squares, so each group shrinks to one row per column of the second
kind, and what is left of the others to one triangular factor. That is QR, not the normal equations, so it stays
exact on ill-conditioned data.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.linear_algebra import DataProduct, matmul
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.compiler.rows import Groups, equal_rows, row_data, select_rows

_MOST_COLUMNS = 300
_MOST_GROUP_ROWS = 8
_MOST_PIECES = 2000
_BLOCK_ROWS = 2048


@dataclass
class LinearForm:
    """A vector as the sum of `columns @ coefficient` over `blocks`, and of `column * vector` over `rest`."""

    blocks: dict[Node, Floats] = field(default_factory=dict)
    """Data alone has the coefficient 1."""
    rest: list[tuple[Node, Floats]] = field(default_factory=list)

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
            form.rest.append((factor * broadcast_to(node, vector.shape), scale))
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


def _groups(vectors: list[Node], rows: int) -> Groups | None:
    """Of the rows in which all of `vectors` are bound to be equal."""
    data: dict[Node, None] = {}
    for vector in vectors:
        if (leaves := row_data(vector)) is None:
            return None
        data |= dict.fromkeys(leaves)
    return equal_rows(list(data), rows)


def _by_group(rest: list[tuple[Node, Floats]], groups: Groups, first_rows: Node) -> list[tuple[Node, Floats]]:
    """`rest` with a coefficient for each group, and the columns that are constant within groups merged into one."""
    level, slopes = constant(0), []
    for vector, column in rest:
        coefficient = select_rows(vector, first_rows)
        each = column[groups.first_rows] if column.size > 1 else column
        if column.size == 1 or np.array_equal(each[groups.of_row], column):
            level = level + each * coefficient
        else:
            slopes.append((coefficient, column))
    return slopes if level.is_number(0) else [(level, np.ones(len(groups.of_row))), *slopes]


def _project_out(columns: Floats, groups: Groups) -> Floats:
    """One step of Gram-Schmidt in each group, in place. It returns each column's part along the first."""
    lengths = np.sqrt(groups.sums(columns[0] ** 2))
    unit = columns[0] / np.where(lengths, lengths, 1)[groups.of_row]
    parts = np.array([lengths, *(groups.sums(unit * column) for column in columns[1:])])
    for column, part in zip(columns[1:], parts[1:], strict=True):
        column -= unit * part[groups.of_row]
    columns[0] = 0
    return parts


def sum_of_squares(residual: Node, weights: Floats) -> Node | None:
    """sum(weights * residual^2) on fewer rows, or None where that cannot be had."""
    rows, multipliers = residual.size, []
    if residual.operation is ew.multiply and all(
        each.shape == residual.shape and each.value is None for each in residual.arguments
    ):
        residual, *multipliers = residual.arguments  # As when each group has its own standard deviation.
    with np.errstate(all="ignore"):
        form = linear_form(residual)
    width = sum(coefficient.size for coefficient in form.blocks)
    if not 0 < width <= min(_MOST_COLUMNS, rows // 3) or not (weights >= 0).all():
        return None
    groups, slopes, grouped_columns = None, [], 0
    if form.rest or multipliers:
        if (groups := _groups([*(vector for vector, _ in form.rest), *multipliers], rows)) is None:
            return None
        first_rows = constant(groups.first_rows)
        slopes, multipliers = (
            _by_group(form.rest, groups, first_rows),
            [select_rows(each, first_rows) for each in multipliers],
        )
        grouped_columns = len(slopes) + (width if multipliers else 0)
        if grouped_columns > _MOST_GROUP_ROWS or grouped_columns * first_rows.size > 0.7 * rows:
            return None
    columns = np.vstack([*(column for _, column in slopes), *(block.T for block in form.blocks.values())])
    with np.errstate(all="ignore"):
        columns *= np.sqrt(weights)
        if not np.isfinite(np.einsum("ij,ij", columns, columns)):
            return None

    result = constant(0)
    for pivot in range(grouped_columns):
        assert groups is not None
        parts = np.pad(_project_out(columns[pivot:], groups), ((pivot, 0), (0, 0)))
        row = _combination(form, parts[len(slopes) :].T)
        for (coefficient, _), part in zip(slopes[pivot:], parts[pivot:], strict=False):
            row = row + part * coefficient
        squares = ew.square(math.prod(multipliers, start=row))
        result = result + reduce_sum(ew.where(parts[pivot] > 0, squares, 0.0))
    return result + reduce_sum(ew.square(_combination(form, _triangular_factor(columns[len(slopes) :].T))))
