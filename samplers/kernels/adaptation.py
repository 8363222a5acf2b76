"""The part of warm-up that happens at every step: tuning a step size, and keeping draws to fit a metric to."""

import math

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import copy, offset, vectors
from drawbridge.samplers.kernels.routines import compiled
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Walker

SMALLEST_SCALE, LARGEST_SCALE = 1e-100, 1e100


@struct
class StepSize(Struct):
    """Stochastic approximation of the step size that gives a target acceptance.

    The gain falls only when the error changes sign (Kesten 1958), so a step far from right moves at full speed and
    one near it settles, without the wide swings that bias dual averaging over a short warm-up.
    """

    value: float
    target: float
    largest: float
    tuning: bool
    crossings: int
    last_error: float


@compiled
def tune_step(step: StepSize, acceptance: float) -> None:
    error = acceptance - step.target
    if error * step.last_error < 0.0:
        step.crossings += 1
    step.last_error = error
    gain = 0.25 / min(step.target, 1.0 - step.target) * (1.0 + 0.5 * step.crossings) ** -0.8
    step.value = min(max(step.value * math.exp(max(gain * error, -1.0)), SMALLEST_SCALE), step.largest)


@struct
class History(Struct):
    """A ring of the latest positions and gradients, taken at every `stride`-th step."""

    positions: Floats
    gradients: Floats
    capacity: int
    stride: int
    steps: int
    count: int

    def __init__(self, capacity: int, size: int) -> None:
        self.capacity, self.stride = capacity, 1
        self.positions, self.gradients = vectors(2 * capacity, size).reshape(2, capacity, -1)

    def restart(self, steps: int) -> None:
        """Forget, and spread the capacity over this many steps."""
        self.steps = self.count = 0
        self.stride = max(1, -(-steps // self.capacity))


@compiled
def remember(history: History, walker: Walker) -> None:
    history.steps += 1
    if history.steps % history.stride == 0:
        row = history.count % history.capacity * walker.width
        copy(walker.position, offset(history.positions, row), walker.width)
        copy(walker.gradient, offset(history.gradients, row), walker.width)
        history.count += 1


@compiled
def _recent_spread(history: History, column: Floats, width: int) -> float:
    """The root sum of squared deviations of one coordinate, over the later two thirds of the history."""
    count = min(history.capacity, 2 * history.count // 3)
    row = (history.count - 1) % history.capacity
    origin, first, second = column[row * width], 0.0, 0.0
    for _ in range(count):
        deviation = column[row * width] - origin
        first += deviation
        second += deviation * deviation
        row = row - 1 if row else history.capacity - 1
    return math.sqrt(second - first * first / count)


@compiled
def fit_scale(history: History, scale: Floats, walker: Walker) -> None:
    """The scale that minimises the Fisher divergence from a standard normal (Seyboldt et al. 2026)."""
    for i in range(walker.size):
        positions = _recent_spread(history, offset(history.positions, i), walker.width)
        fitted = math.sqrt(positions / _recent_spread(history, offset(history.gradients, i), walker.width))
        if SMALLEST_SCALE < fitted < LARGEST_SCALE:
            scale[i] = fitted
