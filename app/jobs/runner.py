"""Fills this process's slots from the queue, in both modes.

There are two lanes. The regular lane has `workers` places. The express lane has one more, for jobs that are kept
waiting, and gives a job back if it runs for longer than `express_seconds`. So small jobs pass a queue of long ones,
and no job is passed over for ever. `queue` decides whose turn it is in each.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from drawbridge.app.jobs import transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.callbacks import Courier
from drawbridge.app.jobs.changes import wait_for_change
from drawbridge.app.jobs.cluster import Membership
from drawbridge.app.jobs.database import RETRY_SECONDS, insist
from drawbridge.app.jobs.housekeeping import keep_house
from drawbridge.app.jobs.messages import Success
from drawbridge.app.jobs.queue import Vacancy
from drawbridge.app.jobs.supervisor import Outcome, Supervisor
from drawbridge.app.jobs.transitions import Interruption
from drawbridge.app.processes import Pool
from drawbridge.app.tasks import in_background, repeat

_POLL_SECONDS = 1
"""News of the queue may be missed, so the lanes also look this often."""
_HEAD_START_SECONDS, _CLUSTER_HEAD_START_SECONDS = 0.02, 0.1
"""The express lane waits this long, in case a regular place, here or on another worker, can take the job."""


class Runner:
    def __init__(self, backend: Backend, slots: Pool) -> None:
        self._backend, self._slots, self._settings = backend, slots, backend.settings
        self._supervisor = Supervisor(backend, slots)
        self._membership = Membership(backend, slots, self.wake) if self._settings.database_url else None
        self._regular: set[asyncio.Task[Outcome]] = set()
        self._regular_news, self._express_news = asyncio.Event(), asyncio.Event()
        self._newest_first = self._has_unseen_news = False

    def wake(self) -> None:
        """Say that the queue has changed."""
        self._has_unseen_news = True
        self._regular_news.set()
        self._express_news.set()

    async def run(self) -> None:
        if self._membership:
            house = keep_house(self._backend, self._membership.is_leader)
            await asyncio.gather(self._membership.run(), house, self._work())
        else:
            await asyncio.gather(keep_house(self._backend), self._recover_and_work())

    async def drain(self) -> None:
        """Begin no more attempts, and finish or hand back the running ones."""
        await self._supervisor.drain()
        if self._membership:
            await self._membership.leave()

    @property
    def slots_ready(self) -> int:
        return self._slots.ready

    async def workers_ready(self) -> int:
        """Warm slots here, or in a cluster, worker processes with a recent heartbeat."""
        return await self._membership.workers() if self._membership else self._slots.ready

    async def _recover_and_work(self) -> None:
        """This process holds the folder's lock, so a job that seems to be running was lost with the last one."""
        await insist(lambda: self._backend.database.write(transitions.rescue, None))
        await self._work()

    async def _work(self) -> None:
        if not self._settings.workers:
            return
        await self._supervisor.ready()
        self.wake()
        lanes = (self._fill_regular, self._fill_express)
        await asyncio.gather(*(repeat(lane, RETRY_SECONDS, "Fetching jobs") for lane in lanes))

    async def _fill_regular(self) -> None:
        place = Vacancy(express=False, max_running=self._settings.max_running_per_owner)
        while True:
            await wait_for_change(self._regular_news, _POLL_SECONDS)
            while not self._regular_is_full:
                self._has_unseen_news = False
                if attempt := await self._supervisor.begin(place):
                    self._regular.add(attempt)
                    attempt.add_done_callback(self._leave_regular)
                if not (attempt and self._supervisor.left_waiting):
                    break

    async def _fill_express(self) -> None:
        while True:
            await wait_for_change(self._express_news, _POLL_SECONDS)
            await asyncio.sleep(_CLUSTER_HEAD_START_SECONDS if self._membership else _HEAD_START_SECONDS)
            place = Vacancy(True, self._settings.max_running_per_owner, self._newest_first)
            if self._regular_is_full and (attempt := await self._supervisor.begin(place)):
                # Long jobs may rank as cheap. After one has, a newcomer gets a turn before the next of them.
                self._newest_first = await attempt is Interruption.OUTRAN_EXPRESS and not self._newest_first
                self.wake()

    @property
    def _regular_is_full(self) -> bool:
        return len(self._regular) >= self._settings.workers

    def _leave_regular(self, attempt: asyncio.Task[Outcome]) -> None:
        """A job that succeeded has put nothing in the queue, so if that was empty there is no need to look."""
        self._regular.discard(attempt)
        has_succeeded = not attempt.cancelled() and not attempt.exception() and isinstance(attempt.result(), Success)
        if self._has_unseen_news or self._supervisor.left_waiting or not has_succeeded:
            self.wake()


@asynccontextmanager
async def open_runner(backend: Backend, slots: Pool) -> AsyncIterator[Runner]:
    runner = Runner(backend, slots)
    courier = [Courier(backend).run()] if backend.settings.allowed_callback_hosts else []
    async with in_background(runner.run(), *courier):
        yield runner
