"""How much work a job may take. Work is counted in operations and never by the clock, so that a seed reproduces."""

from drawbridge.samplers.kernels.walker import CALL_COST, COORDINATE_COST, Walker

SECOND = 5e10
"""The operations that one core does in about a second."""
RUN = 60 * SECOND
"""A user who set nothing waits about this long for an answer. Every other allowance is a share of it."""
SEARCH = RUN / 150
"""For each stage of a search that has met a reason to look further."""
GLANCE = RUN / 600
"""For a safeguard that has not."""


def step_cost(walker: Walker) -> int:
    """Operations for one evaluation of the density, with a kernel's work around it."""
    return walker.density.cost + CALL_COST + COORDINATE_COST * walker.size


def evaluations_within(operations: float, walker: Walker) -> int:
    return int(operations / step_cost(walker))
