"""Receives a body within the limits, without parsing it: a job into memory, and a table into a file."""

import asyncio
import codecs
import errno
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Callable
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
        self._settings, self._limit_mb = settings, settings.max_body_mb
        self._spooled_bytes: Counter[str] = Counter()
        self._held_bytes: Counter[str] = Counter()

    @asynccontextmanager
    async def receive(self, request: Request, absent: bytes | None = None) -> AsyncIterator[Body]:
        """`absent` stands in for a body that the route lets a client leave out."""
        if absent and "transfer-encoding" not in request.headers and not int(request.headers.get("content-length", 0)):
            yield [absent]
            return
        _require_json(request)
        _check_size(int(request.headers.get("content-length", 0)), self._limit_mb)
        owner: str = request.state.owner
        parts: Body = []
        pending, size = bytearray(), 0
        try:
            chunks = request.stream()
            while chunk := await _next_chunk(chunks):
                size += len(chunk)
                self._held_bytes[owner] += len(chunk)
                _check_size(size, self._limit_mb)
                pending += chunk
                if len(pending) >= PART_BYTES:
                    _check_share(self._held_bytes, owner, self._limit_mb)
                    parts.append(bytes(pending))
                    pending.clear()
            parts.append(bytes(pending))
            parts[0] = parts[0].removeprefix(codecs.BOM_UTF8)
            yield parts
        finally:
            self._held_bytes[owner] -= size
            parts.clear()

    @asynccontextmanager
    async def spool(
        self, request: Request, limit_mb: float, see: Callable[[bytes], None]
    ) -> AsyncIterator[tuple[str, int]]:
        """The body's size, and a path at which children can read it. The file has no name, so none is left behind."""
        _require_uncompressed(request)
        declared, owner, size = int(request.headers.get("content-length", 0)), request.state.owner, 0
        _check_size(declared, limit_mb)
        self._check_disk(declared)

        def write(content: bytes) -> None:
            self._check_disk(len(content))
            see(content)
            file.write(content)
            file.flush()

        try:
            with tempfile.TemporaryFile(dir=self._settings.data_dir) as file:
                chunks, pending = request.stream(), bytearray()
                while chunk := await _next_chunk(chunks):
                    size += len(chunk)
                    self._spooled_bytes[owner] += len(chunk)
                    _check_size(size, limit_mb)
                    pending += chunk
                    if len(pending) >= PART_BYTES:
                        _check_share(self._spooled_bytes, owner, self._settings.max_table_mb)
                        await asyncio.to_thread(write, bytes(pending))
                        pending.clear()
                await asyncio.to_thread(write, bytes(pending))
                yield f"/proc/{os.getpid()}/fd/{file.fileno()}", size
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise _disk_full() from None
        finally:
            self._spooled_bytes[owner] -= size

    def _check_disk(self, size: int) -> None:
        if size > shutil.disk_usage(self._settings.data_dir).free - self._settings.min_free_disk_mb * MB:
            raise _disk_full()


def _disk_full() -> Refused:
    detail = "The server's disk is too full for the table. Delete old tables or jobs."
    return Refused(HTTPStatus.INSUFFICIENT_STORAGE, detail)


def _check_size(size: int, limit_mb: float) -> None:
    if size > limit_mb * MB:
        raise Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The body is over this server's limit of {limit_mb:g} MB.")


def _check_share(held_bytes: Counter[str], owner: str, limit_mb: float) -> None:
    if exceeds_share(held_bytes, owner, FULL_BODIES_AT_ONCE * limit_mb * MB):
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
    _require_uncompressed(request)


def _require_uncompressed(request: Request) -> None:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Refused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send the body uncompressed, with no Content-Encoding.")
