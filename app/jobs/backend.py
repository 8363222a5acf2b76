"""What the API, the workers and housekeeping all stand on."""

import asyncio
import fcntl
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from drawbridge.app.errors import CannotStart
from drawbridge.app.jobs import table, transitions
from drawbridge.app.jobs.changes import Changes
from drawbridge.app.jobs.database import Database, Unavailable, migrate
from drawbridge.app.jobs.storage import Storage, StorageError, draws_key, open_storage
from drawbridge.app.logs import describe_exception, log
from drawbridge.app.settings import Settings


@dataclass(frozen=True)
class Backend:
    settings: Settings
    database: Database
    storage: Storage
    changes: Changes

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
        except Unavailable:  # On a full disk, the database cannot record a deletion until the draws are gone.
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


@asynccontextmanager
async def open_backend(settings: Settings) -> AsyncIterator[Backend]:
    with ExitStack() as stack:
        if not settings.database_url:
            stack.enter_context(_locked(settings.data_dir))
        database = Database(settings)
        stack.callback(database.close)
        try:
            await database.write(migrate)
        except Unavailable as error:
            raise CannotStart(f"Cannot open the database: {error.orig}") from None
        storage = open_storage(settings)
        storage.require_reachable()
        yield Backend(settings, database, storage, Changes())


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
