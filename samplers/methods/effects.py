"""Warm-up for the sweep over blocks of group effects: it fits the scales' spread, and the steps in a quarter turn."""

import math

import numpy as np
from scipy.special import ndtri

from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.kernels.effects.sweep import EffectsSweep
from drawbridge.samplers.methods.kernel import Findings, Kernel, Schedule, Setup, doubling_windows
from drawbridge.samplers.result import Notice, VariableUpdate
from drawbridge.samplers.search.effects.pilot import agrees_with_the_model, fit_spread

WINDOWS = (15, 30, 60)
"""The pilot has reached the bulk, so these only measure."""
POWER = 0.5
"""A scale that may be near zero has a long tail in its logarithm, and none in its square root."""
TARGET_ACCEPT = 0.7
"""Near the best for Hamiltonian dynamics in many dimensions, 0.65 (Beskos and others 2013)."""
MOST_STEPS = 32
"""NUTS would take no more."""


class EffectsKernel(Kernel):
    updates: list[EffectsSweep]

    def __init__(self, setup: Setup) -> None:
        assert setup.pilot
        self._setup, self._sweeps, self._spread = setup, setup.pilot.sweeps, setup.pilot.spread
        self._steps = [1] * len(self._sweeps.blocks)
        self._powers = np.where(setup.posterior.bounded[self._sweeps.scales], POWER, 0.0)
        self._renew(0)

    def _renew(self, capacity: int) -> None:
        sweep = self._sweeps.sweep
        self.updates = [sweep(chain, self._spread, self._steps, capacity=capacity) for chain in self._setup.chains]

    def warm_up(self, steps: int | None) -> Schedule:
        for length in WINDOWS if steps is None else doubling_windows(steps, WINDOWS[0]):
            self._renew(length)
            yield length
            if length >= WINDOWS[0]:
                self._spread = fit_spread(self.updates, self._powers)
                self._steps = list(map(_steps_for, self._steps, self._acceptances(), strict=True))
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
    return min(MOST_STEPS, max(1, math.ceil(steps * math.sqrt(error) - 0.25)))
