"""Fusing a graph into as few loops as its dependencies allow."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.graph import Node, Scattered, topological
from drawbridge.samplers.compiler.indexing import Assemble, Take, is_view
from drawbridge.samplers.compiler.linear_algebra import DataProduct, RoutineOutput
from drawbridge.samplers.compiler.loops import LoopState
from drawbridge.samplers.compiler.reductions import Combine, Reduce


@dataclass(eq=False)
class Write:
    """Put `part` into the array `target`. `columns` first multiplies it by the target's transposed data matrix."""

    target: Node
    part: Scattered
    combine: Combine | Literal["assign", "columns"]


Task = Node | Write


@dataclass
class Step:
    """A loop over `domain` that does `tasks` at each point, or with no domain, one call and its outputs."""

    domain: Shape | None
    tasks: list[Task]


@dataclass
class Schedule:
    steps: list[Step]
    stored: set[Node]
    """The nodes that a later step reads."""
    row_major: set[Node]
    """The nodes that a routine reads."""


def writes_of(node: Node) -> list[Write] | None:
    """How a node is accumulated, or None if its elements are computed one by one."""
    operation = node.operation
    if isinstance(operation, Assemble):
        return [Write(node, part, "sum") for part in operation.parts(node.arguments)]
    if isinstance(operation, Reduce):
        return [Write(node, operation.part(node), operation.combine)]
    if isinstance(operation, DataProduct) and operation.transposed:
        vector = node.arguments[1]
        return [Write(node, Scattered(vector, vector.shape, ()), "columns")]
    return None


def operands(task: Task) -> Iterator[tuple[Node, bool]]:
    """What a task reads, and whether it needs the whole array, as against the element at the same point."""
    if isinstance(task, Write):
        yield from ((node, False) for node in (task.part.value, *task.part.coordinates) if isinstance(node, Node))
    else:
        whole = isinstance(task.operation, DataProduct | RoutineOutput | LoopState)
        looks_up = isinstance(task.operation, Take)
        yield from ((node, whole or (looks_up and not position)) for position, node in enumerate(task.arguments))


def _domain(task: Task) -> Shape | None:
    if isinstance(task, Write):
        return task.part.domain
    return None if isinstance(task.operation, RoutineOutput | LoopState) else task.shape


def schedule(roots: Sequence[Node], final_writes: Sequence[Write] = ()) -> Schedule:
    """List scheduling. The smallest ready domain goes first, so that each long loop waits for all that it can use."""
    producers: dict[Node, Sequence[Task]] = {}
    for node in topological([*roots, *(node for write in final_writes for node, _ in operands(write))]):
        if node.arguments and not (is_view(node) and node.shape):
            producers[node] = writes_of(node) or [node]
    tasks = [*(task for each in producers.values() for task in each), *final_writes]
    domains = {task: _domain(task) for task in tasks}

    waiting = dict.fromkeys(tasks, 0)
    users: dict[Task, list[tuple[Task, bool]]] = defaultdict(list)
    for task in tasks:
        for node, whole in operands(task):
            viewed = is_view(node) and bool(node.shape)
            for producer in producers.get(node.arguments[0] if viewed else node, ()):
                fuses = producer is node and not whole and domains[producer] == domains[task]
                users[producer].append((task, fuses))
                waiting[task] += 1

    ready: dict[Shape | None, list[Task]] = defaultdict(list)
    for task in tasks:
        if not waiting[task]:
            ready[domains[task]].append(task)
    steps: list[Step] = []
    stored = set(roots)
    while ready:
        domain = min(ready, key=lambda shape: (0, 0) if shape is None else (math.prod(shape), len(shape)))
        fused = ready.pop(domain)
        for task in fused:  # It grows as tasks come free.
            for user, fuses in users[task]:
                if fuses:
                    waiting[user] -= 1
                    if not waiting[user]:
                        fused.append(user)
        inside = set(fused)
        for task in fused:
            for user, fuses in users[task]:
                if isinstance(task, Node) and user not in inside:
                    stored.add(task)
                if not fuses:
                    waiting[user] -= 1
                    if not waiting[user]:
                        ready[domains[user]].append(user)
        steps.append(Step(domain, fused))
    row_major = {
        argument for node in producers if isinstance(node.operation, RoutineOutput) for argument in node.arguments
    }
    return Schedule(steps, stored, row_major)
