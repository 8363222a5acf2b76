"""Scores, and the names by which a service finds its fit."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from drawbridge.samplers.result import Notice, SummaryRow
from drawbridge.samplers.validation import Scalar, UserInput
from drawbridge.schemas.base import Document

NAME_PATTERN = "^[A-Za-z0-9_][A-Za-z0-9_.:-]{0,199}$"
TOO_LARGE_ADVICE = "Send the same request to the job's /predict route, which runs it as a job."


class Scores(Document):
    """A prediction that was made within the call, and not stored."""

    converged: bool
    """The fit's verdict. When it is false, do not use the numbers."""
    warnings: list[Notice]
    summary: list[SummaryRow]


class Naming(UserInput):
    """What a name is to stand for."""

    job: Annotated[str, Field(max_length=300), Scalar]
    """The id of a fit that has succeeded, or `@` and another name."""


class Name(Document):
    """`@` and the name serve wherever the job's id does."""

    name: str
    job: str
    updated_at: datetime


class NameList(Document):
    names: list[Name]
