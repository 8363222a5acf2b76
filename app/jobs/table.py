"""The database's tables, and the queries that only read them. `transitions` holds the ones that write."""

import time
from collections import Counter
from typing import Any

import orjson
import sqlalchemy as sa

from drawbridge.app.jobs.messages import Body, FitSource
from drawbridge.app.jobs.retention import Stored

Row = sa.Row[*tuple[Any, ...]]
UNFINISHED = ("queued", "running")
_SHORT_ID = 8
"""A shorter word, such as "2" or "face", would match ids by chance."""

metadata = sa.MetaData()
_IS_PORTION = sa.text("batch_id IS NOT NULL")

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),  # Times are microseconds since 1970.
    sa.Column("started_at", sa.BigInteger),
    sa.Column("finished_at", sa.BigInteger),
    sa.Column("fit_id", sa.Text),  # For a prediction, the job whose draws it reads.
    sa.Column("request_bytes", sa.BigInteger, nullable=False),
    sa.Column("seed", sa.BigInteger, nullable=False),
    sa.Column("label", sa.JSON),  # Not text, in which PostgreSQL refuses NUL.
    sa.Column("idempotency_key", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("cost", sa.BigInteger),  # Null once the job has proved too long for the express lane.
    sa.Column("attempt", sa.Integer, nullable=False, default=0),
    sa.Column("heartbeat_at", sa.BigInteger),  # When the running attempt last showed life, by the database's clock.
    sa.Column("crashes", sa.Integer, nullable=False, default=0),  # Attempts whose slot died.
    sa.Column("losses", sa.Integer, nullable=False, default=0),  # Attempts whose whole server died.
    sa.Column("phase", sa.Text),
    sa.Column("fraction", sa.Double),
    sa.Column("converged", sa.Boolean),
    sa.Column("loo", sa.JSON),  # Like `converged`, a copy of the result's, which may be too large to parse.
    sa.Column("stored_bytes", sa.BigInteger, nullable=False),
    sa.Column("error", sa.JSON),
    sa.Column("result", sa.LargeBinary),
    sa.Column("express", sa.Boolean),  # Whether the latest attempt is in the express lane.
    sa.Column("output_bytes", sa.BigInteger),  # The size of the draws, as foreseen when the job was checked.
    sa.Column("group_count", sa.Integer),  # Of a batch that has been split. It then runs only through its portions.
    sa.Column("group_column", sa.JSON),
    sa.Column("batch_id", sa.Text),  # Of a portion, which has the groups from `next_group` up to `end_group` left.
    sa.Column("next_group", sa.Integer),
    sa.Column("end_group", sa.Integer),
    sa.Column("subject", sa.JSON),  # A fit's family and formula.
    sa.Column("search_text", sa.Text),  # Those and its label, as `searchable` writes them.
    sa.Column("fits_data", sa.Boolean),
    sa.Index("jobs_by_batch", "batch_id", sqlite_where=_IS_PORTION, postgresql_where=_IS_PORTION),
    sa.Index("jobs_by_cost", "status", "owner", "cost", "created_at"),
    sa.Index("jobs_by_owner", "owner", "created_at", "id"),
    sa.Index("jobs_by_status", "status", "owner", "created_at", "id"),
    sa.Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
)

