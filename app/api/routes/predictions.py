"""Predicting from a fit."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from drawbridge.app.api import submission
from drawbridge.app.api.dependencies import JobId, Owner, Service, Uploads
from drawbridge.app.api.openapi import PREDICTION_BODY
from drawbridge.app.api.problems import documented
from drawbridge.schemas.jobs import JobState, WaitOptions

router = APIRouter(tags=["Jobs"])


@router.post(
    "/v1/jobs/{id}/predict",
    response_model=JobState,
    responses=submission.RESPONSES | documented(404),
    openapi_extra=PREDICTION_BODY,
)
async def predict(
    request: Request,
    service: Service,
    uploads: Uploads,
    owner: Owner,
    fit_id: JobId,
    options: Annotated[WaitOptions, Query()],
    idempotency_key: submission.IdempotencyKey = None,
) -> Response:
    """Make a new job that simulates outcomes from a fit's stored draws, with no refit.

    With no `data`, or no body at all, it simulates the rows that were fitted.
    """
    async with uploads.receive(request, absent=b"{}") as body:
        checked = await service.check_prediction(owner, fit_id, body, fingerprint=idempotency_key is not None)
        submission.require_inline_room(service, checked, options)
        job = await service.submit(owner, body, checked, idempotency_key)
    return await submission.submitted_response(service, job, options)
