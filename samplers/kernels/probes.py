"""Measurements of the density around a point."""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.adaptation import LARGEST_SCALE, SMALLEST_SCALE
from drawbridge.samplers.kernels.lanes import copy, dot, offset, vector, vectors
from drawbridge.samplers.kernels.metric import Metric, displace
from drawbridge.samplers.kernels.routines import Routine, compiled
from drawbridge.samplers.kernels.stream import fill_normal, spend, uniform
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Native, Walker, call, evaluate

GROUPS = 8
"""Coordinates are probed in this many groups, so a scale costs the same few gradients in any dimension."""
ROUNDS = 20


@compiled
def measure_scale(walker: Walker, scale: Floats, reach: Floats) -> None:
    """Correct `scale` until a step of that length changes the slope by about its inverse. `reach` is scratch.

    Each round may change a scale by the factor `reach`, which shrinks whenever the change reverses.
    """
    for i in range(walker.size):
        reach[i] = 1e-4
    for group in range(min(GROUPS, walker.size)):
        for _ in range(ROUNDS):
            copy(walker.position, walker.proposal, walker.input_width)
            for i in range(group, walker.size, GROUPS):
                walker.proposal[i] += math.copysign(scale[i], uniform(walker.stream) - 0.5)
            fall = walker.log_density - evaluate(walker, walker.proposal, walker.proposal_gradient)
            inside, settled = fall < math.inf, True
            # A concave density falls by less than its slope at the far end would have it. A heavy tail falls by more,
            # and has much the same bend at any step.
            sharpest = 0.0
            for i in range(group, walker.size, GROUPS):
                fall += (walker.proposal[i] - walker.position[i]) * walker.proposal_gradient[i]
                sharpest = max(sharpest, scale[i] * abs(walker.proposal_gradient[i] - walker.gradient[i]))
            for i in range(group, walker.size, GROUPS):
                bend = scale[i] * abs(walker.proposal_gradient[i] - walker.gradient[i])
                factor = 1.0 / math.sqrt(bend) if inside and bend < math.inf else 0.25
                factor = min(factor, 0.25) if fall > 2.0 and bend >= min(1.2, sharpest) else factor
                if (factor > 1.0) != (reach[i] > 1.0):
                    reach[i] = 1.0 / math.sqrt(reach[i])
                factor = min(factor, reach[i]) if factor > 1.0 else max(factor, reach[i])
                scale[i] = min(max(scale[i] * factor, SMALLEST_SCALE), LARGEST_SCALE)
                settled &= 0.4 < factor < 2.5
            if settled:
                break


@struct
class Importance(Struct):
    """Draws from a Gaussian around the walker, weighed against the density."""

    metric: Metric
    draws: int
    noise: Floats
    log_weights: Floats
    """Short of the Gaussian's log volume."""
    points: Floats

    def __init__(self, metric: Metric, draws: int) -> None:
        self.metric, self.draws, self.noise = metric, draws, vector(metric.size)
        self.log_weights, self.points = vector(draws)[:draws], vectors(draws, metric.size)


@Routine
def weigh(importance: Importance, walker: Walker) -> None:
    width = walker.width
    copy(walker.position, walker.proposal, walker.input_width)
    for draw in range(importance.draws):
        spend(walker.stream, importance.metric.cost)
        fill_normal(walker.stream, importance.noise, walker.size)
        displace(importance.metric, walker.position, 1.0, importance.noise, walker.proposal)
        copy(walker.proposal, offset(importance.points, draw * width), width)
        log_density = evaluate(walker, walker.proposal, walker.proposal_gradient)
        inside = abs(dot(walker.proposal_gradient, importance.metric.scale, width)) < math.inf
        log_weight = log_density + 0.5 * dot(importance.noise, importance.noise, width)
        importance.log_weights[draw] = log_weight if inside else -math.inf


@struct
class Batch(Struct):
    """Calls to one function of the model. A row of `points` replaces the start of the walker's position."""

    function: Native
    count: int
    columns: int
    points: Floats
    values: Floats
    outputs: Floats


@Routine
def evaluate_batch(batch: Batch, walker: Walker) -> None:
    copy(walker.position, walker.proposal, walker.input_width)
    for row in range(batch.count):
        for i in range(batch.columns):
            walker.proposal[i] = batch.points[row * batch.columns + i]
        outputs = offset(batch.outputs, row * batch.function.output_size)
        batch.values[row] = call(batch.function, walker.stream, walker.proposal, outputs)


@struct
class Line(Struct):
    """The density at some values of one coordinate, with the others as the walker has them."""

    coordinate: int
    count: int
    points: Floats
    values: Floats


@Routine
def evaluate_line(line: Line, walker: Walker) -> None:
    copy(walker.position, walker.proposal, walker.input_width)
    for i in range(line.count):
        walker.proposal[line.coordinate] = line.points[i]
        line.values[i] = evaluate(walker, walker.proposal, walker.proposal_gradient)
