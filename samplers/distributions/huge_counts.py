"""Log densities in the saddle-point form of Loader (2000), for counts so large that the plain forms cancel to noise."""

from drawbridge.samplers.compiler.elementwise import exp, exp_excess, log, where
from drawbridge.samplers.compiler.graph import Node
from drawbridge.samplers.compiler.special import HALF_LOG_TWO_PI, stirling_error

_HUGE = 1e10
"""Up to this total, the plain forms' terms of size n log n are rounded by less than 1e-4. They are faster."""


def is_huge(*counts: Node) -> bool:
    return any(count.value is not None and count.value.sum() > _HUGE for count in counts)


def log_poisson(count: Node, log_mean: Node) -> Node:
    """`count` need not be whole."""
    some = where(count > 0, count, 1.0)
    log_mass = -some * exp_excess(log_mean - log(some)) - (0.5 * log(some) + HALF_LOG_TWO_PI + stirling_error(some))
    return where(count > 0, log_mass, -exp(log_mean))


def log_binomial(successes: Node, failures: Node, log_p: Node, log_q: Node) -> Node:
    """Two Poisson counts, given their total. `q` is 1 - `p`."""
    total = successes + failures
    log_total = log(total)
    both = log_poisson(successes, log_total + log_p) + log_poisson(failures, log_total + log_q)
    return both - log_poisson(total, log_total)
