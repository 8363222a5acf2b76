"""From the name of a method to its kernel."""

from dataclasses import dataclass

from samplers.driver.methods.kernel import Kernel, Setup
from samplers.driver.methods.nuts import NutsKernel
from samplers.driver.methods.random_walk import RandomWalkKernel
from samplers.errors import SamplingFailed
from samplers.job import Method


@dataclass(frozen=True)
class Strategy:
    """One way to sample."""

    local: Method
    """What moves a chain, on each rung if it is tempered."""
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
        if setup.size < setup.posterior.coordinates or self.local not in _KERNELS:
            raise SamplingFailed(f"The method '{self.local}' cannot sample this model.")
        return _KERNELS[self.local](setup)


_KERNELS = {"nuts": NutsKernel, "random_walk": RandomWalkKernel}
