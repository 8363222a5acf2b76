"""A finished run's draws, by name and as values of any expression in the model's parameters."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import Chain, Watch, evaluate_at
from drawbridge.samplers.compiler.graph import Node, evaluator, topological
from drawbridge.samplers.compiler.loops import LoopState
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.draws import DrawSource, Variable, column_ranges
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan

MOST_VALUES = 1 << 23
"""Of the parameters' draws in memory at once, 64 MB. Past it they are thinned evenly."""
LEAST_DRAWS = 40


class RunEstimates:
    """It serves as a family's `Estimates`. Every name is given at the same draws, so they can be combined."""

    def __init__(self, plan: Plan, store: DrawSource, draws: int, monitor: Monitor) -> None:
        self.plan, self.store, self.draws, self.monitor = plan, store, draws, monitor
        self._stored = {variable.name: (variable, columns) for variable, columns in column_ranges(plan.variables)}
        self._parameters = [columns for variable, columns in self._stored.values() if variable.role == "parameter"]
        self._width = sum(map(len, self._parameters))
        self._step = math.ceil(draws * plan.job.sampler.chains / max(MOST_VALUES // max(self._width, 1), LEAST_DRAWS))

    @cached_property
    def points(self) -> Floats:
        """The parameters, shaped (draw, column), chain after chain."""
        kept = []
        for chain in range(self.plan.job.sampler.chains):
            done = 0
            for block in self.store.read_blocks(chain):
                kept.append(block[-done % self._step :: self._step, : self._width].copy())
                done += len(block)
        return np.concatenate(kept)

    def __getitem__(self, name: str) -> Floats:
        if name not in self._stored:
            return self.evaluate([self.plan.model.names[name].node], self.points)[0]
        variable, columns = self._stored[name]
        values = self.store.read_columns(columns.start, columns.stop)[..., :: self._step]
        return values.reshape(variable.size, -1).T.reshape(-1, *variable.shape)

    def labels(self, name: str) -> tuple[str, ...]:
        value = self.plan.model.names[name]
        return value.labels[0] or tuple(map(str, range(value.shape[0])))

    def element_names(self, name: str) -> list[str]:
        value = self.plan.model.names[name]
        return Variable(name, value.shape, "derived", value.labels).element_names()

    def evaluate_few(self, nodes: Sequence[Node], count: int) -> list[Floats]:
        """Each node at a few draws that lie far apart. NumPy is quicker for so few than compiling, except on loops."""
        chains, points = self.plan.job.sampler.chains, []
        for number in range(count):
            wanted = (1 + number // chains) * self.draws // 20  # Early ones, so that little is read.
            for block in self.store.read_blocks(number % chains):
                if wanted < len(block):
                    points.append(block[wanted, : self._width].copy())
                    break
                wanted -= len(block)
        if any(isinstance(node.operation, LoopState) or not node.operation.foldable for node in topological(nodes)):
            return self.evaluate(nodes, np.array(points))
        run, places = evaluator(nodes), list(zip(self.plan.nodes, self._parameters, strict=False))
        values = [run({node: point[at.start : at.stop].reshape(node.shape) for node, at in places}) for point in points]
        return [np.array([np.broadcast_to(each[at], node.shape) for each in values]) for at, node in enumerate(nodes)]

    def evaluate(self, nodes: Sequence[Node], points: Floats) -> list[Floats]:
        """Each node at each point, shaped (point, ...its own shape). Random draws follow the job's seed."""
        function = compile_function(self.plan.nodes[: len(self._parameters)], None, nodes, len(points))
        worker = Chain(np.random.SeedSequence(self.plan.job.seed), Watch(self.monitor, None))
        values = evaluate_at(Walker(worker.bind(function, True), worker.stream, self._width, self._width), points)[1]
        parts = np.split(values, np.cumsum([node.size for node in nodes])[:-1], axis=1)
        return [part.reshape(len(points), *node.shape) for part, node in zip(parts, nodes, strict=True)]
