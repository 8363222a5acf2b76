"""A Gibbs sweep over blocks of effects, each of which is moved together with its scales.

A block is whitened by its normal conditional. Its scales take an elliptical slice step with the whitened effects held,
which for a normal outcome is a step with the effects integrated out. The effects then take a quarter turn of
Hamiltonian dynamics, whose normal part is solved exactly (Shahbaba and others 2014): for a normal outcome, an
independent draw. Both steps are accepted by the model's own density, so the conditional need only be close.
"""

import math

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.effects.block import EffectBlock, assemble, condition
from drawbridge.samplers.kernels.effects.cholesky import colour, solve, whiten
from drawbridge.samplers.kernels.lanes import copy, dot, offset
from drawbridge.samplers.kernels.routines import Routine, compiled
from drawbridge.samplers.kernels.stream import fill_normal, normal, spend, uniform
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Native, Update, Walker, accept_proposal, call, count_acceptance

DEGREES_OF_FREEDOM = 6
"""Of an ellipse's Student's t, which must cover the tails of a scale of few groups."""
TURN, OVERRELAXED_TURN = math.pi / 2, 2 * math.pi / 3
"""The first makes an independent draw. Blocks that depend on one another overshoot by the second, which thirds the
autocorrelation time of any effect (Adler 1981). Further still would slow the mixing of their squares."""
MOST_SHRINKS = 80
"""Of a slice's bracket, which is by then narrower than rounding."""


@struct
class Ellipse(Struct):
    """A fit to some of the scales, to slice along (Nishihara, Murray and Adams 2014).

    Each axis has a Student's t of its own, so that one scale far out in its tail does not slow the others.
    """

    size: int
    coordinates: Integers
    powers: Floats
    """The fit is to exp(power * coordinate), or where the power is 0 to the coordinate itself."""
    centre: Floats
    root: Floats
    """With its `inverse`, a square root of the scale matrix."""
    inverse: Floats
    scratch: Floats
    """Three vectors."""


@struct
class BlockMove(Struct):
    """The part of a sweep that moves one block."""

    block: EffectBlock
    cost: int
    """Operations for one factorisation."""
    ellipses: list[Ellipse]
    ellipse_count: int
    steps: int
    """In the turn. With none, the effects are drawn from the conditional and kept, which is not exact."""
    acceptance: float
    """Summed over the turns."""
    width: int
    white: Floats
    """The whitened effects. It and the next two are padded with zeros to `width`."""
    trial: Floats
    momentum: Floats


@struct
class EffectsSweep(Update):
    """It keeps the walker's log density, but its gradient only if `is_whole`."""

    moves: list[BlockMove]
    count: int
    scaling: Native
    """Writes to `scaled` the precision of a row, and then the multipliers."""
    scaled: Floats
    density: Native
    """With its gradient in the effects."""
    is_whole: bool
    """Whether `density` is the whole log density. Otherwise it lacks minus half the blocks' sum of squares."""
    noise: float
    """The standard deviation of an inexact draw. With 0, a sweep is a step of Newton's method."""
    held: float
    """The log density at the end of the last sweep. If the walker still has it, a lone block's factor still holds."""
    trace: Floats
    """The first `capacity` draws of the `traced` coordinates."""
    traced: Integers
    traced_count: int
    capacity: int
    sweeps: int


@compiled
def _evaluate(
    sweep: EffectsSweep, move: BlockMove, walker: Walker, white: Floats, at: Floats, gradient: Floats
) -> float:
    """Writes the effects to the position `at`, and returns the log density there."""
    block, factor = move.block, move.block.factor
    colour(factor, white)
    for i in range(factor.pattern.size):
        at[block.coordinates[i]] = factor.scratch[i]
    walker.stream.evaluations += 1
    value = call(sweep.density, walker.stream, at, gradient)
    if not sweep.is_whole:
        value -= 0.5 * (dot(white, white, move.width) + factor.least + block.outside_squares)
    return value if abs(value) < math.inf else -math.inf


@compiled
def _rescale(sweep: EffectsSweep, move: BlockMove, walker: Walker) -> bool:
    """Makes the factor for the walker's scales."""
    call(sweep.scaling, walker.stream, walker.position, sweep.scaled)
    spend(walker.stream, move.cost)
    return not walker.stream.stopped and assemble(move.block, sweep.scaled[0], offset(sweep.scaled, 1))


@compiled
def _enter(sweep: EffectsSweep, move: BlockMove, walker: Walker) -> bool:
    block = move.block
    call(sweep.scaling, walker.stream, walker.position, sweep.scaled)
    condition(block, walker.position, offset(sweep.scaled, 1))
    if not _rescale(sweep, move, walker):
        return False
    for i in range(block.factor.pattern.size):
        block.factor.scratch[i] = walker.position[block.coordinates[i]]
    whiten(block.factor, move.white)
    if not sweep.is_whole:  # The walker's gradient is then not that of `density`.
        walker.log_density = _evaluate(sweep, move, walker, move.white, walker.position, walker.gradient)
    return True


