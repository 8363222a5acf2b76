"""What a client can do with jobs. Every method sees only the jobs of one owner."""

import asyncio
import itertools
import re
import secrets
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import Any

import orjson
import sqlalchemy as sa

from drawbridge.app.errors import Refused
from drawbridge.app.jobs import stored_tables, table, transitions
from drawbridge.app.jobs.admission import require_room
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.batches import records as batches
from drawbridge.app.jobs.changes import wait_for_change
from drawbridge.app.jobs.database import Unavailable
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.app.jobs.intake import Intake
from drawbridge.app.jobs.messages import (
    ID,
    ID_BYTES,
    Body,
    Checked,
    CheckRequest,
    GroupFile,
    GroupsNeeded,
    TablesNeeded,
)
from drawbridge.app.jobs.runner import Runner
from drawbridge.app.jobs.storage import draws_key
from drawbridge.app.jobs.summaries import Rows
from drawbridge.app.jobs.table import UNFINISHED, Row
from drawbridge.app.jobs.table_service import TableService
from drawbridge.app.jobs.webhooks import objection
from drawbridge.app.logs import log
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.job import MAX_SEED
from drawbridge.schemas.scores import NAME_PATTERN

_NAME = re.compile(NAME_PATTERN)
_POLL_SECONDS = 1
_GROUPS_AT_ONCE = 100


