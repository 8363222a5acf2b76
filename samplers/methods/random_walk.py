"""The three ways to tune a random walk: not at all, by an acceptance band, and by the draws' covariance."""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import MAX_DENSE_SIZE, Gaussian, from_covariance
from drawbridge.samplers.kernels.adaptation import LARGEST_SCALE, StepSize
from drawbridge.samplers.kernels.metric import Metric
from drawbridge.samplers.kernels.random_walk import RandomWalk
from drawbridge.samplers.methods.kernel import Kernel, Schedule, Setup, doubling_windows, pooled, recorded

WARMUP = 1000
"""The least, in which a walk of few dimensions forgets its start many times over."""
BAND_ROUND, BAND, BAND_FACTORS = 500, (0.2, 0.5), (0.8, 1.2)
BAND_STEADY_ROUNDS, BAND_MAX_ROUNDS = 3, 2000
"""The rule of `acceptance_band`, as docs/samplers.md states it."""


class RandomWalkKernel(Kernel):
    updates: list[RandomWalk]

    def __init__(self, setup: Setup, moving: Floats | None = None) -> None:
        """`moving` is one for each continuous coordinate that the walk updates, and zero for the rest."""
        settings = setup.settings
        self._setup, self._moving = setup, np.ones(setup.size) if moving is None else moving
        self._size = int(self._moving.sum())
        self.moves = dict.fromkeys(setup.posterior.names(np.flatnonzero(self._moving)), "random_walk")
        self._adapt = settings.adapt or ("none" if settings.step_size else "covariance")
        self._ideal_step = 2.38 / math.sqrt(self._size)  # Gelman, Roberts and Gilks 1996.
        self._gaussian = setup.gaussians[0]
        self._is_easy = setup.nearly_gaussian and not settings.step_size
        self.updates = [self._walk(gaussian) for gaussian in setup.gaussians]

    def _walk(self, gaussian: Gaussian) -> RandomWalk:
        tuning, step_size = self._adapt == "covariance", self._setup.settings.step_size
        if step_size or not tuning:
            step_size = step_size or self._ideal_step * math.exp(np.log(gaussian.scale).mean())
            gaussian = self._gaussian = Gaussian(gaussian.centre, np.ones(self._setup.size))
        step = StepSize(step_size or self._ideal_step, 0.234 + 0.206 / self._size, LARGEST_SCALE, tuning)
        return RandomWalk(self._metric(gaussian), step, self._setup.history(1000 if tuning else 0))

    def _metric(self, gaussian: Gaussian) -> Metric:
        gaussian = gaussian.pruned(2 * self._setup.step_cost)
        return Metric(gaussian.scale * self._moving, gaussian.directions, gaussian.stretches)

    def warm_up(self, steps: int | None) -> Schedule:
        if self._adapt == "covariance":
            yield from self._learn_covariance(steps)
        elif self._adapt == "acceptance_band":
            yield from self._reach_band(steps)
        else:
            yield WARMUP if steps is None else steps

    def _reach_band(self, steps: int | None) -> Schedule:
        steady = [0] * len(self.updates)
        for _ in range(BAND_MAX_ROUNDS if steps is None else steps // BAND_ROUND):
            for walk in self.updates:
                walk.accepted = 0
            yield BAND_ROUND
            for chain, walk in enumerate(self.updates):
                rate = walk.accepted / BAND_ROUND
                if steady[chain] < BAND_STEADY_ROUNDS:
                    steady[chain] = steady[chain] + 1 if BAND[0] <= rate <= BAND[1] else 0
                    walk.step.value *= BAND_FACTORS[0] if rate < BAND[0] else BAND_FACTORS[1] if rate > BAND[1] else 1
            if steps is None and min(steady) == BAND_STEADY_ROUNDS:
                break
        yield (steps or 0) % BAND_ROUND

    def _learn_covariance(self, steps: int | None) -> Schedule:
        first = min(max(200, 30 * self._size), 3000)
        if steps is None:
            steps = max(WARMUP, first) if self._is_easy else 17 * first
        last = steps if self._is_easy else steps // 8
        for length in doubling_windows(steps - last, first):
            for walk in self.updates:
                walk.history.restart(length)
                walk.accepted = 0
            yield length
            self._refit()
        yield last
        for walk in self.updates:
            walk.step.tuning = False

    def _refit(self) -> None:
        """Blend the draws' covariance with the one in use, by how many independent draws they are worth."""
        size, previous = self._setup.size, self._gaussian
        draws = pooled([recorded(walk.history, size)[0] for walk in self.updates])
        worth = min(len(draws), sum(walk.accepted for walk in self.updates) / self._size)
        if worth < 3:
            return
        in_use = (float(np.median([walk.step.value for walk in self.updates])) / self._ideal_step) ** 2
        if size <= MAX_DENSE_SIZE:
            trust = worth / (worth + 2 * self._size)
            covariance = trust * (draws.T @ draws) / len(draws) + (1 - trust) * in_use * previous.covariance()
            if not (np.isfinite(covariance).all() and covariance.diagonal().min() > 0):
                return
            self._gaussian = from_covariance(previous.centre, covariance)
        else:
            trust = worth / (worth + 20)
            variances = trust * (draws**2).mean(axis=0) + (1 - trust) * in_use * previous.scale**2
            self._gaussian = Gaussian(previous.centre, np.sqrt(variances))
        for walk in self.updates:
            walk.metric, walk.step.value, walk.step.crossings = self._metric(self._gaussian), self._ideal_step, 2
