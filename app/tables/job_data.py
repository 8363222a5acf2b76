"""Stored tables, stacked, as the data of a job or a prediction."""

import mmap
import tempfile
import weakref
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from drawbridge.app.tables.formats import refuse
from drawbridge.app.tables.table_file import TableFile, are_codes
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.language.data import EncodedText, ExternalData, LabelledCells, OnDisk
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.values import sort_labels
from drawbridge.samplers.limits import MAX_ARRAY_ELEMENTS

WHOLE_TABLE_CELLS = 500_000
"""A table this small is read whole, in milliseconds, so that its fit keeps the other columns to average by."""
_LONG_COLUMN = 500_000
"""Each column on disk holds a file open, so short ones stay in memory however many they are."""
_MIXTURES = ({"integer", "number"}, {"date", "datetime"}, {"integer", "text", "category"})
"""Types that can share a column. A day's codes are read as integers if none of them begins with a zero."""


class Stack:
    """Tables with the same columns, one below the other. `pointer` is where the request names them.

    The numbers of a huge stack wait in files in `folder`, so that they and a design matrix are not both in memory.
    With `most_rows`, about that many are read, from the top of each table.
    """

    def __init__(
        self, files: Mapping[str, TableFile], pointer: str, folder: Path | None, most_rows: int | None
    ) -> None:
        self._files, self._pointer, self._folder = files, pointer, folder
        (first_id, first), *others = files.items()
        self.names, self.rows = list(first.headings), sum(file.rows for file in files.values())
        for table_id, file in others:
            if differing := sorted(file.headings.keys() ^ first.headings.keys()):
                refuse(
                    f"Tables {first_id} and {table_id} cannot be stacked: only one has {listed(differing)}.", pointer
                )
        if self.rows > MAX_ARRAY_ELEMENTS:
            refuse(f"There are {self.rows:,} rows, past the limit of {MAX_ARRAY_ELEMENTS:,} for one job.", pointer)
        share = -(-most_rows // len(files)) if most_rows else self.rows
        self._counts = {table_id: min(file.rows, share) for table_id, file in files.items()}
        self.rows = sum(self._counts.values())

    def data(self, further: Any, further_pointer: str) -> Mapping[str, Any]:
        """The columns, and the request's own values."""
        if isinstance(further := further or {}, list):
            refuse("Beside a table, 'data' is an object of further values. Stack tables to add rows.", further_pointer)
        if shared := [name for name in self.names if name in further]:
            refuse(f"The table has {listed(shared)} too. Rename it, or leave it out of 'data'.", further_pointer)
        data = ExternalData({name: partial(self.cells, name) for name in self.names}, further)
        return dict(data) if self.rows * len(self.names) <= WHOLE_TABLE_CELLS else data

    def cells(self, name: str) -> Any:
        """A column as the engine takes one."""
        column = self._column(name)
        if column.type == pa.large_string():
            encoded = column.combine_chunks().dictionary_encode()
            distinct = encoded.dictionary.to_pylist()
            codes = pc.fill_null(encoded.indices, len(distinct)).to_numpy()
            cells = EncodedText([*distinct, *[None] * bool(column.null_count)], codes)
            levels = [level for file in self._files.values() for level in file.headings[name].levels or ()]
            if levels or are_codes(encoded.dictionary):
                return LabelledCells(cells, dict.fromkeys([*levels, *sort_labels(distinct)]))
            return cells
        is_exact = column.type == pa.float64() or (column.type == pa.int64() and not column.null_count)
        if is_exact and self.rows >= _LONG_COLUMN and self.rows * len(self.names) > MAX_ARRAY_ELEMENTS:
            return _on_disk(column.to_numpy(), self._folder)
        return column.to_numpy() if is_exact and self.rows > 1 else column.to_pylist()

    def _column(self, name: str) -> pa.ChunkedArray:
        filled = {table_id: file for table_id, file in self._files.items() if file.headings[name].missing < file.rows}
        found = {file.headings[name].type: table_id for table_id, file in filled.items()}
        if len(found) > 1 and not any(found.keys() <= mixture for mixture in _MIXTURES):
            types = " and ".join(f"{kind} in table {table_id}" for kind, table_id in found.items())
            refuse(f"The tables cannot be stacked: '{excerpt(name)}' is {types}.", self._pointer)
        kinds: dict[tuple[str, ...], pa.DataType] = {("boolean",): pa.bool_(), ("integer",): pa.int64()}
        kind = pa.float64() if "number" in found else kinds.get(tuple(found), pa.large_string())
        pieces = [
            filled[each].read(name, count).cast(kind, safe=False).chunks if each in filled else [pa.nulls(count, kind)]
            for each, count in self._counts.items()
        ]
        return pa.chunked_array([chunk for chunks in pieces for chunk in chunks], kind)


def _on_disk(cells: NDArray[Any], folder: Path | None) -> OnDisk:
    file, kind = tempfile.TemporaryFile(dir=folder), cells.dtype  # noqa: SIM115  It is closed with the column.
    column = OnDisk(lambda: np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False), kind))
    weakref.finalize(column, file.close)
    file.write(cells.data)
    file.flush()
    return column
