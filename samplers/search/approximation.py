"""Gaussian approximations near one point of the posterior, and how well they fit."""

import math
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import MAX_DENSE_SIZE, Gaussian, from_curvature
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.kernels.ascent import Ascent
from drawbridge.samplers.kernels.climbs import ClimbStage, climb_stage
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.kernels.probes import Importance, weigh
from drawbridge.samplers.kernels.walker import Walker

DRAWS = 24
"""Enough to tell a close fit from a poor one, and few beside the climb that found it."""
STAGES = (0, 4, 8, 16, 32, 64, 128, 256)
"""The iterations of a climb between one look at the mass around it and the next."""
_DIFFERENCE = 0.01
"""The step of a central difference, in standard deviations."""


@dataclass(frozen=True)
class Approximation:
    gaussian: Gaussian
    points: Floats
    """Draws from it, shaped (draw, size)."""
    log_weights: Floats
    """Theirs: the posterior's density over the Gaussian's, up to one constant for all approximations."""

    @property
    def log_mass(self) -> float:
        """Roughly a lower bound on the posterior mass nearby, which a funnel's neck cannot inflate."""
        return float(self.log_weights.max()) - math.log(DRAWS) / 2

    @property
    def misfit(self) -> float:
        """Zero for a Gaussian posterior, and about one where importance sampling would start to fail."""
        centred = self.log_weights - self.log_weights.mean()
        spread = math.sqrt(centred @ centred / DRAWS)
        return spread / max(1.0, math.sqrt(len(self.gaussian.scale) / 25)) if spread < math.inf else math.inf

    def typical_points(self, count: int) -> Floats:
        """Distinct draws where possible, from the better half, and the centre if none has a finite density."""
        order = np.argsort(-self.log_weights, kind="stable")[: DRAWS // 2]
        usable = order[self.log_weights[order] > -math.inf]
        candidates = self.points[usable] if len(usable) else self.gaussian.centre[None]
        return candidates[np.arange(count) % len(candidates)]


def place(walker: Walker, point: Floats) -> None:
    walker.position[: len(point)] = point
    walker.refresh()


def assess(walker: Walker, gaussian: Gaussian) -> Approximation:
    walker.position[: walker.size] = gaussian.centre
    importance = Importance(gaussian.metric(), DRAWS)
    walker.stream.run(weigh, importance, walker)
    return Approximation(gaussian, importance.points[:, : walker.size], importance.log_weights + gaussian.log_volume)


def curvature(walker: Walker, centre: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """The gradient, and minus the Hessian by central differences of it. NaN if they leave the support."""
    size, steps = walker.size, (centre + _DIFFERENCE * scale) - centre
    shifts = np.diag(steps)
    values, outputs = evaluate_at(walker, np.concatenate((centre - shifts, centre + shifts)))
    differences = (outputs[:size, :size] - outputs[size:, :size]) / (4 * steps[:, None])
    if values.min() == -math.inf:
        differences[:] = math.nan
    return 0.5 * (outputs[:size, :size] + outputs[size:, :size]).diagonal(), differences + differences.T


def laplace(walker: Walker, peak: Floats, scale: Floats) -> Gaussian:
    """From the Hessian at a peak, where that is small enough and describes it; otherwise from `scale` alone."""
    trial = scale
    for most in (20, 2) if walker.size <= MAX_DENSE_SIZE else ():
        gradient, precision = curvature(walker, peak, trial)
        sharpness = precision.diagonal() * trial**2
        if not sharpness.min() > 0.02:  # A flat top is far blunter from close by than from a step of `scale`.
            break
        if sharpness.max() < most:
            return _polished(found, gradient) if (found := from_curvature(peak, precision)) else Gaussian(peak, scale)
        # A narrow peak on a wide base is sharper. So is a cusp, but a cusp sharpens again at the second look.
        trial = trial / np.sqrt(sharpness)
    return Gaussian(peak, scale)


def _polished(gaussian: Gaussian, gradient: Floats) -> Gaussian:
    """After a Newton step, if that is short: a climb can end well short of the top of a narrow ridge."""
    if not gaussian.rank:
        return gaussian
    whitened = gaussian.stretches * (gaussian.directions @ (gaussian.scale * gradient))
    if whitened @ whitened > 100:
        return gaussian
    centre = gaussian.centre + gaussian.scale * ((gaussian.stretches * whitened) @ gaussian.directions)
    return Gaussian(centre, gaussian.scale, gaussian.directions, gaussian.stretches)


def approach_bulk(walker: Walker, start: Floats, stages: tuple[int, ...] = STAGES) -> Approximation:
    """Climb, and return the point on the way with the most mass around it, as Pathfinder does (Zhang et al. 2022).

    The top itself may be the neck of a funnel, where the density is highest and the mass is nil.
    """
    size, stage = walker.size, ClimbStage(ascent=Ascent(walker.size), reach=vector(walker.size))
    stage.ascent.scale[:size] = 1.0
    place(walker, start)
    best, falls = None, 0
    for stage.iterations in stages:
        walker.stream.run(climb_stage, stage, walker)
        here = assess(walker, Gaussian(walker.position[:size].copy(), stage.ascent.scale[:size].copy()))
        if best is None or here.log_mass >= best.log_mass:
            best, falls = here, 0
        else:
            falls += 1
        if stage.ended or falls == 2:
            break
    assert best is not None
    return best
