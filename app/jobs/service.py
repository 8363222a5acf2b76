"""What a client can do with jobs. Every method sees only the jobs of one owner."""

import asyncio
import itertools
import re
import secrets
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, nullcontext
from functools import partial
from http import HTTPStatus

import sqlalchemy as sa

from drawbridge.app.errors import Refused
from drawbridge.app.jobs import table, transitions
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.changes import wait_for_change
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.app.jobs.intake import Intake
from drawbridge.app.jobs.messages import PART_BYTES, Body, Check, Checked, FitOutline
from drawbridge.app.jobs.runner import Runner
from drawbridge.app.jobs.storage import FolderStorage, draws_key
from drawbridge.app.jobs.table import UNFINISHED, Row
from drawbridge.app.logs import log
from drawbridge.app.memory import MB
from drawbridge.samplers.job import MAX_SEED

_ID_BYTES = 16
_ID = re.compile("[0-9a-f]{32}")
_POLL_SECONDS = 1


class JobService:
    def __init__(self, backend: Backend, runner: Runner, intake: Intake) -> None:
        self.backend, self.runner, self.intake = backend, runner, intake
        self.settings = backend.settings
        self._database = backend.database
        self._one_large_fit = asyncio.Lock()  # Or many small requests could fill memory with their fit's data.
        self.stopping = self._released = False

    async def check_prediction(self, owner: str, fit_id: str, body: Body, fingerprint: bool) -> Checked:
        """Raises `InvalidJob`."""
        fit = await self.get(owner, fit_id)
        if fit.fit_id:
            raise Refused(HTTPStatus.CONFLICT, f"This job is a prediction. Predict from its fit, job {fit.fit_id}.")
        stored = await self.draws(fit)
        if not stored.draws:
            raise Refused(HTTPStatus.CONFLICT, "The fit met its deadline before its first draw. Give it more time.")
        async with self._one_large_fit if fit.request_bytes > PART_BYTES else nullcontext():
            if not (fit_body := await self._database.read(table.body, fit.id)):
                raise _no_such_job()
            outline = FitOutline(draws_key(fit.id, fit.attempt), fit_body, fit.id, stored.chains, stored.draws)
            return await self.intake.check(Check(body, outline, fingerprint=fingerprint))

    async def submit(self, owner: str, body: Body, checked: Checked, idempotency_key: str | None) -> Row:
        """Store and queue a job, or find the one that was submitted before with this key."""
        insert = partial(self._insert, owner=owner, body=body, checked=checked, key=idempotency_key)
        try:
            job = await self._database.write(insert)
        except sa.exc.IntegrityError:  # Another process stored the same key first, and now it will be found.
            job = await self._database.write(insert)
        if job.fingerprint != checked.fingerprint:
            raise Refused(HTTPStatus.CONFLICT, f"This Idempotency-Key was used with another request, for job {job.id}.")
        log("Job accepted", job_id=job.id)
        return job

    async def get(self, owner: str, job_id: str) -> Row:
        job = await self._database.read(table.find, owner, _well_formed(job_id))
        if job is None:
            raise _no_such_job()
        return job

    async def follow(
        self, owner: str, job_id: str, seconds: float, period: float, known: Row | None = None
    ) -> AsyncGenerator[Row]:
        """The job now, then at each change of status or period, until it finishes or the time is up.

        A caller that has only just got the job's row passes it as `known`, which saves a query.
        """
        deadline = time.monotonic() + seconds
        with self.backend.changes.watch(job_id) as changed:
            job = known or await self.get(owner, job_id)
            while True:
                yield job
                left = deadline - time.monotonic()
                if job.status not in UNFINISHED or left <= 0 or self._released:
                    return
                await wait_for_change(changed, min(left, period))
                job = await self.get(owner, job_id)

    async def wait(self, owner: str, job_id: str, seconds: float, known: Row | None = None) -> Row:
        async with aclosing(self.follow(owner, job_id, seconds, _POLL_SECONDS, known)) as states:
            async for job in states:
                latest = job
        return latest

    async def page(self, owner: str, status: str | None, before: tuple[int, str] | None, limit: int) -> list[Row]:
        return await self._database.read(table.page, owner, status, before, limit)

    async def overviews(self, owner: str, job_ids: list[str]) -> list[Row]:
        """In the order asked for, without their results."""
        possible = [job_id for job_id in job_ids if _ID.fullmatch(job_id)]
        found = {job.id: job for job in await self._database.read(table.overviews, owner, possible)}
        for job_id in job_ids:
            if job_id not in found:
                raise Refused(HTTPStatus.NOT_FOUND, f"There is no job '{job_id[:100]}'. It may have been deleted.")
        return [found[job_id] for job_id in job_ids]

    async def request(self, job: Row) -> AsyncIterator[bytes]:
        """The body that was submitted, one part at a time."""
        for position in itertools.count():
            if (part := await self._database.read(table.body_part, job.id, position)) is None:
                return
            yield part

    async def draws(self, job: Row) -> DrawsReader:
        if job.status != "succeeded":
            detail = f"The status of job {job.id} is {job.status}. Only a job that succeeded has draws."
            raise Refused(HTTPStatus.CONFLICT, detail)
        try:
            return await asyncio.to_thread(self.backend.storage.open_draws, draws_key(job.id, job.attempt))
        except FileNotFoundError:
            raise Refused(HTTPStatus.NOT_FOUND, "The job's draws are no longer in the server's storage.") from None

    async def cancel(self, owner: str, job_id: str) -> Row:
        await self._database.write(transitions.cancel, owner, _well_formed(job_id))
        self.backend.changes.announce(job_id)
        return await self.get(owner, job_id)

    async def delete(self, owner: str, job_id: str) -> None:
        if not await self.backend.delete_job(owner, _well_formed(job_id)):
            raise _no_such_job()

    async def drain(self) -> None:
        """Finish or hand back the running jobs, then answer everyone who still waits."""
        self.stopping = True
        await self.runner.drain()
        self._released = True
        self.backend.changes.announce_all()

    def _insert(self, connection: sa.Connection, owner: str, body: Body, checked: Checked, key: str | None) -> Row:
        if key is not None and (earlier := table.find_by_key(connection, owner, key)):
            return earlier
        if checked.fit_id and not transitions.hold(connection, checked.fit_id):
            raise _no_such_job()
        self._require_room(connection, checked.output_bytes + sum(map(len, body)))
        return transitions.insert(
            connection,
            self.runner.offer,
            body,
            id=secrets.token_hex(_ID_BYTES),
            owner=owner,
            fit_id=checked.fit_id,
            seed=secrets.randbelow(MAX_SEED + 1) if checked.seed is None else checked.seed,
            label=checked.label,
            cost=checked.cost,
            idempotency_key=key,
            fingerprint=checked.fingerprint,
        )

    def _require_room(self, connection: sa.Connection, needed_bytes: int) -> None:
        if table.count(connection, "queued") >= self.settings.max_queued:
            detail = f"The queue is full, at {self.settings.max_queued} jobs. Try again shortly."
            raise Refused(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": "5"})
        if not (self.settings.workers or isinstance(self.backend.storage, FolderStorage)):
            return  # The job will not touch this machine's disk.
        spare_bytes = self.backend.storage.free_bytes() - self.settings.min_free_disk_mb * MB
        if needed_bytes > spare_bytes:
            sizes = f"the job needs {needed_bytes / MB:,.1f} MB, and {max(0, spare_bytes) / MB:,.1f} MB can be spared"
            detail = f"The server's disk is too full: {sizes}. Delete old jobs, or ask for fewer draws."
            raise Refused(HTTPStatus.INSUFFICIENT_STORAGE, detail)


def _well_formed(job_id: str) -> str:
    if not _ID.fullmatch(job_id):
        raise _no_such_job()
    return job_id


def _no_such_job() -> Refused:
    return Refused(HTTPStatus.NOT_FOUND, "There is no job with this id. It may have been deleted.")