class JobService:
    def __init__(self, backend: Backend, runner: Runner, intake: Intake) -> None:
        self.backend, self.runner, self.intake = backend, runner, intake
        self.settings, self.tables = backend.settings, TableService(backend, intake)
        self._database = backend.database
        self.stopping = self._released = False

    async def check(self, owner: str, request: CheckRequest) -> Checked:
        """Raises `InvalidJob`."""
        checked: Checked = await self.ask(self.intake, owner, request)
        self.require_callable(owner, checked.callback_url)
        return checked

    def require_callable(self, owner: str, callback_url: str | None) -> None:
        if callback_url and (cause := objection(self.settings, owner, callback_url)):
            raise InvalidJob(Problem("/callback_url", cause))

    async def ask(self, children: Intake, owner: str, request: CheckRequest) -> Any:
        """A child has no database, so it is asked again with whatever it says that it needs from there."""
        read = self._database.read
        while True:
            try:
                return await children.check(owner, request)
            except TablesNeeded as needed:
                found = await read(stored_tables.find, owner, list(filter(ID.fullmatch, needed.args)))
                request = replace(request, tables={each.id: each.rows for each in found})
            except GroupsNeeded as needed:
                assert request.fit
                groups = await read(batches.files, request.fit.id, needed.args)
                if not (groups or needed.args):
                    raise no_such_job() from None
                request = replace(request, fit=replace(request.fit, groups=groups))

    async def submit(self, owner: str, body: Body, checked: Checked, idempotency_key: str | None) -> Row:
        """Store and queue a job, or find the one that was submitted before with this key."""
        insert = partial(self._insert, owner=owner, body=body, checked=checked, key=idempotency_key)
        job = await self._database.write_keyed(insert)
        if job.fingerprint != checked.fingerprint:
            raise Refused(HTTPStatus.CONFLICT, f"This Idempotency-Key was used with another request, for job {job.id}.")
        self.runner.wake()
        log("Job accepted", job_id=job.id)
        return job

    async def get(self, owner: str, job_id: str) -> Row:
        job = await self._database.read(table.find, owner, _well_formed(job_id))
        if job is None:
            raise no_such_job()
        return job

    async def overview(self, owner: str, reference: str) -> Row:
        """A job without its result, by its id or by `@` and its name."""
        is_possible = ID.fullmatch(reference) or (reference.startswith("@") and _NAME.fullmatch(reference[1:]))
        if not (is_possible and (job := await self._database.read(table.find_overview, owner, reference))):
            raise no_such_job(reference)
        return job

    async def resolve(self, owner: str, reference: str) -> str:
        """The id that `@` and a name stand for. Anything else is taken to be an id."""
        return str((await self.overview(owner, reference)).id) if reference.startswith("@") else reference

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
        """With `known`, an outage gives the job as it was last seen: one that was just stored must not look refused."""
        latest = known
        try:
            async with aclosing(self.follow(owner, job_id, seconds, _POLL_SECONDS, known)) as states:
                async for job in states:
                    latest = job
        except Unavailable:
            if known is None:
                raise
        assert latest is not None
        return latest

    async def page(
        self, owner: str, status: str | None, before: tuple[int, str] | None, limit: int, search: str = ""
    ) -> list[Row]:
        return await self._database.read(table.page, owner, status, before, limit, search)

    async def overviews(self, owner: str, job_ids: list[str]) -> list[Row]:
        """In the order asked for, without their results."""
        possible = [job_id for job_id in job_ids if ID.fullmatch(job_id)]
        found = {job.id: job for job in await self._database.read(table.overviews, owner, possible)}
        for job_id in job_ids:
            if job_id not in found:
                raise Refused(HTTPStatus.NOT_FOUND, f"There is no job '{job_id[:100]}'. It may have been deleted.")
        return [found[job_id] for job_id in job_ids]

    async def request(self, job: Row) -> AsyncIterator[bytes]:
        """The body that was submitted, one part at a time."""
        if (first := await self._database.read(table.body_part, job.id, 0)) is None:
            raise no_such_job()
        return self._request_parts(job, first)

    async def draws(self, job: Row, group: str | None = None) -> DrawsReader:
        """This and the reader raise what `storage` does, which the API answers wherever it is raised."""
        require_succeeded(job)
        if file := await self.group_file(job, group):
            return await asyncio.to_thread(self.backend.storage.open_group, file)
        return await asyncio.to_thread(self.backend.storage.open_draws, draws_key(job.id, job.attempt))

    async def group_file(self, job: Row, group: str | None) -> GroupFile | None:
        """Where the draws of a batch's group are. Any other job has no group, and gives None."""
        if (group is None) == bool(job.group_count):
            cause = (
                "is a batch, with a fit for each group. Name one: ?group=LABEL" if job.group_count else "is not a batch"
            )
            raise InvalidJob(Problem("/query/group", f"Job {job.id} {cause}."))
        if group is None:
            return None
        file = (await self._database.read(batches.files, job.id, [group])).get(group)
        if file is None:
            raise Refused(HTTPStatus.NOT_FOUND, f"The batch has no group '{group}'. Its summary lists them.")
        if isinstance(file, str):
            raise Refused(HTTPStatus.CONFLICT, f"The group '{group}' failed, and has no draws. {file}")
        return file

    def group_summaries(self, job: Row, loop: asyncio.AbstractEventLoop) -> Iterator[Rows]:
        """A batch's whole summary, for a thread that is not the loop's."""
        for first in range(0, job.group_count, _GROUPS_AT_ONCE):
            count = min(_GROUPS_AT_ONCE, job.group_count - first)
            reading = self._database.read(batches.summaries, job.id, first, count)
            if len(found := asyncio.run_coroutine_threadsafe(reading, loop).result()) < count:
                raise no_such_job()
            yield [row for summary in found for row in orjson.loads(summary)]

    async def cancel(self, owner: str, job_id: str) -> Row:
        await self._database.write(transitions.cancel, owner, _well_formed(job_id))
        self.backend.changes.announce(job_id)
        return await self.get(owner, job_id)

    async def delete(self, owner: str, job_id: str) -> None:
        if not await self.backend.delete_job(owner, _well_formed(job_id)):
            raise no_such_job()

    async def drain(self) -> None:
        """Finish or hand back the running jobs, then answer everyone who still waits."""
        self.stopping = True
        await self.runner.drain()
        self._released = True
        self.backend.changes.announce_all()

    async def _request_parts(self, job: Row, first: bytes) -> AsyncIterator[bytes]:
        yield first
        for position in itertools.count(1):
            if (part := await self._database.read(table.body_part, job.id, position)) is None:
                return
            yield part

    def _insert(self, connection: sa.Connection, owner: str, body: Body, checked: Checked, key: str | None) -> Row:
        if key is not None and (earlier := table.find_by_key(connection, owner, key)):
            return earlier
        if checked.fit_id and not transitions.hold(connection, checked.fit_id):
            raise no_such_job()
        require_room(connection, self.backend, owner, checked.output_bytes + sum(map(len, body)))
        job_id = secrets.token_hex(ID_BYTES)
        if checked.tables and not stored_tables.use(connection, owner, job_id, checked.tables):
            raise InvalidJob(Problem("/table" if checked.fit_id else "/target/table", "A table has just been deleted."))
        return transitions.insert(
            connection,
            body,
            checked.callback_url,
            id=job_id,
            owner=owner,
            fit_id=checked.fit_id,
            seed=secrets.randbelow(MAX_SEED + 1) if checked.seed is None else checked.seed,
            label=checked.label,
            subject=checked.subject,
            search_text=table.searchable(checked.label, *checked.subject.values()),
            cost=checked.cost,
            output_bytes=checked.output_bytes,
            idempotency_key=key,
            fingerprint=checked.fingerprint,
        )


def require_succeeded(job: Row) -> None:
    if job.status != "succeeded":
        detail = f"The status of job {job.id} is {job.status}. Only a job that succeeded has draws and a summary."
        raise Refused(HTTPStatus.CONFLICT, detail)


def _well_formed(job_id: str) -> str:
    if not ID.fullmatch(job_id):
        raise no_such_job()
    return job_id


def no_such_job(reference: str = "") -> Refused:
    if reference.startswith("@"):
        return Refused(HTTPStatus.NOT_FOUND, f"There is no name '{reference[1:201]}'. Its fit may have been deleted.")
    return Refused(HTTPStatus.NOT_FOUND, "There is no job with this id. It may have been deleted.")
