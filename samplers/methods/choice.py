"""From the name of a method to its kernel."""

from dataclasses import dataclass

from drawbridge.samplers.job import Method
from drawbridge.samplers.methods.gibbs import GibbsKernel
from drawbridge.samplers.methods.kernel import Combined, Kernel, Setup
from drawbridge.samplers.methods.metropolis_hastings import metropolis_parts
from drawbridge.samplers.methods.nuts import NutsKernel
from drawbridge.samplers.methods.random_walk import RandomWalkKernel


@dataclass(frozen=True)
class Strategy:
    """One way to sample."""

    local: Method
    """What moves a chain, on each rung if it is tempered. NUTS and the random walk leave discrete values to Gibbs."""
    tempered: bool = False
    caution: int = 0

    @property
    def method(self) -> Method:
        return "tempering" if self.tempered else self.local

    @property
    def needs_gradient(self) -> bool:
        return self.local == "nuts"

    def kernel(self, setup: Setup) -> Kernel:
        """For one set of walkers on one target."""
        posterior = setup.posterior
        if self.local == "metropolis_hastings":
            return Combined(metropolis_parts(setup))
        if self.local == "gibbs":
            return Combined([GibbsKernel(setup, posterior.conditionals(posterior.space.blocks, setup.tempered))])
        continuous = NutsKernel(setup) if self.local == "nuts" else RandomWalkKernel(setup)
        if not posterior.discrete:
            return continuous
        return Combined([continuous, GibbsKernel(setup, posterior.conditionals(posterior.discrete, setup.tempered))])
