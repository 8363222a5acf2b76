"""Receives a JSON body within the limits, without parsing it."""

import asyncio
import codecs
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import Request

from drawbridge.app.errors import Refused
from drawbridge.app.jobs.messages import PART_BYTES, Body
from drawbridge.app.jobs.shares import exceeds_share
from drawbridge.app.memory import MB
from drawbridge.app.settings import Settings

FULL_BODIES_AT_ONCE = 4
"""The bodies in memory may together be this many times the limit on one, before owners are held to their shares."""
SILENCE_SECONDS = 60
"""After this long with no bytes, an upload is given up, or vanished clients would hold that room for ever."""


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self._limit_mb = settings.max_body_mb
        self._held_bytes: Counter[str] = Counter()

    @asynccontextmanager
    async def receive(self, request: Request, absent: bytes | None = None) -> AsyncIterator[Body]:
        """`absent` stands in for a body that the route lets a client leave out."""
        if absent and "transfer-encoding" not in request.headers and not int(request.headers.get("content-length", 0)):
            yield [absent]
            return
        _require_json(request)
        self._check_size(int(request.headers.get("content-length", 0)))
        owner: str = request.state.owner
        parts: Body = []
        pending, size = bytearray(), 0
        try:
            chunks = request.stream()
            while chunk := await _next_chunk(chunks):
                size += len(chunk)
                self._held_bytes[owner] += len(chunk)
                self._check_size(size)
                pending += chunk
                if len(pending) >= PART_BYTES:
                    self._check_room(owner)
                    parts.append(bytes(pending))
                    pending.clear()
            parts.append(bytes(pending))
            parts[0] = parts[0].removeprefix(codecs.BOM_UTF8)
            yield parts
        finally:
            self._held_bytes[owner] -= size
            parts.clear()

    def _check_size(self, size: int) -> None:
        if size > self._limit_mb * MB:
            detail = f"The body is over this server's limit of {self._limit_mb:g} MB."
            raise Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)

    def _check_room(self, owner: str) -> None:
        if exceeds_share(self._held_bytes, owner, FULL_BODIES_AT_ONCE * self._limit_mb * MB):
            detail = "The server is busy with large uploads, and you have your share of them. Try again shortly."
            raise Refused(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": "2"})


async def _next_chunk(chunks: AsyncIterator[bytes]) -> bytes:
    """Empty at the end."""
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            return await anext(chunks)
    except TimeoutError:
        detail = f"The body stopped arriving for {SILENCE_SECONDS} s. Check that Content-Length counts its bytes."
        raise Refused(HTTPStatus.REQUEST_TIMEOUT, detail, {"Connection": "close"}) from None


def _require_json(request: Request) -> None:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        advice = "With curl, add -H 'Content-Type: application/json', or use --json in place of -d."
        detail = f"The body must be sent as application/json, not '{media_type[:100]}'. {advice}"
        raise Refused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, detail)
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Refused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send the body uncompressed, with no Content-Encoding.")