@compiled
def _place(ellipse: Ellipse, point: Floats, position: Floats) -> float:
    """Moves the scales to a whitened point. Returns the fit's log density of them, which is NaN past their bounds."""
    size, log_density = ellipse.size, 0.0
    for i in range(size):
        value, power = ellipse.centre[i], ellipse.powers[i]
        for j in range(size):
            value += ellipse.root[i * size + j] * point[j]
        position[ellipse.coordinates[i]] = value = math.log(value) / power if power else value
        log_density += power * value - 0.5 * (DEGREES_OF_FREEDOM + 1) * math.log(DEGREES_OF_FREEDOM + point[i] ** 2)
    return log_density


@compiled
def _slice_scales(sweep: EffectsSweep, move: BlockMove, ellipse: Ellipse, walker: Walker) -> None:
    stream, size, position, factor = walker.stream, ellipse.size, walker.position, move.block.factor
    here, across, point = ellipse.scratch, offset(ellipse.scratch, size), offset(ellipse.scratch, 2 * size)
    for i in range(size):
        value, power = position[ellipse.coordinates[i]], ellipse.powers[i]
        point[i] = (math.exp(power * value) if power else value) - ellipse.centre[i]
    for i in range(size):
        here[i] = chi_square = 0.0
        for j in range(size):
            here[i] += ellipse.inverse[i * size + j] * point[j]
        for _ in range(DEGREES_OF_FREEDOM + 1):
            chi_square += normal(stream) ** 2
        across[i] = normal(stream) * math.sqrt((DEGREES_OF_FREEDOM + here[i] ** 2) / chi_square)
    level = walker.log_density - factor.log_determinant - _place(ellipse, here, position)
    level += math.log(1.0 - uniform(stream))

    angle = 2 * math.pi * uniform(stream)
    low, high = angle - 2 * math.pi, angle
    for shrink in range(MOST_SHRINKS + 1):
        angle *= shrink < MOST_SHRINKS
        for i in range(size):
            point[i] = math.cos(angle) * here[i] + math.sin(angle) * across[i]
        fitted = _place(ellipse, point, position)
        if fitted > -math.inf and _rescale(sweep, move, walker):
            walker.log_density = _evaluate(sweep, move, walker, move.white, position, walker.gradient)
            if walker.log_density - factor.log_determinant - fitted > level:
                return
        low, high = (angle, high) if angle < 0.0 else (low, angle)
        angle = low + (high - low) * uniform(stream)


@compiled
def _kick(sweep: EffectsSweep, move: BlockMove, gradient: Floats, time: float) -> None:
    """By the force that is left when that of a standard normal is taken away."""
    factor, coordinates, momentum, trial = move.block.factor, move.block.coordinates, move.momentum, move.trial
    force, share = factor.scratch, 1.0 * sweep.is_whole
    for i in range(factor.pattern.size):
        force[i] = gradient[coordinates[i]]
    solve(factor)
    for i in range(factor.pattern.size):
        momentum[i] += time * (force[i] + share * trial[i])


@compiled
def _turn_effects(sweep: EffectsSweep, move: BlockMove, walker: Walker) -> None:
    momentum, trial, size = move.momentum, move.trial, move.block.factor.pattern.size
    fill_normal(walker.stream, momentum, size)
    if not move.steps:
        for i in range(size):
            move.white[i] = sweep.noise * momentum[i]
        walker.log_density = _evaluate(sweep, move, walker, move.white, walker.position, walker.gradient)
        return
    copy(move.white, trial, move.width)
    copy(walker.position, walker.proposal, walker.input_width)
    before = walker.log_density - 0.5 * dot(momentum, momentum, move.width)
    time, log_density = (TURN if sweep.count == 1 else OVERRELAXED_TURN) / move.steps, -math.inf
    cosine, sine = math.cos(time), math.sin(time)
    _kick(sweep, move, walker.gradient, time / 2)
    for step in range(move.steps):
        for i in range(size):
            trial[i], momentum[i] = cosine * trial[i] + sine * momentum[i], cosine * momentum[i] - sine * trial[i]
        log_density = _evaluate(sweep, move, walker, trial, walker.proposal, walker.proposal_gradient)
        if log_density == -math.inf:
            break
        _kick(sweep, move, walker.proposal_gradient, time if step + 1 < move.steps else time / 2)
    gain = log_density - 0.5 * dot(momentum, momentum, move.width) - before
    acceptance = math.exp(min(gain, 0.0)) if gain > -math.inf else 0.0
    if uniform(walker.stream) < acceptance:
        accept_proposal(walker, log_density)
        copy(trial, move.white, move.width)
    move.acceptance += acceptance
    count_acceptance(walker, acceptance)


@Routine
def transition(sweep: EffectsSweep, walker: Walker) -> None:
    for number in range(sweep.count):
        move = sweep.moves[number]
        if (sweep.count == 1 and sweep.held == walker.log_density) or _enter(sweep, move, walker):
            for ellipse in range(move.ellipse_count):
                _slice_scales(sweep, move, move.ellipses[ellipse], walker)
            _turn_effects(sweep, move, walker)
            sweep.held = walker.log_density
    if sweep.sweeps < sweep.capacity:
        for i in range(sweep.traced_count):
            sweep.trace[sweep.sweeps * sweep.traced_count + i] = walker.position[sweep.traced[i]]
    sweep.sweeps += 1
