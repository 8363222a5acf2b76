"""Tells a job's `callback_url` that the job has ended, at least once.

A callback is stored with its job, and falls due when the job has ended in any way. A process that takes one first puts
its time off, so that no other sends it meanwhile, and so that it falls due again if this process dies.
"""

import asyncio
import logging
import ssl
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from http import HTTPStatus

import httpx
import sqlalchemy as sa

from drawbridge.app import metrics
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.changes import wait_for_change
from drawbridge.app.jobs.database import RETRY_SECONDS, Unavailable, clock
from drawbridge.app.jobs.overview import overview
from drawbridge.app.jobs.table import Row, callbacks, jobs
from drawbridge.app.jobs.webhooks import objection, signed_headers
from drawbridge.app.logs import log
from drawbridge.app.tasks import repeat

TIMEOUT_SECONDS = 15
"""The least that Standard Webhooks recommends."""
MAX_TRIES = 84
_LONGEST_PAUSE_SECONDS = 3600
"""Pauses double from a second up to this, so the tries span three days."""
_LEASE_SECONDS = TIMEOUT_SECONDS + 5
_POLL_SECONDS = 0.25
_AT_ONCE_PER_OWNER = 16
"""So that one owner's silent receiver holds up no other's."""

_IS_DUE = callbacks.c.due_at <= clock()
_OVERVIEW = [column for column in jobs.c if column is not jobs.c.result]
_DUE = sa.select(*_OVERVIEW).join(callbacks, callbacks.c.job_id == jobs.c.id).where(_IS_DUE, jobs.c.finished_at > 0)


def due(connection: sa.Connection, busy_owners: Collection[str]) -> list[Row]:
    query = _DUE.where(jobs.c.owner.not_in(busy_owners)).order_by(callbacks.c.due_at, jobs.c.finished_at)
    return list(connection.execute(query.limit(_AT_ONCE_PER_OWNER)))


def take(connection: sa.Connection, job_id: str) -> Row | None:
    """None if another process was first."""
    lease = callbacks.update().where(callbacks.c.job_id == job_id, _IS_DUE).returning(callbacks)
    return connection.execute(
        lease.values(due_at=clock() + _LEASE_SECONDS * 10**6, tries=callbacks.c.tries + 1)
    ).first()


def settle(connection: sa.Connection, job_id: str, pause_seconds: int | None) -> None:
    """Try again after a pause, or with None, never."""
    if pause_seconds is None:
        connection.execute(callbacks.delete().where(callbacks.c.job_id == job_id))
    else:
        later = clock() + sa.literal(pause_seconds * 10**6, sa.BigInteger)
        connection.execute(callbacks.update().where(callbacks.c.job_id == job_id).values(due_at=later))


class Courier:
    def __init__(self, backend: Backend) -> None:
        self._settings, self._database = backend.settings, backend.database
        self._under_way: Counter[str] = Counter()
        self._has_room = asyncio.Event()

    async def run(self) -> None:
        """The system's certificates are trusted. No proxy is used, and no redirect is followed."""
        trusted, limits = ssl.create_default_context(), httpx.Limits(max_keepalive_connections=0)
        async with (
            httpx.AsyncClient(verify=trusted, limits=limits, trust_env=False, timeout=None) as self._http,
            asyncio.TaskGroup() as self._deliveries,
        ):
            await repeat(self._send_due, RETRY_SECONDS, "Sending callbacks")

    async def _send_due(self) -> None:
        while True:
            busy = [owner for owner, count in self._under_way.items() if count >= _AT_ONCE_PER_OWNER]
            for job in await self._database.read(due, busy):
                has_room = self._under_way[job.owner] < _AT_ONCE_PER_OWNER
                if has_room and (callback := await self._database.write_unsynced(take, job.id)):
                    self._under_way[job.owner] += 1
                    self._deliveries.create_task(self._deliver(job, callback))
            await wait_for_change(self._has_room, _POLL_SECONDS)

    async def _deliver(self, job: Row, callback: Row) -> None:
        try:
            answer = await self._post(job, callback.url)
        except Exception as error:  # Its message may quote the URL, which may hold a secret.
            answer = type(error).__name__
        is_delivered = isinstance(answer, int) and 200 <= answer < 300
        is_over = is_delivered or answer == HTTPStatus.GONE or callback.tries >= MAX_TRIES
        outcome = "delivered" if is_delivered else "abandoned" if is_over else "retried"
        with suppress(Unavailable):  # It falls due again.
            pause = None if is_over else min(2 ** (callback.tries - 1), _LONGEST_PAUSE_SECONDS)
            await self._database.write_unsynced(settle, job.id, pause)
        metrics.CALLBACKS.labels(outcome).inc()
        level = logging.INFO if is_delivered else logging.WARNING
        log("Callback sent", level, job_id=job.id, outcome=outcome, answer=answer, tries=callback.tries)
        self._under_way[job.owner] -= 1
        self._has_room.set()

    async def _post(self, job: Row, url: str) -> int | str:
        """The receiver's status. The settings may have changed since the job was accepted."""
        if objection(self._settings, job.owner, url):
            return "not allowed"
        body = overview(job).model_dump_json().encode()
        headers = signed_headers(self._settings, job.owner, f"msg_{job.id}", int(time.time()), body)
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            self._http.stream("POST", url, content=body, headers=headers) as sent,
        ):
            return sent.status_code
