"""A table as bytes, from which one column can be read without the others."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.graph import GraphError, constant
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.values import Coded, Value

ReadBytes = Callable[[int, int], bytes]
"""Gives the bytes between two offsets."""
_NULL = type(None)


@dataclass(frozen=True)
class StoredColumn:
    """Where a column's cells are, and what is known of them without reading them."""

    kind: Literal["numbers", "codes", "json"]
    """Little-endian float64; int32 positions in `distinct`; or the cells as they were sent."""
    shape: Shape
    start: int
    stop: int
    distinct: list[Any] | None = None
    is_text: bool = False
    extent: tuple[float, float] | None = None
    """Its least and greatest finite number."""
    labels: list[str] | None = None
    """For a family's column of codes, the label of each."""
    levels: list[str] | None = None
    """For a column that was declared categorical."""

    def read(self, name: str, read: ReadBytes) -> Column:
        content = read(self.start, self.stop)
        if self.kind == "json":
            return Column(name, json.loads(content), _no_place)
        cells = np.frombuffer(content, "<f8" if self.kind == "numbers" else "<i4").reshape(self.shape)
        column = Column(name, cells if self.distinct is None else np.array(self.distinct, object)[cells], _no_place)
        column.levels = None if self.levels is None else tuple(self.levels)
        if self.labels is not None:
            column.labels = Coded(Value.plain(constant(cells)), tuple(self.labels))
        return column


def _no_place(position: tuple[int, ...]) -> str:
    """The request that held the column is not the one at fault."""
    return ""


def store_column(column: Column, start: int, keeps_labels: bool = False) -> tuple[StoredColumn, bytes]:
    """A column's entry, and the bytes that go at `start`. `keeps_labels` is for one whose labels were set."""
    raw, distinct, extent = column.raw, None, None
    is_numeric = column.typed is not None
    try:
        shape, types = column.shape, column.types
        is_text = not types <= {int, float, _NULL} and column.holds_text
        numbers = np.empty(0) if is_text else np.asarray(column.numbers.value)
    except GraphError:  # A column that the model does not use may hold anything.
        shape, types, is_text, numbers = (), {object}, True, np.empty(0)
    if (finite := numbers[np.isfinite(numbers)]).size:
        extent = (float(finite.min()), float(finite.max()))
    kind: Literal["numbers", "codes", "json"]
    if (
        (shape or is_numeric)
        and types <= {int, float, _NULL}
        and (int not in types or max(map(abs, extent or [0])) < 2**53)
    ):
        kind = "numbers"
        content = numbers.astype("<f8", copy=False).tobytes()
    elif shape and types <= {str, _NULL} and is_text:
        kind, (distinct, places) = "codes", column.encoded
        content = places.astype("<i4").tobytes()
    else:
        kind = "json"
        content = json.dumps([raw] if column.is_boxed else raw, default=lambda each: each.tolist()).encode()
    labels = list(column.labels.distinct) if keeps_labels and "labels" in vars(column) else None
    levels = None if column.levels is None else list(column.levels)
    return StoredColumn(kind, shape, start, start + len(content), distinct, is_text, extent, labels, levels), content


class LazyTable(Table):
    """A table each of whose columns is made when it is first read."""

    def __init__(self, makers: Mapping[str, Callable[[], Column]], pointer: str = "/data") -> None:
        super().__init__(None, pointer)
        self._makers = makers
        self._keys = {name: name for name in makers}

    @classmethod
    def stored(cls, columns: Mapping[str, StoredColumn], read: ReadBytes) -> LazyTable:
        return cls({name: partial(column.read, name, read) for name, column in columns.items()})

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._makers[name]()
        return self._columns[name]
