"""Reads a log density as minus half a weighted sum of squares, plus a rest in which no unknown appears.

It looks at operations alone, so `~ normal`, `logpdf` and a sum of squares that is written by hand all read alike.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, dependents, placeholder, topological
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.reductions import Reduce, reduce_sum
from drawbridge.samplers.posterior.conditionals.forms import linear_places, transposed
from drawbridge.samplers.posterior.latent.equations import NotGaussian

_MOST_VISITS = 2000
"""A sum that reuses its own parts has exponentially many paths. Real densities have a few dozen."""


class Weight(NamedTuple):
    """A product. The data's share is kept apart, since it alone may be zero, which leaves a row out."""

    known: Floats
    """Shaped like what it weighs."""
    factor: Node

    def times(self, node: Node) -> Weight:
        if node.value is not None:
            return Weight(self.known * node.value, self.factor)
        if node.operation is ew.multiply:
            return self.times(node.arguments[0]).times(node.arguments[1])
        if node.operation is ew.negative:
            return Weight(-self.known, self.factor).times(node.arguments[0])
        return Weight(self.known, self.factor * node)


class Square(NamedTuple):
    """Adds `-precision * residual^2 / 2` for each element. No precision is negative."""

    residual: Node
    precision: Weight


class Squares:
    def __init__(self, log_density: Node, weights: Floats, unknowns: Sequence[Node]) -> None:
        """Of the sum of `weights * log_density`. Raises `NotGaussian`."""
        self.squares: list[Square] = []
        self.rest = constant(0)
        self._varying, self._visits = dependents(topological([log_density]), unknowns), 0
        self._add(log_density, Weight(weights, constant(1)))

    def _add(self, node: Node, weight: Weight) -> None:
        self._visits += 1
        if self._visits > _MOST_VISITS:
            raise NotGaussian
        if node.shape != weight.known.shape and weight.factor.size == 1:
            weight = Weight(_summed_to(weight.known, node.shape), reduce_sum(weight.factor))
        operation, arguments = node.operation, node.arguments
        if node not in self._varying:
            self.rest += reduce_sum(ew.weighted(weight.known, weight.factor * node))
        elif operation is ew.add or operation is ew.subtract:
            self._add(arguments[0], weight)
            self._add(arguments[1], weight if operation is ew.add else weight.times(constant(-1)))
        elif (peeled := self._peeled(node)) is not None:
            self._add(peeled[0], weight.times(peeled[1]))
        elif operation is ew.square or operation is ew.multiply:
            self._add_square(arguments[0], arguments[-1], weight)
        elif operation is ew.where:
            self._add_branches(node, weight)
        elif node.shape != weight.known.shape or isinstance(operation, ew.Elementwise):
            raise NotGaussian
        elif (expansion := operation.expand(*arguments)) is not None:
            self._varying = dependents(topological([expansion]), self._varying)
            self._add(expansion, weight)
        else:
            self._add_moved(node, weight)

    def _peeled(self, node: Node) -> tuple[Node, Node] | None:
        """An expression in the unknowns and a multiplier without them, whose product is `node`."""
        operation, arguments = node.operation, node.arguments
        if operation is ew.negative or operation is ew.copy:
            return arguments[0], constant(-1 if operation is ew.negative else 1)
        if operation in (ew.multiply, ew.divide) and arguments[1] not in self._varying:
            return arguments[0], arguments[1] if operation is ew.multiply else 1 / arguments[1]
        if operation is ew.multiply and arguments[0] not in self._varying:
            return arguments[1], arguments[0]
        return None

    def _bare(self, node: Node) -> tuple[Node, list[Node]]:
        multipliers = []
        while (peeled := self._peeled(node)) is not None:
            node = peeled[0]
            multipliers.append(peeled[1])
        return node, multipliers

    def _add_square(self, left: Node, right: Node, weight: Weight) -> None:
        (residual, first), (other, second) = self._bare(left), self._bare(right)
        if residual is not other:
            raise NotGaussian
        for multiplier in map(ew.square, first) if left is right else (*first, *second):
            weight = weight.times(multiplier)
        if interval(weight.factor)[1] <= 0:
            weight = Weight(-weight.known, -weight.factor)
        if interval(weight.factor)[0] < 0 or not (weight.known <= 0).all():
            raise NotGaussian
        self.squares.append(Square(broadcast_to(residual, weight.known.shape), weight.times(constant(-2))))

    def _add_branches(self, node: Node, weight: Weight) -> None:
        condition, chosen, other = node.arguments
        if condition.value is not None:
            self._add(chosen, weight.times(ew.not_equal(condition, 0)))
            self._add(other, weight.times(ew.equal(condition, 0)))
        elif condition not in self._varying and other.value is not None and not (other.value > -math.inf).any():
            # This is how `logpdf` guards its arguments.
            self.rest += reduce_sum(ew.weighted(weight.known != 0, ew.where(condition, 0.0, -math.inf)))
            self._add(chosen, weight)
        else:
            raise NotGaussian

    def _add_moved(self, node: Node, weight: Weight) -> None:
        """Carries the weight back through a sum, a lookup or another linear operation."""
        operation, factor = node.operation, weight.factor
        places = [place for place, argument in enumerate(node.arguments) if argument.value is None]
        linear = next((each for each in linear_places(node) if set(places) <= set(each)), None)
        if linear is None or (factor.size > 1 and not isinstance(operation, Reduce)):
            raise NotGaussian
        if factor.size > 1:
            (spread,) = operation.pull_back(node, broadcast_to(factor, node.shape), [True])
            assert isinstance(spread, Node)
            factor = spread
        elif factor.shape:
            factor = reduce_sum(factor)
        stand_ins = {place: placeholder("part", node.arguments[place].shape) for place in linear}
        rebuilt = operation.build(node.shape, *(stand_ins.get(at, each) for at, each in enumerate(node.arguments)))
        shares = transposed(rebuilt, constant(weight.known), list(stand_ins.values()))
        for place, share in zip(linear, shares, strict=True):
            argument = node.arguments[place]
            self._add(argument, Weight(np.broadcast_to(np.asarray(share.value), argument.shape), factor))


def _summed_to(weights: Floats, shape: Shape) -> Floats:
    padded = (1,) * (weights.ndim - len(shape)) + shape
    return np.asarray(weights.sum(tuple(axis for axis, length in enumerate(padded) if length == 1))).reshape(shape)
