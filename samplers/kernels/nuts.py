"""The No-U-Turn sampler (Hoffman and Gelman 2014), multinomial, with the U-turn checks across subtrees.

Momenta are whitened, so they are standard normal whatever the metric. The tree is built leaf by leaf. After leaf n,
one subtree is complete for each set bit of n + 1, and the slot of each of its momenta follows from n alone, so that
nothing is copied. A step that changes the energy too much is split: see `refinement`.
"""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.adaptation import History, StepSize, fit_scale, remember, tune_step
from drawbridge.samplers.kernels.lanes import (
    LANES,
    add_scaled,
    copy,
    dot,
    load,
    multiply,
    offset,
    store,
    total,
    vectors,
    zeros,
)
from drawbridge.samplers.kernels.metric import Metric, displace, stretch
from drawbridge.samplers.kernels.refinement import Refinement, fewest_halvings
from drawbridge.samplers.kernels.routines import Routine, compiled, inlined
from drawbridge.samplers.kernels.stream import fill_normal, spend, uniform
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Update, Walker, accept_proposal, count_acceptance, evaluate

DIVERGENT_ENERGY = 1000.0
ORDINARY_ENERGY = 5.0
JITTER = 0.1
"""The step size varies by this share, so that no trajectory keeps a resonant length."""
SHORT_OCTAVES = 3.0
"""A short step is up to this many halvings shorter."""
SCALE_INTERVAL = 10


@struct
class Nuts(Update):
    metric: Metric
    step: StepSize
    history: History
    refinement: Refinement
    max_depth: int
    learning_scale: bool
    """Whether to refit the metric's scale to the history as it grows."""

    # The two ends of the trajectory, backward then forward, `stride` apart.
    stride: int
    positions: Floats
    momenta: Floats
    half_steps: Floats
    """The momentum half a step beyond the end."""
    energies: Floats
    gradient: Floats
    force: Floats
    momentum_sum: Floats

    # Unmerged subtrees: the first momentum by place in the stack, the last and the sum by height.
    firsts: Floats
    lasts: Floats
    sums: Floats

    # The transition under way.
    initial_energy: float
    leaves: int
    acceptance: float
    proposal_log_density: float
    proposal_energy: float

    def __init__(
        self, walker: Walker, metric: Metric, step: StepSize, history: History, max_depth: int, max_halvings: int = 0
    ) -> None:
        self.refinement = Refinement(walker, max_halvings)
        self.transition, self.metric, self.step, self.history = _transition.address, metric, step, history
        self.max_depth, self.stride = max_depth, len(walker.position)
        ends = vectors(10, self.stride).reshape(5, 2, -1)
        self.positions, self.momenta, self.half_steps, self.energies, (self.gradient, self.force) = ends
        slots = vectors(3 * max_depth + 1, walker.size)
        self.firsts, self.lasts, self.sums = slots[:-1].reshape(3, max_depth, -1)
        self.momentum_sum = slots[-1]


@inlined
def _whitened_gradient(nuts: Nuts, gradient: Floats) -> Floats:
    multiply(nuts.metric.scale, gradient, nuts.force, nuts.metric.width)
    return stretch(nuts.metric, nuts.force)


@inlined
def _leapfrog(nuts: Nuts, walker: Walker, end: int, step: float, momentum: Floats) -> tuple[float, float]:
    """Advance one end and write its new momentum. Returns the log density and the energy there."""
    position, half_step = offset(nuts.positions, end), offset(nuts.half_steps, end)
    origin, origin_momentum = nuts.refinement.origin, nuts.refinement.origin_momentum
    if nuts.refinement.max_halvings:
        for i in range(0, walker.width, LANES):
            store(origin, i, load(position, i))
            store(origin_momentum, i, load(half_step, i))
    displace(nuts.metric, position, step, half_step, position)
    log_density = evaluate(walker, position, nuts.gradient)
    force, squares = _whitened_gradient(nuts, nuts.gradient), zeros()
    for i in range(0, walker.width, LANES):
        kick = 0.5 * step * load(force, i)
        current = load(half_step, i) + kick
        store(momentum, i, current)
        store(half_step, i, current + kick)
        squares += current * current
    return log_density, 0.5 * total(squares) - log_density


