"""The embedded runner: tickets in memory, made again from the table at each start."""

import asyncio
from functools import partial
from typing import Self

import sqlalchemy as sa

from drawbridge.app.jobs import table, transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.supervisor import RETRY_SECONDS, Draining, Supervisor
from drawbridge.app.jobs.table import Row
from drawbridge.app.processes import Pool
from drawbridge.app.tasks import repeat

EXPRESS_DELAY_SECONDS = 0.02
"""The regular lane's head start on each job."""
Lane = asyncio.PriorityQueue[tuple[int, str]]
"""Job ids, lowest rank first."""


class LocalRunner:
    def __init__(self, backend: Backend, slots: Pool) -> None:
        self._slots, self._workers = slots, backend.settings.workers
        self._supervisor = Supervisor(backend, slots, self.offer)
        self._loop = asyncio.get_running_loop()
        self._regular, self._express = Lane(), Lane()
        self._waiting: set[str] = set()

    @classmethod
    async def recover(cls, backend: Backend, slots: Pool) -> Self:
        """This process holds the folder's lock, so a job that seems to be running was lost with the last one."""
        runner = cls(backend, slots)

        def offer_unfinished(connection: sa.Connection) -> None:
            for job in table.with_status(connection, "queued"):
                runner.offer(connection, job)
            for job in table.with_status(connection, "running"):
                transitions.rescue(connection, runner.offer, job.id, ticket=None)

        await backend.database.write(offer_unfinished)
        return runner

    def offer(self, connection: sa.Connection, job: Row) -> None:
        # The ticket may arrive before the commit, but its claim waits its turn on the one writing thread.
        self._loop.call_soon_threadsafe(self._enqueue, job)

    async def run(self) -> None:
        await self._supervisor.ready()
        lanes = [*[self._regular] * self._workers, self._express]
        await asyncio.gather(*(repeat(partial(self._serve, lane), RETRY_SECONDS, "An attempt") for lane in lanes))

    async def drain(self) -> None:
        await self._supervisor.drain()

    async def workers_ready(self) -> int:
        return self._slots.ready

    def _enqueue(self, job: Row) -> None:
        self._waiting.add(job.id)
        self._regular.put_nowait((job.created_at, job.id))
        if job.cost is not None:
            self._loop.call_later(EXPRESS_DELAY_SECONDS, self._express.put_nowait, (job.cost, job.id))

    async def _serve(self, lane: Lane) -> None:
        while True:
            _, job_id = await lane.get()
            express = lane is self._express
            if job_id not in self._waiting:
                continue
            if not express:
                self._waiting.remove(job_id)
            try:
                await self._supervisor.run(job_id, express=express)
            except Draining:
                pass
            except Exception:  # The job may be unclaimed, and must not be left without a ticket.
                self._waiting.add(job_id)
                self._regular.put_nowait((table.now(), job_id))
                raise
