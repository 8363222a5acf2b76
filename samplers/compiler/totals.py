"""Summing a log density over its rows, with as little work in the row loop as its structure allows.

What is the same in every row leaves the loop. Squared residuals shrink to sufficient statistics, repeated rows to
one with a weight, and a costly branch is computed only on the rows that take it. Rows that look up a large
array are sorted.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.least_squares import sum_of_squares
from drawbridge.samplers.compiler.reductions import reduce_sum, split_factor
from drawbridge.samplers.compiler.rows import (
    Groups,
    cache_friendly_order,
    equal_rows,
    row_data,
    row_graph,
    rows_constant,
    select_rows,
)

_FEW_ROWS = 24
"""Up to here, nothing is gained by having fewer."""
_DEEPEST_SPLIT = 10
_CHEAP = (ew.add, ew.subtract, ew.negative, ew.multiply, ew.square, ew.where, ew.weighted, ew.absolute)
_ONE = np.ones(())


def total(node: Node, shape: Shape, weights: Node | None = None) -> Node:
    """The sum of `weights * node`, broadcast over `shape`. A row of zero weight is left out, whatever it holds."""
    values = _ONE if weights is None else np.asarray(weights.value)
    if node.ndim == len(shape) == 1 and (order := cache_friendly_order(node)) is not None:
        node, values = select_rows(node, constant(order)), values[order] if values.size > 1 else values
    return _Summation().of(node, shape, values, _DEEPEST_SPLIT)


def _summed_to(weights: Floats, shape: Shape, target: Shape) -> Floats:
    """`weights`, broadcast over `shape`, summed over the axes that `target` lacks."""
    if not weights.shape:
        return weights * (math.prod(shape) // math.prod(target))
    padded = (1,) * (len(shape) - len(target)) + target
    axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
    return np.asarray(np.broadcast_to(weights, shape).sum(axes)).reshape(target)


class _Summation:
    def __init__(self) -> None:
        self.groups: dict[frozenset[Node], Groups | None] = {}
        self.selections: dict[bytes, Node] = {}

    def of(self, node: Node, shape: Shape, weights: Floats, depth: int) -> Node:
        if 0 in shape:
            return constant(0)
        weights = _summed_to(weights, shape, node.shape)
        if node.shape and node.value is None and depth:
            split = self._split(node, weights, depth - 1)
            if split is not None:
                return split
            if (
                node.ndim == 1
                and node.size > _FEW_ROWS
                and (fewer := self._on_fewer_rows(node, weights, depth - 1)) is not None
            ):
                return fewer
        return reduce_sum(ew.weighted(weights, node)) if weights.shape else ew.weighted(weights, reduce_sum(node))

    def _split(self, node: Node, weights: Floats, depth: int) -> Node | None:
        """Take the sum through a linear operation."""
        operation, arguments, shape = node.operation, node.arguments, node.shape
        if operation is ew.add or operation is ew.subtract:
            return operation.build((), *(self.of(each, shape, weights, depth) for each in arguments))
        factor, array = split_factor(node)
        if array is not node:
            return factor * self.of(array, shape, weights, depth)
        if operation is ew.weighted and not arguments[0].shape:
            return ew.weighted(arguments[0], self.of(arguments[1], shape, weights, depth))
        if operation is ew.multiply or operation is ew.weighted:
            for known, other in (arguments, arguments[::-1])[: 1 if operation is ew.weighted else 2]:
                # A zero that multiplies NaN must stay NaN. The other side stays whole: its parts share a loop anyway.
                if (
                    known.value is not None
                    and np.isfinite(known.value).all()
                    and (operation is ew.weighted or known.value.all())
                ):
                    return self._whole(other, shape, weights * known.value)
        return None

    def _whole(self, node: Node, shape: Shape, weights: Floats) -> Node:
        weights = _summed_to(weights, shape, node.shape)
        merged = self._repeats_merged(node, weights) if node.ndim == 1 and node.size > _FEW_ROWS else None
        return self.of(node, node.shape, weights, 0) if merged is None else merged

    def _on_fewer_rows(self, node: Node, weights: Floats, depth: int) -> Node | None:
        if node.operation is ew.square and (squares := self._squares(node.arguments[0], weights)) is not None:
            return squares
        if node.operation is ew.where and (branches := self._branches(node, weights, depth)) is not None:
            return branches
        return self._repeats_merged(node, weights)

    def _squares(self, residual: Node, weights: Floats) -> Node | None:
        factor, array = split_factor(residual)
        if array.operation is ew.multiply and (known := array.arguments[1].value) is not None:
            array, weights = array.arguments[0], weights * known**2
        squares = sum_of_squares(array, weights) if array.shape == residual.shape else None
        return None if squares is None else ew.square(factor) * squares

    def _branches(self, node: Node, weights: Floats, depth: int) -> Node | None:
        mask, *branches = node.arguments
        if mask.value is None or mask.shape != node.shape:
            return None
        first, second = (set(row_graph(branch)) if branch.shape == node.shape else set() for branch in branches)
        if not any(
            isinstance(each.operation, ew.Elementwise) and each.operation not in _CHEAP for each in first ^ second
        ):
            return None
        result = constant(0)
        for branch, rows in zip(branches, (np.flatnonzero(mask.value), np.flatnonzero(mask.value == 0)), strict=True):
            chosen = select_rows(branch, rows_constant(rows, self.selections)) if branch.shape == node.shape else branch
            result = result + self.of(chosen, rows.shape, weights[rows] if weights.shape else weights, depth)
        return result

    def _repeats_merged(self, node: Node, weights: Floats) -> Node | None:
        data = row_data(node)
        if data is None:
            return None
        if frozenset(data) not in self.groups:
            self.groups[frozenset(data)] = equal_rows(data, node.size)
        groups = self.groups[frozenset(data)]
        if groups is None:
            return None
        distinct = select_rows(node, rows_constant(groups.first_rows, self.selections))
        return reduce_sum(ew.weighted(groups.sums(np.broadcast_to(weights, node.shape)), distinct))