@compiled
def _refine(
    nuts: Nuts, walker: Walker, end: int, step: float, momentum: Floats, log_density: float, energy: float
) -> tuple[float, float, bool]:
    """Take the last leapfrog step again, in parts. Returns what `_leapfrog` does, and whether it is reversible."""
    state, width = nuts.refinement, walker.width
    position, half_step = offset(nuts.positions, end), offset(nuts.half_steps, end)
    halvings = fewest_halvings(state, nuts.metric, walker, step, 1, state.max_halvings)
    state.tries += 1
    if halvings > 0:
        copy(state.position, position, width)
        copy(state.momentum, momentum, width)
        copy(state.gradient, nuts.gradient, walker.output_width)
        add_scaled(momentum, 0.5 * step, state.force, half_step, width)
        log_density, energy = state.log_density, state.energy
    else:
        state.failures += 1
        if not energy - nuts.initial_energy < DIVERGENT_ENERGY:
            return log_density, energy, True
    copy(position, state.origin, width)
    for i in range(0, width, LANES):
        store(state.origin_momentum, i, 2.0 * load(momentum, i) - load(half_step, i))
    most = halvings - 1 if halvings > 0 else state.max_halvings
    return log_density, energy, fewest_halvings(state, nuts.metric, walker, -step, int(halvings < 0), most) < 0


Span = tuple[Floats, Floats, Floats]
"""A stretch of trajectory: its first momentum, its last, and the sum of all."""


@inlined
def _merge(old: Span, new: Span, merged_sum: Floats, width: int) -> bool:
    """Sum two adjoining spans. True if their union turns back, or either does with the other's nearest point."""
    a, b, c, d, e, f = zeros(), zeros(), zeros(), zeros(), zeros(), zeros()
    for i in range(0, width, LANES):
        old_first, old_last, old_sum = load(old[0], i), load(old[1], i), load(old[2], i)
        new_first, new_last, new_sum = load(new[0], i), load(new[1], i), load(new[2], i)
        both, old_extended, new_extended = old_sum + new_sum, old_sum + new_first, new_sum + old_last
        store(merged_sum, i, both)
        a += both * old_first
        b += both * new_last
        c += old_extended * old_first
        d += old_extended * new_first
        e += new_extended * old_last
        f += new_extended * new_last
    return bool(min(total(a), total(b), total(c), total(d), total(e), total(f)) <= 0.0)


@inlined
def _merge_leaves(old: Floats, new: Floats, merged_sum: Floats, width: int) -> bool:
    """`_merge` for two single points, where its three checks coincide."""
    a, b = zeros(), zeros()
    for i in range(0, width, LANES):
        both = load(old, i) + load(new, i)
        store(merged_sum, i, both)
        a += both * load(old, i)
        b += both * load(new, i)
    return bool(min(total(a), total(b)) <= 0.0)


@inlined
def _build_subtree(nuts: Nuts, walker: Walker, end: int, step: float, depth: int) -> float:
    """Add 2^depth leaves at one end, and draw one as the proposal. Returns their weight, or -1 if they are void."""
    width, weight, stack = walker.width, 0.0, 0
    for leaf in range(1 << depth):
        height = 0
        while leaf >> height & 1:
            height += 1
        momentum = offset(nuts.lasts, height * width) if height else offset(nuts.firsts, stack * width)
        log_density, energy = _leapfrog(nuts, walker, end, step, momentum)
        nuts.leaves += 1
        spend(walker.stream, 2 * nuts.metric.cost)
        is_rough = (
            nuts.refinement.max_halvings > 0 and not abs(energy - nuts.energies[end]) <= nuts.refinement.tolerance
        )
        if is_rough:
            log_density, energy, is_reversible = _refine(nuts, walker, end, step, momentum, log_density, energy)
            if not is_reversible:
                return -1.0
        previous_error, error = nuts.energies[end] - nuts.initial_energy, energy - nuts.initial_energy
        nuts.energies[end] = energy
        if not error < DIVERGENT_ENERGY:
            walker.diverging = True
            walker.walls += log_density == -math.inf and previous_error < ORDINARY_ENERGY
            return -1.0

        leaf_weight = math.exp(min(-error, 600.0))
        if not is_rough:  # The step size is tuned so that few steps need splitting.
            nuts.acceptance += min(1.0, leaf_weight)
        weight += leaf_weight
        if uniform(walker.stream) * weight <= leaf_weight:
            copy(offset(nuts.positions, end), walker.proposal, walker.input_width)
            copy(nuts.gradient, walker.proposal_gradient, walker.output_width)
            nuts.proposal_log_density, nuts.proposal_energy = log_density, energy

        if height:
            merged = offset(nuts.sums, height * width)
            if _merge_leaves(offset(nuts.firsts, (stack - 1) * width), momentum, merged, width):
                return -1.0
            for level in range(1, height):
                first = offset(nuts.firsts, (stack - 1 - level) * width)
                old = first, offset(nuts.lasts, level * width), offset(nuts.sums, level * width)
                if _merge(old, (offset(first, width), momentum, merged), merged, width):
                    return -1.0
        stack += 1 - height
    return weight


