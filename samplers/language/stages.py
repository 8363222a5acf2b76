"""The statements of a recurrence that share one loop, and the value of an index at each of its steps."""

from dataclasses import dataclass, field

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.elementwise import Elementwise
from drawbridge.samplers.compiler.graph import Node, reserve, topological
from drawbridge.samplers.compiler.indexing import Take
from drawbridge.samplers.language.syntax import Statement


@dataclass(eq=False)
class Stage:
    """Statements that run together: over one range, or just once."""

    steps: range | None
    counter: Node
    rows: dict[Statement, Node] = field(default_factory=dict)
    """Which rows each statement writes, as a function of the counter."""

    def tabulate(self, node: Node) -> Floats | None:
        """The values of an index at every step, along a new first axis. None if it depends on a parameter."""
        if node.value is not None or self.steps is None:
            return node.value
        reserve((len(self.steps), *node.shape), folded=False)
        order = topological([node])
        trailing = (1,) * max(each.ndim for each in order if each.value is None)
        counts = np.arange(self.steps.start, self.steps.stop, self.steps.step, dtype=float)
        values: dict[Node, Floats] = {self.counter: counts.reshape(-1, *trailing)}
        for each in order:
            operation = each.operation
            if each.value is not None:
                values[each] = each.value
            elif isinstance(operation, Elementwise):
                with np.errstate(all="ignore"):
                    values[each] = np.asarray(
                        operation.fold((), *(values[argument] for argument in each.arguments)), float
                    )
            elif isinstance(operation, Take) and each.arguments[0].value is not None:
                base, *indices = (values[argument] for argument in each.arguments)
                values[each] = base[operation.access.positions(iter(indices))]
            elif each is not self.counter:
                return None
        padded = (len(self.steps), *trailing[node.ndim :], *node.shape)
        return np.broadcast_to(values[node], padded).reshape(len(self.steps), *node.shape)

    def by_step(self, node: Node) -> Integers | None:
        """Whole numbers, shaped (step, element)."""
        known = self.tabulate(node)
        if known is None:
            return None
        count = len(self.steps or [0])
        return np.broadcast_to(known, (count, *node.shape)).reshape(count, -1).astype(np.int64)
