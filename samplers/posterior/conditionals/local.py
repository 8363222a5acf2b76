"""The log conditional density of every site of a parameter at once, from only the rows that touch it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Integers, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, Scattered, constant, dependents, topological
from drawbridge.samplers.compiler.indexing import assemble, broadcast_to
from drawbridge.samplers.compiler.reductions import Reduce, reduce_sum
from drawbridge.samplers.posterior.conditionals.footprint import NONE, colouring, footprints
from drawbridge.samplers.posterior.space import Block


@dataclass(frozen=True)
class Conditional:
    """A site is one coordinate, or one vector of counts whose sum is fixed.

    Up to a constant, its log conditional density is `shared` plus its element of `own`. Sites of one colour may all
    be changed at once without affecting one another's.
    """

    block: Block
    shared: Node
    own: Node
    colours: Integers

    @property
    def site_length(self) -> int:
        return self.block.coordinates.size // self.own.size


def conditional(block: Block, log_density: Node) -> Conditional:
    """`log_density` is a number over the space's inputs."""
    source, parameter = block.coordinates, block.parameter
    shape = parameter.prior.shape if parameter.is_discrete else source.shape
    count = math.prod(shape)
    pieces = list(_summands(log_density, dependents(topological([log_density]), [source])))
    prints: list[Integers | None] = [None] * len(pieces)
    if count > 1:
        sites = np.arange(source.size).reshape(source.shape) // (source.size // count)
        prints = footprints([factor * array for factor, array in pieces], source, sites)

    shared, own = constant(0), constant(0)
    for (factor, array), lists in zip(pieces, prints, strict=True):
        if lists is None:
            shared = shared + factor * reduce_sum(array)
        else:
            own = own + _by_site(factor * array, lists, shape)
    return Conditional(block, shared, broadcast_to(own, shape), colouring(count, prints))


def _summands(total: Node, touched: set[Node]) -> Iterator[tuple[Node, Node]]:
    """Pairs of a number and an array. The sum of their products is `total`, less what is not `touched`."""
    pending = [(constant(1), total)]
    while pending:
        factor, node = pending.pop()
        operation, arguments = node.operation, node.arguments
        if node not in touched:
            continue
        free = [each for each in arguments if each not in touched and not each.shape]
        if operation in (ew.add, ew.subtract) and all(
            each.shape == node.shape for each in arguments if each in touched
        ):
            pending += [(factor, arguments[0]), (factor if operation is ew.add else -factor, arguments[1])]
        elif operation is ew.negative:
            pending.append((-factor, arguments[0]))
        elif operation is ew.multiply and free:
            pending.append((factor * free[0], next(each for each in arguments if each in touched)))
        elif isinstance(operation, Reduce) and operation.combine == "sum":
            pending.append((factor, arguments[0]))
        else:
            yield factor, node


def _by_site(rows: Node, lists: Integers, shape: Shape) -> Node:
    """For each site, the sum of the rows that list it."""
    result, identity = constant(0), np.arange(math.prod(shape)).reshape(shape)
    for column in np.moveaxis(lists, -1, 0):
        leading = column[(..., *[0] * (column.ndim - len(shape)))]
        trailing = range(leading.ndim, column.ndim)
        if np.array_equal(leading, identity) and (column == np.expand_dims(leading, tuple(trailing))).all():
            result = result + reduce_sum(rows, trailing)
        else:
            coordinates = tuple(map(constant, np.unravel_index(np.maximum(column, 0), shape)))
            value = ew.where(constant(column != NONE), rows, 0.0)
            result = result + assemble(shape, [Scattered(value, rows.shape, coordinates)])
    return result
