"""Sees one attempt through: claims the job, hands it to a slot, watches it, and records how it ended."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa

from drawbridge.app import metrics
from drawbridge.app.cpus import available_cores
from drawbridge.app.jobs import queue, table, transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.batches import records as batches
from drawbridge.app.jobs.changes import wait_for_change
from drawbridge.app.jobs.database import Unavailable, insist
from drawbridge.app.jobs.failures import over_budget
from drawbridge.app.jobs.messages import (
    PHASES,
    Assignment,
    Failure,
    FitRequestNeeded,
    Instalment,
    Portion,
    Split,
    Success,
)
from drawbridge.app.jobs.queue import Vacancy
from drawbridge.app.jobs.table import Row
from drawbridge.app.jobs.transitions import Interruption, JobAttempt
from drawbridge.app.logs import log
from drawbridge.app.processes import Child, ChildDied, Pool

TICK_SECONDS = 0.25
STOP_GRACE_SECONDS = 0.2
"""How long a slot has to stop by itself, which keeps it warm, before it is killed."""
_SMALL_REQUEST_BYTES = 2**16

Outcome = Success | Split | Instalment | Failure | Interruption | None
"""None: the job was cancelled, deleted or given to another worker."""


class Supervisor:
    def __init__(self, backend: Backend, slots: Pool) -> None:
        self._backend, self._slots = backend, slots
        self._cores = min(backend.settings.workers, available_cores())
        self._held: set[Child] = set()
        self._busy: set[Child] = set()  # Those of the held slots that have a job.
        self._all_idle = asyncio.Event()
        self._all_idle.set()
        self._draining = self._halting = False
        self.left_waiting = True
        """Whether any job was still queued after the latest claim."""

    async def ready(self) -> None:
        await self._slots.started.wait()
        log("Ready to run jobs")

    async def begin(self, place: Vacancy) -> asyncio.Task[Outcome] | None:
        """Start an attempt at the job whose turn it is, if there is one. The task ends when the attempt has."""
        slot, job, assignment = await self._slots.acquire(), None, None
        self._set_held(self._held | {slot})
        try:
            if not self._draining:
                job, assignment = await self._backend.database.write_unsynced(self._claim, place)
        finally:
            if job is None:
                self._release(slot)
        if job is None:
            return None
        self._share_cores(self._busy | {slot})
        attempt = asyncio.create_task(self._attempt(slot, job, assignment, place))
        attempt.add_done_callback(lambda _: self._release(slot))
        return attempt

    async def drain(self) -> None:
        """Give running jobs a while to finish, and queue the rest again."""
        self._draining = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._all_idle.wait(), self._backend.settings.drain_seconds)
        self._halting = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._all_idle.wait(), 8 * TICK_SECONDS)

    def _claim(self, connection: sa.Connection, place: Vacancy) -> tuple[Row | None, Assignment | Portion | None]:
        """A small fit's assignment comes with it, since a trip to the database costs more than these queries."""
        job = queue.claim(connection, place)
        self.left_waiting = queue.has_waiting(connection)
        is_small = job and not (job.fit_id or job.batch_id) and job.request_bytes <= _SMALL_REQUEST_BYTES
        return job, transitions.assignment(connection, job) if job and is_small else None

    def _release(self, slot: Child) -> None:
        self._share_cores(self._busy - {slot})
        self._set_held(self._held - {slot})
        self._slots.release(slot)

    def _set_held(self, held: set[Child]) -> None:
        self._held = held
        (self._all_idle.clear if held else self._all_idle.set)()

    def _share_cores(self, busy: set[Child]) -> None:
        """Running jobs share the cores equally, so a lone job gets them all."""
        self._busy = busy
        for slot in busy:
            slot.panel.cores = max(1, self._cores // len(busy))

    async def _attempt(self, slot: Child, job: Row, assignment: Assignment | Portion | None, place: Vacancy) -> Outcome:
        attempt, started = JobAttempt(job.id, job.attempt), time.monotonic()
        if attempt.number == 1 and not job.batch_id:
            metrics.observe_wait(job.owner, (table.now() - job.created_at) / 1e6)
        batch = {"batch_id": job.batch_id} if job.batch_id else {}
        log("Attempt started", job_id=job.id, attempt=attempt.number, express=place.express, pid=slot.pid, **batch)

        slot.panel.stop, slot.panel.phase, slot.panel.fraction = False, 0, 0
        reply = asyncio.create_task(self._call(slot, job, assignment))
        try:
            try:
                outcome = await self._watch(slot, job, reply, place)
            finally:
                await _stop(slot, reply)
            outcome = await self._record(job, attempt, outcome)
        except Exception as error:  # Whatever goes wrong, the job must not stay running.
            outcome = fault = Failure.internal(error)
            await insist(lambda: self._backend.database.write(transitions.fail, attempt, fault))
        self._backend.changes.announce(job.batch_id or job.id)
        _account(job.owner, attempt, outcome, time.monotonic() - started)
        return outcome

    async def _call(self, slot: Child, job: Row, assignment: Assignment | Portion | None) -> Outcome:
        read = self._backend.database.read
        assignment = assignment or await insist(lambda: read(transitions.assignment, job))
        if assignment is None:
            return None
        try:
            reply: Outcome | FitRequestNeeded = await slot.call(assignment)
            if not isinstance(reply, FitRequestNeeded):
                return reply
            assert isinstance(assignment, Assignment)
            assert assignment.fit
            if not (source := await insist(lambda: read(table.fit_source, job.fit_id))):
                return None
            fit = replace(assignment.fit, source=source)
            outcome: Success | Failure = await slot.call(replace(assignment, fit=fit))
        except ChildDied:
            return Interruption.CRASHED
        return outcome

    async def _watch(self, slot: Child, job: Row, reply: asyncio.Task[Outcome], place: Vacancy) -> Outcome:
        """Wait for the slot's reply, or for a reason to stop it."""
        settings, started = self._backend.settings, time.monotonic()
        attempt, database = JobAttempt(job.id, job.attempt), self._backend.database
        with self._backend.changes.watch(attempt.job_id) as changed:
            reply.add_done_callback(lambda _: changed.set())
            while True:
                await wait_for_change(changed, TICK_SECONDS)
                seconds = time.monotonic() - started
                if reply.done():
                    return reply.result()
                if self._halting:
                    return Interruption.SHUT_DOWN
                if place.express and seconds > settings.express_seconds:
                    return Interruption.OUTRAN_EXPRESS
                if seconds > 2 * settings.max_run_seconds:  # Sampling stops itself at the limit; this is for the rest.
                    limit = f"{settings.max_run_seconds:g} s"
                    return Failure("time_limit", f"The job ran far past this server's limit of {limit}.")
                progress = PHASES[slot.panel.phase], slot.panel.fraction
                with suppress(Unavailable):
                    if not await database.write_unsynced(transitions.report, attempt, *progress):
                        return None
                    may_yield = place.express and seconds >= TICK_SECONDS
                    if may_yield and await database.read(queue.should_yield, job.owner, place) and not reply.done():
                        return Interruption.YIELDED

    async def _record(self, job: Row, attempt: JobAttempt, outcome: Outcome) -> Outcome:
        write = self._backend.database.write
        if isinstance(outcome, Success | Split | Instalment):
            if await insist(lambda: write(self._keep, job.batch_id, attempt, outcome)):
                return outcome
            await self._backend.delete_file(attempt.key)
            return None
        # The file goes first, since on a full disk the database needs the room. Housekeeping makes up for an outage.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._backend.delete_file(attempt.key), TICK_SECONDS)
        if isinstance(outcome, Failure):
            await insist(lambda: write(transitions.fail, attempt, outcome))
        elif outcome:
            await insist(lambda: write(transitions.interrupt, attempt, outcome))
        return outcome

    def _keep(
        self, connection: sa.Connection, batch_id: str, attempt: JobAttempt, outcome: Success | Split | Instalment
    ) -> bool:
        """Say whether the attempt's file is wanted."""
        if isinstance(outcome, Success):
            return transitions.succeed(connection, attempt, outcome)
        if isinstance(outcome, Split):
            return batches.split(connection, attempt.job_id, attempt.number, outcome)
        size = batches.size_with(connection, batch_id, outcome)
        if failure := over_budget(self._backend.settings, size):
            transitions.fail(connection, attempt, failure)
        return batches.advance(connection, batch_id, attempt.job_id, attempt.number, outcome)


async def _stop(slot: Child, reply: asyncio.Task[Outcome]) -> None:
    if not reply.done():
        slot.panel.stop = True
        with suppress(TimeoutError):
            await asyncio.wait_for(reply, STOP_GRACE_SECONDS)


def _account(owner: str, attempt: JobAttempt, outcome: Outcome, seconds: float) -> None:
    level, details = logging.INFO, {}
    match outcome:
        case Success():
            name = "succeeded"
            metrics.UNCONVERGED.inc(not outcome.converged)
        case Split() | Instalment():
            name = "advanced"
        case Failure():
            name, details = "failed", {"code": outcome.code, "exception": outcome.trace}
            level = logging.ERROR if outcome.trace else logging.WARNING
        case Interruption():
            name = outcome.value
        case None:
            name = "withdrawn"
    metrics.observe_attempt(owner, name, seconds)
    figures = {"job_id": attempt.job_id, "attempt": attempt.number, "outcome": name, "seconds": round(seconds, 4)}
    log("Attempt ended", level, **figures, **details)
