"""Every change to a job, but for the claim, which is in `queue`, and the steps of a batch, which are in `batches`.

    queued <-> running -> succeeded | failed
       +---------+------> cancelled

A worker's writes are guarded by id, attempt and status, so a stale worker changes nothing. Each can be repeated
safely, because a worker that loses its connection cannot tell whether its commit arrived.
"""

from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

import sqlalchemy as sa

from drawbridge.app.jobs import table
from drawbridge.app.jobs.batches import records as batches
from drawbridge.app.jobs.database import clock
from drawbridge.app.jobs.messages import Assignment, Body, Failure, FitLocation, Portion, Success
from drawbridge.app.jobs.storage import draws_key
from drawbridge.app.jobs.table import (
    HOLDS_SLOT,
    IS_SUBMITTED,
    UNFINISHED,
    Row,
    discarded_files,
    jobs,
    now,
    request_parts,
    table_uses,
)

MAX_CRASHES = 3
MAX_LOSSES = 10


class Interruption(Enum):
    """Why an attempt ended with no answer."""

    CRASHED = "crashed"
    """Its slot died, which may well be the job's doing."""
    LOST = "lost"
    """Its whole server died or fell silent."""
    OUTRAN_EXPRESS = "outran_express"
    YIELDED = "yielded"
    """It gave the express lane up to another owner."""
    SHUT_DOWN = "shut_down"


@dataclass(frozen=True)
class JobAttempt:
    job_id: str
    number: int

    @property
    def key(self) -> str:
        return draws_key(self.job_id, self.number)

    def guard(self) -> dict[str, Any]:
        return {"job_id": self.job_id, "number": self.number}


_IS_JOB = jobs.c.id == sa.bindparam("job_id")
_IS_ATTEMPT = _IS_JOB & (jobs.c.attempt == sa.bindparam("number"))

_INSERT = jobs.insert().returning(jobs)
_INSERT_PART = request_parts.insert()
_UPDATE_RUNNING = jobs.update().where(_IS_ATTEMPT, HOLDS_SLOT)
_INSERT_OWNER = sa.text("INSERT INTO owners VALUES (:owner, 0, 0) ON CONFLICT DO NOTHING")
_REPORT = _UPDATE_RUNNING.values(heartbeat_at=clock())
_SUCCEED = _UPDATE_RUNNING.values(status="succeeded", stored_bytes=jobs.c.stored_bytes + sa.bindparam("added_bytes"))


def insert(connection: sa.Connection, body: Body, callback_url: str | None = None, **columns: Any) -> Row:
    size = sum(map(len, body))
    columns |= {"status": "queued", "created_at": now(), "request_bytes": size, "stored_bytes": size}
    row = connection.execute(_INSERT, columns).one()
    for position, content in enumerate(body):
        connection.execute(_INSERT_PART, {"job_id": row.id, "position": position, "content": content})
    if callback_url:
        connection.execute(table.callbacks.insert(), {"job_id": row.id, "url": callback_url, "tries": 0, "due_at": 0})
    register_owner(connection, row.owner)
    return row


def register_owner(connection: sa.Connection, owner: str) -> None:
    connection.execute(_INSERT_OWNER, {"owner": owner})


def hold(connection: sa.Connection, job_id: str) -> bool:
    """Say whether the job exists, and keep it from being deleted until the transaction ends."""
    return connection.scalar(sa.select(jobs.c.id).where(jobs.c.id == job_id).with_for_update(read=True)) is not None


def assignment(connection: sa.Connection, job: Row) -> Assignment | Portion | None:
    """What a slot needs for a claimed job, or None if the job or its fit has been deleted since."""
    if job.batch_id:
        return batches.portion(connection, job)
    fit = _locate(connection, job.fit_id) if job.fit_id else None
    body = table.body(connection, job.id)
    if not body or (job.fit_id and not fit):
        return None
    return Assignment(body, job.seed, draws_key(job.id, job.attempt), job.output_bytes, fit)


def report(connection: sa.Connection, attempt: JobAttempt, phase: str, fraction: float) -> bool:
    """Record progress, and say whether the attempt is still wanted."""
    return connection.execute(_REPORT, attempt.guard() | {"phase": phase, "fraction": fraction}).rowcount > 0


def succeed(connection: sa.Connection, attempt: JobAttempt, success: Success) -> bool:
    """Say whether the attempt's draws are now the job's."""
    values = {
        "result": success.result,
        "converged": success.converged,
        "fits_data": success.fits_data,
        "loo": success.loo and asdict(success.loo),
        "added_bytes": success.stored_bytes + len(success.result),
        "finished_at": now(),
    }
    if connection.execute(_SUCCEED, attempt.guard() | values).rowcount:
        return True
    status: str | None = connection.scalar(sa.select(jobs.c.status).where(_IS_ATTEMPT), attempt.guard())
    return status == "succeeded"


def fail(connection: sa.Connection, attempt: JobAttempt, failure: Failure) -> None:
    """A portion's failure is its batch's, unless one of its groups may be the cause."""
    job = connection.execute(sa.select(jobs).where(_IS_ATTEMPT, HOLDS_SLOT).with_for_update(), attempt.guard()).first()
    if job is None:
        return
    if not job.batch_id:
        connection.execute(_UPDATE_RUNNING, attempt.guard() | _failed(failure))
    elif failure.code not in ("worker_crashed", "time_limit"):
        fail_batch(connection, job.batch_id, failure)
    elif job.crashes:  # So it ran one group only.
        batches.skip_group(connection, job, failure.message)
    else:
        connection.execute(_UPDATE_RUNNING.values(status="queued", crashes=1), attempt.guard())
    discard(connection, attempt.key)


