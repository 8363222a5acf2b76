"""What the routes that make a job share."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Header, Response

from drawbridge.app.api.problems import documented
from drawbridge.app.api.views import job_response, too_many_to_inline
from drawbridge.app.jobs.messages import Checked
from drawbridge.app.jobs.service import JobService
from drawbridge.app.jobs.table import UNFINISHED, Row
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.schemas.jobs import JobState, WaitOptions

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,255}$",
        description="Makes a retry safe: the same key and request give the first job again, and run nothing new.",
    ),
]
_LOCATION = {"Location": {"description": "The job's path.", "schema": {"type": "string"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The job finished within `wait`.", "headers": _LOCATION},
    202: {"description": "The job is stored, and will run.", "headers": _LOCATION, "model": JobState},
    **documented(408, 409, 410, 413, 415, 422, 429, 503, 507),
}


def require_inline_room(service: JobService, checked: Checked, options: WaitOptions) -> None:
    if options.include and checked.reported_values > (limit := service.settings.max_inline_values):
        advice = "Leave out include=samples and download them, or ask for fewer draws."
        raise InvalidJob(Problem("/query/include", f"{too_many_to_inline(checked.reported_values, limit)} {advice}"))


async def submitted_response(service: JobService, job: Row, options: WaitOptions) -> Response:
    job = await service.wait(job.owner, job.id, options.wait, known=job)
    response = await job_response(service, job, options)
    response.status_code = HTTPStatus.ACCEPTED if job.status in UNFINISHED else HTTPStatus.OK
    response.headers["Location"] = f"{service.settings.root_path}/v1/jobs/{job.id}"
    return response
