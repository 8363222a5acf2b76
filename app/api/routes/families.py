"""The registry of target families."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path

from drawbridge.app.api.problems import documented
from drawbridge.app.errors import Refused
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.schemas.families import FamilyEntry, FamilyList

router = APIRouter(prefix="/v1/families", tags=["Families"])


@router.get("")
async def list_families() -> FamilyList:
    """Every family that `target.family` can name."""
    return FamilyList(families=[FamilyEntry.model_validate(family) for family in FAMILIES.values()])


@router.get("/{name}", responses=documented(404, 422))
async def get_family(name: Annotated[str, Path(description="A family's name, in any letter case.")]) -> FamilyEntry:
    """One family's parameters and support, with a job that is ready to submit."""
    if (family := FAMILIES.get(name.lower())) is None:
        raise Refused(HTTPStatus.NOT_FOUND, f"There is no family '{name[:100]}'.{suggestion(name, FAMILIES)}")
    return FamilyEntry.model_validate(family)
