"""The queries on users' tables.

A deleted table is hidden at once. Its row and its file go when no unfinished job has yet to read it.
"""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from drawbridge.app.jobs.messages import table_key
from drawbridge.app.jobs.table import UNFINISHED, Row, discarded_files, jobs, now, stored_tables, table_uses
from drawbridge.app.jobs.transitions import discard, register_owner

_c = stored_tables.c
_IS_NEEDED = sa.exists().where(
    table_uses.c.table_id == _c.id, jobs.c.id == table_uses.c.job_id, jobs.c.status.in_(UNFINISHED)
)


def _visible(owner: str) -> sa.ColumnElement[bool]:
    return (_c.owner == owner) & ~_c.is_deleted


def insert(connection: sa.Connection, **columns: Any) -> Row:
    """The file was noted for deletion before it was written, in case its process died. Now it is wanted."""
    connection.execute(discarded_files.delete().where(discarded_files.c.key == table_key(columns["id"])))
    register_owner(connection, columns["owner"])
    columns |= {"created_at": now(), "used_at": now(), "is_deleted": False}
    return connection.execute(stored_tables.insert().returning(stored_tables), columns).one()


def find(connection: sa.Connection, owner: str, table_ids: Collection[str]) -> list[Row]:
    return list(connection.execute(sa.select(stored_tables).where(_visible(owner), _c.id.in_(table_ids))))


def find_by_key(connection: sa.Connection, owner: str, idempotency_key: str) -> Row | None:
    query = sa.select(stored_tables).where(_visible(owner), _c.idempotency_key == idempotency_key)
    return connection.execute(query).first()


def page(connection: sa.Connection, owner: str, before: tuple[int, str] | None, limit: int) -> list[Row]:
    """Newest first."""
    query = sa.select(stored_tables).where(_visible(owner))
    if before:
        query = query.where(sa.tuple_(_c.created_at, _c.id) < before)
    return list(connection.execute(query.order_by(_c.created_at.desc(), _c.id.desc()).limit(limit)))


def use(connection: sa.Connection, owner: str, job_id: str, table_ids: Collection[str]) -> bool:
    """Keep tables for a new job, and say whether they all still exist."""
    touch = stored_tables.update().where(_visible(owner), _c.id.in_(table_ids)).values(used_at=now())
    connection.execute(table_uses.insert(), [{"job_id": job_id, "table_id": each} for each in table_ids])
    return connection.execute(touch).rowcount == len(table_ids)


def delete(connection: sa.Connection, owner: str, table_id: str, *, unless_needed: bool = False) -> bool:
    hide = stored_tables.update().where(_visible(owner), _c.id == table_id, ~_IS_NEEDED if unless_needed else sa.true())
    return connection.execute(hide.values(is_deleted=True, idempotency_key=None)).rowcount > 0


def purge(connection: sa.Connection) -> list[str]:
    """Remove the deleted tables that no job needs, and return the keys of their files."""
    gone = list(connection.scalars(stored_tables.delete().where(_c.is_deleted, ~_IS_NEEDED).returning(_c.id)))
    for table_id in gone:
        connection.execute(table_uses.delete().where(table_uses.c.table_id == table_id))
        discard(connection, table_key(table_id))
    return [table_key(table_id) for table_id in gone]
