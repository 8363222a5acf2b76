"""The data that a prediction reads: the fit's, with the rows of some tables replaced or added to."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np

from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.inputs import UNNAMED
from drawbridge.samplers.families.messages import find_column, refuse
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.script import Script
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.flow import Axis
from drawbridge.samplers.language.stored_table import LazyTable
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.request import PredictionRequest


class Resize(NamedTuple):
    """What becomes of an axis."""

    old: int
    new: int
    follows: bool = False
    """Whether the `new` elements come after the `old`, as against in their place."""

    def growth(self, new_alone: bool) -> int:
        return self.new if self.follows and not new_alone else self.new - self.old


class NewRows:
    """`edits` are columns that change within the rows, whether those are new or the fit's own."""

    def __init__(self, fit: StoredFit, request: PredictionRequest, edits: Mapping[str, Column] | None = None) -> None:
        self.fit, self.request, self._flow = fit, request, fit.flow
        self.edits = edits or {}
        self.users = Table(request.data, "/data")
        for column in self.edits.values():
            self.users.add(column)
        self.sent: dict[str, Column] = {}
        """The model's columns that differ from the fit's."""
        self.resized: dict[Axis | None, Resize] = {}
        self.is_extension = False
        """Whether a series is made longer by its length alone, and so is reported whole."""
        self.read = set(fit.users)
        """The user's columns that have a use."""
        self.outcomes = {name for each in fit.flow.observed if (name := fit.flow.column_observed(each))}
        if request.rows and request.data is None and fit.flow.tied_axes() & fit.flow.tables:
            refuse("/data", "'rows' says how to read new rows, so send some. For a number of them, send null outcomes.")
        if fit.family:
            self._read_family()
        elif request.data is None:
            self.sent = {name: _spread(column, fit.flow.shapes[name]) for name, column in self.edits.items()}
        else:
            self._read_custom()
        self.absent = {name for name in fit.flow.shapes if name not in self.sent and self.resize_of(name)}
        self.changed_axes = {*self.resized, *map(fit.flow.rows_of, self.sent.keys() & self.edits.keys())} - {None}
        self.changed_axes |= fit.flow.labelled_by({*self.sent, *self.absent})

    def resize_of(self, column: str) -> Resize | None:
        return self.resized.get(self._flow.rows_of(column))

    def growth(self, axis: Axis | None, new_alone: bool = False) -> int:
        resize = self.resized.get(self._flow.root(axis))
        return resize.growth(new_alone and not self.is_extension) if resize else 0

    def _read_family(self) -> None:
        fit, family, is_own = self.fit, self.fit.family, self.request.data is None
        assert family
        if is_own and not self.edits:
            return
        table, script, names = self.users, Script("/data"), list[str]()
        inputs = [each for each in family.inputs if self.request.group_effects or not each.is_grouping]
        if is_own:
            inputs = [each for each in inputs if any(find_column(self.users, name) for name in each.columns)]
            table = LazyTable({name: partial(each.__getitem__, name) for each in (fit.users, table) for name in each})
        for each in inputs:
            if not each.is_optional or any(find_column(table, name) for name in each.columns):
                names += each.columns
        # The columns of an average count the rows too, where every predictor is a single value.
        averaged = [name for name in self.request.averaged_columns if find_column(table, name) and not is_own]
        count = fit.row_count if is_own else None
        rows = Rows(table, [*names, *averaged], {*family.categorical, *set(averaged) - set(names)}, True, count)
        for each in inputs:
            each.write(script, rows)
        self.read.update(rows.columns)
        self.sent = {alias: self.users[name] for alias, name in fit.aliases_of(self.users).items()} | script.columns
        if not is_own:
            self.resized[self._flow.rows_of(family.outcome)] = Resize(fit.row_count, rows.count)

    def _read_custom(self) -> None:
        flow, users = self._flow, self.users
        known = [name for name in users if name in flow.shapes]
        arrays = {name: self._rows(users[name]) for name in known if flow.shapes[name]}
        follows = flow.tied_axes() & flow.tables if self.request.rows == "follow" else set()
        for name, cells in sorted(arrays.items(), key=lambda each: len(each[1]) == 1):
            axis, old = flow.rows_of(name), flow.shapes[name][0]
            resize = self.resized.setdefault(axis, Resize(old, len(cells), axis in follows))
            count = resize.new if resize.follows else old + resize.growth(True)
            if len(cells) not in (1, count):
                detail = f"'{name}' has {len(cells):,} rows, but the columns that go with it need {count:,}."
                refuse(users[name].pointer(()), detail)
            if any(cell is not None for cell in cells.flat):  # A column of nulls only counts the rows.
                self.sent[name] = self._conformed(users[name], cells, count)
        for name in (name for name in known if name not in arrays):
            axis = flow.root(flow.counts.get(name))
            if axis is not None and axis not in self.resized:
                self._resize_by_count(name, axis)
            if axis not in flow.tables:  # Anywhere but in a size, a count of rows stays the fit's.
                self.sent[name] = users[name]
        self.sent |= {name: users[name] for name in users if name not in flow.shapes and name not in flow.defined}

    def _resize_by_count(self, name: str, axis: Axis) -> None:
        old, column, rows = int(float(self.fit.table[name].raw)), self.users[name], self.request.rows
        number = np.nan if column.is_array or column.holds_text else float(np.asarray(column.numbers.value))
        is_table = axis in self._flow.tables
        is_series = is_table and axis in self._flow.tied_axes() and rows != "fresh"
        if is_table and not (number.is_integer() and number >= (old if is_series else 1)):
            least = f"{old:,}, as in the fit" if is_series else "1"
            refuse(column.pointer(()), f"'{name}' counts rows, so it must be a whole number, and at least {least}.")
        if number.is_integer() and number != old:
            self.resized[axis] = Resize(old, int(number) - old * is_series, is_series)
            self.is_extension |= is_series and rows is None

    def _rows(self, new: Column) -> np.ndarray:
        """One row may come bare, and one null may stand for a whole row."""
        shape = self._flow.shapes[new.name]
        try:
            cells = new.cells[None] if new.cells.ndim == len(shape) - 1 else new.cells
            if all(cell is None for cell in new.cells.flat) and new.cells.ndim == 1 and new.cells.size:
                return new.cells
        except GraphError as fault:
            refuse(new.pointer(()), f"{fault}.")
        if not cells.size or cells.ndim != len(shape) or cells.shape[1:] != shape[1:]:
            shapes = f"has shape {list(new.cells.shape)}, and in the fit {list(shape)}"
            refuse(new.pointer(()), f"'{new.name}' {shapes}. Send one or more rows of that form.")
        return cells

    def _conformed(self, new: Column, cells: np.ndarray, count: int) -> Column:
        is_bare = cells.ndim > new.cells.ndim
        column = Column(
            new.name, np.broadcast_to(cells, (count, *cells.shape[1:])), lambda at: new.pointer(at[is_bare:])
        )
        if self.fit.recipe.columns[new.name].is_text:  # Even if these rows hold only "NA", or digits.
            column.holds_text = True
        return column

    def table(self, new_alone: bool, unnamed: Collection[str] = ()) -> Table:
        """Every column. If one of `unnamed` is absent, each row has a group of its own there."""
        makers: dict[str, Callable[[], Column]] = {}
        for name in dict.fromkeys([*self._flow.shapes, *self.sent]):
            makers[name] = partial(self._column, name, new_alone and not self.is_extension, name in unnamed)
        return LazyTable(makers)

    def _column(self, name: str, new_alone: bool, is_unnamed: bool) -> Column:
        shape = self._flow.shapes.get(name)
        resize = self.resize_of(name) if shape else None
        if not (shape and resize):
            return self.sent[name] if name in self.sent else self.fit.table[name]
        count = resize.new if resize.follows else shape[0] + resize.growth(True)
        if name in self.sent:
            new = self.sent[name]
        elif name in self.outcomes:
            new = Column(name, np.full((count, *shape[1:]), np.nan), lambda at: "/data")
        elif is_unnamed and not self._flow.labelled_by([name]):
            new = Column(name, np.zeros(count), lambda at: "/data")  # Every group is alike, so any position will do.
        elif is_unnamed:
            own = range(count) if self.fit.family is None else [0] * count  # Only `by` tells such groups apart.
            new = Column(name, np.array([f"{UNNAMED}{row}" for row in own], object), lambda at: "/data")
        else:
            self.refuse_lacking(name)
        if new_alone or not resize.follows:
            return new
        cells = np.concatenate([self.fit.table[name].cells, new.cells])
        return Column(name, cells, lambda at: new.pointer((at[0] - shape[0], *at[1:])) if at else new.pointer(at))

    def refuse_lacking(self, name: str) -> NoReturn:
        unknown = [each for each in self.users if each not in self.fit.users]
        advice = suggestion(name, unknown).replace("Did you mean", "Is it misspelt as")
        refuse(
            "/data", f"The new rows need the column '{name}', which the fit had beside those that were sent.{advice}"
        )


def _spread(column: Column, shape: tuple[int, ...]) -> Column:
    return Column(column.name, np.broadcast_to(column.cells, shape), lambda at: column.pointer(()))
