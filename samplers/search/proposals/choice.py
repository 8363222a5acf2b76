"""Whether a proposal is worth fitting to a posterior, and which."""

from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.gaussian import MAX_DENSE_SIZE
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.search.approximation import Approximation
from drawbridge.samplers.search.modes import USABLE_MISFIT
from drawbridge.samplers.search.proposals.mixture import MOST_COORDINATES, mixture_fits
from drawbridge.samplers.search.proposals.profiled import fit_profiles
from drawbridge.samplers.search.proposals.proposal import CLOSE_ACCEPTANCE, LEAST_ACCEPTANCE, Proposal, passes_trial

NUTS_GRADIENTS = 5
"""For each draw from a posterior that is close to normal: 3 in few dimensions and 7 in many."""
_PREPARATION = budget.SECOND / 25
"""Twice what compiling the batched density and fitting a proposal take. A NUTS run of less is left to NUTS."""
_MIXTURE_PREPARATION = 4 * _PREPARATION


def propose(posterior: Posterior, chain: Chain, walker: Walker, mode: Approximation) -> Proposal | None:
    """A proposal around a posterior's only mode, if `auto` may use one and it would be faster than NUTS."""
    settings = posterior.plan.job.sampler
    if not settings.traits.is_automatic or settings.target_accept or settings.max_tree_depth:
        return None
    nuts_cost = NUTS_GRADIENTS * posterior.plan.first_steps * walker.density.cost
    if nuts_cost < _PREPARATION or walker.size > MAX_DENSE_SIZE:
        return None
    # A hierarchy may have a funnel, whose neck no importance sample would find.
    may_mix = nuts_cost > _MIXTURE_PREPARATION and walker.size <= MOST_COORDINATES and not posterior.has_hierarchy
    if not (may_mix or mode.misfit < USABLE_MISFIT):
        return None
    density = posterior.batched_density
    profiled = fit_profiles(density, chain, walker, mode.gaussian) if mode.misfit < USABLE_MISFIT else None
    if profiled and passes_trial(profiled, density, chain, walker, CLOSE_ACCEPTANCE if may_mix else LEAST_ACCEPTANCE):
        return profiled
    mixtures = mixture_fits(density, chain, walker, mode.gaussian) if may_mix else ()
    return next((each for each in mixtures if passes_trial(each, density, chain, walker, LEAST_ACCEPTANCE)), None)
