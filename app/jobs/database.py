"""The database, SQLite or PostgreSQL, as seen from the event loop: each call is one transaction on a thread."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from drawbridge.app.errors import CannotStart
from drawbridge.app.settings import Settings

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Query = Callable[Concatenate[sa.Connection, Arguments], Value]

Unavailable = sa.exc.OperationalError
"""The database is out of reach, or its disk is full."""

_THREADS = 4
_MIGRATION_LOCK = 0x44524157  # Any number that every process agrees on.
_WRITER_PRAGMAS = ("auto_vacuum = FULL", "journal_mode = WAL", "journal_size_limit = 8000000")


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url:
            self._reading = self._writing = _postgres_engine(settings.database_url.get_secret_value())
        else:
            path = settings.data_dir / "jobs.sqlite3"
            self._reading, self._writing = (
                _sqlite_engine(path, "query_only = ON"),
                _sqlite_engine(path, *_WRITER_PRAGMAS),
            )
        self._readers = ThreadPoolExecutor(_THREADS, "database-read")
        # SQLite has one writer, so none ever waits on a lock.
        self._writers = ThreadPoolExecutor(_THREADS if settings.database_url else 1, "database-write")

    async def read(self, query: Query[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        def transaction() -> Value:
            with self._reading.connect() as connection:
                return query(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, transaction)

    async def write(
        self, query: Query[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        """On disk by the time that this returns."""
        return await self._commit("FULL", lambda connection: query(connection, *args, **kwargs))

    async def jot(self, query: Query[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        """A write that matters only while this machine stays up, so SQLite need not wait for the disk."""
        return await self._commit("NORMAL", lambda connection: query(connection, *args, **kwargs))

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writers.shutdown(cancel_futures=True)
        self._reading.dispose()
        self._writing.dispose()

    async def _commit(self, synchronous: Literal["FULL", "NORMAL"], query: Callable[[sa.Connection], Value]) -> Value:
        def transaction() -> Value:
            with self._writing.begin() as connection:
                if isinstance(driver := connection.connection.driver_connection, sqlite3.Connection):
                    driver.execute(f"PRAGMA synchronous = {synchronous}")
                return query(connection)

        return await asyncio.get_running_loop().run_in_executor(self._writers, transaction)


def migrate(connection: sa.Connection) -> None:
    """Bring the tables up to date, all or nothing, and one process at a time."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # The driver would commit each CREATE on its own.
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "drawbridge.app.jobs:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise CannotStart(f"The database is from a later release of Drawbridge than this one ({error}).") from None


def _sqlite_engine(path: Path, *pragmas: str) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, check_same_thread=False)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, hide_parameters=True)


def _postgres_engine(url: str) -> sa.Engine:
    import psycopg  # From the `cluster` extra.

    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message may quote the password.
        advice = "Percent-encode any punctuation in the password, and give only options that libpq knows."
        raise CannotStart(f"DRAWBRIDGE_DATABASE_URL is not a PostgreSQL URL. {advice}") from None
    return sa.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(url, connect_timeout=3, tcp_user_timeout=10_000),
        pool_size=2 * _THREADS,
        pool_pre_ping=True,
        hide_parameters=True,
    )
