"""Writes a file for a user."""

import secrets
from collections.abc import Iterable
from pathlib import Path


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """If the pieces fail or are interrupted, what was at `path` stays, and no part of a file passes for the whole."""
    if path.exists() and not path.is_file():  # A pipe or a device, which must not be replaced.
        with path.open("wb") as file:
            file.writelines(pieces)
        return
    path = path.resolve()
    partial = path.with_name(f".drawbridge-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            file.writelines(pieces)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
