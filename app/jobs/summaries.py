"""A result's summary. A long one is kept in the draws file as JSON lines, and the job's document has only a part."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import orjson

from drawbridge.app.jobs.draws_file import DrawsReader, DrawsWriter
from drawbridge.samplers.result import Notice, Result, SummaryRow

MAX_INLINE_ROWS = 10_000
"""About 2 MB of JSON."""
SHORTENED = "summary_truncated"
_PART = "summary"
_READ_BYTES = 2**18
_ROWS_AT_ONCE = 1000
_LINE = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE

Rows = list[dict[str, Any]]


def shorten(result: Result, writer: DrawsWriter) -> Result:
    """The result to put in the job's document. If that is not the whole of it, the file gets the full summary."""
    rows = result.summary
    if len(rows) <= MAX_INLINE_ROWS:
        return result
    lines = bytearray()
    for row in rows:
        lines += orjson.dumps(row, option=_LINE)
    writer.keep_part(_PART, lines)
    shown = _leading_rows(rows)
    message = (
        f"The summary has {len(rows):,} rows, and {len(shown):,} are shown here: the first of each variable. "
        "The verdict covers them all. Get the whole of it from the job's /summary route."
    )
    return replace(result, summary=shown, warnings=[*result.warnings, Notice(SHORTENED, message)])


def is_shortened(result: dict[str, Any]) -> bool:
    return any(warning["code"] == SHORTENED for warning in result["warnings"])


def read_inline(result: dict[str, Any]) -> Iterator[Rows]:
    rows = result["summary"]
    return (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))


def read_stored(draws: DrawsReader) -> Iterator[Rows]:
    start, rest = 0, b""
    while content := draws.read_part(_PART, start, start + _READ_BYTES):
        start += len(content)
        lines, _, rest = (rest + content).rpartition(b"\n")
        if lines:
            yield orjson.loads(b"[" + lines.replace(b"\n", b",") + b"]")


def _leading_rows(rows: Sequence[SummaryRow]) -> list[SummaryRow]:
    """Small variables stay whole, and the large ones share the rest of the room equally."""
    variables = [row.name.partition("[")[0] for row in rows]
    sizes, room = Counter(variables), MAX_INLINE_ROWS
    allowance: dict[str, int] = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        allowance[name] = min(sizes[name], room // (len(sizes) - len(allowance)))
        room -= allowance[name]
    shown = []
    for name, row in zip(variables, rows, strict=True):
        if allowance[name]:
            allowance[name] -= 1
            shown.append(row)
    return shown
