"""Sampling a target whose modes are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.kernels.jumps import Jumps, Region
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.kernels.walker import Update
from drawbridge.samplers.methods.kernel import Kernel, KernelMaker, Schedule, Setup, together


class JumpKernel(Kernel):
    """A local kernel for each known mode, and jumps between them."""

    def __init__(self, setup: Setup, local: KernelMaker) -> None:
        modes, count = setup.modes, len(setup.walkers)
        self._locals = [
            local(replace(setup, gaussians=[mode.gaussian] * count, nearly_gaussian=mode.is_nearly_gaussian))
            for mode in modes
        ]
        self.hamiltonian, self.moves = self._locals[0].hamiltonian, self._locals[0].moves
        # Mostly by mass, which is accepted most often, and partly evenly, in case a mass is underestimated.
        chances = 0.7 * softmax([mode.log_mass for mode in modes]) + 0.3 / len(modes)
        self.updates = [
            Jumps(
                walker,
                [
                    region(mode.gaussian, mode.log_mass, chance, kernel.updates[chain], mode.state)
                    for mode, chance, kernel in zip(modes, chances, self._locals, strict=True)
                ],
            )
            for chain, walker in enumerate(setup.walkers)
        ]

    def warm_up(self, steps: int | None) -> Schedule:
        return together([kernel.warm_up(steps) for kernel in self._locals])

    def notes(self) -> list[str]:
        return ["Each mode had its own step size and metric, and chains also jumped straight between the modes."]


def region(gaussian: Gaussian, log_mass: float, chance: float, local: Update, state: Sequence[float] = ()) -> Region:
    centre = vector(len(gaussian.centre))
    centre[: len(gaussian.centre)] = gaussian.centre
    return Region(
        centre=centre,
        state=np.array(state, float),
        metric=gaussian.metric(),
        inverse=gaussian.inverse_metric(),
        log_volume=gaussian.log_volume,
        log_height=log_mass - gaussian.log_volume,
        chance=chance,
        local=local,
    )
