"""Downloading a summary."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response

from drawbridge.app.api.dependencies import JobId, Owner, Service
from drawbridge.app.api.downloads import download
from drawbridge.app.api.openapi import FILE
from drawbridge.app.api.problems import documented
from drawbridge.app.exports import FORMATS
from drawbridge.app.exports.summary import BATCH_COLUMNS, COLUMNS, WRITERS
from drawbridge.app.jobs import summaries
from drawbridge.app.jobs.service import require_succeeded
from drawbridge.samplers.result import SummaryRow
from drawbridge.schemas.jobs import SummaryOptions

router = APIRouter(tags=["Jobs"])

_ROWS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The summary's rows, in the format asked for.",
        "content": {FORMATS[name].media_type: FILE for name in WRITERS if name != "json"},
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
    A batch's rows also have `group`, `converged`, `seed`, `warnings` and `error`.
    """
    job = await service.get(owner, job_id)
    require_succeeded(job)
    if job.group_count:
        read, columns = partial(service.group_summaries, job, asyncio.get_running_loop()), BATCH_COLUMNS
    elif summaries.is_shortened(result := await asyncio.to_thread(orjson.loads, job.result)):
        read, columns = partial(summaries.read_stored, await service.draws(job)), COLUMNS
    else:
        read, columns = partial(summaries.read_inline, result), COLUMNS

    def write() -> Iterator[bytes]:
        return WRITERS[options.format](read(), columns)

    chosen = FORMATS[options.format]
    return await download(request, job.id, write, chosen.media_type, f"{job.id}-summary{chosen.suffixes[0]}")
