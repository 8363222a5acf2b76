"""What routes ask FastAPI for. Each function is async, so that FastAPI does not send it to a thread."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from drawbridge.app.api.access import Keys
from drawbridge.app.api.bodies import Bodies
from drawbridge.app.jobs.service import JobService

_BEARER = HTTPBearer(auto_error=False, scheme_name="apiKey", description="Needed only if the server has keys.")


async def authenticate(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> str:
    keys: Keys = request.app.state.keys
    return keys.owner(bearer.credentials if bearer else None)


async def _service(request: Request) -> JobService:
    service: JobService = request.app.state.service
    return service


async def _bodies(request: Request) -> Bodies:
    bodies: Bodies = request.app.state.bodies
    return bodies


Owner = Annotated[str, Depends(authenticate)]
Service = Annotated[JobService, Depends(_service)]
Uploads = Annotated[Bodies, Depends(_bodies)]
JobId = Annotated[str, Path(alias="id", description="The job's id.")]
