"""Runs an application under uvicorn, and spends nothing on a client that has gone or does nothing."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from drawbridge.app.settings import Settings

HEADER_SECONDS = 20
"""How long a client may take to send a request's headers."""
UNREAD_SECONDS = 300
"""How long a client may leave a response unread."""
_OPEN_REQUEST_SECONDS = 2
"""How long downloads and uploads may go on after the drain."""


class HttpConnection(H11Protocol):
    """Built on h11, since httptools drops the body of a request that offers HTTP/2, as Java's client does."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._application, self.app = self.app, self._answer
        self._request: asyncio.Timeout | None = None
        self._timer = self.loop.call_later(HEADER_SECONDS, transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._timer.cancel()
        if self._request and self.cycle.disconnected and not _stops_work(self.scope):
            self._request.reschedule(self.loop.time())

    def on_response_complete(self) -> None:
        self._request = None
        if not self.flow.write_paused:
            self._drop_after(self.timeout_keep_alive + HEADER_SECONDS)
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._drop_after(UNREAD_SECONDS)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._timer.cancel()
        if not self._request:
            self._drop_after(self.timeout_keep_alive + HEADER_SECONDS)

    def _drop_after(self, seconds: float) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self.transport.abort)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        """A request runs under a timeout with no deadline, which losing the connection sets to now."""
        self._timer.cancel()
        if self.cycle.disconnected and not _stops_work(scope):
            return
        self._request = request = asyncio.timeout(None)
        try:
            async with request:
                await self._application(scope, receive, send)
        except TimeoutError:
            if not request.expired():
                raise
        finally:
            if self._request is request:
                self._request = None


def _stops_work(scope: Any) -> bool:
    """A cancellation or a deletion is carried out even if its client does not wait to hear so."""
    return bool(scope["method"] == "DELETE" or scope["path"].endswith("/cancel"))


class Server(uvicorn.Server):
    def __init__(self, application: ASGIApp, settings: Settings) -> None:
        config = uvicorn.Config(
            application,
            lifespan="off",
            http=HttpConnection,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=_OPEN_REQUEST_SECONDS,
        )
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # It warns twice of each offer of HTTP/2.
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the caller: jobs must drain while their clients can still be answered."""
        yield
