"""Restarts a chain that warm-up finds in a mode of negligible mass."""

from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.conditionals import spread_of
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.sites import SliceUpdate
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import approach_bulk, place
from drawbridge.samplers.search.mass import is_negligible, rough_error


class DiscreteSweeps:
    """Gibbs sweeps over the discrete parameters alone."""

    def __init__(self, posterior: Posterior, chain: Chain, walker: Walker) -> None:
        self._sweep, self._walker = posterior.conditionals(posterior.discrete).sweep(chain, np.empty(0)), walker
        self._block = StepBlock(self._sweep, walker.density, False, walker.size)

    def widen(self, spreads: Floats) -> float:
        """Let slices reach as far as each coordinate's spread. Returns the widest."""
        slices = [part for part in self._sweep.parts if isinstance(part, SliceUpdate) and part.sites.length == 1]
        for part in slices:
            part.widths = np.maximum(part.widths, spreads[part.sites.start :][: part.sites.count])
        return max((float(part.widths.max()) for part in slices), default=1.0)

    def run(self, sweeps: int) -> tuple[float, float]:
        """Returns `spread_of` the state reached."""
        self._block.draws, self._block.thin = 1, sweeps
        self._walker.stream.run(advance, self._block, self._walker)
        return spread_of(self._sweep)


def rescue(posterior: Posterior, chains: Sequence[Chain], walkers: Sequence[Walker]) -> int:
    """Move such chains to where the best one stands. Returns how many were moved."""
    size = posterior.size
    densities = [walker.log_density for walker in walkers]
    if not (size and is_negligible(min(densities), max(densities), rough_error(size))):
        return 0
    log_states, variances = np.zeros((2, len(walkers)))
    if posterior.discrete:
        spreads = [DiscreteSweeps(posterior, *pair).run(1) for pair in zip(chains, walkers, strict=True)]
        log_states, variances = np.transpose(spreads)
    heights = log_states + densities
    points = [walker.position[: walker.coordinates].copy() for walker in walkers]
    probes = [  # A sampler's own walker may have no gradient.
        posterior.walker(chain, posterior.density, walker.position[: posterior.input_size])
        for chain, walker in zip(chains, walkers, strict=True)
    ]
    masses = log_states + [approach_bulk(*pair, stages=(0,)).log_mass for pair in zip(probes, points, strict=True)]
    best = masses.argmax()
    gaps, error = np.minimum(masses[best] - masses, heights[best] - heights), rough_error(size + variances.max())
    stranded = [is_negligible(-gap, 0.0, error) for gap in gaps]
    for walker, point, is_stranded in zip(walkers, points, stranded, strict=True):
        place(walker, points[best] if is_stranded else point)
    return sum(stranded)
