"""Random draws inside a graph. Compiled code takes them from NumPy's generator, through its C functions."""

import math
from dataclasses import dataclass

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.elementwise import where
from drawbridge.samplers.compiler.graph import Node, Operand, Operation, as_node, constant, make, topological

_LARGEST_COUNT = 1e18


@dataclass(frozen=True, eq=False)
class Random(Operation):
    """One independent draw for each element. Arguments: the clock, then those of NumPy's `random_<name>`."""

    name: str
    foldable = False


def is_random(*nodes: Node) -> bool:
    return not all(node.operation.foldable for node in topological(nodes))


@dataclass(frozen=True)
class Noise:
    """Makes new random arrays of one shape. Where an argument is outside its domain the draw is NaN."""

    shape: Shape
    clock: Node | None = None
    """The counter of the enclosing recurrence, so that each step draws afresh."""

    def reshaped(self, shape: Shape) -> Noise:
        return Noise(shape, self.clock)

    def uniform(self) -> Node:
        """On (0, 1]."""
        return 1 - self._draw("standard_uniform")

    def normal(self) -> Node:
        return self._draw("standard_normal")

    def exponential(self) -> Node:
        return self._draw("standard_exponential")

    def gamma(self, shape: Operand) -> Node:
        shape = as_node(shape)
        return self._checked("standard_gamma", (shape > 0) & (shape < math.inf), shape)

    def beta(self, alpha: Node, beta: Node) -> Node:
        return self._checked("beta", (alpha > 0) & (beta > 0) & (alpha + beta < math.inf), alpha, beta)

    def von_mises(self, concentration: Node) -> Node:
        return self._checked("vonmises", (concentration >= 0) & (concentration < math.inf), constant(0), concentration)

    def poisson(self, rate: Node) -> Node:
        return self._checked("poisson", (rate >= 0) & (rate < _LARGEST_COUNT), rate)

    def binomial(self, n: Node, p: Node) -> Node:
        return self._checked("binomial", (n >= 0) & (n < _LARGEST_COUNT) & (p >= 0) & (p <= 1), p, n)

    def _checked(self, name: str, valid: Node, *arguments: Node) -> Node:
        # NumPy's rejection loops need not end on a bad argument.
        return where(valid, self._draw(name, *(where(valid, argument, 1.0) for argument in arguments)), math.nan)

    def _draw(self, name: str, *arguments: Node) -> Node:
        return make(Random(name), (constant(0) if self.clock is None else self.clock, *arguments), self.shape)
