"""The one definition of negligible mass, and of the mass that an answer must not leave out."""

import math

NEGLIGIBLE = 12.0
"""A region whose log mass is this far under the largest holds a few millionths of the posterior."""


def is_negligible(log_mass: float, largest: float, error: float = 0.0) -> bool:
    """`error` allows for estimates that are rough."""
    return not log_mass >= largest - NEGLIGIBLE - error


def rough_error(dimensions: float) -> float:
    """Of a log mass judged from one point. In a mode the log density varies by about sqrt(dimensions / 2)."""
    return 8 + 5 * math.sqrt(dimensions)


def shows(share: float, distance: float = 0.0) -> bool:
    """Whether a default run would draw from such a region, and it holds 1% of the mass or of a second moment.

    `distance` is from the main mode, in that mode's standard deviations.
    """
    return share >= 5e-4 and share * (1 + distance**2) >= 0.01
