"""Where draws files are kept: a folder or an S3 bucket."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import obstore
import obstore.exceptions
from obstore.store import LocalStore, S3Store

from drawbridge.app.errors import CannotStart
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.app.settings import Settings

StorageError = obstore.exceptions.BaseError

_UPLOAD_PARTS_AT_ONCE = 4
_UPLOAD_PART_BYTES = 16 * 2**20


def draws_key(job_id: str, attempt: int) -> str:
    """Each attempt has its own, so that a stale worker cannot touch another's file."""
    return f"{job_id}.{attempt}.draws"


class Storage:
    """A bucket. A file is made in `folder`, with no name so that none can be left behind, and then uploaded."""

    def __init__(self, store: LocalStore | S3Store, folder: Path) -> None:
        self._store, self._folder = store, folder

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        """A new file to write and read. It is durable once the block has ended without an error."""
        with tempfile.TemporaryFile(dir=self._folder) as file:
            yield file
            file.seek(0)
            obstore.put(self._store, key, file, chunk_size=_UPLOAD_PART_BYTES, max_concurrency=_UPLOAD_PARTS_AT_ONCE)

    def require_reachable(self) -> None:
        try:
            next(iter(obstore.list(self._store, chunk_size=1)), None)
        except (OSError, StorageError) as error:
            raise CannotStart(f"Cannot reach the storage for draws: {str(error).splitlines()[0]}") from None

    def read(self, key: str, offset: int, length: int) -> memoryview:
        return memoryview(obstore.get_range(self._store, key, start=offset, length=length) if length else b"")

    def open_draws(self, key: str) -> DrawsReader:
        return DrawsReader.open(partial(self.read, key))

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            obstore.delete(self._store, key)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._folder).free


class FolderStorage(Storage):
    """A folder. A file is made in place: obstore would copy it, and would not sync it to disk."""

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        with (self._folder / key).open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def open_storage(settings: Settings) -> Storage:
    place = settings.storage_url or str(settings.data_dir / "draws")
    if place.startswith("s3://"):
        return Storage(S3Store.from_url(place), settings.data_dir)
    if "://" in place.removeprefix("file://"):
        raise CannotStart("DRAWBRIDGE_STORAGE_URL must be a folder, file:///folder or s3://bucket/prefix.")
    folder = Path.cwd() / place.removeprefix("file://")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FolderStorage(LocalStore(folder), folder)
