"""Names for fits."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Request
from pydantic import ValidationError

from drawbridge.app.api.dependencies import Fits, Owner, Uploads
from drawbridge.app.api.openapi import NAMING_BODY
from drawbridge.app.api.problems import documented
from drawbridge.app.jobs.overview import as_time
from drawbridge.app.jobs.table import Row
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.validation import problems
from drawbridge.schemas.scores import NAME_PATTERN, Name, NameList, Naming

router = APIRouter(prefix="/v1/names", tags=["Names"], responses=documented(422, 503))

_MAX_BODY_BYTES = 10_000
NameInPath = Annotated[str, Path(pattern=NAME_PATTERN, description="Up to 200 letters, digits and any of _ . : -")]


@router.put("/{name}", responses=documented(404, 408, 409, 413, 415, 429), openapi_extra=NAMING_BODY)
async def put_name(request: Request, fits: Fits, uploads: Uploads, owner: Owner, name: NameInPath) -> Name:
    """Name a fit, or point a name at another. Retention spares a named fit."""
    async with uploads.receive(request) as body:
        if len(body[0]) > _MAX_BODY_BYTES:
            raise InvalidJob(Problem("", 'The body is too long to be {"job": ID}.'))
        try:
            naming = Naming.model_validate_json(body[0])
        except ValidationError as error:
            raise InvalidJob(*problems(error.errors(), Naming)) from None
    return _view(await fits.name(owner, name, naming.job))


@router.get("")
async def list_names(fits: Fits, owner: Owner) -> NameList:
    """Every name, in order."""
    return NameList(names=[_view(each) for each in await fits.names(owner)])


@router.get("/{name}", responses=documented(404))
async def get_name(fits: Fits, owner: Owner, name: NameInPath) -> Name:
    """The fit that a name stands for."""
    return _view(await fits.find_name(owner, name))


@router.delete("/{name}", status_code=HTTPStatus.NO_CONTENT, responses=documented(404))
async def delete_name(fits: Fits, owner: Owner, name: NameInPath) -> None:
    """Remove a name. Its fit stays."""
    await fits.delete_name(owner, name)


def _view(named: Row) -> Name:
    return Name(name=named.name, job=named.job_id, updated_at=as_time(named.updated_at))
