"""The queries on a batch's portions and groups. A transaction that writes locks the batch's row first."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import asdict
from itertools import pairwise

import orjson
import sqlalchemy as sa

from drawbridge.app.jobs.batches.outcomes import GroupOutcome, GroupVerdict, batch_result, group_seed
from drawbridge.app.jobs.messages import ID_BYTES, GroupFile, Instalment, Portion, Split
from drawbridge.app.jobs.storage import draws_key
from drawbridge.app.jobs.summaries import MAX_INLINE_ROWS
from drawbridge.app.jobs.table import Row, batch_groups, discarded_files, jobs, now
from drawbridge.samplers.result import Result

MAX_PORTIONS = 64
"""So many slots can work on one batch at once."""
_ATTEMPT_SECONDS, _ATTEMPT_GROUPS = 1, 500
"""Long enough that storing the groups costs a few percent, and short enough that others do not wait for the slot."""
_LISTED_LABELS = 1000

_g = batch_groups.c
_IS_GROUP = (_g.job_id == sa.bindparam("batch")) & (_g.position == sa.bindparam("at"))


def split(connection: sa.Connection, job_id: str, number: int, parts: Split) -> bool:
    """Queue a batch's portions, and say whether the attempt's file is now the job's."""
    is_attempt, total = (jobs.c.id == job_id) & (jobs.c.attempt == number), len(parts.labels)
    values = {"group_count": total, "group_column": parts.by, "phase": "sampling", "fraction": 0}
    splitting = jobs.update().where(is_attempt, jobs.c.status == "running", jobs.c.group_count.is_(None))
    splitting = splitting.values(stored_bytes=jobs.c.stored_bytes + parts.stored_bytes, **values)
    if not (batch := connection.execute(splitting.returning(jobs)).first()):
        return bool(connection.scalar(sa.select(jobs.c.group_count).where(is_attempt)))
    groups = [{"job_id": job_id, "position": at, "label": label.encode()} for at, label in enumerate(parts.labels)]
    connection.execute(batch_groups.insert(), groups)
    count = min(total, MAX_PORTIONS)
    # Only a small batch may use the express lane, which a large one would keep from its owner's small jobs.
    alike = {
        "owner": batch.owner,
        "seed": batch.seed,
        "batch_id": job_id,
        "cost": batch.cost if total == count else None,
    }
    alike |= {"status": "queued", "created_at": batch.created_at, "request_bytes": 0, "stored_bytes": 0}
    portions = [
        alike | {"id": secrets.token_hex(ID_BYTES), "next_group": first, "end_group": end}
        for first, end in pairwise(total * index // count for index in range(count + 1))
    ]
    connection.execute(jobs.insert(), portions)
    return True


def portion(connection: sa.Connection, job: Row) -> Portion | None:
    """What a slot needs for a claimed portion. After a crash it gets one group, so that the next crash names it."""
    batch = connection.execute(sa.select(jobs).where(jobs.c.id == job.batch_id, jobs.c.status == "running")).first()
    if batch is None:
        return None
    end = min(job.end_group, job.next_group + (1 if job.crashes else _ATTEMPT_GROUPS))
    wanted = sa.select(_g.position, _g.label).where(_g.job_id == batch.id, _g.position.between(job.next_group, end - 1))
    labels = {position: label.decode() for position, label in connection.execute(wanted.order_by(_g.position))}
    if not labels:
        return None
    return Portion(
        batch_key=draws_key(batch.id, batch.attempt),
        key=draws_key(job.id, job.attempt),
        seed=batch.seed,
        labels=labels,
        fits=files(connection, batch.fit_id, labels.values()) if batch.fit_id else {},
        seconds=_ATTEMPT_SECONDS,
        batch_seconds=(now() - batch.started_at) / 1e6,
    )


def advance(connection: sa.Connection, batch_id: str, portion_id: str, number: int, done: Instalment) -> bool:
    """Record groups, queue the rest of their portion, and finish the batch after its last.

    Says whether the attempt's file is now the batch's.
    """
    is_batch, key = jobs.c.id == batch_id, draws_key(portion_id, number)
    batch = connection.execute(sa.select(jobs).where(is_batch).with_for_update()).first()
    is_attempt = (jobs.c.id == portion_id) & (jobs.c.attempt == number) & (jobs.c.status == "running")
    next_group = done.outcomes[-1].position + 1
    requeue = jobs.update().where(is_attempt).values(status="queued", next_group=next_group, crashes=0, losses=0)
    if batch is None or not connection.execute(requeue).rowcount:
        first = {"batch": batch_id, "at": done.outcomes[0].position}
        return bool(connection.scalar(sa.select(_g.file).where(_IS_GROUP), first) == key)
    connection.execute(jobs.delete().where(jobs.c.id == portion_id, jobs.c.end_group == next_group))
    file = key if done.stored_bytes else None
    changes = [
        {"batch": batch_id, "at": each.position, "file": file, "verdict": asdict(each.verdict), "summary": each.summary}
        for each in done.outcomes
    ]
    connection.execute(batch_groups.update().where(_IS_GROUP), changes)
    size = size_with(connection, batch_id, done)
    left = connection.scalar(
        sa.select(sa.func.sum(jobs.c.end_group - jobs.c.next_group)).where(jobs.c.batch_id == batch_id)
    )
    values: dict[str, object] = {"stored_bytes": size, "fraction": 1 - (left or 0) / batch.group_count}
    if not left:
        result = _result(connection, batch)
        values |= {"status": "succeeded", "finished_at": now(), "converged": result.converged}
        values["fits_data"] = result.fits_data
        values["result"] = content = orjson.dumps(result)
        values["stored_bytes"] = size + len(content)
    connection.execute(jobs.update().where(is_batch).values(values))
    return True


def size_with(connection: sa.Connection, batch_id: str, done: Instalment) -> int:
    """What the batch would store with these groups too."""
    before: int | None = connection.scalar(sa.select(jobs.c.stored_bytes).where(jobs.c.id == batch_id))
    return (before or 0) + done.stored_bytes + sum(len(each.summary) for each in done.outcomes)


def skip_group(connection: sa.Connection, job: Row, error: str) -> None:
    """Fail the group at which a running portion stands, and go on with the rest."""
    at = {"batch": job.batch_id, "at": job.next_group}
    label = connection.execute(sa.select(_g.label).where(_IS_GROUP), at).scalar_one().decode()
    outcome = GroupOutcome.failed(job.next_group, label, group_seed(job.seed, label), error)
    advance(connection, job.batch_id, job.id, job.attempt, Instalment([outcome], 0))


def drop(connection: sa.Connection, batch_id: str) -> None:
    """Remove a batch's portions and groups, if it has any, and note their files for deletion."""
    removed = connection.execute(jobs.delete().where(jobs.c.batch_id == batch_id).returning(jobs.c.id, jobs.c.attempt))
    keys = {draws_key(*each) for each in removed if each.attempt}
    keys.update(filter(None, connection.scalars(batch_groups.delete().where(_g.job_id == batch_id).returning(_g.file))))
    if keys:
        connection.execute(discarded_files.insert(), [{"key": key, "discarded_at": now()} for key in keys])


def files(connection: sa.Connection, batch_id: str, labels: Collection[str] = ()) -> dict[str, GroupFile | str]:
    """Where each group's draws are, or why it has none. With no labels, or very many, it gives every group."""
    query = sa.select(_g.label, _g.file, _g.position, _g.verdict).where(_g.job_id == batch_id).order_by(_g.position)
    if 0 < len(labels) <= _LISTED_LABELS:
        query = query.where(_g.label.in_([label.encode() for label in labels])).order_by(None)
    return {
        label.decode(): verdict["error"] or GroupFile(file, position)
        for label, file, position, verdict in connection.execute(query)
    }


def summaries(connection: sa.Connection, batch_id: str, first: int, count: int) -> Sequence[bytes]:
    query = sa.select(_g.summary).where(_g.job_id == batch_id, _g.position.between(first, first + count - 1))
    return connection.scalars(query.order_by(_g.position)).all()


def _result(connection: sa.Connection, batch: Row) -> Result:
    stored = sa.select(_g.label, _g.verdict).where(_g.job_id == batch.id).order_by(_g.position)
    verdicts = {label.decode(): GroupVerdict(**verdict) for label, verdict in connection.execute(stored)}
    every, size, shown = list(verdicts.values()), 0, 0
    while shown < len(every) and (size := size + every[shown].rows) <= MAX_INLINE_ROWS:
        shown += 1
    first = zip(every, summaries(connection, batch.id, 0, shown), strict=False)
    rows = [row for verdict, summary in first if verdict.rows for row in orjson.loads(summary)]
    return batch_result(batch.seed, verdicts, rows)
