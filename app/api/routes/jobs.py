"""Submitting, reading, listing, cancelling and deleting jobs."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response

from app.api.dependencies import JobId, Owner, Service, Uploads
from app.api.openapi import JOB_BODY
from app.api.problems import documented
from app.api.views import job_response, overview, too_many_to_inline
from app.jobs.messages import Check
from app.jobs.parsing import body_text
from app.jobs.table import UNFINISHED
from samplers.errors import InvalidJob, Problem
from schemas.jobs import JobPage, JobState, PageOptions, WaitOptions

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"], responses=documented(422, 503))

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,255}$",
        description="Makes a retry safe: the same key and job give the first job again, and run nothing new.",
    ),
]
_LOCATION = {"Location": {"description": "The job's path.", "schema": {"type": "string"}}}
_SUBMITTED: dict[int | str, dict[str, Any]] = {
    200: {"description": "The job finished within `wait`.", "headers": _LOCATION},
    202: {"description": "The job is stored, and will run.", "headers": _LOCATION, "model": JobState},
}


@router.post(
    "", response_model=JobState, responses=_SUBMITTED | documented(409, 413, 415, 429, 507), openapi_extra=JOB_BODY
)
async def submit_job(
    request: Request,
    service: Service,
    uploads: Uploads,
    owner: Owner,
    options: Annotated[WaitOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Check a job, store it and queue it."""
    async with uploads.receive(request) as body:
        checked = await service.intake.check(Check(body, fingerprint=idempotency_key is not None))
        if options.include and checked.reported_values > (limit := service.settings.max_inline_values):
            advice = "Leave out include=samples and download them, or ask for fewer draws."
            raise InvalidJob(
                Problem("/query/include", f"{too_many_to_inline(checked.reported_values, limit)} {advice}")
            )
        job = await service.submit(owner, body, checked, idempotency_key)
    job = await service.wait(owner, job.id, options.wait, known=job)
    response = await job_response(service, job, options)
    response.status_code = HTTPStatus.ACCEPTED if job.status in UNFINISHED else HTTPStatus.OK
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return response


@router.get("")
async def list_jobs(service: Service, owner: Owner, options: Annotated[PageOptions, Query()]) -> JobPage:
    """Jobs without their results, newest first."""
    created_at, _, job_id = (options.cursor or "").partition("-")
    before = (int(created_at), job_id) if options.cursor else None
    found = await service.page(owner, options.status, before, options.limit + 1)
    shown = found[: options.limit]
    cursor = f"{shown[-1].created_at}-{shown[-1].id}" if len(found) > len(shown) else None
    return JobPage(jobs=[overview(job) for job in shown], next_cursor=cursor)


@router.get("/{id}", response_model=JobState, responses=documented(404))
async def get_job(service: Service, owner: Owner, job_id: JobId, options: Annotated[WaitOptions, Query()]) -> Response:
    """The job's status, and its result once it has succeeded."""
    return await job_response(service, await service.wait(owner, job_id, options.wait), options)


@router.get("/{id}/request", response_model=dict[str, Any], responses=documented(404))
async def get_job_request(service: Service, owner: Owner, job_id: JobId) -> Response:
    """The job as it was submitted. With the job's `seed`, it gives the same draws again."""
    return Response(body_text(await service.body(owner, job_id)), media_type="application/json")


@router.post("/{id}/cancel", response_model=JobState, responses=documented(404))
async def cancel_job(service: Service, owner: Owner, job_id: JobId) -> Response:
    """Stop a queued or running job. One that has already finished is left as it is."""
    return await job_response(service, await service.cancel(owner, job_id), WaitOptions())


@router.delete("/{id}", status_code=HTTPStatus.NO_CONTENT, responses=documented(404))
async def delete_job(service: Service, owner: Owner, job_id: JobId) -> None:
    """Remove a job with its data and draws, stopping it if it runs."""
    await service.delete(owner, job_id)
