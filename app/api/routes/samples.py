"""Downloading draws."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from drawbridge.app.api.dependencies import JobId, Owner, Service
from drawbridge.app.api.downloads import download
from drawbridge.app.api.openapi import FILE
from drawbridge.app.api.problems import documented
from drawbridge.app.exports import FORMATS
from drawbridge.app.exports.selection import Selection
from drawbridge.schemas.jobs import SampleOptions, Samples

router = APIRouter(tags=["Draws"])

_DRAWS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The draws, in the format asked for.",
        "content": {each.media_type: FILE for each in FORMATS.values() if each.name != "json"},
    }
}


@router.get("/v1/jobs/{id}/samples", response_model=Samples, responses=_DRAWS | documented(404, 409, 410, 422, 503))
async def get_samples(
    request: Request, service: Service, owner: Owner, job_id: JobId, options: Annotated[SampleOptions, Query()]
) -> Response:
    """Stream the draws of a job that has succeeded.

    JSON maps each variable to `[chain][draw][...its shape]`. CSV runs chain by chain, and has the columns `chain` and
    `draw`, both from 0, and then one for each element, named as in the summary. Arrow is an IPC stream with the
    same columns. NetCDF is a file for ArviZ, which also holds the sampler's statistics and the observed data.
    """
    job = await service.get(owner, job_id)
    selection = Selection.of(await service.draws(job, options.group), options.variables, options.thin)
    chosen = FORMATS[options.format]
    return await download(
        request, job.id, lambda: chosen.write(selection), chosen.media_type, job.id + chosen.suffixes[0]
    )
