"""The job's data, by column. A column is read only when the model uses it, as numbers or as labels."""

import math
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats, Integers, Shape
from drawbridge.samplers.compiler.graph import GraphError, Node, constant, reserve
from drawbridge.samplers.errors import InvalidJob, Problem, json_pointer
from drawbridge.samplers.language.source import TYPESET, Fault, clean, excerpt
from drawbridge.samplers.language.values import Coded, Value, first_true, row_text, sort_labels

_WORDS = {"true": 1.0, "false": 0.0, **dict.fromkeys(("", "na", "n/a", "null", "none"), math.nan)}
"""What other tools write for truth and for a missing number."""
_PANDAS_ADVICE = "Send each column as an array. In pandas, write to_dict('list') or to_json(orient='records')"
_UNREADABLE = (TypeError, ValueError, OverflowError)


def _shown(cell: Any) -> str:
    return "an object" if isinstance(cell, Mapping) else "null" if cell is None else excerpt(repr(cell), 40)


def _as_number(cell: Any) -> float:
    try:
        return math.nan if cell is None else float(cell)
    except ValueError:
        word = clean(cell).translate(TYPESET).strip().lower()
        return _WORDS[word] if word in _WORDS else float(word)


def _is_numeric(cell: Any) -> bool:
    try:
        _as_number(cell)
    except _UNREADABLE:
        return False
    return True


def _reserve_given(shape: Shape) -> None:
    reserve(shape, folded=False, most=limits.MAX_DATA_ELEMENTS)


def as_label(cell: Any) -> str:
    if isinstance(cell, str):
        return clean(cell).strip()
    if int(cell) != cell:
        raise ValueError
    return str(int(cell))


class EncodedText(list[str | None]):
    """Cells of text whose distinct values are known already, as they are in a stored table."""

    def __init__(self, distinct: Sequence[str | None], places: Integers) -> None:
        super().__init__(np.array(distinct, object)[places].tolist())  # Equal cells share one string.
        self.encoded = list(distinct), places


class LabelledCells(list[str | None]):
    """Cells that are labels even if they look like numbers, with the order of their levels. JSON has no such thing."""

    def __init__(self, cells: Iterable[str | None], levels: Iterable[str]) -> None:
        super().__init__(cells)
        self.levels = tuple(levels)
        self.encoded = cells.encoded if isinstance(cells, EncodedText) else None


class ExternalData(Mapping[str, Any]):
    """A job's data, whose `columns` are read from storage only when they are asked for."""

    def __init__(self, columns: Mapping[str, Callable[[], Any]], values: Mapping[str, Any]) -> None:
        self.columns, self._values = columns, values
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self.columns[name]() if name in self.columns else self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.columns, *self._values])

    def __len__(self) -> int:
        return len(self.columns) + len(self._values)


