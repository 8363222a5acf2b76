"""A batch's groups."""

from typing import Annotated

from fastapi import APIRouter, Query

from drawbridge.app.api.dependencies import JobId, Owner, Service
from drawbridge.app.api.problems import documented
from drawbridge.app.jobs.batches.listing import group_page
from drawbridge.app.jobs.service import require_succeeded
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.schemas.groups import GroupOptions, GroupPage

router = APIRouter(tags=["Jobs"])


@router.get("/v1/jobs/{id}/groups", responses=documented(404, 409, 422, 503))
async def list_groups(
    service: Service, owner: Owner, job_id: JobId, options: Annotated[GroupOptions, Query()]
) -> GroupPage:
    """A batch's groups with their verdicts, the troubled ones first."""
    job = await service.overview(owner, job_id)
    require_succeeded(job)
    if not job.group_count:
        raise InvalidJob(Problem("", f"Job {job.id} is not a batch."))
    return await service.backend.database.read(group_page, job.id, options)
