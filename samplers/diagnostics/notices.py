"""The warnings that come from the search and the checks, and not from the draws alone."""

from collections.abc import Sequence

from drawbridge.samplers.result import Notice


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)


def deadline(draws: int) -> Notice:
    had = f"with {draws:,} draws per chain" if draws else "before warm-up was over, so there are no draws"
    return Notice("deadline", f"The time allowed ran out {had}. Raise `timeout` for a full run.")


def improper_posterior(names: Sequence[str]) -> Notice:
    return Notice(
        "improper_posterior",
        f"Neither the data nor the priors put any limit on {', '.join(names[:5])}, so there is no answer to find and "
        "the numbers mean nothing. Replace `flat()` with a proper prior, or remove a redundant parameter.",
    )


def multimodal(modes: int, all_found: bool) -> Notice:
    return Notice(
        "multimodal",
        f"The posterior has {'' if all_found else 'at least '}{modes} separate peaks, so a mean or a median may fall "
        "between them, where no solution lies. Look at the draws. If the peaks differ only in the order of "
        "components, `ordered=true` leaves one.",
    )


def missed_mode(modes: int) -> Notice:
    return Notice(
        "multimodal",
        f"The posterior has {modes} separate peaks and the chains never reached one of them, so the results cannot "
        "be trusted. Use the method `auto` or `tempering`, and leave `sampler.draws` out.",
    )


def incomplete_search(names: Sequence[str]) -> Notice:
    return Notice(
        "incomplete_search",
        f"The posterior has more peaks in {quoted(names)} than could be searched, so the best may have been missed and "
        "the results cannot be trusted. Narrow the prior to the range that you believe, as for an unknown frequency.",
    )


def symmetry(kind: str, names: Sequence[str]) -> Notice:
    change, remedy = (
        (
            "changing the sign of",
            "Fix one sign, by giving one loading or factor a positive prior such as `half_normal`.",
        )
        if kind == "sign"
        else ("swapping the components of", "Fix their order, by giving one of their priors `ordered=true`.")
    )
    return Notice(
        "symmetry",
        f"The model fits just as well after {change} {quoted(names)}, so the data cannot choose between those "
        f"solutions, and a mean over them says nothing. {remedy}",
    )


def stuck_discrete(name: str) -> Notice:
    return Notice(
        "stuck_discrete",
        f"`{name}` never reached values that are plausible: they lie far off, or others must change with it. So "
        "the results cannot be trusted. Narrow the priors of what it switches on, or sum it out with `mixture`.",
    )


def gathered_divergences(count: int, name: str) -> Notice:
    return Notice(
        "divergences",
        f"{count:,} of the sampler's moves diverged, and they gather at one end of `{name}`. The sampler cannot reach "
        "what lies beyond, so the results may be biased. Use the method `auto`, raise `sampler.target_accept` towards "
        "0.99, or give scale parameters narrower priors.",
    )


def false_wall(place: str) -> Notice:
    return Notice(
        "rounding",
        f"In {place}, a number rounds to 0 or 1, or overflows, at values that the data favour. That cuts the posterior "
        "off, so the results are wrong. Write it in logarithms, with `logcdf`, `logsf`, `logaddexp` or `inv_logit`.",
    )


def noisy_density() -> Notice:
    return Notice(
        "rounding",
        "The model's numbers are too large for the precision that the data demand, so rounding errors distort the "
        "posterior. Subtract a typical value from the data, or write the model in terms of differences.",
    )


def single_chain() -> Notice:
    return Notice(
        "single_chain",
        "With one chain, nothing shows whether another start would give another answer. The default is four.",
    )


def few_round_trips(round_trips: int, needed: int) -> Notice:
    return Notice(
        "few_round_trips",
        f"Tempering went from the prior to the posterior and back only {round_trips} times, and {needed} are needed "
        "to weigh peaks that the search may have missed. Raise `sampler.draws`, or narrow the priors.",
    )


def uneven_weights() -> Notice:
    return Notice(
        "narrow_proposal",
        "The proposal that `auto` fitted all but never reaches a part of the posterior, and no time was left to try "
        "NUTS. Raise `timeout`, or use the method `nuts`.",
    )


def narrow_proposal(names: list[str]) -> Notice:
    return Notice(
        "narrow_proposal",
        f"The proposal for {quoted(names)} all but never reaches a part of the posterior, so intervals would be too "
        "short. Make it wider or heavier-tailed, as with `student_t`, or centre it on the current value.",
    )
