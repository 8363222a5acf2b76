"""Restarts a chain that warm-up finds in a mode of negligible mass."""

import math
from collections.abc import Sequence

from samplers.driver.approximation import approach_bulk, place
from samplers.kernels.walker import Walker


def negligible_gap(walker: Walker) -> float:
    """In one mode the log density varies by about sqrt(size / 2), and a rough log mass by a few times that."""
    return 20 + 5 * math.sqrt(walker.coordinates)


def rescue(walkers: Sequence[Walker]) -> int:
    """Move such chains to where the best one stands. Returns how many were moved."""
    margin, heights = negligible_gap(walkers[0]), [walker.log_density for walker in walkers]
    if max(heights) - min(heights) < margin or walkers[0].size < walkers[0].coordinates:
        return 0
    points = [walker.position[: walker.size].copy() for walker in walkers]
    masses = [approach_bulk(walker, point, legs=(0,)).log_mass for walker, point in zip(walkers, points, strict=True)]
    best = max(range(len(walkers)), key=masses.__getitem__)
    stranded = [
        min(masses[best] - mass, heights[best] - height) > margin for mass, height in zip(masses, heights, strict=True)
    ]
    for walker, point, is_stranded in zip(walkers, points, stranded, strict=True):
        place(walker, points[best] if is_stranded else point)
    return sum(stranded)
