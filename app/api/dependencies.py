"""What routes ask FastAPI for. Each function is async, so that FastAPI does not send it to a thread."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from drawbridge.app.api.access import Keys
from drawbridge.app.api.bodies import Bodies
from drawbridge.app.jobs.fit_service import FitService
from drawbridge.app.jobs.service import JobService

JobReference = Annotated[str, Path(alias="id", description="The job's id, or `@` and its name.")]
_BEARER = HTTPBearer(auto_error=False, scheme_name="apiKey", description="Needed only if the server has keys.")


async def authenticate(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> str:
    keys: Keys = request.app.state.keys
    request.state.owner = owner = keys.owner(bearer.credentials if bearer else None)
    return owner


async def _metrics_reader(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> str | None:
    """The one owner whose series the caller may read, or None if it may read everyone's."""
    keys: Keys = request.app.state.keys
    key = bearer.credentials if bearer else None
    return None if keys.reads_all_metrics(key) else keys.owner(key)


async def _service(request: Request) -> JobService:
    service: JobService = request.app.state.service
    return service


async def _fits(request: Request) -> FitService:
    fits: FitService = request.app.state.fits
    return fits


async def _job_id(request: Request, reference: JobReference) -> str:
    return await (await _service(request)).resolve(request.state.owner, reference)


async def _bodies(request: Request) -> Bodies:
    bodies: Bodies = request.app.state.bodies
    return bodies


Owner = Annotated[str, Depends(authenticate)]
MetricsReader = Annotated[str | None, Depends(_metrics_reader)]
Service = Annotated[JobService, Depends(_service)]
Uploads = Annotated[Bodies, Depends(_bodies)]
Fits = Annotated[FitService, Depends(_fits)]
JobId = Annotated[str, Depends(_job_id)]
