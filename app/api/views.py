"""A job with its result, as a response."""

import asyncio

import orjson
from fastapi import Response

from drawbridge.app.exports.json import write_json
from drawbridge.app.exports.selection import Selection
from drawbridge.app.jobs.overview import overview
from drawbridge.app.jobs.service import JobService
from drawbridge.app.jobs.table import Row
from drawbridge.samplers.result import Notice
from drawbridge.schemas.jobs import WaitOptions


async def job_response(service: JobService, job: Row, options: WaitOptions) -> Response:
    """A `JobState`. The result is stored as JSON and goes out as it is, since it may have a million figures."""
    result: bytes | None = job.result
    if result and options.include == "samples":
        result = await _with_samples(service, job, result)
    body = _with_member(overview(job).model_dump_json().encode(), b"result", result or b"null")
    return Response(body, media_type="application/json")


def too_many_to_inline(values: int, limit: int) -> str:
    return f"The samples are {values:,} numbers, and at most {limit:,} are sent within a job."


async def _with_samples(service: JobService, job: Row, result: bytes) -> bytes:
    if job.group_count:
        return _with_warning(result, Notice("samples_omitted", "Download each group's from /samples?group=LABEL."))
    selection, limit = Selection.of(await service.draws(job)), service.settings.max_inline_values
    if selection.values <= limit:
        return _with_member(result, b"samples", await asyncio.to_thread(b"".join, write_json(selection)))
    path = f"{service.settings.root_path}/v1/jobs/{job.id}/samples"
    message = f"{too_many_to_inline(selection.values, limit)} Download them from {path}."
    return _with_warning(result, Notice("samples_omitted", message))


def _with_warning(result: bytes, warning: Notice) -> bytes:
    """Within a JSON string, quotes are escaped, so only the key itself can match."""
    head, key, rest = result.partition(b'"warnings":[')
    return b"".join([head, key, orjson.dumps(warning), b"" if rest.startswith(b"]") else b",", rest])


def _with_member(json_object: bytes, name: bytes, json_value: bytes) -> bytes:
    return b"".join([json_object[:-1], b',"', name, b'":', json_value, b"}"])
