"""Counts, times and logs each request."""

import asyncio
import logging
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from drawbridge.app import metrics
from drawbridge.app.logs import log

_PROBES = ("/healthz", "/readyz", "/metrics")
_CLIENT_CLOSED = 499
"""nginx's status for a request whose client left before the answer."""


class RequestRecorder:
    """Middleware. It records the route's template, since a path or a query may hold a user's text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = int(message["status"])
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        except asyncio.CancelledError:
            status = _CLIENT_CLOSED if status == 500 else status
            raise
        finally:
            seconds = time.perf_counter() - started
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            metrics.REQUESTS.labels(method, route, status).inc()
            metrics.REQUEST_SECONDS.labels(route).observe(seconds)
            if owner := scope["state"].get("owner"):
                metrics.OWNER_REQUESTS.labels(metrics.owner_label(owner), status).inc()
            level = logging.DEBUG if route in _PROBES else logging.INFO
            log("Request", level, method=method, route=route, status=status, seconds=round(seconds, 4))
