"""Draws as an Arrow IPC stream, with the columns of CSV.

A record batch is a header, and then its columns end to end. Ours are all 8 bytes wide and have no nulls, so the header
depends only on the number of rows. PyArrow makes it once, and a batch then costs a copy however many columns it has.
"""

import io
from collections import deque
from collections.abc import Buffer, Iterator
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from drawbridge.app.exports.selection import Selection
from drawbridge.app.exports.table import column_names, stored_columns

END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def write_arrow(selection: Selection) -> Iterator[bytes]:
    span, places = stored_columns(selection)
    integers = np.repeat(
        np.array([selection.holds_integers(*each) for each in selection.variables], bool),
        np.array([variable.size for variable, _ in selection.variables], int),
    )
    types = [pa.int64() if integer else pa.float64() for integer in [True, True, *integers]]
    schema = pa.schema([pa.field(*field) for field in zip(column_names(selection), types, strict=True)])
    header = lru_cache(maxsize=4)(partial(_batch_header, schema, types))
    yield schema.serialize().to_pybytes()
    for chain in range(selection.draws.chains):
        for numbers, tile in selection.tiles(chain, span):
            body = np.empty((len(types), len(numbers)), np.int64)
            body[0] = chain
            body[1] = np.arange(numbers.start, numbers.stop, numbers.step)
            doubles = body[2:].view(np.float64)
            np.take(tile.T, places, axis=0, out=doubles, mode="clip")  # The default mode copies twice.
            body[2:][integers] = doubles[integers]
            yield header(len(numbers))
            yield body.tobytes()
    yield END_OF_STREAM


def as_file(stream: Iterator[bytes]) -> Iterator[bytes]:
    """An IPC stream in Arrow's file format, a batch at a time."""
    reader, sink = pa.ipc.open_stream(io.BufferedReader(_Pieces(stream))), io.BytesIO()
    with pa.ipc.new_file(sink, reader.schema) as writer:  # It counts its own position, so the sink can be emptied.
        for batch in reader:
            writer.write_batch(batch)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    deque(stream, maxlen=0)  # A download may yet prove to have been cut short.
    yield sink.getvalue()


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        if count := self._piece.readinto(buffer):
            return count
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)


def _batch_header(schema: pa.Schema, types: list[pa.DataType], rows: int) -> bytes:
    zeros = pa.py_buffer(bytes(8 * rows))
    blank = {kind: pa.Array.from_buffers(kind, rows, [None, zeros], null_count=0) for kind in set(types)}
    message = pa.RecordBatch.from_arrays([blank[kind] for kind in types], schema=schema).serialize()
    return bytes(message[: len(message) - 8 * rows * len(types)])
