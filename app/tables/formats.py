"""The formats in which a table can be sent, and the ways in which one is refused."""

from pathlib import Path
from typing import Literal, NoReturn

from drawbridge.samplers.errors import DrawbridgeError, InvalidJob, Problem

type Format = Literal["csv", "tsv", "parquet", "arrow", "json"]

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/vnd.apache.parquet",
    "arrow": "application/vnd.apache.arrow.stream",
    "json": "application/json",
}
_SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".arrows": "arrow",
    ".arrow": "arrow",
    ".json": "json",
}


class TableTooLarge(DrawbridgeError):
    pass


def format_of_table(path: Path) -> Format:
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        refuse(f"The suffix of {path} names no format of table. They are {', '.join(_SUFFIXES)}.")
    return _SUFFIXES[suffix]


def refuse(detail: str, pointer: str = "") -> NoReturn:
    raise InvalidJob(Problem(pointer, detail))