class Column:
    """One named value. An array of one element counts as that element, since R cannot tell them apart."""

    def __init__(self, name: str, raw: Any, pointer: Callable[[tuple[int, ...]], str]) -> None:
        self.name = name
        self.is_boxed = isinstance(raw, list | tuple) and len(raw) == 1 and not isinstance(raw[0], list | tuple)
        self.raw = raw[0] if self.is_boxed else raw
        self.pointer = pointer
        """From an element's position to its place in the job."""
        self.levels = raw.levels if isinstance(raw, LabelledCells) else None

    @property
    def is_array(self) -> bool:
        return isinstance(self.raw, list | tuple) or np.ndim(self.raw) > 0

    @property
    def typed(self) -> NDArray[Any] | None:
        """Its array, if it came as one of floats or integers. No cell of that need be looked at in Python."""
        return self.raw if isinstance(self.raw, np.ndarray) and self.raw.dtype.kind in "fi" else None

    @cached_property
    def _given_encoding(self) -> tuple[list[Any], Integers] | None:
        return self.raw.encoded if isinstance(self.raw, EncodedText | LabelledCells) else None

    @cached_property
    def shape(self) -> Shape:
        if self.typed is not None:
            _reserve_given(self.typed.shape)
            return self.typed.shape
        return (len(self.raw),) if self._given_encoding else self.cells.shape

    @cached_property
    def types(self) -> set[type]:
        """Of its cells."""
        if self.typed is not None:
            return set(map(type, self.typed.flat[:1].tolist()))
        return set(map(type, self._given_encoding[0] if self._given_encoding else self.cells.ravel()))

    @cached_property
    def encoded(self) -> tuple[list[Any], Integers]:
        """Each distinct cell once, and every cell's place among those. Raises `TypeError` if one cannot be hashed."""
        if self._given_encoding:
            return self._given_encoding
        if self.typed is not None:
            distinct = np.unique(self.typed)
            return distinct.tolist(), np.searchsorted(distinct, self.typed.ravel())
        places = defaultdict[Any, int](count().__next__)
        found = np.fromiter(map(places.__getitem__, self.cells.ravel()), np.int64, self.cells.size)
        return list(places), found

    @cached_property
    def cells(self) -> NDArray[np.object_]:
        try:
            cells = np.array(self.raw, dtype=object)
        except ValueError:
            raise Fault(f"the rows of '{self.name}' differ in shape", pointer=self.pointer(())) from None
        _reserve_given(cells.shape)
        return cells

    def _mapped(self, convert: Callable[[Any], float], wanted: str) -> Floats:
        try:
            return np.fromiter(map(convert, self.cells.flat), np.float64, self.cells.size).reshape(self.cells.shape)
        except _UNREADABLE:
            raise self._first_fault(convert, wanted) from None

    def _first_fault(self, convert: Callable[[Any], Any], wanted: str) -> Fault:
        for position, cell in np.ndenumerate(self.cells):
            if isinstance(cell, list | tuple):
                lengths = np.array([len(each) if isinstance(each, list | tuple) else -1 for each in self.cells.flat])
                position = first_true((lengths != lengths[0]).reshape(self.cells.shape))
                message = f"'{self.name}' is ragged: its length changes{row_text(position)}"
                break
            try:
                convert(cell)
            except _UNREADABLE:
                message = f"'{self.name}' is used as {wanted}, but{row_text(position)} it holds {_shown(cell)}"
                message += self._advice(cell, position) if convert is _as_number else ""
                break
        return Fault(message, pointer=self.pointer(position))

    def _advice(self, cell: Any, position: tuple[int, ...]) -> str:
        if isinstance(cell, Mapping) and not position:
            return f". {_PANDAS_ADVICE}"
        if not isinstance(cell, str):
            return ""
        if cell.strip()[:1].isalpha():
            comparison = f'{self.name} == "{excerpt(cell, 30)}"'
            return f". If it holds labels, write {comparison} for 0 or 1, or a[{self.name}] for an effect of each"
        return ". Write each number on its own, with a decimal point and no units or thousands separator"

    @cached_property
    def numbers(self) -> Node:
        """A constant, with NaN for each null."""
        try:
            array = np.asarray(self.raw, dtype=np.float64)
        except _UNREADABLE:
            array = self._mapped(_as_number, "numbers")
        _reserve_given(array.shape)
        return constant(array)

    @cached_property
    def first_null(self) -> tuple[int, ...] | None:
        nulls = np.isnan(np.asarray(self.numbers.value))
        return first_true(nulls) if nulls.any() else None

    @cached_property
    def labels(self) -> Coded:
        try:
            cells, places = self.encoded
            converted = {cell: as_label(cell) for cell in cells}
        except _UNREADABLE:
            raise self._first_fault(as_label, "labels, which are strings or integers") from None
        if [cell for cell in converted if isinstance(cell, str)] == ["NA"] and len(converted) > 1:  # R's integer null.
            raise self._first_fault(int, "labels, which cannot be missing")
        distinct = sort_labels(list(converted.values()))
        codes = {label: code for code, label in enumerate(distinct)}
        array = np.array([codes[label] for label in converted.values()], float)[places].reshape(self.shape)
        return Coded(Value.plain(constant(array)), distinct)

    @property
    def holds_booleans(self) -> bool:
        first = self.cells.flat[0] if self.typed is None and self.cells.size else None
        return isinstance(first, bool) or (isinstance(first, str) and first.strip().lower() in ("true", "false"))

    @cached_property
    def holds_text(self) -> bool:
        """Whether it can be read only as labels, or is declared to hold them."""
        if self._given_encoding and not all(map(_is_numeric, self._given_encoding[0])):
            return True
        try:
            return self.levels is not None or self.numbers is None
        except Fault:
            return True


@dataclass(frozen=True)
class OnDisk:
    """A long column of floats or integers in a file, from which `read` maps it at no cost."""

    read: Callable[[], NDArray[Any]]


class _ColumnOnDisk(Column):
    """It takes memory only while its numbers are in use, which for a design matrix is a moment."""

    def __init__(self, name: str, source: OnDisk, pointer: Callable[[tuple[int, ...]], str]) -> None:
        self.name, self.pointer, self.is_boxed, self.levels, self._source = name, pointer, False, None, source
        self._numbers: Callable[[], Node | None] = lambda: None

    @property
    def raw(self) -> NDArray[Any]:
        return self._source.read()

    @property
    def numbers(self) -> Node:
        if (node := self._numbers()) is None:
            self._numbers = weakref.ref(node := constant(self.raw))
        return node