batch_groups = sa.Table(
    "batch_groups",
    metadata,
    sa.Column("job_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("label", sa.LargeBinary, nullable=False),  # UTF-8, which may hold NUL.
    sa.Column("file", sa.Text),  # These three are null until the group has run.
    sa.Column("verdict", sa.JSON),
    sa.Column("summary", sa.LargeBinary),
    sa.Index("groups_by_label", "job_id", "label"),
)

# Everyone who has submitted a job, and the number of their latest turn in each lane.
owners = sa.Table(
    "owners",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("regular_turn", sa.BigInteger, nullable=False),
    sa.Column("express_turn", sa.BigInteger, nullable=False),
)

# A cluster's servers and workers.
processes = sa.Table(
    "processes",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("heartbeat_at", sa.BigInteger, nullable=False),
    sa.Column("runs_jobs", sa.Boolean, nullable=False),
)

request_parts = sa.Table(
    "request_parts",
    metadata,
    sa.Column("job_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

stored_tables = sa.Table(
    "stored_tables",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("used_at", sa.BigInteger, nullable=False),  # When a job last named it, from which retention counts.
    sa.Column("is_deleted", sa.Boolean, nullable=False),
    sa.Column("stored_bytes", sa.BigInteger, nullable=False),
    sa.Column("rows", sa.BigInteger, nullable=False),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("label", sa.JSON),
    sa.Column("columns", sa.JSON, nullable=False),
    sa.Index("tables_by_owner", "owner", "created_at", "id"),
    sa.Index("tables_by_idempotency_key", "owner", "idempotency_key", unique=True),
)

table_uses = sa.Table(
    "table_uses",
    metadata,
    sa.Column("table_id", sa.Text, primary_key=True),
    sa.Column("job_id", sa.Text, primary_key=True),
    sa.Index("uses_by_job", "job_id"),
)

names = sa.Table(
    "names",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("job_id", sa.Text, nullable=False),
    sa.Column("updated_at", sa.BigInteger, nullable=False),
    sa.Index("names_by_job", "job_id"),
)

callbacks = sa.Table(
    "callbacks",
    metadata,
    sa.Column("job_id", sa.Text, primary_key=True),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("due_at", sa.BigInteger, nullable=False),  # Once the job has ended, and by the database's clock.
)

# A file is deleted only when named here, never for being unknown, so a lost or mistaken database destroys no draws.
discarded_files = sa.Table(
    "discarded_files",
    metadata,
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("discarded_at", sa.BigInteger, nullable=False),
)

IS_SUBMITTED = jobs.c.batch_id.is_(None)
"""As against a portion, which no client sees."""
HOLDS_SLOT = (jobs.c.status == "running") & jobs.c.group_count.is_(None)

# The statements on a small job's path are built once: building one costs more than running it.
_OWNED = sa.select(jobs).where(jobs.c.owner == sa.bindparam("owner"), IS_SUBMITTED)
_BY_ID = _OWNED.where(jobs.c.id == sa.bindparam("id"))
_BY_KEY = _OWNED.where(jobs.c.idempotency_key == sa.bindparam("key"))
_WITHOUT_RESULT = sa.select(*(column for column in jobs.c if column is not jobs.c.result)).where(IS_SUBMITTED)
_NAMED = sa.select(names.c.job_id).where(names.c.owner == sa.bindparam("owner"), names.c.name == sa.bindparam("name"))
_OVERVIEW_BY_NAME = _WITHOUT_RESULT.where(jobs.c.id == _NAMED.scalar_subquery())
_OVERVIEW_BY_ID = _WITHOUT_RESULT.where(jobs.c.owner == sa.bindparam("owner"), jobs.c.id == sa.bindparam("name"))
_IS_SPARED = sa.exists().where(names.c.job_id == jobs.c.id) | sa.exists().where(callbacks.c.job_id == jobs.c.id)
_COUNT = sa.select(sa.func.count()).where(jobs.c.status == sa.bindparam("status"))
_BODY = (
    sa.select(request_parts.c.content)
    .where(request_parts.c.job_id == sa.bindparam("id"))
    .order_by(request_parts.c.position)
)


def now() -> int:
    return time.time_ns() // 1000


def find(connection: sa.Connection, owner: str, job_id: str) -> Row | None:
    return connection.execute(_BY_ID, {"owner": owner, "id": job_id}).first()


def find_overview(connection: sa.Connection, owner: str, reference: str) -> Row | None:
    """By its id, or by `@` and its name."""
    query = _OVERVIEW_BY_NAME if reference.startswith("@") else _OVERVIEW_BY_ID
    return connection.execute(query, {"owner": owner, "name": reference.removeprefix("@")}).first()


def find_by_key(connection: sa.Connection, owner: str, idempotency_key: str) -> Row | None:
    return connection.execute(_BY_KEY, {"owner": owner, "key": idempotency_key}).first()


def count(connection: sa.Connection, status: str) -> int:
    """Portions are counted too, so that an index gives the answer."""
    return connection.execute(_COUNT, {"status": status}).scalar_one()


def count_by_owner(connection: sa.Connection, status: str) -> Counter[str]:
    query = sa.select(jobs.c.owner, sa.func.count()).where(jobs.c.status == status, IS_SUBMITTED).group_by(jobs.c.owner)
    return Counter(dict(connection.execute(query).tuples().all()))


def bytes_by_owner(connection: sa.Connection) -> dict[str, int]:
    """Every owner is listed, so that one who deletes everything is seen to hold nothing."""
    held = _bytes(jobs, jobs.c.owner == owners.c.owner) + _bytes(stored_tables, stored_tables.c.owner == owners.c.owner)
    return {owner: int(size) for owner, size in connection.execute(sa.select(owners.c.owner, held))}


def _bytes(source: sa.Table, condition: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    return sa.select(sa.func.coalesce(sa.func.sum(source.c.stored_bytes), 0)).where(condition).scalar_subquery()


def committed_bytes(connection: sa.Connection, owner: str) -> int:
    """What the owner stores, and what its unfinished jobs are expected to add."""
    expected = sa.case((jobs.c.status.in_(UNFINISHED), sa.func.coalesce(jobs.c.output_bytes, 0)), else_=0)
    total = sa.select(sa.func.sum(jobs.c.stored_bytes + expected)).where(jobs.c.owner == owner)
    in_tables = sa.select(_bytes(stored_tables, stored_tables.c.owner == owner))
    return int(connection.scalar(total) or 0) + int(connection.execute(in_tables).scalar_one())


def body(connection: sa.Connection, job_id: str) -> Body:
    return list(connection.scalars(_BODY, {"id": job_id}))


def fit_source(connection: sa.Connection, fit_id: str) -> FitSource | None:
    """None if the fit has been deleted."""
    request = body(connection, fit_id)
    if not (stored := connection.scalar(sa.select(jobs.c.result).where(jobs.c.id == fit_id))):
        return None
    result = orjson.loads(stored)
    return FitSource(request, result["model"], result["converged"], result["warnings"])


def body_part(connection: sa.Connection, job_id: str, position: int) -> bytes | None:
    part: bytes | None = connection.scalar(_BODY.where(request_parts.c.position == position), {"id": job_id})
    return part


def overviews(connection: sa.Connection, owner: str, job_ids: list[str]) -> list[Row]:
    return list(connection.execute(_WITHOUT_RESULT.where(jobs.c.owner == owner, jobs.c.id.in_(job_ids))))


def needs_fit(owner: str, fit_id: str) -> sa.ColumnElement[bool]:
    return jobs.c.status.in_(UNFINISHED) & (jobs.c.owner == owner) & (jobs.c.fit_id == fit_id)


def is_needed(connection: sa.Connection, owner: str, fit_id: str) -> bool:
    """Whether retention must leave the job: it is spared, or a prediction has yet to read its draws."""
    needing = needs_fit(owner, fit_id) | ((jobs.c.id == fit_id) & _IS_SPARED)
    return connection.execute(sa.select(jobs.c.id).where(needing).limit(1)).first() is not None


def searchable(*texts: str | None) -> str:
    """Letter case is folded here, since SQLite can fold only ASCII. PostgreSQL refuses NUL."""
    return " ".join(filter(None, texts)).casefold().replace("\0", "")


def page(
    connection: sa.Connection,
    owner: str,
    status: str | None,
    before: tuple[int, str] | None,
    limit: int,
    search: str = "",
) -> list[Row]:
    """Newest first, without their results."""
    query = _WITHOUT_RESULT.where(jobs.c.owner == owner)
    if status:
        query = query.where(jobs.c.status == status)
    for word in searchable(search).split():
        has_id = jobs.c.id.startswith(word, autoescape=True) if len(word) >= _SHORT_ID else sa.false()
        query = query.where(jobs.c.search_text.contains(word, autoescape=True) | has_id | (jobs.c.fit_id == word))
    if before:
        query = query.where(sa.tuple_(jobs.c.created_at, jobs.c.id) < before)
    return list(connection.execute(query.order_by(jobs.c.created_at.desc(), jobs.c.id.desc()).limit(limit)))


def finished(connection: sa.Connection, before: int | None) -> list[Stored]:
    """What retention may take, oldest first: jobs by when they ended, and tables by when they were last used."""
    in_jobs = sa.select(
        jobs.c.owner, jobs.c.id, jobs.c.stored_bytes, sa.false(), _IS_SPARED, jobs.c.finished_at.label("at")
    )
    c, before = stored_tables.c, 2**62 if before is None else before
    in_tables = sa.select(c.owner, c.id, c.stored_bytes, sa.true(), sa.false(), c.used_at).where(
        ~c.is_deleted, c.used_at < before
    )
    query = sa.union_all(in_jobs.where(jobs.c.finished_at < before), in_tables).order_by("at")
    return [Stored(*row[:-1]) for row in connection.execute(query)]


def finished_bytes(connection: sa.Connection) -> int:
    total = _bytes(jobs, jobs.c.finished_at.is_not(None)) + _bytes(stored_tables, ~stored_tables.c.is_deleted)
    return int(connection.execute(sa.select(total)).scalar_one())


def discarded(connection: sa.Connection, limit: int) -> list[str]:
    due = sa.select(discarded_files.c.key).where(discarded_files.c.discarded_at <= now())
    return list(connection.scalars(due.order_by("discarded_at").limit(limit)))
