"""Disk space that is set aside for SQLite, which needs a little even to open a database or to record a deletion."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_RESERVE_BYTES = 4 * 2**20
_PORTION_BYTES = 2**19
"""It is spent in portions, since whatever filled the disk may also take what is released."""


class Reserve:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "reserve"

    def refill(self) -> None:
        """Set the space aside, if the disk can easily spare it."""
        with suppress(OSError), self._path.open("ab") as file:
            if (missing := _RESERVE_BYTES - file.tell()) > 0 and self._free_bytes() > 2 * _RESERVE_BYTES:
                file.write(os.urandom(missing))  # A file system may compress zeros to nothing.

    def spend_if_full(self) -> None:
        with suppress(OSError):
            if self._free_bytes() < _PORTION_BYTES:
                os.truncate(self._path, max(0, self._path.stat().st_size - _PORTION_BYTES))

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._path.parent).free
