"""What the API, the workers and housekeeping all stand on."""

import asyncio
import fcntl
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from drawbridge.app.errors import CannotStart, StorageError
from drawbridge.app.jobs import stored_tables, table, transitions
from drawbridge.app.jobs.changes import Changes
from drawbridge.app.jobs.database import Database, Unavailable, is_disk_full, migrate, require_writable
from drawbridge.app.jobs.reserve import Reserve
from drawbridge.app.jobs.storage import Storage, draws_key, open_storage
from drawbridge.app.logs import describe_exception, log
from drawbridge.app.settings import Settings

_PROBE_SECONDS = 3


@dataclass
class Backend:
    settings: Settings
    database: Database
    storage: Storage
    changes: Changes
    reserve: Reserve | None
    """In the embedded mode."""
    _storage_probe: asyncio.Task[bool] | None = None

    async def outage(self) -> str | None:
        """What is out of reach, as a sentence for a readiness probe."""
        try:
            if self.settings.database_url:
                await asyncio.wait_for(self.database.write(require_writable), _PROBE_SECONDS)
            else:  # On a full disk the server must stay in service, so that jobs can be deleted.
                await self.database.read(table.count, "running")
        except Unavailable, TimeoutError:
            return "The database is out of reach, or takes no writes."
        return None if await self.storage_is_reachable() else "The storage for draws is out of reach."

    async def storage_is_reachable(self) -> bool:
        """Callers share a probe, so that a silent storage cannot tie up every thread."""
        if self._storage_probe is None or self._storage_probe.done():
            self._storage_probe = asyncio.create_task(asyncio.to_thread(_is_reachable, self.storage))
        done, _ = await asyncio.wait([self._storage_probe], timeout=_PROBE_SECONDS)
        return any(probe.result() for probe in done)

    async def delete_file(self, key: str) -> bool:
        """Say whether it is gone. If not, housekeeping tries again."""
        try:
            await asyncio.to_thread(self.storage.delete, key)
        except (OSError, StorageError) as error:
            log("Could not delete a draws file", logging.WARNING, key=key, exception=describe_exception(error))
            return False
        return True

    async def delete_job(self, owner: str, job_id: str, *, unless_needed: bool = False) -> bool:
        """Say whether a job was deleted. With `unless_needed`, a fit stays while a prediction has yet to read it."""
        delete = partial(transitions.delete, owner=owner, job_id=job_id, unless_needed=unless_needed)
        try:
            ended = await self.database.write(delete)
        except Unavailable as error:
            if not (self.reserve and is_disk_full(error)):
                raise
            self.reserve.spend_if_full()  # The database cannot record a deletion until there is room.
            job = await self.database.read(table.find, owner, job_id)
            if job and job.status == "succeeded":
                if unless_needed and await self.database.read(table.is_needed, owner, job_id):
                    return False
                await self.delete_file(draws_key(job.id, job.attempt))
            ended = await self.database.write(delete)
        if not ended:
            return False
        for attempt in ended:
            self.changes.announce(attempt.job_id)
        await self.delete_file(ended[0].key)
        log("Job deleted", job_id=job_id)
        return True

    async def delete_table(self, owner: str, table_id: str, *, unless_needed: bool = False) -> bool:
        """Say whether a table was deleted. With `unless_needed`, it stays while a job has yet to read it."""
        if self.reserve:
            self.reserve.spend_if_full()
        if not await self.database.write(stored_tables.delete, owner, table_id, unless_needed=unless_needed):
            return False
        with suppress(Unavailable):  # Housekeeping does it later.
            for key in await self.database.write(stored_tables.purge):
                await self.delete_file(key)
        log("Table deleted", table_id=table_id)
        return True


@asynccontextmanager
async def open_backend(settings: Settings) -> AsyncIterator[Backend]:
    with ExitStack() as stack:
        reserve = None if settings.database_url else Reserve(settings.data_dir)
        if reserve:
            reserve.spend_if_full()
            stack.enter_context(_locked(settings.data_dir))
        database = Database(settings)
        stack.callback(database.close)
        try:
            await database.write(migrate)
        except Unavailable as error:
            raise CannotStart(f"Cannot open the database: {error.orig}") from None
        storage = open_storage(settings)
        try:
            storage.prepare()
        except StorageError as error:
            raise CannotStart(f"Cannot reach the storage for draws: {error}") from None
        if reserve:
            reserve.refill()
        yield Backend(settings, database, storage, Changes(), reserve)


def _is_reachable(storage: Storage) -> bool:
    try:
        storage.require_reachable()
    except StorageError:
        return False
    return True


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with (folder / "lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotStart(
                f"Another server is using {folder}. Stop it, or give this one its own --data-dir."
            ) from None
        yield
