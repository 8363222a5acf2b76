"""The queries on the names that owners give their fits."""

import sqlalchemy as sa

from drawbridge.app.jobs.database import Lock, lock
from drawbridge.app.jobs.table import Row, names, now
from drawbridge.app.jobs.transitions import hold

_OWNED = sa.select(names).where(names.c.owner == sa.bindparam("owner"))
_BY_NAME = _OWNED.where(names.c.name == sa.bindparam("name"))


def find(connection: sa.Connection, owner: str, name: str) -> Row | None:
    return connection.execute(_BY_NAME, {"owner": owner, "name": name}).first()


def every(connection: sa.Connection, owner: str) -> list[Row]:
    return list(connection.execute(_OWNED.order_by(names.c.name), {"owner": owner}))


def exist(connection: sa.Connection) -> bool:
    return connection.execute(sa.select(names.c.name).limit(1)).first() is not None


def point(connection: sa.Connection, owner: str, name: str, job_id: str) -> Row | None:
    """Make or repoint a name. None if the job has been deleted."""
    lock(connection, Lock.OWNER, owner)
    if not hold(connection, job_id):
        return None
    delete(connection, owner, name)
    columns = {"owner": owner, "name": name, "job_id": job_id, "updated_at": now()}
    return connection.execute(names.insert().returning(names), columns).one()


def delete(connection: sa.Connection, owner: str, name: str) -> bool:
    return connection.execute(names.delete().where(names.c.owner == owner, names.c.name == name)).rowcount > 0
