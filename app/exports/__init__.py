"""Draws in each download format. A format is one module and one entry here."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from app.exports.csv import write_csv
from app.exports.json import write_json
from app.exports.selection import Selection


class Format(NamedTuple):
    media_type: str
    write: Callable[[Selection], Iterator[bytes]]
    """Runs on a thread of the server, so each piece must take only a moment of the GIL."""


FORMATS = {
    "json": Format("application/json", write_json),
    "csv": Format("text/csv", write_csv),
}
