"""The warnings that come from the search and the checks, and not from the draws alone."""

from collections.abc import Sequence

from drawbridge.samplers.result import Notice


def quoted(names: list[str]) -> str:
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


def few_round_trips(round_trips: int, needed: int) -> Notice:
    return Notice(
        "few_round_trips",
        f"Tempering went from the prior to the posterior and back only {round_trips} times, and {needed} are needed "
        "to weigh peaks that the search may have missed. Raise `sampler.draws`, or narrow the priors.",
    )


def narrow_proposal(names: list[str]) -> Notice:
    return Notice(
        "narrow_proposal",
        f"The proposal for {quoted(names)} all but never reaches a part of the posterior, so intervals would be too "
        "short. Make it wider or heavier-tailed, as with `student_t`, or centre it on the current value.",
    )
