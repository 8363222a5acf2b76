"""A stored table, as named parts of a checksummed file, so that one column can be read without the others.

    table           JSON: the version, the counts of rows and of chunks, and each column's heading
    COLUMN/CHUNK    an Arrow IPC stream of some rows of one column: int64, float64, boolean or text

Dates are ISO text, and so are categories, whose order is in the heading. Every later release must read every version.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from drawbridge.app.memory import MB
from drawbridge.app.tables.formats import TableTooLarge, refuse
from drawbridge.samplers.language.source import clean, excerpt
from drawbridge.samplers.limits import MAX_DATA_NAMES
from drawbridge.schemas.tables import ColumnType

VERSION = 1
_CONTENTS = "table"
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)

type Chunk = list[pa.Array]
"""Some rows, as an array for each column."""


@dataclass
class Heading:
    name: str
    type: ColumnType
    missing: int = 0
    levels: list[str] | None = None
    """Of a category, in order."""


class IncomingFile(NamedTuple):
    """A file that is being read. Its headings are complete once its chunks have been."""

    headings: list[Heading]
    chunks: Iterator[Chunk]


def require_within(size: int, limit_bytes: float) -> None:
    if size > limit_bytes:
        limit = f"this server's limit of {limit_bytes / MB:g} MB"
        raise TableTooLarge(f"Unpacked, the table takes {size / MB:,.0f} MB or more, over {limit}.")


def write_table(source: IncomingFile, keep_part: Callable[[str, bytes], None]) -> int:
    """Returns the count of rows. Raises `InvalidJob`."""
    _check_names(source.headings)
    rows = chunks = 0
    for chunk in source.chunks:
        for position, (heading, cells) in enumerate(zip(source.headings, chunk, strict=True)):
            heading.missing += cells.null_count
            batch, sink = pa.record_batch({"": cells}), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema, options=_WRITING) as stream:
                stream.write_batch(batch)
            keep_part(f"{position}/{chunks}", sink.getvalue().to_pybytes())
        rows, chunks = rows + len(chunk[0]), chunks + 1
    if not rows:
        refuse("The table has column names, and no rows.")
    keep_part(_CONTENTS, orjson.dumps({"version": VERSION, "rows": rows, "chunks": chunks, "columns": source.headings}))
    return rows


def _check_names(headings: list[Heading]) -> None:
    if not 0 < len(headings) <= MAX_DATA_NAMES:
        refuse(f"The table has {len(headings):,} columns, and must have from 1 to {MAX_DATA_NAMES:,}.")
    positions: dict[str, int] = {}
    for position, heading in enumerate(headings, start=1):
        heading.name = clean(heading.name).strip()
        if (earlier := positions.setdefault(heading.name, position)) != position:
            refuse(f"Columns {earlier} and {position} are both named '{excerpt(heading.name)}'. Rename one.")


class TableFile:
    def __init__(self, read_part: Callable[[str], bytes | None]) -> None:
        self._read_part = read_part
        contents = orjson.loads(read_part(_CONTENTS) or b"")
        self.rows: int = contents["rows"]
        self.headings = {each["name"]: Heading(**each) for each in contents["columns"]}
        self._chunks = range(contents["chunks"])

    def read(self, name: str, rows: int) -> pa.ChunkedArray:
        """The first so many cells of a column."""
        position, chunks, count = list(self.headings).index(name), list[pa.Array](), 0
        while count < rows:
            chunks.append(self._cells(position, len(chunks)))
            count += len(chunks[-1])
        return pa.chunked_array(chunks)[:rows]

    def rows_as_text(self, skipped: int, count: int) -> list[list[str | None]]:
        rows: list[list[str | None]] = []
        for chunk in self._chunks:
            if len(rows) == count:
                break
            if skipped < (length := len(self._cells(0, chunk))):
                own = (self._cells(at, chunk).slice(skipped, count - len(rows)) for at in range(len(self.headings)))
                rows += map(list, zip(*[cells.cast(pa.string()).to_pylist() for cells in own], strict=True))
            skipped = max(skipped - length, 0)
        return rows

    def _cells(self, position: int, chunk: int) -> pa.Array:
        return pa.ipc.open_stream(self._read_part(f"{position}/{chunk}"), options=_READING).read_next_batch()[0]


def are_codes(cells: pa.ChunkedArray) -> bool:
    """Whether text is all digits, some of which would be lost in a number: a leading zero, or the 19th."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return False
    return bool(pc.any(pc.match_substring_regex(cells, r"^0\d|^\d{19}")).as_py())
