"""Replaces each running sum and recurrence of latent parameters by a new unknown array, and an equation for it.

An element of a running sum depends on all that came before, but its equation involves only its neighbour.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Integers, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import (
    Coordinate,
    Node,
    Scattered,
    Stride,
    constant,
    dependents,
    filled,
    make,
    placeholder,
    substitute,
    topological,
)
from drawbridge.samplers.compiler.indexing import Assemble, Take, assemble, broadcast_to, concatenate, take
from drawbridge.samplers.compiler.linear_algebra import DataProduct, RoutineOutput
from drawbridge.samplers.compiler.loops import Loop, LoopState, body_nodes
from drawbridge.samplers.compiler.reductions import Reduce, reduce_sum


class NotGaussian(Exception):
    """The model is not provably Gaussian in these parameters, or not in a form that a filter can take."""


class Equation(NamedTuple):
    """`residual` is zero. Each of its elements defines the element of `unknown` at the same place in `positions`."""

    residual: Node
    unknown: Node
    positions: Integers


class Unrolling:
    def __init__(self, latents: Iterable[Node]) -> None:
        self.unknowns = list(latents)
        """The latent parameters, then the new arrays."""
        self.equations: list[Equation] = []
        self._done = {node: node for node in self.unknowns}
        self._varying = set(self.unknowns)
        self._loops: dict[tuple[Loop, tuple[Node, ...]], list[Node]] = {}

    def of(self, root: Node) -> Node:
        """`root` over `unknowns`, with no running sum, recurrence or matrix product of them left."""
        for node in topological([root], self._done):
            if self._varying.isdisjoint(node.arguments):
                self._done[node] = node
            else:
                self._varying.add(node)
                self._done[node] = self._rebuilt(node, [self._done[argument] for argument in node.arguments])
        return self._done[root]

    def _rebuilt(self, node: Node, arguments: list[Node]) -> Node:
        operation = node.operation
        if isinstance(operation, LoopState):
            key = (operation.loop, node.arguments)
            if key not in self._loops:
                self._loops[key] = self._recurrence(operation.loop, arguments)
            return self._loops[key][operation.output]
        routine = operation.routine.name if isinstance(operation, RoutineOutput) else None
        if routine == "running_sum":
            sums = self._unknown(node.shape)
            before = concatenate([filled((*node.shape[:-1], 1), 0), sums[..., :-1]], -1)
            self.equations.append(Equation(sums - before - arguments[0], sums, np.arange(node.size)))
            return sums
        if routine == "matrix_product":
            return reduce_sum(arguments[0][..., None] * arguments[1], -2)
        return operation.build(node.shape, *arguments)

    def _unknown(self, shape: Shape) -> Node:
        self.unknowns.append(placeholder("state", shape))
        return self.unknowns[-1]

    def _recurrence(self, loop: Loop, arguments: Sequence[Node]) -> list[Node]:
        """The final states. Each row is written once and read only later, so every step can read the final ones."""
        if loop.accumulates:
            raise NotGaussian
        outer = dependents(topological(arguments), self.unknowns)
        inner = [*loop.states, *loop.captures]
        varying = {each for each, argument in zip(inner, arguments, strict=True) if argument in outer}
        body = topological(body_nodes(loop.updates))
        for _ in loop.states:
            varying = dependents(body, varying)
            varying |= {loop.states[state] for state, part in loop.updates if part.value in varying}

        steps = _Steps(loop)
        places = [(loop.states[state], *steps.place(part)) for state, part in loop.updates]
        at_zero = tuple(filled(each.shape, 0) if each in outer else each for each in arguments)
        finals, unknowns = [], {}
        for output, (state, initial) in enumerate(zip(loop.states, arguments, strict=False)):
            if state not in varying:  # Such as a variance, whose recurrence happens to share the loop.
                finals.append(make(LoopState(loop, output), at_zero, state.shape))
                continue
            writes = assemble(
                state.shape, [Scattered(constant(1), domain, at) for own, domain, at in places if own is state]
            )
            if writes.value is None or writes.value.max() > 1:
                raise NotGaussian
            unknowns[state] = self._unknown(state.shape)
            finals.append(ew.where(writes, unknowns[state], initial))

        closed = dict(zip(inner, [*finals, *arguments[len(finals) :]], strict=True))
        for (state, domain, coordinates), (_, part) in zip(places, loop.updates, strict=True):
            if state in unknowns:
                (value,) = substitute([steps.of(part.value, len(part.domain))], closed)
                positions = take(constant(np.arange(state.size).reshape(state.shape)), domain, coordinates).value
                residual = take(unknowns[state], domain, coordinates) - value
                self.equations.append(Equation(residual, unknowns[state], np.ravel(np.asarray(positions, np.int64))))
        return finals


class _Steps:
    """A loop's body at all of its steps at once, along a new first axis."""

    def __init__(self, loop: Loop) -> None:
        self._count = len(loop.steps)
        self._stacked = {loop.counter: constant(np.array(loop.steps))}
        for node in topological(body_nodes(loop.updates)):
            if any(argument in self._stacked for argument in node.arguments):
                self._stacked[node] = broadcast_to(self._stack(node), (self._count, *node.shape))

    def of(self, node: Node, rank: int) -> Node:
        """So that it broadcasts against the steps and `rank` further axes."""
        if node not in self._stacked:
            return node
        return self._stacked[node][(slice(None), *[None] * (rank - node.ndim))]

    def place(self, part: Scattered) -> tuple[Shape, tuple[Coordinate, ...]]:
        coordinates = tuple(
            self.of(each, len(part.domain)) if isinstance(each, Node) else each._replace(axis=each.axis + 1)
            for each in part.coordinates
        )
        return (self._count, *part.domain), coordinates

    def _stack(self, node: Node) -> Node:
        operation, arguments, each_step = node.operation, node.arguments, Stride(0, 1, 0)
        if isinstance(operation, ew.Elementwise):
            return operation(*(self.of(argument, node.ndim) for argument in arguments))
        if isinstance(operation, Take):
            domain, coordinates = self.place(Scattered(node, node.shape, operation.coordinates(node)))
            if arguments[0] in self._stacked:
                return take(self._stacked[arguments[0]], domain, (each_step, *coordinates))
            return take(arguments[0], domain, coordinates)
        if isinstance(operation, Assemble):
            placed = [(part, *self.place(part)) for part in operation.parts(arguments)]
            parts = [
                Scattered(self.of(part.value, len(part.domain)), domain, (each_step, *at))
                for part, domain, at in placed
            ]
            return assemble((self._count, *node.shape), parts)
        if isinstance(operation, Reduce):
            shifted = Reduce(operation.combine, tuple(axis + 1 for axis in operation.axes))
            return make(shifted, (self._stacked[arguments[0]],), (self._count, *node.shape))
        if isinstance(operation, DataProduct) and not operation.transposed:
            return reduce_sum(self.of(arguments[0], 2) * self.of(arguments[1], 2), -1)
        raise NotGaussian
