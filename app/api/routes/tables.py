"""Uploading, reading, listing and deleting tables."""

import hashlib
from email.message import Message
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response

from drawbridge.app.api.dependencies import Owner, Service, Uploads
from drawbridge.app.api.openapi import FILE
from drawbridge.app.api.paging import cursor_after, start_of
from drawbridge.app.api.problems import documented
from drawbridge.app.api.submission import IdempotencyKey
from drawbridge.app.errors import Refused
from drawbridge.app.jobs.messages import Upload
from drawbridge.app.jobs.overview import as_time
from drawbridge.app.jobs.table import Row
from drawbridge.app.memory import MB
from drawbridge.app.tables.formats import MEDIA_TYPES, Format
from drawbridge.schemas.jobs import Paging
from drawbridge.schemas.tables import RowOptions, StoredTable, TablePage, TableRows, UploadOptions, parse_upload_options

router = APIRouter(prefix="/v1/tables", tags=["Tables"], responses=documented(422, 503))

TableId = Annotated[str, Path(alias="id", description="The table's id.")]
_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "The file. It may also be `application/json`.",
        # A generated Go client would declare every file to be JSON, if that were listed.
        "content": {media_type: FILE for format, media_type in MEDIA_TYPES.items() if format != "json"},
    }
}


@router.post(
    "", status_code=HTTPStatus.CREATED, responses=documented(408, 409, 413, 415, 429, 507), openapi_extra=_BODY
)
async def upload_table(
    request: Request,
    response: Response,
    service: Service,
    uploads: Uploads,
    owner: Owner,
    options: Annotated[UploadOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> StoredTable:
    """Store the file that is the body, so that any number of jobs can name it as their `table`."""
    settings, declared = service.settings, Message()
    declared["content-type"] = request.headers.get("content-type", "")
    format = _format_of(declared)
    if "charset" not in request.query_params and (charset := declared.get_content_charset()):
        options = parse_upload_options(options.model_dump() | {"charset": charset})
    limit_mb = min(settings.max_body_mb, settings.max_table_mb) if format == "json" else settings.max_table_mb
    digest = hashlib.sha256(f"{format} {options!r}".encode())
    async with uploads.spool(request, limit_mb, digest.update) as (path, size):
        upload = Upload(path, size, format, options, settings.max_table_mb * MB)
        stored = await service.tables.store(owner, upload, idempotency_key, digest.hexdigest())
    response.headers["Location"] = f"{settings.root_path}/v1/tables/{stored.id}"
    return _view(stored)


@router.get("")
async def list_tables(service: Service, owner: Owner, options: Annotated[Paging, Query()]) -> TablePage:
    """Tables, newest first."""
    found = await service.tables.page(owner, start_of(options), options.limit + 1)
    return TablePage(tables=[_view(each) for each in found[: options.limit]], next_cursor=cursor_after(found, options))


@router.get("/{id}", responses=documented(404))
async def get_table(service: Service, owner: Owner, table_id: TableId) -> StoredTable:
    """A table's size, and the type of each column."""
    return _view(await service.tables.get(owner, table_id))


@router.get("/{id}/rows", responses=documented(404, 410))
async def get_table_rows(
    service: Service, owner: Owner, table_id: TableId, options: Annotated[RowOptions, Query()]
) -> TableRows:
    """Some of a table's rows, to check how its file was read."""
    return TableRows(rows=await service.tables.rows(owner, table_id, options.offset, options.limit))


@router.delete("/{id}", status_code=HTTPStatus.NO_CONTENT, responses=documented(404))
async def delete_table(service: Service, owner: Owner, table_id: TableId) -> None:
    """Remove a table. Jobs that were submitted with it are not affected."""
    await service.tables.delete(owner, table_id)


def _format_of(declared: Message) -> Format:
    for format, media_type in MEDIA_TYPES.items():
        if declared.get_content_type() == media_type:
            return format
    advice = "With curl, add -H 'Content-Type: text/csv' --data-binary @FILE."
    detail = f"A table is sent as {', '.join(MEDIA_TYPES.values())}, not '{declared['content-type'][:100]}'. {advice}"
    raise Refused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, detail)


def _view(stored: Row) -> StoredTable:
    return StoredTable.model_validate(stored._asdict() | {"created_at": as_time(stored.created_at)})