def _unboxed(cells: list[Any]) -> list[Any]:
    """R writes each field of a list of records as an array of one, and a NULL field as an empty object."""
    if all(cell is None or cell == {} or (isinstance(cell, list) and len(cell) == 1) for cell in cells):
        return [cell[0] if cell else None for cell in cells]
    return cells


def _pandas_index(data: Mapping[str, Any], pointer: str) -> list[str] | None:
    """The row keys of a data frame in pandas' default layout, {column: {row: value}}. Its other layouts are refused.

    JSON keeps no order among keys, so the rows' order is known only if their keys are numbers that ascend.
    """
    first = next(iter(data.values()), None)
    if isinstance(first, Mapping) and first and all(isinstance(each, Mapping) for each in data.values()):
        index = list(first)
        places = [(len(key), key) for key in map(str, index) if key.isdecimal()]
        are_alike = all(each.keys() == first.keys() for each in data.values())
        if are_alike and len(places) == len(index) and places == sorted(places):
            return index
        cause = "Each column is an object, and their keys are not the same row numbers in ascending order."
    elif {"schema", "data"} == set(data) or {"columns", "index", "data"} == set(data):
        cause = "The rows are one level too deep, under 'data'."
    else:
        return None
    raise InvalidJob(Problem(pointer, f"{cause} {_PANDAS_ADVICE}."))


class Table(Mapping[str, Column]):
    """From an object of columns or an array of rows. A key that a row lacks is a null."""

    is_as_sent = True
    """If not, a family made the columns, and one that is not used is no slip of the user's."""

    def __init__(
        self, data: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None, pointer: str = "/target/data"
    ) -> None:
        self._data = {} if data is None else data
        self.pointer = pointer
        self._columns: dict[str, Column] = {}
        self._keys: dict[str, str] = {}
        keys = self._data if isinstance(self._data, Mapping) else sorted(set().union(*self._data))
        if len(keys) > limits.MAX_DATA_NAMES:
            detail = f"The data has {len(keys):,} names, past the limit of {limits.MAX_DATA_NAMES:,}. Send a matrix."
            raise InvalidJob(Problem(pointer, detail))
        self._index = _pandas_index(self._data, pointer) if isinstance(self._data, dict) else None
        for key in keys:
            if self._keys.setdefault(clean(key).strip(), key) != key:
                detail = f"Two columns are both named '{excerpt(clean(key))}', but for spaces or invisible characters."
                raise InvalidJob(Problem(pointer, detail))

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            key, data = self._keys[name], self._data
            if isinstance(data, Mapping) and (index := self._index):
                column = Column(
                    name,
                    [data[key][row] for row in index],
                    lambda at: self.pointer + json_pointer(key, *(index[row] for row in at[:1]), *at[1:]),
                )
            elif isinstance(data, Mapping):
                kind = _ColumnOnDisk if isinstance(raw := data[key], OnDisk) else Column
                column = kind(name, raw, lambda position: self.pointer + json_pointer(key, *position))
            else:
                column = Column(
                    name,
                    _unboxed([row.get(key) for row in data]),
                    lambda position: self.pointer + json_pointer(*(position[:1] or (0,)), key, *position[1:]),
                )
            self._columns[name] = column
        return self._columns[name]

    def is_array(self, name: str) -> bool:
        """Whether it holds more than one value. So does an object, as when a table was sent one level too deep."""
        if self._is_unread(name) or (not isinstance(self._data, Mapping) and len(self._data) > 1):
            return True
        return self[name].is_array or (isinstance(raw := self[name].raw, Mapping) and bool(raw))

    def _is_unread(self, name: str) -> bool:
        data = self._data
        return isinstance(data, ExternalData) and self._keys[name] in data.columns and name not in self._columns

    @property
    def names_at_hand(self) -> list[str]:
        """All but the columns in storage that nothing has read."""
        return [name for name in self if not self._is_unread(name)]

    def alternate(self, name: str, other: str) -> bool:
        """Whether the rows that have one key never have the other, as when they are two spellings of one."""
        keys = self._keys[name], self._keys[other]
        return not isinstance(self._data, Mapping) and not any(all(key in row for key in keys) for row in self._data)

    def add(self, column: Column) -> None:
        """For a family that prepares columns of its own."""
        self._keys[column.name] = column.name
        self._columns[column.name] = column

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def read_numbers(name: str, raw: Any, pointer: str) -> Floats:
    """A setting or parameter that holds numbers, with no nulls."""
    column = Column(name, raw, lambda position: pointer + json_pointer(*position))
    try:
        if column.first_null is not None:
            position = column.first_null
            raise Fault(
                f"'{name}' must be a number{row_text(position)}, not null or NaN", pointer=column.pointer(position)
            )
    except GraphError as fault:
        raise InvalidJob(Problem(getattr(fault, "pointer", None) or pointer, f"{fault}.")) from None
    return np.asarray(column.numbers.value)
