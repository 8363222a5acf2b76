"""The exceptions that callers handle.

DrawbridgeError
├── InvalidJob      the job is wrong; found before anything runs
├── SamplingFailed  the job is well formed, but cannot be sampled
└── Cancelled       the caller asked to stop
"""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice


class DrawbridgeError(Exception):
    """An error whose message is written for the user."""


@dataclass(frozen=True)
class Problem:
    """One fault in a job: a JSON pointer to its place, and its cause."""

    pointer: str
    detail: str


class InvalidJob(DrawbridgeError):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(f"{problem.pointer}: {problem.detail}" for problem in self.problems)


class SamplingFailed(DrawbridgeError):
    pass


class Cancelled(DrawbridgeError):
    pass


def json_pointer(*path: str | int) -> str:
    """RFC 6901."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in islice(known, 10_000) if len(candidate) < 200}
    nearest = get_close_matches(name[:100].casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
