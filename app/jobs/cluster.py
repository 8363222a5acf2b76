"""The cluster runner: tickets are Procrastinate jobs in PostgreSQL, deferred in the transaction that queues the job."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import procrastinate
import sqlalchemy as sa
from procrastinate.connector import Notify
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status

from drawbridge.app.jobs import transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.supervisor import RETRY_SECONDS, Supervisor
from drawbridge.app.jobs.table import Row
from drawbridge.app.processes import Pool
from drawbridge.app.tasks import repeat

EXPRESS_DELAY_SECONDS = 0.25
"""The head start on each job of every worker's regular lane."""
_TASK = "attempt"
_REGULAR, _EXPRESS = "regular", "express"
_CHANGES_CHANNEL = "drawbridge_jobs"  # A trigger on the jobs table sends each changed id here.
_HEARTBEATS_BEFORE_STALL = 4
_LIVE_LANES = sa.text(
    "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => :seconds)"
)


class _Connector(procrastinate.PsycopgConnector):
    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        """Outlast a database restart, at which Procrastinate would stop the worker and its heartbeat."""
        listen = partial(super().listen_notify, on_notification, list(channels))
        await repeat(listen, RETRY_SECONDS, "Listening to the database")


class ClusterRunner:
    def __init__(self, backend: Backend, slots: Pool) -> None:
        assert backend.settings.database_url is not None
        self._backend = backend
        self._stalled_seconds = backend.settings.stalled_seconds
        self._supervisor = Supervisor(backend, slots, self.offer)
        self._connector = _Connector(conninfo=backend.settings.database_url.get_secret_value(), min_size=1, max_size=4)
        self._app = procrastinate.App(connector=self._connector)
        # A ticket whose attempt raises, as all do while draining, goes back to the queue.
        self._app.task(name=_TASK, pass_context=True, retry=procrastinate.RetryStrategy(wait=1))(self._attempt)
        # Deferring borrows our transaction's connection, so this app is never opened.
        self._deferrer = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
        self._lanes: list[asyncio.Task[None]] = []

    def offer(self, connection: sa.Connection, job: Row) -> None:
        ticket = partial(self._deferrer.configure_task, _TASK, connection=connection.connection.driver_connection)
        ticket(queue=_REGULAR).defer(job_id=job.id)
        if job.cost is not None:
            due = datetime.now(UTC) + timedelta(seconds=EXPRESS_DELAY_SECONDS)
            ticket(queue=_EXPRESS, priority=-job.cost.bit_length(), schedule_at=due).defer(job_id=job.id)

    async def run(self) -> None:
        listening = self._connector.listen_notify(self._announce, [_CHANGES_CHANNEL])
        async with self._app.open_async():
            await asyncio.gather(listening, self._work())

    async def drain(self) -> None:
        for lane in self._lanes:
            lane.cancel()  # Procrastinate stops fetching, and waits for what it has begun.
        await self._supervisor.drain()
        if self._lanes:
            await asyncio.wait(self._lanes, timeout=1)

    async def workers_ready(self) -> int:
        def count_lanes(connection: sa.Connection) -> int:
            return int(connection.execute(_LIVE_LANES, {"seconds": self._stalled_seconds}).scalar_one())

        return (await self._backend.database.read(count_lanes) + 1) // 2

    async def _announce(self, *, channel: str, payload: str) -> None:
        self._backend.changes.announce(payload)

    async def _work(self) -> None:
        if not (workers := self._backend.settings.workers):
            return
        await self._supervisor.ready()
        lanes = (partial(self._serve, _REGULAR, workers), partial(self._serve, _EXPRESS, 1))
        self._lanes = [asyncio.create_task(repeat(lane, RETRY_SECONDS, "Fetching jobs")) for lane in lanes]
        await repeat(self._rescue_stalled, self._stalled_seconds / _HEARTBEATS_BEFORE_STALL, "Looking for stalled jobs")

    async def _serve(self, lane: str, places: int) -> None:
        await self._app.run_worker_async(
            queues=[lane],
            concurrency=places,
            listen_notify=lane == _REGULAR,  # An express ticket is not yet due when its notification comes.
            fetch_job_polling_interval=1 if lane == _REGULAR else EXPRESS_DELAY_SECONDS,
            update_heartbeat_interval=self._stalled_seconds / _HEARTBEATS_BEFORE_STALL,
            stalled_worker_timeout=self._stalled_seconds,
            delete_jobs="always",
            install_signal_handlers=False,
        )

    async def _attempt(self, context: procrastinate.JobContext, job_id: str) -> None:
        await self._supervisor.run(job_id, express=context.job.queue == _EXPRESS, ticket=context.job.id)

    async def _rescue_stalled(self) -> None:
        """Replace each ticket of a silent worker. Retrying the same one would let that worker finish it on waking."""
        manager = self._app.job_manager
        for ticket in await manager.get_stalled_jobs(seconds_since_heartbeat=self._stalled_seconds):
            job_id = str(ticket.task_kwargs["job_id"])
            await self._backend.database.write(transitions.rescue, self.offer, job_id, ticket.id)
            with suppress(ConnectorException):  # Another worker got there first.
                await manager.finish_job(ticket, Status.FAILED, delete_job=True)
