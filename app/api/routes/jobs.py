"""Submitting, reading, listing, cancelling and deleting jobs."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from drawbridge.app.api import submission
from drawbridge.app.api.dependencies import Fits, JobId, Owner, Service, Uploads
from drawbridge.app.api.openapi import JOB_BODY
from drawbridge.app.api.paging import cursor_after, start_of
from drawbridge.app.api.problems import documented
from drawbridge.app.api.views import job_response
from drawbridge.app.jobs.messages import CheckRequest
from drawbridge.app.jobs.overview import overview
from drawbridge.schemas.jobs import GroupOptions, JobPage, JobState, PageOptions, WaitOptions

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"], responses=documented(422, 503))


@router.post("", response_model=JobState, responses=submission.RESPONSES, openapi_extra=JOB_BODY)
async def submit_job(
    request: Request,
    service: Service,
    uploads: Uploads,
    owner: Owner,
    options: Annotated[WaitOptions, Query()],
    idempotency_key: submission.IdempotencyKey = None,
) -> Response:
    """Check a job, store it and queue it."""
    async with uploads.receive(request) as body:
        checked = await service.check(owner, CheckRequest(body, fingerprint=idempotency_key is not None))
        submission.require_inline_room(service, checked, options)
        job = await service.submit(owner, body, checked, idempotency_key)
    return await submission.submitted_response(service, job, options)


@router.get("")
async def list_jobs(service: Service, owner: Owner, options: Annotated[PageOptions, Query()]) -> JobPage:
    """Jobs without their results, newest first."""
    found = await service.page(owner, options.status, start_of(options), options.limit + 1, options.search)
    return JobPage(jobs=[overview(job) for job in found[: options.limit]], next_cursor=cursor_after(found, options))


@router.get("/{id}", response_model=JobState, responses=documented(404, 410))
async def get_job(service: Service, owner: Owner, job_id: JobId, options: Annotated[WaitOptions, Query()]) -> Response:
    """The job's status, and its result once it has succeeded."""
    return await job_response(service, await service.wait(owner, job_id, options.wait), options)


@router.get("/{id}/request", response_model=dict[str, Any], responses=documented(404))
async def get_job_request(service: Service, owner: Owner, job_id: JobId) -> Response:
    """The job as it was submitted. With the job's `seed`, it gives the same draws again."""
    (job,) = await service.overviews(owner, [job_id])
    headers = {"Content-Length": str(job.request_bytes)}
    return StreamingResponse(await service.request(job), headers=headers, media_type="application/json")


@router.get("/{id}/custom", response_model=dict[str, Any], responses=documented(404, 409, 410, 422, 503))
async def get_job_as_custom(
    fits: Fits, owner: Owner, job_id: JobId, options: Annotated[GroupOptions, Query()]
) -> Response:
    """The same fit as a job of the family `custom`, with every column that its statements read, to run or to change."""
    return Response(await fits.as_custom(owner, job_id, options.group), media_type="application/json")


@router.post("/{id}/cancel", response_model=JobState, responses=documented(404))
async def cancel_job(service: Service, owner: Owner, job_id: JobId) -> Response:
    """Stop a queued or running job. One that has already finished is left as it is."""
    return await job_response(service, await service.cancel(owner, job_id), WaitOptions())


@router.delete("/{id}", status_code=HTTPStatus.NO_CONTENT, responses=documented(404))
async def delete_job(service: Service, owner: Owner, job_id: JobId) -> None:
    """Remove a job with its data and draws, stopping it if it runs."""
    await service.delete(owner, job_id)