@inlined
def _start_trajectory(nuts: Nuts, walker: Walker, step: float) -> None:
    width, momentum = walker.width, nuts.momentum_sum
    for i in range(width - LANES, width):
        momentum[i] = 0.0
    fill_normal(walker.stream, momentum, walker.size)
    force = _whitened_gradient(nuts, walker.gradient)
    for side in range(2):
        end = side * nuts.stride
        copy(walker.position, offset(nuts.positions, end), walker.input_width)
        copy(momentum, offset(nuts.momenta, end), width)
        add_scaled(momentum, (side - 0.5) * step, force, offset(nuts.half_steps, end), width)
    nuts.initial_energy = walker.energy = 0.5 * dot(momentum, momentum, width) - walker.log_density
    nuts.energies[0] = nuts.energies[nuts.stride] = walker.energy
    nuts.leaves, nuts.acceptance, walker.diverging = 0, 0.0, False


@compiled
def _adapt(nuts: Nuts, walker: Walker, acceptance: float) -> None:
    tune_step(nuts.step, acceptance)
    remember(nuts.history, walker)
    if nuts.learning_scale and nuts.history.steps % (SCALE_INTERVAL * nuts.history.stride) == 0:
        fit_scale(nuts.history, nuts.metric.scale, walker)
        nuts.step.crossings = min(nuts.step.crossings, 4)


@Routine
def _transition(nuts: Nuts, walker: Walker) -> None:
    stream, width = walker.stream, walker.width
    step = nuts.step.value * (1.0 + JITTER * (2.0 * uniform(stream) - 1.0))
    if nuts.refinement.short_share and not nuts.step.tuning and uniform(stream) < nuts.refinement.short_share:
        step *= 0.5 ** (SHORT_OCTAVES * uniform(stream))
    _start_trajectory(nuts, walker, step)
    weight = 1.0
    for depth in range(nuts.max_depth):
        side = int(2.0 * uniform(stream))
        new_weight = _build_subtree(nuts, walker, side * nuts.stride, (2 * side - 1) * step, depth)
        walker.tree_depth = depth + 1
        if new_weight < 0.0:
            break
        # Favouring the new half moves further than a uniform draw would.
        if uniform(stream) * weight < new_weight:
            accept_proposal(walker, nuts.proposal_log_density)
            walker.energy = nuts.proposal_energy
        weight += new_weight

        near, far = offset(nuts.momenta, side * nuts.stride), offset(nuts.momenta, (1 - side) * nuts.stride)
        last = offset(nuts.lasts, depth * width) if depth else nuts.firsts
        new_sum = offset(nuts.sums, depth * width) if depth else nuts.firsts
        if _merge((far, near, nuts.momentum_sum), (nuts.firsts, last, new_sum), nuts.momentum_sum, width):
            break
        copy(last, near, width)
    else:
        walker.depth_saturations += 1

    acceptance = nuts.acceptance / nuts.leaves
    count_acceptance(walker, acceptance)
    walker.divergences += walker.diverging
    if nuts.step.tuning:
        _adapt(nuts, walker, acceptance)
