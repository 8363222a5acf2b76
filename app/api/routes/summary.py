"""Downloading a summary."""

import asyncio
from collections.abc import Iterator
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response

from drawbridge.app.api.dependencies import JobId, Owner, Service
from drawbridge.app.api.downloads import download
from drawbridge.app.api.problems import documented
from drawbridge.app.exports import FORMATS
from drawbridge.app.exports.summary import WRITERS
from drawbridge.app.jobs import summaries
from drawbridge.app.jobs.service import require_succeeded
from drawbridge.samplers.result import SummaryRow
from drawbridge.schemas.jobs import SummaryOptions

router = APIRouter(tags=["Jobs"])

_FILE = {"schema": {"type": "string", "format": "binary"}}
_ROWS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The summary's rows, in the format asked for.",
        "content": {FORMATS[name].media_type: _FILE for name in WRITERS if name != "json"},
    }
}


@router.get(
    "/v1/jobs/{id}/summary", response_model=list[SummaryRow], responses=_ROWS | documented(404, 409, 410, 422, 503)
)
async def get_summary(
    request: Request, service: Service, owner: Owner, job_id: JobId, options: Annotated[SummaryOptions, Query()]
) -> Response:
    """Stream the whole summary of a job that has succeeded, however many rows it has.

    JSON is an array of the rows of `result.summary`. CSV and Arrow have a column for each of a row's keys.
    """
    job = await service.get(owner, job_id)
    require_succeeded(job)
    result = await asyncio.to_thread(orjson.loads, job.result)
    stored = await service.draws(job) if summaries.is_shortened(result) else None

    def write() -> Iterator[bytes]:
        return WRITERS[options.format](summaries.read_stored(stored) if stored else summaries.read_inline(result))

    chosen = FORMATS[options.format]
    return await download(request, job.id, write, chosen.media_type, f"{job.id}-summary{chosen.suffixes[0]}")
