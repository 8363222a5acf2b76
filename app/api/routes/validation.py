"""Checking a job without running it."""

from fastapi import APIRouter, Request, Response

from drawbridge.app.api.dependencies import Owner, Service, Uploads
from drawbridge.app.api.openapi import JOB_BODY
from drawbridge.app.api.problems import documented
from drawbridge.app.jobs.messages import CheckRequest
from drawbridge.schemas.validation import Validation

router = APIRouter(tags=["Jobs"])


@router.post(
    "/v1/validate",
    response_model=Validation,
    responses=documented(408, 410, 413, 415, 422, 429, 503),
    openapi_extra=JOB_BODY,
)
async def validate_job(request: Request, service: Service, uploads: Uploads, owner: Owner) -> Response:
    """Check a job as submitting would, and describe its variables. Nothing is stored or run."""
    async with uploads.receive(request) as body:
        checked = await service.check(owner, CheckRequest(body, describe=True))
    return Response(checked.description, media_type="application/json")
