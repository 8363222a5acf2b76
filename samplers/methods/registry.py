"""Each sampler under its name, and a strategy: the sampler to use and how."""

from dataclasses import dataclass
from typing import NamedTuple

from drawbridge.samplers.job import Method
from drawbridge.samplers.methods.gibbs import gibbs, over_whole_target
from drawbridge.samplers.methods.kernel import KernelMaker
from drawbridge.samplers.methods.metropolis_hastings import metropolis_hastings
from drawbridge.samplers.methods.nuts import NutsKernel
from drawbridge.samplers.methods.random_walk import RandomWalkKernel


class Sampler(NamedTuple):
    name: Method
    build: KernelMaker
    needs_gradient: bool = False


NUTS = Sampler("nuts", over_whole_target(NutsKernel), needs_gradient=True)
RANDOM_WALK = Sampler("random_walk", over_whole_target(RandomWalkKernel))
METROPOLIS_HASTINGS = Sampler("metropolis_hastings", metropolis_hastings)
GIBBS = Sampler("gibbs", gibbs)
SAMPLERS = {sampler.name: sampler for sampler in (NUTS, RANDOM_WALK, METROPOLIS_HASTINGS, GIBBS)}


@dataclass(frozen=True)
class Strategy:
    sampler: Sampler
    """What moves a chain, on each rung if it is tempered."""
    tempered: bool = False
    retries: int = 0
    """How many tries have diverged before this one. Each makes NUTS take smaller steps."""

    @property
    def method(self) -> Method:
        return "tempering" if self.tempered else self.sampler.name
