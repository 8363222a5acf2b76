"""The warnings, in words for someone who has never seen a trace plot: what happened, then what to do."""

import math
from collections.abc import Sequence

from drawbridge.samplers.result import Notice

NAMED = 3
"""How many offenders a warning names."""


def too_few_draws(draws: int) -> Notice:
    return Notice(
        "too_few_draws",
        f"With {draws} per chain, there are too few draws to check the answer. "
        "Leave `sampler.draws` out to sample until the chains converge, and allow enough `timeout`.",
    )


def non_finite(names: Sequence[str], count: int, total: int, in_parameters: bool) -> Notice:
    remedy = (
        "The chains ran off to infinity, so the results cannot be used. Give every parameter a proper prior."
        if in_parameters
        else "Look in the definition for a division by zero, an overflow, or the log or root of a negative number."
    )
    return Notice(
        "non_finite",
        f"{'Up to ' * (len(names) > 1)}{count:,} of the {total:,} draws of {_listed(names)} are infinite or undefined, "
        f"so there is no mean. {remedy}",
    )


def heavy_tails(names: Sequence[str], has_mean: bool) -> Notice:
    return Notice(
        "heavy_tails",
        f"Rare extreme values of {_listed(names)} are so large that the draws cannot estimate a "
        f"{'standard deviation' if has_mean else 'mean or a standard deviation'}, and there may be none. "
        "Use the median and the interval, which are reliable.",
    )


def stuck_chain(chains: Sequence[int], names: Sequence[str]) -> Notice:
    return Notice(
        "stuck_chain",
        f"{_chains(chains)} never moved in {_listed(names)}, so the results cannot be used. "
        "Leave out `sampler.step_size` and `sampler.init` so that they are chosen for you, or narrow your `proposal`. "
        "If it persists, look for a parameter that the model pins to a single value.",
    )


def high_r_hat(names: Sequence[str], worst: float, limit: float) -> Notice:
    figure = f"{worst:.4g}" if math.isfinite(worst) else "infinite"
    return Notice(
        "high_r_hat",
        f"The chains disagree about {_listed(names)}: R-hat is {figure} and should be at most {limit}, "
        "so the results cannot be trusted. "
        + (
            "Longer chains should settle it: raise `sampler.draws`, or leave it out to sample until they converge."
            if worst < 1.1
            else "If more `sampler.draws` do not help, the model may have several separate solutions (use the method "
            "`tempering`) or parameters that the data cannot pin down (give them narrower priors)."
        ),
    )


def low_ess(names: Sequence[str], least: float, min_ess: float, draws: int) -> Notice:
    enough = float(f"{1.3 * draws * min_ess / least:.2g}")
    return Notice(
        "low_ess",
        f"The draws of {_listed(names)} are worth as few as {math.floor(least):,} independent ones, and "
        f"{min_ess:,.0f} are needed for reliable means and intervals. Raise `sampler.draws` to {enough:,.0f} or more, "
        "or leave it out to sample until there are enough.",
    )


def correlated_parameters(first: str, second: str, correlation: float) -> Notice:
    digits = max(2, 1 - math.floor(math.log10(1 - abs(correlation))))
    return Notice(
        "correlated_parameters",
        f"{first} and {second} move together (correlation {correlation:.{digits}f}), and the chains crawl along that "
        "ridge. The method `auto` copes with this best. Otherwise centre the predictors, or drop one of the two if the "
        "data cannot tell them apart.",
    )


def divergences(count: int, share: float, too_many: bool) -> Notice:
    effect = (
        "The sampler cannot reach part of the distribution, so the results may be biased."
        if too_many
        else "They are few and scattered, which rarely matters."
    )
    return Notice(
        "divergences",
        f"{count:,} of the sampler's moves ({100 * share:.2g}%) diverged: they met a region too sharply curved to "
        f"follow. {effect} Raise `sampler.target_accept` towards 0.99, or give scale parameters narrower priors.",
    )


def low_acceptance(chains: Sequence[int], rate: float) -> Notice:
    return Notice(
        "low_acceptance",
        f"{_chains(chains)} accepted as few as {rate:.1%} of the proposed moves, so most draws are repeats. "
        "The steps are too large: lower `sampler.step_size` or leave it out, or narrow your `proposal`.",
    )


def max_tree_depth(share: float) -> Notice:
    return Notice(
        "max_tree_depth",
        f"{share:.0%} of the sampler's moves were cut short at `sampler.max_tree_depth`. That costs time and biases "
        "nothing. Raise it, or give narrower priors to parameters that the data say little about.",
    )


def low_e_bfmi(chains: Sequence[int], least: float, limit: float) -> Notice:
    return Notice(
        "low_e_bfmi",
        f"{_chains(chains)} moved slowly between the centre of the distribution and its tails (E-BFMI is {least:.2f} "
        f"and should be at least {limit}), so intervals may be too narrow. "
        "Give scale parameters narrower priors, or use priors with lighter tails.",
    )


def high_pareto_k(rows: Sequence[str], limit: float) -> Notice:
    return Notice(
        "high_pareto_k",
        f"The fit leans heavily on {'row' if len(rows) == 1 else 'rows'} {_listed(rows)} "
        f"(counted from 0; Pareto k is above {limit:.2g}), so `loo` is unreliable and probably flatters the model. "
        "Check those observations for errors, or use a likelihood that allows for outliers, such as `student_t`. "
        "More draws help when there are under 2,200 in all.",
    )


def _chains(chains: Sequence[int]) -> str:
    return f"{'Chain' if len(chains) == 1 else 'Chains'} {_listed([str(chain) for chain in chains], 8)}"


def _listed(names: Sequence[str], limit: int = NAMED) -> str:
    *others, last = [*names[:limit], f"{len(names) - limit:,} more"] if len(names) > limit + 1 else names
    return f"{', '.join(others)} and {last}" if others else last
