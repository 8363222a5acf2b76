"""Runs an update many times over, and writes out the draws."""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import LANES, larger, load, offset, smaller, store, vectors
from drawbridge.samplers.kernels.routines import Routine
from drawbridge.samplers.kernels.stream import spend
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import CALL_COST, Native, Update, Walker, apply, call

STATISTICS = ("lp", "energy", "diverging", "tree_depth")
"""The columns after the variables. All but the first are there only if the kernel uses NUTS."""


@struct
class StepBlock(Struct):
    update: Update
    draws: int
    thin: int
    recording: bool
    variables: Native
    """From a position to the stored variables."""
    hamiltonian: bool
    rows: Floats
    columns: int
    done: int
    """The draws that the last call finished."""
    lowest: Floats
    """With `highest`, the box around every position recorded."""
    highest: Floats

    def __init__(self, update: Update, variables: Native, hamiltonian: bool, size: int) -> None:
        """`size` is the length of the walker's position, and matters only if the block records."""
        self.update, self.variables, self.hamiltonian = update, variables, hamiltonian
        self.columns = variables.output_size + (len(STATISTICS) if hamiltonian else 1)
        self.lowest, self.highest = vectors(2, size)
        self.lowest[:], self.highest[:] = math.inf, -math.inf


@Routine
def advance(block: StepBlock, walker: Walker) -> None:
    stream = walker.stream
    block.done = 0
    for draw in range(block.draws):
        for _ in range(block.thin):
            apply(block.update, walker)
            spend(stream, CALL_COST)
            if stream.stopped:
                return
        if block.recording:
            row = offset(block.rows, draw * block.columns)
            call(block.variables, stream, walker.position, row)
            if stream.stopped:
                return
            statistics = offset(row, block.variables.output_size)
            statistics[0] = walker.log_density
            if block.hamiltonian:
                statistics[1], statistics[2], statistics[3] = walker.energy, walker.diverging, walker.tree_depth
            for i in range(0, walker.input_width, LANES):
                store(block.lowest, i, smaller(load(walker.position, i), load(block.lowest, i)))
                store(block.highest, i, larger(load(walker.position, i), load(block.highest, i)))
        block.done += 1
