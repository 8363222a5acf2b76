"""Applies retention, and deletes the files that a dead process left behind. Many processes may do so at once."""

from functools import partial

from drawbridge.app.jobs import table, transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.memory import MB
from drawbridge.app.tasks import repeat

PERIOD_SECONDS = 30
_FILES_AT_ONCE = 5000
_MICROSECONDS_A_DAY = 86_400 * 10**6


async def keep_house(backend: Backend) -> None:
    await repeat(partial(_tidy, backend), PERIOD_SECONDS, "Housekeeping")


async def _tidy(backend: Backend) -> None:
    database, days, megabytes = backend.database, backend.settings.retain_days, backend.settings.retain_mb

    # A note is kept for a second round, in case the slot that was being stopped had yet to make the file.
    settled = table.now() - PERIOD_SECONDS * 10**6
    if gone := [key for key in await database.read(table.discarded, _FILES_AT_ONCE) if await backend.delete_file(key)]:
        await database.write(transitions.forget_discarded, gone, settled)

    if days or megabytes:
        finished_before = max(0, table.now() - int(days * _MICROSECONDS_A_DAY)) if days else None
        for job in await database.read(table.expired, finished_before, int(megabytes * MB) if megabytes else None):
            await backend.delete_job(job.owner, job.id, unless_needed=True)
