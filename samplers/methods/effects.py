"""Warm-up for the sweep over blocks of group effects: it fits the scales' spread, and the steps in a quarter turn."""

import math

import numpy as np
from scipy.special import ndtri

from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.kernels.effects.sweep import EffectsSweep
from drawbridge.samplers.methods.kernel import Findings, Kernel, Schedule, Setup, doubling_windows
from drawbridge.samplers.result import Notice, VariableUpdate
from drawbridge.samplers.search.effects.pilot import agrees_with_the_model, fit_spread

WINDOWS = (15, 25, 60)
"""The pilot has reached the bulk, so these only measure."""
POWER = 0.5
"""A scale that may be near zero has a long tail in its logarithm, and none in its square root."""
TARGET_ACCEPT = 0.75
"""At least. With less, a chain sticks where one effect is far out in a skewed tail."""
SNAPSHOTS = 4
"""Of each chain in a window, around which a likelihood that is not normal is expanded anew."""
FIRST_STEPS = 4
"""For such a likelihood. The pilot's draws are not exact, and longer steps might never leave them."""
MOST_STEPS = 32
"""NUTS would take no more."""


class EffectsKernel(Kernel):
    updates: list[EffectsSweep]

    def __init__(self, setup: Setup) -> None:
        assert setup.pilot
        self._setup, self._sweeps, self._spread = setup, setup.pilot.sweeps, setup.pilot.spread
        self._expansion = setup.pilot.expansion
        self._steps = [FIRST_STEPS if self._expansion else 1] * len(self._sweeps.blocks)
        self._powers = np.where(setup.posterior.bounded[self._sweeps.scales], POWER, 0.0)
        self._renew(0)

    def _renew(self, capacity: int) -> None:
        sweep = self._sweeps.sweep
        self.updates = [sweep(chain, self._spread, self._steps, capacity=capacity) for chain in self._setup.chains]

    def warm_up(self, steps: int | None) -> Schedule:
        windows = WINDOWS if steps is None else doubling_windows(steps, WINDOWS[0])
        for number, length in enumerate(windows, 1):
            self._renew(length)
            points = []
            for piece in np.array_split(np.arange(length), min(length, SNAPSHOTS)):
                yield len(piece)
                points += [walker.position[: walker.size].copy() for walker in self._setup.walkers]
            if self._expansion and number < len(windows):
                self._expansion.expand_around(points)
            if length >= WINDOWS[0]:
                self._spread = fit_spread(self.updates, self._powers)
                steps_now = np.array(list(map(_steps_for, self._steps, self._acceptances(), strict=True)))
                # Fewer steps are a guess, which only a later window can confirm.
                self._steps = (steps_now if number < len(windows) else np.maximum(steps_now, self._steps)).tolist()
        self._renew(0)

    def _acceptances(self) -> list[float]:
        """For each block."""
        totals = np.sum([[move.acceptance for move in update.moves] for update in self.updates], axis=0)
        return list(totals / max(1, sum(update.sweeps for update in self.updates)))

    def findings(self) -> Findings:
        rate, effects = float(np.mean(self._acceptances())), self._sweeps.effects
        return Findings(
            [
                VariableUpdate(each.name, *(("block", rate) if each in effects.parameters else ("slice", 1.0)))
                for each in effects.model.parameters
            ]
        )

    def may_hide_walls(self) -> bool:
        """A regular model's only walls are its parameters' bounds."""
        return False

    def objection(self) -> Notice | None:
        return None if all(map(agrees_with_the_model, self._setup.walkers)) else notices.noisy_density()


def _steps_for(steps: int, acceptance: float) -> int:
    """Acceptance is 2 Phi(-c / steps^2), for a constant c of the target."""
    error = ndtri(min(max(acceptance, 0.01), 0.999) / 2) / ndtri(TARGET_ACCEPT / 2)
    return min(MOST_STEPS, max(1, math.ceil(steps * math.sqrt(error))))
