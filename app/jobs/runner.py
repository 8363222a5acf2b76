"""What a runner is, and the scheduling that both runners share.

There are two lanes. The regular lane has `workers` places and takes jobs in order of arrival. The express lane has
one more place, for jobs that are kept waiting: it takes the cheapest first, and gives a job back if it runs for
longer than `express_seconds`. So small jobs pass a queue of long ones, and no job is passed over for ever.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

import sqlalchemy as sa

from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.housekeeping import keep_house
from drawbridge.app.jobs.local import LocalRunner
from drawbridge.app.jobs.table import Row
from drawbridge.app.processes import Pool
from drawbridge.app.tasks import in_background


class Runner(Protocol):
    def offer(self, connection: sa.Connection, job: Row) -> None:
        """A `transitions.Offer`. Called on a database thread."""

    async def run(self) -> None:
        """Carry tickets to the slots until cancelled."""

    async def drain(self) -> None:
        """Begin no more attempts, and finish or hand back the running ones."""

    async def workers_ready(self) -> int:
        """Warm slots here, or in a cluster, worker processes with a recent heartbeat."""


@asynccontextmanager
async def open_runner(backend: Backend, slots: Pool) -> AsyncIterator[Runner]:
    runner: Runner
    if backend.settings.database_url:
        from drawbridge.app.jobs.cluster import ClusterRunner  # Needs the `cluster` extra.

        runner = ClusterRunner(backend, slots)
    else:
        runner = await LocalRunner.recover(backend, slots)
    async with in_background(runner.run(), keep_house(backend)):
        yield runner
