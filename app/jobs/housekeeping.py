"""Applies retention, and deletes the files that a dead process left behind."""

import asyncio
from collections.abc import Awaitable, Callable

from drawbridge.app import metrics
from drawbridge.app.jobs import stored_tables, table, transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.retention import Stored, choose_evictions
from drawbridge.app.memory import MB
from drawbridge.app.tasks import repeat

PERIOD_SECONDS = 30
_FILES_AT_ONCE = 5000
_MICROSECONDS_A_DAY = 86_400 * 10**6


async def keep_house(backend: Backend, is_leader: Callable[[], Awaitable[bool]] | None = None) -> None:
    """In a cluster only the leader evicts, since two processes that chose at once could together take too much."""

    async def tidy() -> None:
        if backend.reserve:
            await asyncio.to_thread(backend.reserve.refill)
        if is_leader is None or await is_leader():
            await _apply_retention(backend)
        await backend.database.write(stored_tables.purge)
        await _delete_discarded(backend)

    await repeat(tidy, PERIOD_SECONDS, "Housekeeping")


async def _delete_discarded(backend: Backend) -> None:
    # A note is kept for a second round, in case the slot that was being stopped had yet to make the file.
    settled, gone = table.now() - PERIOD_SECONDS * 10**6, []
    for key in await backend.database.read(table.discarded, _FILES_AT_ONCE):
        if await backend.delete_file(key):
            gone.append(key)
        elif not await backend.storage_is_reachable():
            break
    if gone:
        await backend.database.write(transitions.forget_discarded, gone, settled)


async def _apply_retention(backend: Backend) -> None:
    database, days, megabytes = backend.database, backend.settings.retain_days, backend.settings.retain_mb
    if days:
        finished_before = max(0, table.now() - int(days * _MICROSECONDS_A_DAY))
        await _evict(backend, await database.read(table.finished, finished_before))
    if megabytes and await database.read(table.finished_bytes) > megabytes * MB:
        stored = await database.read(table.finished, None)
        await _evict(backend, await asyncio.to_thread(choose_evictions, stored, int(megabytes * MB)))


async def _evict(backend: Backend, chosen: list[Stored]) -> None:
    for item in (each for each in chosen if not each.is_spared):
        delete = backend.delete_table if item.is_table else backend.delete_job
        if await delete(item.owner, item.id, unless_needed=True):
            metrics.OWNER_EVICTIONS.labels(metrics.owner_label(item.owner)).inc()
