"""A stored table as the service reports it."""

import codecs
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, ValidationError, field_validator

from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.validation import Keyword, problems
from drawbridge.schemas.base import Document, Options

ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "category", "text"]
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ","}


class TableColumn(Document):
    name: str
    type: ColumnType
    missing: int
    """How many of its cells are empty."""


class StoredTable(Document):
    """A table, which jobs name by its id."""

    id: str
    rows: int
    columns: list[TableColumn]
    label: str | None
    stored_bytes: int
    created_at: datetime


class TablePage(Document):
    tables: list[StoredTable]
    next_cursor: str | None
    """Pass it as `cursor` for the next page. Null on the last."""


class RowOptions(Options):
    offset: int = Field(default=0, ge=0, le=10**12)
    """How many rows to skip."""
    limit: int = Field(default=10, ge=1, le=100)
    """How many are on a page."""


class TableRows(Document):
    rows: list[list[str | None]]
    """Each row's cells as they were read, in the order of `columns`. They are text, so that no digit is lost."""


class UploadOptions(Options):
    label: str | None = Field(default=None, max_length=1000)
    """Free text, returned with the table."""
    charset: str = Field(default="utf-8", max_length=40)
    """The encoding of a text file. It may be given in `Content-Type` instead."""
    separator: Annotated[Literal["tab", "semicolon", "pipe", "comma"], Keyword] | None = None
    """What parts a text file's cells. By default it is found from the file."""
    header: int | None = Field(default=None, ge=1)
    """The row of a text file that has the column names, from 1. By default it is found from the file."""
    decimal: Annotated[Literal["point", "comma"], Keyword] | None = None
    """The decimal mark, for a file in which no cell settles it."""
    dates: Annotated[Literal["dmy", "mdy"], Keyword] | None = None
    """Whether 01/02/2024 has the day or the month first, for a file in which no cell settles it."""

    @field_validator("charset")
    @classmethod
    def _as_codec(cls, charset: str) -> str:
        try:
            "a".encode(charset)
        except LookupError, ValueError:
            raise ValueError(f"'{charset}' is not an encoding of text. Excel on Windows writes windows-1252") from None
        return codecs.lookup(charset).name.removesuffix("-sig")


def parse_upload_options(given: Mapping[str, object]) -> UploadOptions:
    """Raises `InvalidJob`."""
    try:
        return UploadOptions.model_validate(given)
    except ValidationError as error:
        found = problems(error.errors(), UploadOptions)
        raise InvalidJob(*(Problem(f"/query{each.pointer}", each.detail) for each in found)) from None
