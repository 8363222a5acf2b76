"""What a process does as one of a cluster: it hears of others' changes, shows that it lives, and rescues lost jobs."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from drawbridge.app.jobs import transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.database import RETRY_SECONDS, Unavailable, clock
from drawbridge.app.jobs.table import processes
from drawbridge.app.processes import Pool
from drawbridge.app.tasks import repeat

_CHANGES_CHANNEL = "drawbridge_jobs"  # Triggers on the jobs table send each new or changed id here.
_HEARTBEATS_BEFORE_STALL = 4


class Membership:
    def __init__(self, backend: Backend, slots: Pool, on_change: Callable[[], None]) -> None:
        self._backend, self._slots, self._on_change = backend, slots, on_change
        self._id = secrets.token_hex(8)
        self._stalled_seconds = backend.settings.stalled_seconds
        self._silence = int(self._stalled_seconds * 10**6)
        self._is_live = processes.c.heartbeat_at > clock() - self._silence
        self._has_left = False

    async def run(self) -> None:
        await asyncio.gather(
            repeat(self._listen, RETRY_SECONDS, "Listening to the database"),
            repeat(self._keep_beating, RETRY_SECONDS, "Sending a heartbeat"),
        )

    async def leave(self) -> None:
        self._has_left = True
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self._backend.database.write(self._beat), 1)

    async def workers(self) -> int:
        query = sa.select(sa.func.count()).where(self._is_live, processes.c.runs_jobs)
        return await self._backend.database.read(lambda connection: connection.execute(query).scalar_one())

    async def is_leader(self) -> bool:
        """Whether this is the one live process that does what only one should."""
        query = sa.select(sa.func.min(processes.c.id)).where(self._is_live)
        first: str | None = await self._backend.database.read(lambda connection: connection.scalar(query))
        return first is None or self._id <= first

    async def _listen(self) -> None:
        from drawbridge.app.jobs.postgres import listen  # Needs the `cluster` extra.

        assert self._backend.settings.database_url is not None
        await listen(self._backend.settings.database_url.get_secret_value(), _CHANGES_CHANNEL, self._announce)

    def _announce(self, job_id: str) -> None:
        self._backend.changes.announce(job_id)
        self._on_change()

    async def _keep_beating(self) -> None:
        """The pause comes before the rescue, so that after an outage the running jobs can first show that they live."""
        database = self._backend.database
        while True:
            await database.write(self._beat)
            pause = self._stalled_seconds / _HEARTBEATS_BEFORE_STALL
            if self._slots.size and not self._slots.started.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._slots.started.wait(), pause)
            else:
                await asyncio.sleep(pause)
                await database.write(transitions.rescue, self._silence)

    def _beat(self, connection: sa.Connection) -> None:
        stale = sa.select(processes.c.id).where((processes.c.id == self._id) | ~self._is_live)
        connection.execute(processes.delete().where(processes.c.id.in_(stale.with_for_update(skip_locked=True))))
        if not self._has_left:
            runs_jobs = self._slots.started.is_set()
            connection.execute(processes.insert().values(id=self._id, heartbeat_at=clock(), runs_jobs=runs_jobs))
