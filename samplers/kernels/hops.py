"""Metropolis moves of single coordinates, each proposed afresh from a histogram of its conditional density.

The histogram was measured before sampling, at every scale, so a move can go straight to a far or narrow peak.
"""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import copy
from drawbridge.samplers.kernels.routines import Routine, compiled
from drawbridge.samplers.kernels.stream import uniform
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Update, Walker, metropolis


@struct
class Hop(Update):
    coordinate: int
    cells: int
    edges: Floats
    """Of the cells, ascending. There is one more than `cells`, as there is in `chances`."""
    chances: Floats
    """Of proposing a value below each edge."""

    def __init__(self, coordinate: int, edges: Floats, chances: Floats) -> None:
        self.transition, self.coordinate, self.cells = _transition.address, coordinate, len(edges) - 1
        self.edges, self.chances = edges, chances


@compiled
def _cell(ends: Floats, cells: int, value: float) -> int:
    low, high = 0, cells
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if ends[middle] <= value else (low, middle)
    return low


@compiled
def _log_proposal(hop: Hop, cell: int) -> float:
    return math.log((hop.chances[cell + 1] - hop.chances[cell]) / (hop.edges[cell + 1] - hop.edges[cell]))


@Routine
def _transition(hop: Hop, walker: Walker) -> None:
    here = walker.position[hop.coordinate]
    if hop.edges[0] <= here < hop.edges[hop.cells]:
        cell = _cell(hop.chances, hop.cells, uniform(walker.stream))
        copy(walker.position, walker.proposal, walker.input_width)
        width = hop.edges[cell + 1] - hop.edges[cell]
        walker.proposal[hop.coordinate] = hop.edges[cell] + width * uniform(walker.stream)
        metropolis(walker, _log_proposal(hop, _cell(hop.edges, hop.cells, here)) - _log_proposal(hop, cell))
