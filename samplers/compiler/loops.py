"""Sequential loops, and their reverse sweeps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.elementwise import Elementwise, where
from drawbridge.samplers.compiler.gradient import backpropagate
from drawbridge.samplers.compiler.graph import (
    Node,
    Operation,
    Scattered,
    dependents,
    evaluator,
    filled,
    make,
    placeholder,
    spend,
    substitute,
    topological,
)
from drawbridge.samplers.compiler.indexing import Access, aligned, broadcast_to, take

Update = tuple[int, Scattered]
"""Which state is written, and what goes where."""


@dataclass(frozen=True, eq=False)
class Loop:
    """For each `counter` in `steps`, write `updates` into the `states`.

    The body is closed: its only inputs are `counter`, `states` and `captures`, which stand for outer nodes.
    """

    counter: Node
    steps: range
    states: Sequence[Node]
    captures: Sequence[Node]
    updates: Sequence[Update]
    accumulates: bool
    """Whether an update adds to its place, or replaces it."""


def body_nodes(updates: Sequence[Update]) -> list[Node]:
    """For each update its value, then its index nodes."""
    return [node for _, part in updates for node in (part.value, *part.coordinates) if isinstance(node, Node)]


def with_body(updates: Sequence[Update], nodes: Sequence[Node]) -> list[Update]:
    """`updates` with `nodes` in place of their `body_nodes`."""
    remaining = iter(nodes)
    return [
        (
            state,
            Scattered(next(remaining), domain, tuple(next(remaining) if isinstance(c, Node) else c for c in places)),
        )
        for state, (_, domain, places) in updates
    ]


def whole(value: Node, shape: Shape) -> Scattered:
    return Scattered(value, shape, aligned(shape, shape))


@dataclass(frozen=True)
class LoopState(Operation):
    """One state after the loop. Arguments: every state's initial value, then the captured nodes."""

    loop: Loop
    output: int

    def fold(self, shape: Shape, *values: Floats) -> Floats:
        loop = self.loop
        split = [(state, part.value, *Access.split(part.domain, part.coordinates)) for state, part in loop.updates]
        roots = [node for _, value, _, indices in split for node in (value, *indices)]
        spend("steps in recurrences of data", len(loop.steps) * len(topological(roots)), limits.MAX_FOLDED_STEPS)
        body = evaluator(roots)
        states = [np.array(value) for value in values[: len(loop.states)]]
        inputs = dict(zip([*loop.states, *loop.captures], [*states, *values[len(states) :]], strict=True))
        for step in loop.steps:
            inputs[loop.counter] = np.array(float(step))
            results = iter([result.copy() for result in body(inputs)])
            for state, _, access, _ in split:
                value = np.broadcast_to(next(results), access.domain)
                positions = tuple(np.broadcast_to(axis, access.domain) for axis in access.positions(results))
                if loop.accumulates:
                    np.add.at(states[state], positions, value)
                else:
                    states[state][positions] = value
        return states[self.output]

    def pull_back(self, node: Node, adjoint: Node, wanted: Sequence[bool]) -> list[Node | None]:
        """Each row of a state is written once, so the final states still hold all that each step read."""
        loop, count = self.loop, len(self.loop.states)
        inner = [*loop.states, *loop.captures]
        followed = [position for position in range(len(inner)) if position < count or wanted[position]]
        adjoints = [placeholder("adjoint", inner[position].shape) for position in followed]
        seeds = [
            (value, Scattered(take(adjoints[state], domain, coordinates), domain, aligned(value.shape, domain)))
            for state, (value, domain, coordinates) in loop.updates
        ]
        shares = backpropagate(seeds, [inner[position] for position in followed])
        updates = [
            (slot, share if isinstance(share, Scattered) else whole(share, inner[position].shape))
            for slot, position in enumerate(followed)
            for share in shares[inner[position]]
        ]
        finals = [make(LoopState(loop, state), node.arguments, loop.states[state].shape) for state in range(count)]
        outer = dict(zip(inner, [*finals, *node.arguments[count:]], strict=True))
        initial = [filled(each.shape, 0) for each in adjoints]
        initial[self.output] = broadcast_to(adjoint, node.shape)
        updates = with_body(updates, substitute(body_nodes(updates), outer))
        swept = run_loop(loop.counter, loop.steps[::-1], adjoints, initial, updates, accumulates=True)
        results = dict(zip(followed, swept, strict=True))
        return [results.get(position) for position in range(len(inner))]


def close_over(roots: Sequence[Node], inputs: Sequence[Node]) -> tuple[list[Node], dict[Node, Node]]:
    """`roots` with a stand-in for each part that does not depend on `inputs`, and those stand-ins by their parts."""
    order = topological(roots)
    varying = dependents(order, inputs)
    used = [*roots, *(argument for node in order if node in varying for argument in node.arguments)]
    captured = {node: placeholder("capture", node.shape) for node in used if node not in varying and node.value is None}
    return substitute(roots, captured), captured


def run_loop(
    counter: Node,
    steps: range,
    states: Sequence[Node],
    initial: Sequence[Node],
    updates: Sequence[Update],
    accumulates: bool = False,
) -> list[Node]:
    """The final states. `updates` may use any outer node; what does not vary between steps is computed once."""
    if not steps or not updates:
        return list(initial)
    closed, captured = close_over(body_nodes(updates), [counter, *states])
    loop = Loop(counter, steps, states, list(captured.values()), with_body(updates, closed), accumulates)
    is_random = not all(node.operation.foldable for node in topological(closed))
    final = UnfoldedLoopState if is_random or accumulates else LoopState
    return [make(final(loop, index), (*initial, *captured), state.shape) for index, state in enumerate(states)]


class UnfoldedLoopState(LoopState):
    """Of a loop that draws, or of a reverse sweep: folding that would make compile time grow with its length."""

    foldable = False


def _midpoint(low: Floats, high: Floats) -> Floats:
    def ordinal(bits: np.ndarray) -> np.ndarray:
        return np.asarray(bits ^ ((bits >> 63) & np.iinfo(np.int64).max))

    a, b = (ordinal(np.asarray(end).view(np.int64)) for end in (low, high))
    return ordinal((a & b) + ((a ^ b) >> 1)).view(np.float64)


midpoint = Elementwise("midpoint", _midpoint)
"""The double with as many doubles below it as above it, between two others."""


def bisect(holds: Callable[[Node], Node], low: Node, high: Node, shape: Shape) -> Node:
    """For each element, the least double in (low, high] at which the monotone test `holds`."""
    ends = [placeholder("low", shape), placeholder("high", shape)]
    middle = midpoint(*ends)
    found = holds(middle)
    updates = [(0, whole(where(found, ends[0], middle), shape)), (1, whole(where(found, middle, ends[1]), shape))]
    initial = [broadcast_to(end, shape) for end in (low, high)]
    return run_loop(placeholder("step", ()), range(64), ends, initial, updates)[1]
