"""Sampling a target whose modes are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.kernels.jumps import Jumps, Region
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.kernels.walker import Update
from drawbridge.samplers.methods.kernel import Kernel, KernelMaker, Schedule, Setup, together
from drawbridge.samplers.search.modes import Mode


class JumpKernel(Kernel):
    """A local kernel for each known mode, and jumps between them."""

    def __init__(self, setup: Setup, local: KernelMaker, modes: Sequence[Mode]) -> None:
        gaussians = [mode.approximation.gaussian for mode in modes]
        self._locals = [
            local(replace(setup, gaussians=[gaussian] * len(setup.walkers), nearly_gaussian=mode.is_nearly_gaussian))
            for mode, gaussian in zip(modes, gaussians, strict=True)
        ]
        self.hamiltonian = self._locals[0].hamiltonian
        log_masses = np.array([mode.log_mass for mode in modes])
        shares = np.exp(log_masses - np.logaddexp.reduce(log_masses))
        chances = 0.7 * shares + 0.3 / len(modes)
        self.updates = [
            Jumps(
                walker,
                [
                    region(gaussian, log_mass, chance, kernel.updates[chain])
                    for gaussian, log_mass, chance, kernel in zip(
                        gaussians, log_masses, chances, self._locals, strict=True
                    )
                ],
            )
            for chain, walker in enumerate(setup.walkers)
        ]

    def warm_up(self, steps: int | None) -> Schedule:
        return together([kernel.warm_up(steps) for kernel in self._locals])

    def notes(self) -> list[str]:
        return ["Each mode had its own step size and metric, and chains also jumped straight between the modes."]


def region(gaussian: Gaussian, log_mass: float, chance: float, local: Update) -> Region:
    centre = vector(len(gaussian.centre))
    centre[: len(gaussian.centre)] = gaussian.centre
    return Region(
        centre=centre,
        metric=gaussian.metric(),
        inverse=gaussian.inverse_metric(),
        log_volume=gaussian.log_volume,
        log_height=log_mass - gaussian.log_volume,
        chance=chance,
        local=local,
    )
