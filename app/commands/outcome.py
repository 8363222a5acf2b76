"""What running a job gives `drawbridge run`, whether here or on a server."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from drawbridge.app.exports import Format

OnProgress = Callable[[str, float], None]
"""Hears a phase, and how far it has come."""


class FinishedJob(NamedTuple):
    job: dict[str, Any]
    """As the service reports one that has ended."""
    draws: Callable[[Format], Iterator[bytes]]