def fail_batch(connection: sa.Connection, batch_id: str, failure: Failure) -> None:
    _end(connection, (jobs.c.id == batch_id) & (jobs.c.status == "running"), _failed(failure))


def _end(connection: sa.Connection, which: sa.ColumnElement[bool], values: dict[str, Any]) -> list[JobAttempt]:
    """End unfinished jobs with no result, and drop whatever they have stored."""
    ending = jobs.update().where(which).values(stored_bytes=jobs.c.request_bytes, **values)
    ended = [JobAttempt(*row) for row in connection.execute(ending.returning(jobs.c.id, jobs.c.attempt))]
    for attempt in ended:
        _drop_files(connection, attempt)
    return ended


def _drop_files(connection: sa.Connection, attempt: JobAttempt) -> None:
    if attempt.number:
        discard(connection, attempt.key)
        batches.drop(connection, attempt.job_id)


def interrupt(connection: sa.Connection, attempt: JobAttempt, cause: Interruption) -> None:
    """Queue the job again, or fail it if this keeps happening."""
    counts = {"crashes": jobs.c.crashes + int(cause is Interruption.CRASHED)}
    counts["losses"] = jobs.c.losses + int(cause is Interruption.LOST)
    row = connection.execute(_UPDATE_RUNNING.values(counts).returning(jobs), attempt.guard()).first()
    if row is None:
        return
    if row.crashes >= MAX_CRASHES or row.losses >= MAX_LOSSES:
        times = f"{row.crashes if cause is Interruption.CRASHED else row.losses} times"
        message = f"The worker died {times} while running this job. It may need more memory than the server has."
        fail(connection, attempt, Failure("worker_crashed", message))
        return
    cost = None if cause is Interruption.OUTRAN_EXPRESS else row.cost
    requeue = _UPDATE_RUNNING.values(status="queued", cost=cost, started_at=None, phase=None, fraction=None)
    connection.execute(requeue, attempt.guard())
    discard(connection, attempt.key)


def rescue(connection: sa.Connection, silence: int | None) -> None:
    """Queue again the running jobs that have shown no life for that many microseconds, or with None, all of them."""
    lost = sa.select(jobs.c.id, jobs.c.attempt).where(HOLDS_SLOT)
    if silence is not None:
        lost = lost.where(sa.func.coalesce(jobs.c.heartbeat_at, 0) < clock() - silence)
    for job_id, number in connection.execute(lost.with_for_update(skip_locked=True)).all():
        interrupt(connection, JobAttempt(job_id, number), Interruption.LOST)


def cancel(connection: sa.Connection, owner: str, job_id: str) -> None:
    is_job = (jobs.c.owner == owner) & (jobs.c.id == job_id) & IS_SUBMITTED
    _end(connection, is_job & jobs.c.status.in_(UNFINISHED), {"status": "cancelled", "finished_at": now()})


def delete(connection: sa.Connection, owner: str, job_id: str, *, unless_needed: bool = False) -> list[JobAttempt]:
    """Delete a job and fail its unfinished predictions, or with `unless_needed`, spare it if retention must.

    Returns the last attempt of each job that this ended, the deleted one first.
    """
    is_job = (jobs.c.owner == owner) & (jobs.c.id == job_id) & IS_SUBMITTED
    number = connection.scalar(sa.select(jobs.c.attempt).where(is_job).with_for_update())
    if number is None or (unless_needed and table.is_needed(connection, owner, job_id)):
        return []
    connection.execute(jobs.delete().where(is_job))
    connection.execute(request_parts.delete().where(request_parts.c.job_id == job_id))
    for dependent in (table_uses, table.names, table.callbacks):
        connection.execute(dependent.delete().where(dependent.c.job_id == job_id))
    failure = Failure("fit_deleted", f"The fit, job {job_id}, was deleted before this prediction finished.")
    _drop_files(connection, deleted := JobAttempt(job_id, number))
    return [deleted, *_end(connection, table.needs_fit(owner, job_id), _failed(failure))]


def forget_discarded(connection: sa.Connection, keys: list[str], before: int) -> None:
    gone = discarded_files.c.key.in_(keys) & (discarded_files.c.discarded_at < before)
    connection.execute(discarded_files.delete().where(gone))


def _locate(connection: sa.Connection, fit_id: str) -> FitLocation | None:
    fit = connection.execute(sa.select(jobs.c.attempt, jobs.c.group_column).where(jobs.c.id == fit_id)).first()
    if fit is None:
        return None
    groups = batches.files(connection, fit_id) if fit.group_column else None
    return FitLocation(fit_id, draws_key(fit_id, fit.attempt), fit.group_column, groups)


def _failed(failure: Failure) -> dict[str, Any]:
    return {"status": "failed", "error": {"code": failure.code, "message": failure.message}, "finished_at": now()}


def discard(connection: sa.Connection, key: str, after_seconds: int = 0) -> None:
    """Note that a file must go, so that housekeeping deletes it if the process that should dies first."""
    connection.execute(discarded_files.insert().values(key=key, discarded_at=now() + after_seconds * 10**6))
