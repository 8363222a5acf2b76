"""The user's proposals, one variable at a time. The rest get a random walk, or Gibbs updates if they are discrete."""

import numpy as np

from drawbridge.samplers.chains.conditionals import coordinates_of
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.kernels.drawn import proposal
from drawbridge.samplers.methods.gibbs import GibbsKernel
from drawbridge.samplers.methods.kernel import Combined, Kernel, Schedule, Setup
from drawbridge.samplers.methods.random_walk import WARMUP, RandomWalkKernel
from drawbridge.samplers.posterior.conditionals.proposals import hastings_move
from drawbridge.samplers.posterior.space import Block


def proposed_blocks(posterior: Posterior) -> list[Block]:
    return [
        each for each in posterior.space.blocks if each.coordinates.size and each.parameter in posterior.plan.proposals
    ]


def compile_proposal(posterior: Posterior, block: Block) -> NativeFunction:
    """Returns the log correction, and writes the block's new coordinates."""
    with posterior.compiling():
        move = hastings_move(posterior.space, block, posterior.plan.proposals[block.parameter])
        return compile_function(posterior.inputs, move.log_correction, [move.coordinates])


class ProposalKernel(Kernel):
    def __init__(self, setup: Setup, block: Block) -> None:
        self._draw, self.moves = compile_proposal(setup.posterior, block), {block.parameter.name: "proposal"}
        self.updates = [
            proposal(chain.bind(self._draw, random=True), coordinates_of([block])) for chain in setup.chains
        ]

    def warm_up(self, steps: int | None) -> Schedule:
        yield WARMUP if steps is None else steps


def metropolis_hastings(setup: Setup) -> Kernel:
    posterior = setup.posterior
    blocks = [block for block in posterior.space.blocks if block.coordinates.size]
    parts: list[Kernel] = [ProposalKernel(setup, each) for each in proposed_blocks(posterior)]
    others = [block for block in blocks if block.parameter not in posterior.plan.proposals]
    if walking := [block for block in others if not block.parameter.is_discrete]:
        moving = np.zeros(setup.size)
        moving[coordinates_of(walking)] = 1
        parts.append(RandomWalkKernel(setup, moving))
    if discrete := [block for block in others if block.parameter.is_discrete]:
        parts.append(GibbsKernel(setup, posterior.conditionals(discrete)))
    return Combined(parts)
