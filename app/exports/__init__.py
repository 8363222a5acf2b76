"""Draws in each download format. A format is one module, with a `write_<name>`, and one entry here."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from drawbridge.app.exports.selection import Selection

_ARROW_FILES = (".arrow", ".feather")


class Format(NamedTuple):
    name: str
    media_type: str
    suffixes: tuple[str, ...]
    """Of files in this format, the usual one first."""

    def write(self, selection: Selection) -> Iterator[bytes]:
        """Runs on a thread of the server, so each piece must take only a moment of the GIL.

        The module is loaded here, since PyArrow and HDF5 are too large for a process that may never need them.
        """
        yield from getattr(import_module(f"{__name__}.{self.name}"), f"write_{self.name}")(selection)

    def saved_as(self, file_name: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """What a file of that name should hold. Readers expect Arrow's file format there, where HTTP has its stream."""
        if self.name != "arrow" or not file_name.lower().endswith(_ARROW_FILES):
            return pieces
        from drawbridge.app.exports.arrow import as_file

        return as_file(pieces)


FORMATS = {
    each.name: each
    for each in (
        Format("json", "application/json", (".json",)),
        Format("csv", "text/csv", (".csv",)),
        Format("arrow", "application/vnd.apache.arrow.stream", (".arrows", *_ARROW_FILES)),
        Format("netcdf", "application/x-netcdf", (".nc", ".nc4", ".netcdf")),
    )
}


def format_of(file_name: str) -> Format | None:
    return next((each for each in FORMATS.values() if file_name.lower().endswith(each.suffixes)), None)
