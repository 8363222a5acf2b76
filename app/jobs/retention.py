"""Which finished jobs and tables must go for the rest to fit the budget."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple


class Stored(NamedTuple):
    owner: str
    id: str
    size: int
    is_table: bool = False
    is_spared: bool = False


def choose_evictions(oldest_first: Iterable[Stored], budget: int) -> list[Stored]:
    """Shares are equal, so the owner most over its share is the one that holds most. It gives up its oldest job.

    Spared jobs count towards their owner's share. If they alone pass it, the budget is passed, and no one else pays.
    """
    kept: defaultdict[str, deque[Stored]] = defaultdict(deque)
    held: Counter[str] = Counter()
    evicted = []
    for item in oldest_first:
        if item.is_spared:
            held[item.owner] += item.size
        elif item.size > budget:  # No other eviction could make room for it.
            evicted.append(item)
        else:
            kept[item.owner].append(item)
            held[item.owner] += item.size
    room, chosen = budget - held.total(), []
    while room < 0:
        owner = max((each for each in kept if kept[each]), key=held.__getitem__, default=None)
        if owner is None or held[owner] <= budget / len(held):
            break
        item = kept[owner].popleft()
        held[item.owner] -= item.size
        room += item.size
        chosen.append(item)
    for item in reversed(chosen):  # A large job may have freed so much that smaller ones before it can stay.
        if item.size <= room:
            room -= item.size
        else:
            evicted.append(item)
    return evicted
