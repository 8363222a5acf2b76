"""Reads the formats whose cells have types: Parquet, Arrow and JSON."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet, types

from drawbridge.app.tables.formats import refuse
from drawbridge.app.tables.table_file import Chunk, Heading, IncomingFile, require_within
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import excerpt
from drawbridge.schemas.tables import ColumnType

_CHUNK_CELLS = 2**21
_CELL_BYTES = 8
"""What a cell takes in a job, at the least."""
_FILE_MAGIC = b"ARROW1"


def read_parquet(path: Path, limit_bytes: float) -> IncomingFile:
    file = parquet.ParquetFile(pa.OSFile(str(path)), buffer_size=2**20, page_checksum_verification=True)
    about, width = file.metadata, max(1, file.metadata.num_columns)
    unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    require_within(max(unpacked, about.num_rows * width * _CELL_BYTES), limit_bytes)
    return _source(file.schema_arrow, file.iter_batches(max(1, _CHUNK_CELLS // width), use_threads=False), limit_bytes)


def read_arrow(path: Path, limit_bytes: float) -> IncomingFile:
    """A stream, or a file, which is a stream after eight bytes."""
    file = pa.OSFile(str(path))
    file.seek(8 if file.read(len(_FILE_MAGIC)) == _FILE_MAGIC else 0)
    reader = pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
    return _source(reader.schema, reader, limit_bytes)


def read_json(document: Any, limit_bytes: float) -> IncomingFile:
    if not (isinstance(document, dict) or (isinstance(document, list) and all(isinstance(r, dict) for r in document))):
        refuse("A table in JSON is an object of columns, or an array of row objects.")
    columns = {}
    for name, column in Table(document, "").items():
        try:
            columns[name] = pa.array(column.raw if column.is_array else [column.raw])
        except pa.ArrowInvalid, pa.ArrowTypeError, OverflowError:
            refuse(f"'{excerpt(name)}' mixes kinds of value, such as numbers and text.", column.pointer(()))
        if len(columns[name]) != len(columns[first := next(iter(columns))]):
            lengths = f"{len(columns[name]):,} rows, but '{excerpt(first)}' has {len(columns[first]):,}"
            refuse(f"'{excerpt(name)}' has {lengths}. Other values belong in the job's target.data.")
    batch = pa.record_batch(columns)
    return _source(batch.schema, [batch], limit_bytes)


def _source(schema: pa.Schema, batches: Iterable[pa.RecordBatch], limit_bytes: float) -> IncomingFile:
    headings = [Heading(field.name, _type_of(field.name, field.type)) for field in schema]
    rows_at_once = max(1, _CHUNK_CELLS // max(1, len(headings)))

    def chunks() -> Iterator[Chunk]:
        rows = size = 0
        for batch in batches:
            rows += len(batch)
            require_within(rows * len(headings) * _CELL_BYTES, limit_bytes)
            batch.validate(full=True)
            for heading, column in zip(headings, batch.columns, strict=True):
                if heading.type == "category":
                    levels = _plain(heading.name, column.dictionary).cast(pa.string()).drop_null().to_pylist()
                    heading.levels = list(dict.fromkeys([*(heading.levels or ()), *levels]))
            for start in range(0, len(batch), rows_at_once):
                columns = batch.slice(start, rows_at_once).columns
                chunk = [_plain(heading.name, column) for heading, column in zip(headings, columns, strict=True)]
                require_within(size := size + sum(column.nbytes for column in chunk), limit_bytes)
                yield chunk

    return IncomingFile(headings, chunks())


def _type_of(name: str, kind: pa.DataType) -> ColumnType:
    tests: dict[ColumnType, bool] = {
        "boolean": types.is_boolean(kind),
        "integer": types.is_integer(kind),
        "number": types.is_floating(kind) or types.is_decimal(kind) or types.is_duration(kind),
        "date": types.is_date(kind),
        "datetime": types.is_timestamp(kind),
        "category": types.is_dictionary(kind),
        "text": kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()) or types.is_time(kind),
    }
    if not any(tests.values()):
        refuse(f"'{excerpt(name)}' holds {excerpt(str(kind))}, and a cell must be one number, date, boolean or text.")
    return next(column_type for column_type, holds in tests.items() if holds)


def _plain(name: str, column: pa.Array) -> pa.Array:
    """As a stored table holds it. A duration is in seconds, and a time with a zone is in UTC."""
    match _type_of(name, kind := column.type):
        case "boolean":
            return column
        case "integer":
            return column.cast(pa.int64())
        case "number" if types.is_duration(kind):
            ticks = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
            return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), ticks)
        case "number":  # Arrow's own cast of a decimal is not the nearest double.
            numbers = (column.cast(pa.string()) if types.is_decimal(kind) else column).cast(pa.float64())
            return pc.if_else(pc.is_nan(numbers), pa.scalar(None, pa.float64()), numbers)
        case "datetime":
            text = column.cast(pa.timestamp(kind.unit)).cast(pa.string())
            return pc.replace_substring_regex(text, r" (.*?)(?:[.]0+)?$", r"T\1Z" if kind.tz else r"T\1")
        case "category":
            return _plain(name, column.dictionary).cast(pa.string()).take(column.indices)
        case _:
            return column.cast(pa.string())
