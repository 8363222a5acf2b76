"""The user's proposals, one variable at a time. The rest get a random walk, or Gibbs updates if they are discrete."""

import numpy as np

from samplers.compiler.native import compile_function
from samplers.driver.conditionals import coordinates_of
from samplers.driver.methods.gibbs import GibbsKernel
from samplers.driver.methods.kernel import Kernel, Schedule, Setup
from samplers.driver.methods.random_walk import WARMUP, RandomWalkKernel
from samplers.kernels.drawn import proposal
from samplers.posterior.conditionals.proposals import hastings_move
from samplers.posterior.space import Block


class ProposalKernel(Kernel):
    def __init__(self, setup: Setup, block: Block) -> None:
        posterior, self.moves = setup.posterior, {block.parameter.name: "proposal"}
        with posterior.compiling():
            move = hastings_move(posterior.space, block, posterior.plan.proposals[block.parameter])
            self._draw = compile_function(posterior.inputs, move.log_correction, [move.coordinates])
        self.updates = [
            proposal(chain.bind(self._draw, random=True), coordinates_of([block])) for chain in setup.chains
        ]

    def warm_up(self, steps: int | None) -> Schedule:
        yield WARMUP if steps is None else steps


def metropolis_parts(setup: Setup) -> list[Kernel]:
    posterior = setup.posterior
    blocks = [block for block in posterior.space.blocks if block.coordinates.size]
    parts: list[Kernel] = [ProposalKernel(setup, each) for each in blocks if each.parameter in posterior.plan.proposals]
    others = [block for block in blocks if block.parameter not in posterior.plan.proposals]
    if walking := [block for block in others if not block.parameter.is_discrete]:
        moving = np.zeros(setup.size)
        moving[coordinates_of(walking)] = 1
        parts.append(RandomWalkKernel(setup, moving))
    if discrete := [block for block in others if block.parameter.is_discrete]:
        parts.append(GibbsKernel(setup, posterior.conditionals(discrete)))
    return parts
