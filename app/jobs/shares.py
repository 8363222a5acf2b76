"""How owners share what is scarce. A lone owner may use all of it."""

import asyncio
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager


def exceeds_share(held: Mapping[str, int], owner: str, capacity: float) -> bool:
    """Whether to refuse an owner, given what each would hold if it were served.

    What others hold cannot be taken back, so an owner is served up to an equal share even when the whole is full.
    """
    holders = sum(amount > 0 for amount in held.values())
    return sum(held.values()) > capacity and held[owner] > capacity / holders


class FairGate:
    """A semaphore that admits the owner with the fewest places, and among equals the one served longest ago."""

    def __init__(self, places: int, per_owner: int | None = None) -> None:
        self._places, self._per_owner = places, per_owner or places
        self._held: Counter[str] = Counter()
        self._turns: dict[str, int] = {}
        self._clock = itertools.count(1)
        self._waiting: dict[asyncio.Event, str] = {}

    @asynccontextmanager
    async def enter(self, owner: str) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        self._waiting[admitted] = owner
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            if admitted.is_set():
                self._held[owner] -= 1
                self._admit()
            else:
                del self._waiting[admitted]

    def _admit(self) -> None:
        while self._waiting and self._held.total() < self._places:
            waiter, owner = min(self._waiting.items(), key=lambda each: self._rank(each[1]))
            if self._held[owner] >= self._per_owner:
                return
            del self._waiting[waiter]
            self._held[owner] += 1
            self._turns[owner] = next(self._clock)
            waiter.set()

    def _rank(self, owner: str) -> tuple[int, int]:
        return self._held[owner], self._turns.get(owner, 0)
