"""Whether there is room for one more job: in the queue, in its owner's storage, and on the disk."""

from http import HTTPStatus

import sqlalchemy as sa

from drawbridge.app.errors import Refused
from drawbridge.app.jobs import table
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.database import Lock, lock
from drawbridge.app.jobs.shares import exceeds_share
from drawbridge.app.jobs.storage import FolderStorage
from drawbridge.app.memory import MB
from drawbridge.app.settings import Settings


def require_room(connection: sa.Connection, backend: Backend, owner: str, needed_bytes: int) -> None:
    """Raises `Refused`. Call it in the transaction that stores the job."""
    settings = backend.settings
    if settings.max_queued_per_owner:
        lock(connection, Lock.OWNER, owner)
    _require_queue_room(connection, settings, owner)
    require_storage_room(connection, settings, owner, needed_bytes)
    if settings.workers or isinstance(backend.storage, FolderStorage):  # Otherwise the job never touches this disk.
        spare_bytes = backend.storage.free_bytes() - settings.min_free_disk_mb * MB
        _require_bytes(needed_bytes, spare_bytes, "The server's disk is too full")


def require_storage_room(connection: sa.Connection, settings: Settings, owner: str, needed_bytes: int) -> None:
    """Raises `Refused`. Call it in the transaction that stores the job or the table."""
    if limit := settings.max_stored_mb_per_owner:
        lock(connection, Lock.OWNER, owner)
        spare_bytes = limit * MB - table.committed_bytes(connection, owner)
        _require_bytes(needed_bytes, spare_bytes, f"Your jobs and tables would pass your storage limit of {limit:g} MB")


def _require_queue_room(connection: sa.Connection, settings: Settings, owner: str) -> None:
    own_limit = settings.max_queued_per_owner
    if table.count(connection, "queued") < min(settings.max_queued, own_limit or settings.max_queued):
        return
    queued = table.count_by_owner(connection, "queued")
    queued[owner] += 1
    if own_limit and queued[owner] > own_limit:
        detail = f"You have {own_limit} jobs queued, which is the limit for one owner."
    elif exceeds_share(queued, owner, settings.max_queued):
        detail = f"The queue is full, at {settings.max_queued} jobs, and you have your share of it."
    else:
        return
    raise Refused(HTTPStatus.TOO_MANY_REQUESTS, f"{detail} Try again shortly.", {"Retry-After": "5"})


def _require_bytes(needed_bytes: int, spare_bytes: float, cause: str) -> None:
    if needed_bytes > spare_bytes:
        sizes = f"this one needs {needed_bytes / MB:,.1f} MB, and {max(0, spare_bytes) / MB:,.1f} MB can be spared"
        raise Refused(HTTPStatus.INSUFFICIENT_STORAGE, f"{cause}: {sizes}. Delete old ones, or make this smaller.")
