"""What a client can do with tables. Every method sees only the tables of one owner."""

import asyncio
import secrets
from dataclasses import asdict
from http import HTTPStatus

import sqlalchemy as sa

from drawbridge.app.errors import Refused
from drawbridge.app.jobs import stored_tables, transitions
from drawbridge.app.jobs.admission import require_storage_room
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.conversion import read_rows
from drawbridge.app.jobs.intake import Intake
from drawbridge.app.jobs.messages import ID, ID_BYTES, Conversion, Converted, Upload, table_key
from drawbridge.app.jobs.table import Row
from drawbridge.app.logs import log
from drawbridge.app.memory import MB

_ABANDONED_SECONDS = 86_400
"""If no table claims a file by then, the process that was storing it has died."""


class TableService:
    def __init__(self, backend: Backend, intake: Intake) -> None:
        self._backend, self._database, self._intake = backend, backend.database, intake

    async def store(self, owner: str, upload: Upload, idempotency_key: str | None, fingerprint: str) -> Row:
        """Convert and keep a file, or find the table that was made before with this key."""
        read = self._database.read
        found = await read(stored_tables.find_by_key, owner, idempotency_key) if idempotency_key else None
        stored = found or await self._store_new(owner, upload, idempotency_key, fingerprint)
        if stored.fingerprint != fingerprint:
            detail = f"This Idempotency-Key was used with another request, for table {stored.id}."
            raise Refused(HTTPStatus.CONFLICT, detail)
        return stored

    async def get(self, owner: str, table_id: str) -> Row:
        if not (ID.fullmatch(table_id) and (found := await self._database.read(stored_tables.find, owner, [table_id]))):
            raise _no_such_table()
        return found[0]

    async def rows(self, owner: str, table_id: str, skipped: int, count: int) -> list[list[str | None]]:
        stored = await self.get(owner, table_id)
        return await asyncio.to_thread(read_rows, self._backend.storage.open_draws, stored.id, skipped, count)

    async def page(self, owner: str, before: tuple[int, str] | None, limit: int) -> list[Row]:
        return await self._database.read(stored_tables.page, owner, before, limit)

    async def delete(self, owner: str, table_id: str) -> None:
        if not (ID.fullmatch(table_id) and await self._backend.delete_table(owner, table_id)):
            raise _no_such_table()

    async def _store_new(self, owner: str, upload: Upload, idempotency_key: str | None, fingerprint: str) -> Row:
        table_id = secrets.token_hex(ID_BYTES)
        key = table_key(table_id)
        await self._database.write(transitions.discard, key, _ABANDONED_SECONDS)
        try:
            converted = await self._intake.convert(owner, Conversion(upload, key))
            self._require_keepable(converted)
        except BaseException:
            await self._backend.delete_file(key)
            raise
        columns = {"id": table_id, "label": upload.options.label, "fingerprint": fingerprint, **asdict(converted)}

        def insert(connection: sa.Connection) -> Row:
            if idempotency_key and (earlier := stored_tables.find_by_key(connection, owner, idempotency_key)):
                return earlier
            require_storage_room(connection, self._backend.settings, owner, converted.stored_bytes)
            return stored_tables.insert(connection, owner=owner, idempotency_key=idempotency_key, **columns)

        try:
            stored = await self._database.write_keyed(insert)
        except Refused:
            await self._backend.delete_file(key)
            raise
        if stored.id != table_id:
            await self._backend.delete_file(key)
        log("Table stored", table_id=stored.id)
        return stored

    def _require_keepable(self, converted: Converted) -> None:
        if (limit := self._backend.settings.retain_mb) and converted.stored_bytes > limit * MB:
            sizes = f"{converted.stored_bytes / MB:,.1f} MB, and this server keeps at most {limit:g} MB"
            raise Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The table would take {sizes}.")


def _no_such_table() -> Refused:
    return Refused(HTTPStatus.NOT_FOUND, "There is no table with this id. It may have been deleted.")
