"""Where the files of draws and of tables are kept: a folder or an S3 bucket.

Either raises `StorageError` for an outage, `DrawsMissing` for a file that is gone, and `DamagedDraws`.
"""

import errno
import os
import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from drawbridge.app.errors import CannotStart, DrawsMissing, StorageError
from drawbridge.app.jobs.checksums import ReadRange
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.app.jobs.messages import GroupFile
from drawbridge.app.settings import Settings, read_secret

Pause = Callable[[], None]
"""Called between tries during an outage. It raises to give up."""

_UPLOAD_PARTS_AT_ONCE = 4
_UPLOAD_PART_BYTES = 16 * 2**20
_SLOW_LINK_TIMEOUT = timedelta(minutes=10)
"""The parts under way arrive in this time over a link of 1 Mbit/s."""
_CLIENT_OPTIONS = ("allow_http", "allow_invalid_certificates", "connect_timeout", "proxy_url", "timeout")
_CREDENTIALS = ("access_key_id", "secret_access_key", "session_token")


def draws_key(job_id: str, attempt: int) -> str:
    """Each attempt has its own, so that a stale worker cannot touch another's file."""
    return f"{job_id}.{attempt}.draws"


class Storage(ABC):
    """With a `pause`, as in a worker slot, outages are waited out. Without one they are raised, for a 503."""

    def __init__(self, folder: Path, pause: Pause | None) -> None:
        self._folder, self._pause = folder, pause

    @abstractmethod
    def create(self, key: str) -> AbstractContextManager[BinaryIO]:
        """A new file to write and read. It is durable once the block has ended without an error."""

    @abstractmethod
    def open(self, key: str) -> ReadRange: ...

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def require_reachable(self) -> None: ...

    def prepare(self) -> None:
        """Called once, as a server or worker starts."""
        self.require_reachable()

    def open_draws(self, key: str) -> DrawsReader:
        return DrawsReader.open(self.open(key))

    def open_group(self, group: GroupFile) -> DrawsReader:
        return self.open_draws(group.key).open_part(str(group.position))

    def free_bytes(self) -> int:
        return self._insist(lambda: shutil.disk_usage(self._folder).free)

    def _insist[Value](self, operation: Callable[[], Value]) -> Value:
        while True:
            try:
                return operation()
            except (OSError, BaseError) as error:
                if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                refused = isinstance(error, PermissionDeniedError | UnauthenticatedError)
                if refused or not self._pause:
                    raise StorageError(str(error).partition("\n")[0]) from error
            self._pause()


class BucketStorage(Storage):
    """A file is made in `folder`, with no name so that none can be left behind, and then uploaded."""

    def __init__(self, url: str, folder: Path, pause: Pause | None) -> None:
        super().__init__(folder, pause)
        # The endpoint's own scheme decides whether TLS is used. These options would hide the environment's.
        options: Any = {"allow_http": True, **({"timeout": _SLOW_LINK_TIMEOUT} if pause else {})}
        options |= {name: value for name in _CLIENT_OPTIONS if (value := os.environ.get(f"AWS_{name.upper()}"))}
        secrets: Any = {name: value for name in _CREDENTIALS if (value := read_secret(f"AWS_{name.upper()}"))}
        self._store = S3Store.from_url(url, config=secrets, client_options=options, retry_config={"max_retries": 2})

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        def upload() -> None:
            file.seek(0)
            obstore.put(self._store, key, file, chunk_size=_UPLOAD_PART_BYTES, max_concurrency=_UPLOAD_PARTS_AT_ONCE)

        with tempfile.TemporaryFile(dir=self._folder) as file:
            yield file
            self._insist(upload)

    def open(self, key: str) -> ReadRange:
        size = self._fetch(lambda: obstore.head(self._store, key)["size"])

        def read(offset: int, length: int) -> bytes | memoryview:
            if (end := min(size, offset + length)) <= offset:  # S3 would answer with an error like any other.
                return b""
            return memoryview(self._fetch(lambda: obstore.get_range(self._store, key, start=offset, end=end)))

        return read

    def delete(self, key: str) -> None:
        with suppress(DrawsMissing):
            self._fetch(lambda: obstore.delete(self._store, key))

    def require_reachable(self) -> None:
        self._insist(self._list_one)

    def _list_one(self) -> None:
        next(iter(obstore.list(self._store, chunk_size=1, offset="g")), None)  # Past every key, so the list is short.

    def _fetch[Value](self, operation: Callable[[], Value]) -> Value:
        def unless_missing() -> Value:
            try:
                return operation()
            except FileNotFoundError:
                self._list_one()  # A missing bucket is an outage.
                raise DrawsMissing from None

        return self._insist(unless_missing)


class FolderStorage(Storage):
    """A file is made in place. A reader holds its file open, so a deletion cannot cut a download short."""

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        with self._insist(lambda: (self._folder / key).open("w+b")) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            self._insist(partial(self._publish, file, key))

    def open(self, key: str) -> ReadRange:
        descriptor = self._insist(partial(self._open_descriptor, key))
        size = os.fstat(descriptor).st_size

        def read(offset: int, length: int) -> bytes:
            if offset >= size:
                return b""
            return self._insist(lambda: os.pread(descriptor, min(length, size - offset), offset))

        weakref.finalize(read, os.close, descriptor)
        return read

    def delete(self, key: str) -> None:
        self._insist(lambda: (self._folder / key).unlink(missing_ok=self._folder.is_dir()))

    def require_reachable(self) -> None:
        if not (self._folder.is_dir() and os.access(self._folder, os.R_OK | os.W_OK | os.X_OK)):
            raise StorageError(f"{self._folder} is missing, or cannot be written")

    def prepare(self) -> None:
        """Only here is the folder made: if it vanishes later, a volume is away, and an empty one would hide that."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().prepare()

    def _open_descriptor(self, key: str) -> int:
        with self._opened_folder() as folder:
            try:
                return os.open(key, os.O_RDONLY, dir_fd=folder)
            except FileNotFoundError:
                raise DrawsMissing from None

    def _publish(self, file: BinaryIO, key: str) -> None:
        """The folder may have been replaced while the job ran. Nothing is truncated, since it may also be back."""
        with (
            self._opened_folder() as folder,
            open(os.open(key, os.O_WRONLY | os.O_CREAT, 0o666, dir_fd=folder), "wb") as named,
        ):
            if os.fstat(named.fileno()).st_size != os.fstat(file.fileno()).st_size:
                file.seek(0)
                shutil.copyfileobj(file, named)
                named.flush()
                os.fsync(named.fileno())
            os.fsync(folder)

    @contextmanager
    def _opened_folder(self) -> Iterator[int]:
        descriptor = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def open_storage(settings: Settings, pause: Pause | None = None) -> Storage:
    place = settings.storage_url or str(settings.data_dir / "draws")
    if place.startswith("s3://"):
        return BucketStorage(place, settings.data_dir, pause)
    if "://" in place.removeprefix("file://"):
        raise CannotStart("DRAWBRIDGE_STORAGE_URL must be a folder, file:///folder or s3://bucket/prefix.")
    return FolderStorage(Path.cwd() / place.removeprefix("file://"), pause)
