"""Whether chains disagree, beyond chance, about a quantity that nearly always has one value.

R-hat and ESS of such a quantity rest on a handful of visits to its other values, and are mostly noise.
"""

import numpy as np
from scipy.special import bdtr, bdtrc

from drawbridge.samplers.arrays import Floats

STRETCHES = 100
"""A converged chain is worth about this many independent draws, so as many stretches are nearly independent."""


def agreement(draws: Floats, usual: Floats) -> Floats:
    """The chance that chains which agree would share the visits away from `usual` as unevenly as these do.

    `draws` is shaped (column, chain, draw). A visit is a stretch of a chain with any other value in it. The
    answer is NaN where visits are so common that R-hat and ESS can be trusted.
    """
    columns, chains, length = draws.shape
    starts = np.unique(np.arange(STRETCHES) * length // STRETCHES)
    visited = np.logical_or.reduceat(draws != usual[:, None, None], starts, axis=2)
    groups = max(chains, 2)  # A lone chain's halves are compared.
    visits = np.column_stack([part.sum(axis=1) for part in np.array_split(visited.reshape(columns, -1), groups, 1)])
    total = visits.sum(axis=1)
    busiest = bdtrc(visits.max(axis=1) - 1, total, 1 / groups)
    quietest = bdtr(visits.min(axis=1), total, 1 / groups)
    return np.where(2 * total < chains * len(starts), groups * np.minimum(busiest, quietest), np.nan)
