"""A summary in each download format, a batch of rows at a time."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import fields

import orjson

from drawbridge.app.exports.csv import as_text
from drawbridge.app.jobs.summaries import Rows
from drawbridge.samplers.result import SummaryRow

_COLUMNS = {field.name: field.type for field in fields(SummaryRow) if field.name != "dates"}
"""A table has no nested values, and the dates only repeat the quantiles."""


def write_json(batches: Iterable[Rows]) -> Iterator[bytes]:
    yield b"["
    for position, rows in enumerate(batches):
        yield (b"," if position else b"") + orjson.dumps(rows)[1:-1]
    yield b"]"


def write_csv(batches: Iterable[Rows]) -> Iterator[bytes]:
    """A figure that does not exist is an empty cell."""
    yield ",".join(_COLUMNS).encode() + b"\r\n"
    for rows in batches:
        lines = io.StringIO()
        cells = (map(row.get, _COLUMNS) for row in rows)
        csv.writer(lines).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in cells)
        yield lines.getvalue().encode()


def write_arrow(batches: Iterable[Rows]) -> Iterator[bytes]:
    import pyarrow as pa  # Too large for a process that may never need it.

    from drawbridge.app.exports.arrow import END_OF_STREAM

    schema = pa.schema({name: pa.float64() if kind == float | None else pa.string() for name, kind in _COLUMNS.items()})
    yield schema.serialize().to_pybytes()
    for rows in batches:
        yield pa.RecordBatch.from_pylist(rows, schema).serialize().to_pybytes()
    yield END_OF_STREAM


WRITERS = {"json": write_json, "csv": write_csv, "arrow": write_arrow}
