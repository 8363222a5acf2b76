"""Predicting from a fit."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from drawbridge.app.api import submission
from drawbridge.app.api.dependencies import Fits, JobId, JobReference, Owner, Service, Uploads
from drawbridge.app.api.openapi import PREDICTION_BODY
from drawbridge.app.api.problems import documented
from drawbridge.schemas.jobs import JobState, WaitOptions
from drawbridge.schemas.scores import Scores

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
    fits: Fits,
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
        checked = await fits.check_prediction(owner, fit_id, body, fingerprint=idempotency_key is not None)
        submission.require_inline_room(service, checked, options)
        job = await service.submit(owner, body, checked, idempotency_key)
    return await submission.submitted_response(service, job, options)


@router.post(
    "/v1/jobs/{id}/score",
    response_model=Scores,
    responses=documented(404, 408, 409, 410, 413, 415, 422, 429, 503),
    openapi_extra=PREDICTION_BODY,
)
async def score(request: Request, fits: Fits, uploads: Uploads, owner: Owner, reference: JobReference) -> Response:
    """Predict a few rows within this call, and store nothing. It does not wait for a slot."""
    async with uploads.receive(request, absent=b"{}") as body:
        return Response(await fits.score(owner, reference, body), media_type="application/json")
