"""Gaussian random-walk Metropolis (Metropolis et al. 1953)."""

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.adaptation import History, StepSize, remember, tune_step
from drawbridge.samplers.kernels.lanes import copy, vector
from drawbridge.samplers.kernels.metric import Metric, displace
from drawbridge.samplers.kernels.routines import Routine
from drawbridge.samplers.kernels.stream import fill_normal, spend
from drawbridge.samplers.kernels.structs import struct
from drawbridge.samplers.kernels.walker import Update, Walker, count_acceptance, metropolis


@struct
class RandomWalk(Update):
    metric: Metric
    """A coordinate whose scale is zero stays where it is."""
    step: StepSize
    history: History
    noise: Floats
    accepted: int

    def __init__(self, metric: Metric, step: StepSize, history: History) -> None:
        self.transition, self.metric, self.step, self.history = _transition.address, metric, step, history
        self.noise = vector(metric.size)


@Routine
def _transition(walk: RandomWalk, walker: Walker) -> None:
    fill_normal(walker.stream, walk.noise, walker.size)
    if walker.input_width > walker.width:
        copy(walker.position, walker.proposal, walker.input_width)
    displace(walk.metric, walker.position, walk.step.value, walk.noise, walker.proposal)
    spend(walker.stream, walk.metric.cost)
    accepted = metropolis(walker, 0.0)
    walk.accepted += accepted
    count_acceptance(walker, 1.0 * accepted)
    if walk.step.tuning:
        tune_step(walk.step, 1.0 * accepted)
        remember(walk.history, walker)
