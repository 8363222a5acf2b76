"""From the name of a method to its kernel."""

from dataclasses import dataclass

from samplers.driver.methods.gibbs import GibbsKernel
from samplers.driver.methods.kernel import Combined, Kernel, Setup
from samplers.driver.methods.metropolis_hastings import metropolis_parts
from samplers.driver.methods.nuts import NutsKernel
from samplers.driver.methods.random_walk import RandomWalkKernel
from samplers.job import Method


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
