"""Each sampler under its name, and a strategy: the sampler to use and how."""

from dataclasses import dataclass
from typing import NamedTuple

from drawbridge.samplers.job import Method
from drawbridge.samplers.methods.effects import EffectsKernel
from drawbridge.samplers.methods.gibbs import gibbs, over_whole_target
from drawbridge.samplers.methods.independence import IndependenceKernel
from drawbridge.samplers.methods.kernel import KernelMaker
from drawbridge.samplers.methods.metropolis_hastings import metropolis_hastings
from drawbridge.samplers.methods.nuts import NutsKernel
from drawbridge.samplers.methods.random_walk import RandomWalkKernel


class Sampler(NamedTuple):
    name: Method
    build: KernelMaker
    needs_gradient: bool = False
    least_efficiency: float | None = None
    """Set for one that `auto` picks for a model's structure, and whose draws should be all but independent: the ESS per
    draw under which NUTS takes its place."""
    diffuses: bool = False
    """Whether its steps for one independent draw grow with the dimension. `auto` then keeps only some of them."""


NUTS = Sampler("nuts", over_whole_target(NutsKernel), needs_gradient=True)
RANDOM_WALK = Sampler("random_walk", over_whole_target(RandomWalkKernel), diffuses=True)
METROPOLIS_HASTINGS = Sampler("metropolis_hastings", metropolis_hastings)
GIBBS = Sampler("gibbs", gibbs)
SAMPLERS = {sampler.name: sampler for sampler in (NUTS, RANDOM_WALK, METROPOLIS_HASTINGS, GIBBS)}
"""Those that a job can name."""
INDEPENDENCE = Sampler("metropolis_hastings", IndependenceKernel, needs_gradient=True, least_efficiency=0.15)
"""It ignores the gradient, but the density that has one is compiled already."""
EFFECTS = Sampler("gibbs", EffectsKernel, needs_gradient=True, least_efficiency=0.01)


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
