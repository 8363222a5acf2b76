"""The solution of a differential equation, as an operation. `routines.runge_kutta` has the method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.gradient import backpropagate, combine
from drawbridge.samplers.compiler.graph import (
    GraphError,
    Node,
    constant,
    filled,
    placeholder,
    reserve,
    spend,
    topological,
)
from drawbridge.samplers.compiler.indexing import broadcast_to, concatenate, flatten
from drawbridge.samplers.compiler.linear_algebra import ArrayRoutine, Callback, RoutineOutput
from drawbridge.samplers.compiler.loops import close_over

_STEPS_PER_STOP = 10
"""What each stop adds to the limit on steps. A stop is a time at which a step must end."""
_MOST_TIMES_AS_STOPS = 200
"""Steps end at the times, so that none leaps over what happens between them. Of more, the rest are interpolated."""
_SOLVER = "solve_ode"
_STAGES = 7
_USUAL_STEPS = 60
"""Besides one for each stop. It only estimates the cost of a call."""


@dataclass(frozen=True)
class _System:
    """`slope` is closed: its only inputs are `time`, `state` and `captures`, which stand for outer nodes."""

    time: Node
    state: Node
    captures: Sequence[Node]
    slope: Node
    times: int
    stops: int
    switches: int
    most_steps: int

    @property
    def constants(self) -> int:
        return sum(each.size for each in self.captures)

    @property
    def sizes(self) -> list[int]:
        return [self.state.size, self.switches, self.constants, self.times]

    @property
    def point(self) -> Shape:
        return (1 + 2 * self.state.size + self.constants,)

    @property
    def slope_calls(self) -> int:
        return _STAGES * (_USUAL_STEPS + self.stops)

    @property
    def callback(self) -> Callback:
        return Callback([self.time, self.state, *self.captures], [self.slope], self.slope_calls)

    def cost(self, size: int, *others: int) -> int:
        """A stage waits for the one before it, for about 10 ns. Interpolating an element takes about 2 ns."""
        return self.slope_calls * (500 + 50 * size) + 100 * size * self.times

    @cached_property
    def solver(self) -> ArrayRoutine:
        size, steps = self.state.size, self.most_steps
        tape = (1 + (steps + 1) * (2 + (_STAGES - 1) * size) + size,)
        if tape[0] > limits.MAX_ARRAY_ELEMENTS:
            raise GraphError(
                f"a state of {size:,} elements, kept for up to {steps:,} steps, "
                f"is past the limit of {limits.MAX_ARRAY_ELEMENTS:,} elements"
            )
        shapes = [(self.times, *self.state.shape), tape, (), self.point, (_STAGES, size)]
        sizes = [*self.sizes, self.stops, steps]
        return ArrayRoutine(
            _SOLVER, self.integrate, lambda *_: shapes, lambda *_: sizes, self.cost, self.adjoints, [self.callback]
        )

    @cached_property
    def adjoint_solver(self) -> ArrayRoutine:
        weights, inputs = placeholder("weights", self.state.shape), [self.state, *self.captures]
        shares = backpropagate([(self.slope, weights)], inputs)
        pulled = [broadcast_to(combine(shares[each], each.shape), each.shape) for each in inputs]
        callbacks = [self.callback, Callback([self.time, *inputs, weights], pulled, self.slope_calls)]
        shapes = [self.state.shape, (), (self.switches,), (max(self.constants, 1),)]
        shapes += [self.point, (_STAGES + 1, self.state.size), (_STAGES, self.state.size + self.constants)]
        return ArrayRoutine("ode_adjoint", None, lambda *_: shapes, lambda *_: self.sizes, self.cost, None, callbacks)

    def adjoints(self, adjoint: Node, states: Node, *arguments: Node) -> list[Node | None]:
        given = (adjoint, self.solver(*arguments, output=1), *arguments[2:5])
        return [*(self.adjoint_solver(*given, output=output) for output in range(4)), None, None, None]

    def integrate(self, *values: Floats) -> Floats:
        """The twin. NumPy would take a thousand times as long, so even an equation of data alone is compiled."""
        from drawbridge.samplers.compiler.native import compile_function  # Checking needs LLVM for nothing else.

        inputs = [placeholder("argument", np.shape(each)) for each in values]
        states = self.solver(*inputs)
        function = compile_function(inputs, None, [states], calls=1)
        worst = function.cost * self.most_steps // (_USUAL_STEPS + self.stops)
        spend("multiplications in differential equations of data", worst, limits.MAX_FOLDED_MULTIPLICATIONS)
        return function(np.concatenate([np.ravel(each) for each in values]))[1].reshape(states.shape)


def solve_ode(
    time: Node,
    state: Node,
    slope: Node,
    start: Node,
    t0: Node,
    times: Floats,
    jumps: Sequence[Node],
    tolerance: float,
    max_steps: int,
) -> Node:
    """The state at each of `times`, in any order. Until `t0` it is `start`, and it is NaN where the solver gave up.

    `slope` reads the inputs `time` and `state`, and any outer node. `jumps` are times at which it is not smooth.
    """
    if not times.size:
        return filled((0, *state.shape), 0)
    known = np.concatenate([np.empty(0), *(each.value.ravel() for each in jumps if each.value is not None)])
    distinct, positions = np.unique(times, return_inverse=True)
    spaced = distinct[:: -math.ceil(len(distinct) / _MOST_TIMES_AS_STOPS)]
    stops = np.union1d(spaced, known[np.isfinite(known) & (known < distinct[-1])])
    reserve(stops.shape, folded=True)
    switches = _packed([each for each in jumps if each.value is None])
    (closed,), captured = close_over([slope], [time, state])
    most_steps = max_steps + _STEPS_PER_STOP * len(stops)
    system = _System(time, state, list(captured.values()), closed, len(distinct), len(stops), switches.size, most_steps)
    settings = constant(distinct), constant(stops), constant(tolerance)
    states = system.solver(start, t0, switches, _packed(list(captured)), *settings)
    return states if np.array_equal(distinct, times) else states[constant(positions)]


class Solution(NamedTuple):
    times: Floats
    states: Node
    steps: Node
    """How many were taken, of `most_steps`."""
    most_steps: int


def solutions_in(*roots: Node) -> Iterator[Solution]:
    """Those of the differential equations that some nodes are computed from."""
    for node in topological(roots):
        if isinstance(node.operation, RoutineOutput) and (solver := node.operation.routine).name == _SOLVER:
            times, most_steps = np.asarray(node.arguments[4].value), solver.sizes()[-1]
            yield Solution(times, node, solver(*node.arguments, output=2), most_steps)


def _packed(nodes: Sequence[Node]) -> Node:
    """One vector, which is never empty. As a time, the NaN that stands for none is never reached."""
    return concatenate([flatten(each) for each in nodes]) if nodes else constant([np.nan])
