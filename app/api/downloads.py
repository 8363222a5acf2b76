"""Sends a stream so that the client gets all of it, or sees that it has not.

Over HTTP/1.1 a stream that fails lacks its last chunk. HTTP/1.0, which nginx speaks to its upstream by default, has no
chunks, and a closed connection passes for the end. So there the stream is made twice: first only to learn its length.
"""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from drawbridge.app.errors import DamagedDraws

_CHUNK_BYTES = 2**18
_HELD_BYTES = 2**20
"""This much is made before the status is sent, so that most failures are still told as a problem document."""

_damaged: deque[str] = deque(maxlen=1000)
"""Jobs whose download broke off at damage. The next try finds it before sending anything, and so can name it."""

Write = Callable[[], Iterator[bytes]]


async def download(request: Request, job_id: str, write: Write, media_type: str, file_name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    chunks, held, size = _chunks(job_id, write), [], 0
    async for chunk in chunks:
        held.append(chunk)
        if (size := size + len(chunk)) > _HELD_BYTES:
            break
    else:
        return Response(b"".join(held), headers=headers, media_type=media_type)
    if request.scope["http_version"] == "1.0" or job_id in _damaged:
        async for chunk in chunks:
            size += len(chunk)
        headers["Content-Length"] = str(size)
        chunks, held = _chunks(job_id, write), []
    return StreamingResponse(_resumed(held, chunks), headers=headers, media_type=media_type)


async def _resumed(held: list[bytes], chunks: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
    async with aclosing(chunks):
        while held:
            yield held.pop(0)
        async for chunk in chunks:
            yield chunk


async def _chunks(job_id: str, write: Write) -> AsyncGenerator[bytes]:
    pieces = write()
    try:
        while chunk := await run_in_threadpool(_gather, pieces):
            yield chunk
    except DamagedDraws:
        if job_id not in _damaged:
            _damaged.append(job_id)
        raise


def _gather(pieces: Iterator[bytes]) -> bytes:
    """Each chunk costs a trip to a thread, so small pieces go together. It is empty at the end."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) >= _CHUNK_BYTES:
            break
    return b"".join(held)
