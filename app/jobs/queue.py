"""Which waiting job runs next. The queue is the jobs table itself.

The regular lane serves the owner with the fewest jobs in it, and among equals the one whose last turn is longest ago.
It takes that owner's oldest job. The express lane serves owners in turn, and takes the owner's cheapest job.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from drawbridge.app.jobs.database import Lock, clock, lock
from drawbridge.app.jobs.table import HOLDS_SLOT, Row, jobs, now, owners


@dataclass(frozen=True)
class Vacancy:
    """A free place in a lane."""

    express: bool
    max_running: int | None = None
    """For each owner, over both lanes and all processes."""
    newest_first: bool = False
    """For the express lane, when ranking by cost has just proved wrong."""


def _count(*conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    return sa.select(sa.func.count()).where(jobs.c.owner == owners.c.owner, *conditions).scalar_subquery()


def _any(*conditions: sa.ColumnElement[bool]) -> sa.Exists:
    return sa.exists().where(jobs.c.owner == owners.c.owner, *conditions)


def _start(waiting: sa.ColumnElement[bool], *order: sa.UnaryExpression[int] | sa.Column[int]) -> sa.Update:
    first = sa.select(jobs.c.id).where(waiting, jobs.c.owner == sa.bindparam("chosen")).order_by(*order).limit(1)
    return (
        jobs.update()
        .where(jobs.c.id == first.correlate(None).scalar_subquery(), _QUEUED)
        .values(status="running", attempt=jobs.c.attempt + 1, heartbeat_at=clock())
        .returning(*(jobs.c[name] for name in _CLAIMED_COLUMNS))
    )


def _take_turn(column: str) -> sa.Update:
    latest = sa.select(sa.func.max(owners.alias().c[column])).scalar_subquery()
    return owners.update().where(owners.c.owner == sa.bindparam("chosen")).values({column: latest + 1})


_NO_LIMIT = 2**31 - 1
_CLAIMED_COLUMNS: tuple[str, ...] = ("id", "owner", "attempt", "seed", "created_at", "fit_id", "output_bytes")
_CLAIMED_COLUMNS += ("batch_id", "next_group", "end_group", "crashes", "request_bytes")
_QUEUED, _RUNNING = jobs.c.status == "queued", HOLDS_SLOT
_UNTRIED = _QUEUED & jobs.c.cost.is_not(None)
_LIMIT = sa.bindparam("limit", type_=sa.Integer)

_IN_REGULAR = _count(_RUNNING, jobs.c.express.is_not(True))
_OWNERS = sa.select(owners.c.owner, _count(_RUNNING).label("running"))
# A job on trial in the express lane keeps its owner's turn, so that the trial cannot cost it a free place.
_NEXT_REGULAR = (
    _OWNERS.where(_any(_QUEUED) | _any(_RUNNING, jobs.c.express.is_(True)), _IN_REGULAR < _LIMIT)
    .order_by(_IN_REGULAR, owners.c.regular_turn)
    .limit(1)
)
_EXPRESS_OWNERS = _OWNERS.where(_any(_UNTRIED), _count(_RUNNING) < _LIMIT)
_NEXT_EXPRESS = _EXPRESS_OWNERS.order_by(owners.c.express_turn).limit(1)
_ANY_QUEUED = sa.select(jobs.c.id).where(_QUEUED).limit(1)
_START_OLDEST = _start(_QUEUED, jobs.c.created_at)
_START_CHEAPEST = _start(_UNTRIED, jobs.c.cost, jobs.c.created_at)
_START_NEWEST = _start(_UNTRIED, jobs.c.created_at.desc())
_TAKE_REGULAR_TURN, _TAKE_EXPRESS_TURN = _take_turn("regular_turn"), _take_turn("express_turn")


def claim(connection: sa.Connection, place: Vacancy) -> Row | None:
    """Begin an attempt at the job whose turn it is, if there is one."""
    lock(connection, Lock.QUEUE)
    limit = place.max_running or _NO_LIMIT
    turn = connection.execute(_NEXT_EXPRESS if place.express else _NEXT_REGULAR, {"limit": limit}).first()
    if turn is None or turn.running >= limit:
        return None
    start = _START_OLDEST if not place.express else _START_NEWEST if place.newest_first else _START_CHEAPEST
    job = connection.execute(start, {"chosen": turn.owner, "express": place.express, "started_at": now()}).first()
    if job:
        connection.execute(_TAKE_EXPRESS_TURN if place.express else _TAKE_REGULAR_TURN, {"chosen": turn.owner})
    return job


def has_waiting(connection: sa.Connection) -> bool:
    return connection.execute(_ANY_QUEUED).first() is not None


def should_yield(connection: sa.Connection, owner: str, place: Vacancy) -> bool:
    """Whether an owner with a shorter backlog than this one's waits for the express lane."""
    backlog = connection.scalar(sa.select(sa.func.count()).where(_QUEUED, jobs.c.owner == owner))
    others = _EXPRESS_OWNERS.where(owners.c.owner != owner, _count(_UNTRIED) <= backlog).limit(1)
    return connection.execute(others, {"limit": place.max_running or _NO_LIMIT}).first() is not None
