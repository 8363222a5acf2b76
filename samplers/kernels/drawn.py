"""Updates whose new coordinates the model's own code draws: exact conditionals, and the user's proposals."""

import math

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.lanes import copy, vector
from drawbridge.samplers.kernels.routines import Routine
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Native, Update, Walker, call, count_acceptance, metropolis


@struct
class Drawn(Update):
    draw: Native
    places: Integers
    """The coordinate that each of its outputs is for."""
    outputs: Floats
    blocks: int
    """How many updates it counts as."""

    def __init__(self, routine: Routine, draw: Native, places: Integers, blocks: int) -> None:
        self.transition, self.draw, self.places, self.blocks = routine.address, draw, places, blocks
        self.outputs = vector(len(places))


def exact_draw(draw: Native, places: Integers, blocks: int) -> Update:
    """Part of a Gibbs sweep: it leaves the walker's log density stale."""
    return Drawn(_assign, draw, places, blocks)


def proposal(draw: Native, places: Integers) -> Update:
    """Metropolis-Hastings (Hastings 1970). The value of `draw` is the log correction, or -inf to reject."""
    return Drawn(_propose, draw, places, 1)


@Routine
def _assign(update: Drawn, walker: Walker) -> None:
    call(update.draw, walker.stream, walker.position, update.outputs)
    for i in range(update.draw.output_size):
        walker.position[update.places[i]] = update.outputs[i]
    walker.acceptance += update.blocks
    walker.updates += update.blocks


@Routine
def _propose(update: Drawn, walker: Walker) -> None:
    log_correction = call(update.draw, walker.stream, walker.position, update.outputs)
    copy(walker.position, walker.proposal, walker.input_width)
    for i in range(update.draw.output_size):
        walker.proposal[update.places[i]] = update.outputs[i]
    count_acceptance(walker, 1.0 * (log_correction > -math.inf and metropolis(walker, log_correction)))
