"""A linear Gaussian system as a graph operation: its likelihood, and the posterior means of its variables.

Row i says that `offsets[i]` plus a few variables, each times a coefficient, is normal around zero with `variances[i]`.
A coefficient is a constant times one of `factors`, the first of which is 1.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.linear_algebra import ArrayRoutine

_STEP_COST, _ROW_COST, _ELEMENT_COST = 900, 100, 16
"""In the units of `NativeFunction.cost`, for both sweeps: a step, a pass over a row of slots, and each slot in that."""


class Smoothed(NamedTuple):
    means: Node
    """The variables' posterior means."""
    squares: Node
    """The least sum of the rows' standardised squares, which those attain."""
    collapse: Node
    """The largest ratio of an innovation's variance to a later one's. The later one has lost that many digits."""


@dataclass(frozen=True)
class KalmanFilter:
    steps: Floats
    """One for each row, in the order of work, with five fields: the row; a multiplier of its offset and its noise; the
    slot and the variable that it defines, or -1 if it is observed; and where its entries end."""
    entries: Floats
    """Four fields: a variable's slot, its number, the constant, and the factor's place."""
    filtered: int
    """How many steps the likelihood needs. The rest define variables that nothing observes."""
    width: int
    """The number of slots, a multiple of four."""
    variables: int

    @property
    def observations(self) -> int:
        return int(np.count_nonzero(self.steps[:, 3] < 0))

    @property
    def cost(self) -> int:
        """Of the likelihood with its gradient."""
        passes = len(self.entries) + 2 * self._varying + self.observations * self.width
        return self.filtered * _STEP_COST + passes * (_ROW_COST + _ELEMENT_COST * self.width)

    @property
    def _varying(self) -> int:
        return int(np.count_nonzero(self.entries[:, 3]))

    @property
    def _memory(self) -> list[Shape]:
        """The slots' moments, and the tape that the forward sweep leaves for the reverse one."""
        return [(self.width * (self.width + 3),), ((self.observations + self._varying + 1) * (self.width + 2),)]

    def log_likelihood(self, factors: Node, offsets: Node, variances: Node) -> Node:
        """The sum of -(log(variance) + square / variance) / 2 over the observed rows' innovations."""
        shapes = [(), factors.shape, offsets.shape, variances.shape, *self._memory]

        def adjoints(adjoint: Node, out: Node, *arguments: Node) -> list[Node | None]:
            return [None, None, *(adjoint * routine(*arguments, output=output) for output in (1, 2, 3))]

        sizes, cost = [self.filtered, len(self.steps), self.width, factors.size], self.cost
        twin = partial(_run, "kalman_likelihood", shapes, [*sizes, 0])
        routine = ArrayRoutine(
            "kalman_likelihood",
            twin,
            lambda *_: shapes,
            lambda *_: sizes,
            lambda *_: cost,
            adjoints,
            skips_gradient=True,
        )
        return routine(constant(self.steps.ravel()), constant(self.entries.ravel()), factors, offsets, variances)

    def smooth(self, factors: Node, offsets: Node, variances: Node) -> Smoothed:
        shapes = [(self.variables + 2,), offsets.shape, *self._memory]
        sizes, cost = [self.filtered, len(self.steps), self.width, self.variables], self.cost // 2
        twin = partial(_run, "kalman_means", shapes, sizes)
        routine = ArrayRoutine("kalman_means", twin, lambda *_: shapes, lambda *_: sizes, lambda *_: cost)
        found = routine(constant(self.steps.ravel()), constant(self.entries.ravel()), factors, offsets, variances)
        return Smoothed(found[:-2], found[-2], found[-1])


def _run(name: str, shapes: list[Shape], sizes: list[int], *arguments: Floats) -> Floats:
    """The compiled routine is its own twin, since a filter in NumPy would take a Python step for every row."""
    from drawbridge.samplers.compiler.routines.entry_points import entry_point  # It loads Numba.

    function = entry_point(name).ctypes
    arrays = [*map(np.ascontiguousarray, arguments), *map(np.empty, shapes)]
    function(*(array.ctypes.data_as(function.argtypes[0]) for array in arrays), *sizes, 0)
    return arrays[len(arguments)]
