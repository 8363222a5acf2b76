"""Which numbers a sequential loop keeps in registers, so that a step need not wait for the last one's store."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.backend.schedule import Write
from drawbridge.samplers.compiler.graph import Coordinate, Node, Scattered, placeholder, substitute, topological
from drawbridge.samplers.compiler.indexing import Take, take
from drawbridge.samplers.compiler.loops import Loop, Update, body_nodes, with_body


class Carry(NamedTuple):
    """`held` starts as element `first` of `state`, and after each step is `following`."""

    held: Node
    state: Node
    first: int
    following: Node


def _shift(coordinates: Sequence[Coordinate], loop: Loop, state: Node) -> int | None:
    """The k of `state[counter + k]`, if that is what the coordinates are, and it stays inside the vector."""
    if len(coordinates) != 1 or not isinstance(index := coordinates[0], Node) or index.shape:
        return None
    shift = 0.0
    while index.operation in (ew.add, ew.subtract) and (amount := index.arguments[1].value) is not None:
        index, shift = index.arguments[0], shift + (amount.item() if index.operation is ew.add else -amount.item())
    inside = all(0 <= step + shift < state.size for step in (loop.steps[0], loop.steps[-1]))
    return int(shift) if index is loop.counter and inside else None


def _reads(loop: Loop, updates: Sequence[Update]) -> dict[Node, tuple[int, int]]:
    """Each read of the element that the step before wrote, with its state and that write's shift."""
    written: dict[int, set[int | None]] = defaultdict(set)
    for slot, part in updates:
        written[slot].add(None if part.domain else _shift(part.coordinates, loop, loop.states[slot]))
    found = {}
    for node in topological(body_nodes(updates)):
        if isinstance(node.operation, Take) and not node.shape and (state := node.arguments[0]) in loop.states:
            slot, shift = loop.states.index(state), _shift(node.operation.coordinates(node), loop, state)
            if (
                shift is not None
                and shift + loop.steps.step in written[slot]
                and written[slot].isdisjoint((None, shift))
            ):
                found[node] = slot, shift + loop.steps.step
    return found


def carry_over(loop: Loop, updates: Sequence[Update]) -> tuple[list[Carry], list[Write]]:
    """The registers, and the writes that are left. A state that is one number is stored only after the loop."""
    reads = _reads(loop, updates)
    registers = {place: placeholder("carried", ()) for place in reads.values()}
    updates = with_body(updates, substitute(body_nodes(updates), {node: registers[at] for node, at in reads.items()}))
    in_memory = {slot for slot, part in updates if part.domain}

    writes: list[Write] = []
    carries: dict[Node, Carry] = {}
    last_writes: dict[Node, Write] = {}
    for slot, part in updates:
        state = loop.states[slot]
        shift = _shift(part.coordinates, loop, state)
        if not state.shape and slot not in in_memory:
            held, first, before = state, 0, state
        elif shift is not None and (slot, shift) in registers:
            held, first = registers[slot, shift], loop.steps[0] + shift - loop.steps.step
            before = take(state, (), part.coordinates)
        else:
            writes.append(Write(state, part, "sum" if loop.accumulates else "assign"))
            continue
        before = carries[held].following if held in carries else before
        carries[held] = Carry(held, state, first, before + part.value if loop.accumulates else part.value)
        if state.shape:
            last_writes[held] = Write(state, Scattered(carries[held].following, (), part.coordinates), "assign")
    return list(carries.values()), [*writes, *last_writes.values()]
