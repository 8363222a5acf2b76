"""Downloading draws."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from drawbridge.app.api.dependencies import JobId, Owner, Service
from drawbridge.app.api.problems import documented
from drawbridge.app.exports import FORMATS
from drawbridge.app.exports.selection import Selection
from drawbridge.schemas.jobs import SampleOptions, Samples

router = APIRouter(tags=["Draws"])

_CHUNK_BYTES = 2**18
_FILE = {"schema": {"type": "string", "format": "binary"}}
_DRAWS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The draws, in the format asked for.",
        "content": {each.media_type: _FILE for each in FORMATS.values() if each.name != "json"},
    }
}


@router.get("/v1/jobs/{id}/samples", response_model=Samples, responses=_DRAWS | documented(404, 409, 422, 503))
async def get_samples(
    service: Service, owner: Owner, job_id: JobId, options: Annotated[SampleOptions, Query()]
) -> StreamingResponse:
    """Stream the draws of a job that has succeeded.

    JSON maps each variable to `[chain][draw][...its shape]`. CSV runs chain by chain, and has the columns `chain` and
    `draw`, both from 0, and then one for each element, named as in the summary. Arrow is an IPC stream with the
    same columns. NetCDF is a file for ArviZ, which also holds the sampler's statistics and the observed data.
    """
    job = await service.get(owner, job_id)
    selection = Selection.of(await service.draws(job), options.variables, options.thin)
    chosen = FORMATS[options.format]
    headers = {"Content-Disposition": f'attachment; filename="{job.id}{chosen.suffixes[0]}"'}
    return StreamingResponse(_gathered(chosen.write(selection)), headers=headers, media_type=chosen.media_type)


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Each chunk costs a trip to a thread, so small pieces go together."""
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= _CHUNK_BYTES:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)
