"""A summary in each download format, a batch of rows at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields

import orjson

from drawbridge.app.exports.csv import as_text
from drawbridge.app.jobs.summaries import Rows
from drawbridge.samplers.result import SummaryRow

type Columns = dict[str, object]

COLUMNS: Columns = {field.name: field.type for field in fields(SummaryRow) if field.name != "dates"}
"""A table has no nested values, and the dates only repeat the quantiles."""
BATCH_COLUMNS = {"group": str, **COLUMNS, "converged": bool, "seed": int, "warnings": list, "error": str}


def write_json(batches: Iterable[Rows], _: Columns) -> Iterator[bytes]:
    yield b"["
    for position, rows in enumerate(batches):
        yield (b"," if position else b"") + orjson.dumps(rows)[1:-1]
    yield b"]"


def write_csv(batches: Iterable[Rows], columns: Columns) -> Iterator[bytes]:
    """A figure that does not exist is an empty cell."""
    yield ",".join(columns).encode() + b"\r\n"
    for rows in batches:
        lines = io.StringIO()
        csv.writer(lines).writerows([_as_cell(row.get(name)) for name in columns] for row in rows)
        yield lines.getvalue().encode()


def _as_cell(value: object) -> object:
    match value:
        case str():
            return as_text(value)
        case bool():
            return str(value).lower()
        case list():
            return " ".join(value)
    return value


def write_arrow(batches: Iterable[Rows], columns: Columns) -> Iterator[bytes]:
    import pyarrow as pa  # Too large for a process that may never need it.

    from drawbridge.app.exports.arrow import END_OF_STREAM

    types: dict[object, pa.DataType] = {float | None: pa.float64(), bool: pa.bool_(), int: pa.int64()}
    types[list] = pa.list_(pa.string())
    schema = pa.schema({name: types.get(kind, pa.string()) for name, kind in columns.items()})
    yield schema.serialize().to_pybytes()
    for rows in batches:
        yield pa.RecordBatch.from_pylist(rows, schema).serialize().to_pybytes()
    yield END_OF_STREAM


WRITERS: dict[str, Callable[[Iterable[Rows], Columns], Iterator[bytes]]] = {
    "json": write_json,
    "csv": write_csv,
    "arrow": write_arrow,
}
