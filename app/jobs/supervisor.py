"""Sees one attempt through: claims the job, hands it to a slot, watches it, and records how it ended."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from drawbridge.app import metrics
from drawbridge.app.cpus import available_cores
from drawbridge.app.jobs import table, transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.changes import wait_for_change
from drawbridge.app.jobs.database import Unavailable
from drawbridge.app.jobs.messages import PHASES, Assignment, Failure, Success
from drawbridge.app.jobs.transitions import Attempt, Interruption, Offer
from drawbridge.app.logs import log
from drawbridge.app.processes import Child, ChildDied, Pool

TICK_SECONDS = 0.25
STOP_GRACE_SECONDS = 0.2
"""How long a slot has to stop by itself, which keeps it warm, before it is killed."""
RETRY_SECONDS = 0.5

Outcome = Success | Failure | Interruption | None
"""None: the job was cancelled, deleted or given to another worker."""


class Draining(Exception):
    """The server is stopping and begins no more attempts."""


class Supervisor:
    def __init__(self, backend: Backend, slots: Pool, offer: Offer) -> None:
        self._backend, self._slots, self._offer = backend, slots, offer
        self._cores = min(backend.settings.workers, available_cores())
        self._busy: set[Child] = set()
        self._all_idle = asyncio.Event()
        self._all_idle.set()
        self._draining = self._halting = False

    async def ready(self) -> None:
        await self._slots.started.wait()
        log("Ready to run jobs")

    async def run(self, job_id: str, *, express: bool, ticket: int | None = None) -> None:
        """Make an attempt at the job, if it still needs one. Raises `Draining`."""
        async with self._slots.take() as slot:
            if self._draining:
                raise Draining
            self._set_busy(self._busy | {slot})
            try:
                await self._attempt(slot, job_id, express, ticket)
            finally:
                self._set_busy(self._busy - {slot})

    async def drain(self) -> None:
        """Give running jobs a while to finish, and queue the rest again."""
        self._draining = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._all_idle.wait(), self._backend.settings.drain_seconds)
        self._halting = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._all_idle.wait(), 8 * TICK_SECONDS)

    def _set_busy(self, busy: set[Child]) -> None:
        """Running jobs share the cores equally, so a lone job gets them all."""
        self._busy = busy
        for slot in busy:
            slot.panel.cores = max(1, self._cores // len(busy))
        (self._all_idle.clear if busy else self._all_idle.set)()

    async def _attempt(self, slot: Child, job_id: str, express: bool, ticket: int | None) -> None:
        claimed = await _insist(lambda: self._backend.database.jot(transitions.claim, job_id, express, ticket))
        if claimed is None:
            return
        row, assignment = claimed
        attempt, started = Attempt(job_id, row.attempt), time.monotonic()
        if attempt.number == 1:
            metrics.QUEUE_SECONDS.observe((table.now() - row.created_at) / 1e6)
        log("Attempt started", job_id=job_id, attempt=attempt.number, express=express, pid=slot.pid)

        slot.panel.stop, slot.panel.phase, slot.panel.fraction = False, 0, 0
        reply = asyncio.create_task(_call(slot, assignment))
        try:
            try:
                outcome = await self._watch(slot, attempt, reply, express)
            finally:
                await _stop(slot, reply)
            outcome = await self._record(attempt, outcome)
        except Exception as error:  # Whatever goes wrong, the job must not stay running.
            outcome = fault = Failure.internal(error)
            await _insist(lambda: self._backend.database.write(transitions.fail, attempt, fault))
        self._backend.changes.announce(job_id)
        _account(attempt, outcome, time.monotonic() - started)

    async def _watch(self, slot: Child, attempt: Attempt, reply: asyncio.Task[Outcome], express: bool) -> Outcome:
        """Wait for the slot's reply, or for a reason to stop it."""
        settings, started = self._backend.settings, time.monotonic()
        with self._backend.changes.watch(attempt.job_id) as changed:
            reply.add_done_callback(lambda _: changed.set())
            while True:
                await wait_for_change(changed, TICK_SECONDS)
                seconds = time.monotonic() - started
                if reply.done():
                    return reply.result()
                if self._halting:
                    return Interruption.SHUT_DOWN
                if express and seconds > settings.express_seconds:
                    return Interruption.OUTRAN_EXPRESS
                if seconds > 2 * settings.max_run_seconds:  # Sampling stops itself at the limit; this is for the rest.
                    limit = f"{settings.max_run_seconds:g} s"
                    return Failure("time_limit", f"The job ran far past this server's limit of {limit}.")
                progress = PHASES[slot.panel.phase], slot.panel.fraction
                with suppress(Unavailable):
                    if not await self._backend.database.jot(transitions.report, attempt, *progress):
                        return None

    async def _record(self, attempt: Attempt, outcome: Outcome) -> Outcome:
        write = self._backend.database.write
        if isinstance(outcome, Success):
            if await _insist(lambda: write(transitions.succeed, attempt, outcome)):
                return outcome
            await self._backend.delete_file(attempt.key)
            return None
        await self._backend.delete_file(attempt.key)  # First, since on a full disk the database needs the room.
        if isinstance(outcome, Failure):
            await _insist(lambda: write(transitions.fail, attempt, outcome))
        elif outcome:
            await _insist(lambda: write(transitions.interrupt, self._offer, attempt, outcome))
        return outcome


async def _call(slot: Child, assignment: Assignment) -> Outcome:
    try:
        reply: Success | Failure = await slot.call(assignment)
    except ChildDied:
        return Interruption.CRASHED
    return reply


async def _stop(slot: Child, reply: asyncio.Task[Outcome]) -> None:
    if not reply.done():
        slot.panel.stop = True
        with suppress(TimeoutError):
            await asyncio.wait_for(reply, STOP_GRACE_SECONDS)


async def _insist[Value](write: Callable[[], Awaitable[Value]]) -> Value:
    """Outlast a database's restart or full disk."""
    while True:
        try:
            return await write()
        except Unavailable:
            log("The database cannot be written; trying again", logging.WARNING)
            await asyncio.sleep(RETRY_SECONDS)


def _account(attempt: Attempt, outcome: Outcome, seconds: float) -> None:
    level, details = logging.INFO, {}
    match outcome:
        case Success():
            name = "succeeded"
            metrics.UNCONVERGED.inc(not outcome.converged)
        case Failure():
            name, details = "failed", {"code": outcome.code, "exception": outcome.trace}
            level = logging.ERROR if outcome.trace else logging.WARNING
        case Interruption():
            name = outcome.value
        case None:
            name = "withdrawn"
    metrics.ATTEMPTS.labels(name).inc()
    metrics.ATTEMPT_SECONDS.observe(seconds)
    figures = {"job_id": attempt.job_id, "attempt": attempt.number, "outcome": name, "seconds": round(seconds, 4)}
    log("Attempt ended", level, **figures, **details)
