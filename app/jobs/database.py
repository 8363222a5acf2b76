"""The database, SQLite or PostgreSQL, as seen from the event loop: each call is one transaction on a thread."""

import asyncio
import logging
import math
import sqlite3
import zlib
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from pathlib import Path
from typing import Any, Concatenate, Literal

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from drawbridge.app.errors import CannotStart
from drawbridge.app.logs import log
from drawbridge.app.settings import Settings

type Query[**Arguments, Value] = Callable[Concatenate[sa.Connection, Arguments], Value]

Unavailable = sa.exc.OperationalError
"""The database is out of reach or read-only, or its disk is full."""
RETRY_SECONDS = 0.5

_THREADS = 4
_MIGRATION_LOCK = 0x44524157  # Any number that every process agrees on.
_WRITER_PRAGMAS = ("auto_vacuum = FULL", "journal_mode = WAL", "journal_size_limit = 8000000")
_LOCK = sa.text(
    "SELECT set_config('idle_in_transaction_session_timeout', '5s', true), pg_advisory_xact_lock(:kind, :name)"
)


class Lock(IntEnum):
    QUEUE = 1
    OWNER = 2


class clock(FunctionElement[int]):
    """The database's time, in microseconds since 1970, which a cluster's machines agree on."""

    type = sa.BigInteger()
    inherit_cache = True


@compiles(clock, "postgresql")
def _postgres_clock(*_: Any, **__: Any) -> str:
    return "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"


@compiles(clock)
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "CAST((julianday('now') - 2440587.5) * 86400000000 AS INTEGER)"


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url:
            from drawbridge.app.jobs.postgres import create_engine  # Needs the `cluster` extra.

            self._reading = self._writing = create_engine(settings.database_url.get_secret_value(), 2 * _THREADS)
        else:
            path = settings.data_dir / "jobs.sqlite3"
            self._reading, self._writing = (
                _sqlite_engine(path, "query_only = ON"),
                _sqlite_engine(path, *_WRITER_PRAGMAS),
            )
        self._readers = ThreadPoolExecutor(_THREADS, "database-read")
        # SQLite has one writer, so none ever waits on a lock.
        self._writers = ThreadPoolExecutor(_THREADS if settings.database_url else 1, "database-write")

    async def read[**Arguments, Value](
        self, query: Query[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        def transaction() -> Value:
            with self._reading.connect() as connection:
                return query(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, transaction)

    async def write[**Arguments, Value](
        self, query: Query[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        """On disk by the time that this returns."""
        return await self._commit("FULL", lambda connection: query(connection, *args, **kwargs))

    async def write_keyed[Value](self, find_or_insert: Callable[[sa.Connection], Value]) -> Value:
        """For a row with an idempotency key. If another process stores that key first, the second try finds it."""
        try:
            return await self.write(find_or_insert)
        except sa.exc.IntegrityError:
            return await self.write(find_or_insert)

    async def write_unsynced[**Arguments, Value](
        self, query: Query[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        """A write that matters only while this machine stays up, so SQLite need not wait for the disk."""
        return await self._commit("NORMAL", lambda connection: query(connection, *args, **kwargs))

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writers.shutdown(cancel_futures=True)
        self._reading.dispose()
        self._writing.dispose()

    async def _commit[Value](
        self, synchronous: Literal["FULL", "NORMAL"], query: Callable[[sa.Connection], Value]
    ) -> Value:
        def transaction() -> Value:
            with self._writing.begin() as connection:
                if isinstance(driver := connection.connection.driver_connection, sqlite3.Connection):
                    driver.execute(f"PRAGMA synchronous = {synchronous}")
                return query(connection)

        return await asyncio.get_running_loop().run_in_executor(self._writers, transaction)


async def insist[Value](call: Callable[[], Awaitable[Value]]) -> Value:
    """Outlast a database's restart or full disk."""
    while True:
        try:
            return await call()
        except Unavailable:
            log("The database cannot be written; trying again", logging.WARNING)
            await asyncio.sleep(RETRY_SECONDS)


def is_disk_full(error: Unavailable) -> bool:
    return getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL


def lock(connection: sa.Connection, kind: Lock, name: str = "") -> None:
    """Exclude others until the transaction ends, which the server forces if we freeze. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(_LOCK, {"kind": kind.value, "name": zlib.crc32(name.encode()) >> 1})


def require_writable(connection: sa.Connection) -> None:
    """Raises `Unavailable`. It changes nothing."""
    connection.exec_driver_sql("UPDATE owners SET regular_turn = 0 WHERE 1 = 0")


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    """Bring the tables up to date, all or nothing, and one process at a time."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # The driver would commit each CREATE on its own.
    else:
        driver: Any = connection.connection.driver_connection
        driver.silence_seconds = math.inf  # Building an index may take long.
        connection.detach()
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "drawbridge.app.jobs:migrations")
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise CannotStart(f"The database is from a later release of Drawbridge than this one ({error}).") from None


def _sqlite_engine(path: Path, *pragmas: str) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, check_same_thread=False)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, hide_parameters=True)
