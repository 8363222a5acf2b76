"""Progress as server-sent events."""

import math
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse

from drawbridge.app.api.dependencies import JobId, Owner, Service
from drawbridge.app.api.problems import documented
from drawbridge.app.errors import Refused
from drawbridge.app.jobs.database import Unavailable
from drawbridge.app.jobs.overview import overview
from drawbridge.app.jobs.supervisor import TICK_SECONDS
from drawbridge.schemas.jobs import JobOverview

router = APIRouter(tags=["Jobs"])


async def _require_job(service: Service, owner: Owner, job_id: JobId) -> None:
    """A 404 must be raised before the stream begins."""
    await service.get(owner, job_id)


@router.get(
    "/v1/jobs/{id}/events",
    response_class=EventSourceResponse,
    dependencies=[Depends(_require_job)],
    responses=documented(404, 422, 503),
)
async def watch_job(service: Service, owner: Owner, job_id: JobId) -> AsyncIterator[JobOverview]:
    """The job without its result, now and at each change. The stream ends when the job does.

    If it ends while the job is unfinished, the server is restarting or the job was deleted: connect again.
    """
    sent = None
    with suppress(Refused, Unavailable):
        async with aclosing(service.follow(owner, job_id, math.inf, TICK_SECONDS)) as states:
            async for job in states:
                if (current := overview(job)) != sent:
                    yield (sent := current)
