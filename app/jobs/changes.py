"""Wakes whoever waits on a job when its status changes."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Changes:
    """A wake-up is only a hint to look at the table, and may be missed in a cluster, so every wait has a time limit."""

    def __init__(self) -> None:
        self._watchers: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @contextmanager
    def watch(self, job_id: str) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        self._watchers[job_id].add(changed)
        try:
            yield changed
        finally:
            self._watchers[job_id].remove(changed)
            if not self._watchers[job_id]:
                del self._watchers[job_id]

    def announce(self, job_id: str) -> None:
        for changed in self._watchers.get(job_id, ()):
            changed.set()

    def announce_all(self) -> None:
        for job_id in self._watchers:
            self.announce(job_id)


async def wait_for_change(changed: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await changed.wait()
    changed.clear()
