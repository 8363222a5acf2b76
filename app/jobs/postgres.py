"""Connections to PostgreSQL that notice a server which has gone silent or read-only. Needs the `cluster` extra."""

import asyncio
import threading
import time
from collections.abc import Callable, Generator
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict

from drawbridge.app.errors import CannotStart

SILENCE_SECONDS = 10.0
_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "10000"}
_LISTEN_SECONDS = 1
_OUTAGES = (psycopg.errors.ReadOnlySqlTransaction, psycopg.errors.IdleInTransactionSessionTimeout)
"""Beside operational errors. A failover can leave us connected to what is now a replica."""


class Connection(psycopg.Connection[Any]):
    """TCP's own timeouts miss a frozen server, or a proxy with nothing behind it, since either still acknowledges."""

    silence_seconds = SILENCE_SECONDS

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._until_silent(gen), *args, **kwargs)

    def _until_silent(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes an exchange at short intervals, with what the socket is ready for, if anything."""
        heard = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.silence_seconds:
                    self.close()
                    raise psycopg.OperationalError("The server has stopped answering")
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value


def connect(url: str, autocommit: bool = False) -> Connection:
    """Options in the URL win over ours. Of several hosts, the one that takes writes is chosen."""
    given = conninfo_to_dict(url)
    choice = {"target_session_attrs": "read-write"} if "," in str(given.get("host", "")) else {}
    options: dict[str, Any] = _DEFAULTS | choice | given
    return Connection.connect(autocommit=autocommit, **options)


def create_engine(url: str, connections: int) -> sa.Engine:
    try:
        conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message may quote the password.
        advice = "Percent-encode any punctuation in the password, and give only options that libpq knows."
        raise CannotStart(f"DRAWBRIDGE_DATABASE_URL is not a PostgreSQL URL. {advice}") from None
    engine = sa.create_engine(
        "postgresql+psycopg://",
        creator=lambda: connect(url),
        pool_size=connections,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    sa.event.listen(engine, "handle_error", _as_outage)
    return engine


def _as_outage(context: sa.engine.ExceptionContext) -> Exception | None:
    if not isinstance(context.original_exception, _OUTAGES):
        return None
    context.is_disconnect = True
    return sa.exc.OperationalError(None, None, context.original_exception)


async def listen(url: str, channel: str, on_notice: Callable[[str], None]) -> None:
    """Pass on each notification's payload, until the connection fails or this is cancelled."""
    loop, stopped = asyncio.get_running_loop(), threading.Event()
    failures: asyncio.Queue[Exception] = asyncio.Queue()

    def relay() -> None:
        try:
            with connect(url, autocommit=True) as connection:
                while not stopped.is_set():
                    connection.execute(f"LISTEN {channel}")  # Repeating it shows that the server still answers.
                    for notice in connection.notifies(timeout=_LISTEN_SECONDS):
                        loop.call_soon_threadsafe(on_notice, notice.payload)
        except Exception as error:
            if not stopped.is_set():
                loop.call_soon_threadsafe(failures.put_nowait, error)

    threading.Thread(target=relay, name="database-listen", daemon=True).start()
    try:
        raise await failures.get()
    finally:
        stopped.set()
