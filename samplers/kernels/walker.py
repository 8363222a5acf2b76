"""The interface that every sampler shares.

A `Walker` is a point with its log density, its gradient and a random stream. An `Update` is a struct whose routine,
`transition(update, walker)`, moves the walker and leaves its target invariant. On entry and on return, `log_density`
and `gradient` are those of `position`. Updates reach one another by address, so they compose without recompiling.
"""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import copy, padded, vectors
from drawbridge.samplers.kernels.routines import Routine, call_model, call_routine, compiled, inlined
from drawbridge.samplers.kernels.stream import Stream, spend, uniform
from drawbridge.samplers.kernels.structs import Struct, struct

CALL_COST, COORDINATE_COST = 2000, 32
"""The operations that a kernel is taken to spend around each call to the model, and more for each coordinate."""


@struct
class Native(Struct):
    """A compiled function of the model, `double f(inputs, outputs, workspace)`, with one thread's workspace."""

    address: int
    workspace: Floats
    input_size: int
    output_size: int
    cost: int
    """Operations per call."""


@struct
class Walker(Struct):
    position: Floats
    """The density's inputs: `size` continuous coordinates, discrete ones up to `coordinates`, then settings."""
    gradient: Floats
    """The density's outputs: the gradient of the continuous coordinates, if it has one, then any others."""
    log_density: float
    proposal: Floats
    """Scratch like `position`, for any update to use."""
    proposal_gradient: Floats
    density: Native
    stream: Stream
    size: int
    coordinates: int
    width: int
    """`size`, padded to whole lanes. The padding of `position` and `gradient` may hold other things."""
    input_width: int
    output_width: int

    # Totals, which Python reads and clears. Each update adds its acceptance and one to `updates`.
    acceptance: float
    updates: int
    divergences: int
    walls: int
    """The divergences that were a step out of the support from a point of ordinary energy."""
    depth_saturations: int

    # The last NUTS transition.
    energy: float
    diverging: bool
    tree_depth: int

    def __init__(self, density: Native, stream: Stream, size: int, coordinates: int) -> None:
        self.density, self.stream, self.size, self.coordinates = density, stream, size, coordinates
        self.width, self.input_width = padded(size), padded(density.input_size)
        self.output_width = padded(density.output_size)
        buffers = vectors(4, max(self.input_width, self.output_width))
        self.position, self.gradient, self.proposal, self.proposal_gradient = buffers

    def refresh(self) -> None:
        """Call after writing to `position`."""
        self.stream.run(_refresh, self, self)

    def clear_totals(self) -> None:
        self.acceptance = self.updates = self.divergences = self.walls = self.depth_saturations = 0


@struct
class Update(Struct):
    """Base of every kernel's state."""

    transition: int
    """The address of its routine."""


@inlined
def apply(update: Update, walker: Walker) -> None:
    call_routine(update.transition, update, walker)


@inlined
def call(function: Native, stream: Stream, inputs: Floats, outputs: Floats) -> float:
    """The function's value, or -inf if that is not finite or the run has been stopped."""
    spend(stream, function.cost + CALL_COST + COORDINATE_COST * function.input_size)
    if stream.stopped:
        return -math.inf
    value: float = call_model(function.address, inputs, outputs, function.workspace)
    return value if abs(value) < math.inf else -math.inf


@inlined
def evaluate(walker: Walker, position: Floats, gradient: Floats) -> float:
    walker.stream.evaluations += 1
    return call(walker.density, walker.stream, position, gradient)


@compiled
def refresh(walker: Walker) -> None:
    walker.log_density = evaluate(walker, walker.position, walker.gradient)


@Routine
def _refresh(walker: Walker, _: Walker) -> None:
    refresh(walker)


@inlined
def accept_proposal(walker: Walker, log_density: float) -> None:
    copy(walker.proposal, walker.position, walker.input_width)
    copy(walker.proposal_gradient, walker.gradient, walker.output_width)
    walker.log_density = log_density


@compiled
def metropolis(walker: Walker, log_correction: float) -> bool:
    """Move to `walker.proposal`, or stay. The correction is log q(current | proposal) - log q(proposal | current)."""
    log_density = evaluate(walker, walker.proposal, walker.proposal_gradient)
    log_ratio = log_density - walker.log_density + log_correction
    accepted = log_ratio >= 0.0 or uniform(walker.stream) < math.exp(log_ratio)
    if accepted:
        accept_proposal(walker, log_density)
    return accepted


@inlined
def count_acceptance(walker: Walker, acceptance: float) -> None:
    walker.acceptance += acceptance
    walker.updates += 1
