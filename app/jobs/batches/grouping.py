"""A request's rows, parted by the labels of one column."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from drawbridge.app.jobs.conversion import Request, data_of
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.fields import label_of
from drawbridge.samplers.families.messages import find_column, no_such_column, refuse
from drawbridge.samplers.language.data import Column, ExternalData, LabelledCells, Table
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.values import sort_labels

MAX_GROUPS = 100_000
MAX_LABEL_CHARACTERS = 200
"""A label is a key in the database, and goes in a URL."""
_GROUPS_TRIED = 20
"""If this many of the largest groups are all refused, the fault is taken to be the job's."""

type Levels = dict[str, tuple[str, ...]]


class Grouping:
    """`columns` are those of a stored table. Without one, they are the arrays as long as the column `by`."""

    def __init__(self, request: Request, by: str, columns: Collection[str] | None) -> None:
        self._holder, place = data_of(request)
        self._table = table = Table(self._holder.data, f"{place}/data")
        self.is_lazy = isinstance(self._holder.data, ExternalData)
        pointer = "/by" if place else table.pointer
        key = find_column(table, by) or refuse(
            pointer, f"The batch is grouped by a column. {no_such_column(table, by)}"
        )
        self.rows = _rows_by_label(table[key], pointer)
        """Each label's positions among all the rows. A single value labels them all, and has none."""
        others = [name for name in table if name != key] or [key]  # A model with no predictor still has rows to count.
        if not table[key].is_array:
            columns = ()
        elif columns is None:
            count = len(table[key].raw)
            columns = [name for name in others if table[name].is_array and len(table[name].raw) == count]
        self.columns = [name for name in others if name in columns]
        self.shared = {name: _as_sent(table[name]) for name in others if name not in columns}

    def cells(self, name: str, label: str) -> list[Any]:
        raw, rows = self._table[name].raw, self.rows[label]
        return raw[rows].tolist() if isinstance(raw, np.ndarray) else [raw[row] for row in rows]

    def levels(self, names: Iterable[str]) -> Levels:
        return {name: levels for name in names if (levels := self._table[name].levels)}

    def select(self, label: str) -> Mapping[str, Any]:
        """Make one group's rows the request's data."""

        def column(name: str) -> Any:
            return with_levels({name: self.cells(name, label)}, self.levels([name]))[name]

        data = ExternalData({name: partial(column, name) for name in self.columns}, self.shared)
        self._holder.data = selected = data if self.is_lazy else dict(data)
        return selected

    def first_valid[Value](self, labels: Iterable[str], check: Callable[[str], Value]) -> tuple[Value, list[str]]:
        """What `check` makes of the largest group that passes it, and the columns that groups need."""
        refusals = []
        for label in sorted(labels, key=lambda label: (not label, -len(self.rows[label])))[:_GROUPS_TRIED]:
            data = self.select(label)
            try:
                found = check(label)
            except InvalidJob as refusal:
                refusals.append(self.placed(label, refusal))
                continue
            return found, [name for name in self.columns if not isinstance(data, ExternalData) or name in data.read]
        raise refusals[0]

    def placed(self, label: str, refusal: InvalidJob) -> InvalidJob:
        """A fault in a group's data, whose rows are counted within the group."""
        pointer = self._table.pointer
        return InvalidJob(
            *(
                Problem(pointer, f"In the group '{excerpt(label)}': {each.detail}")
                if each.pointer.startswith(pointer)
                else each
                for each in refusal.problems
            )
        )


def with_levels(data: Mapping[str, Any], levels: Levels) -> dict[str, Any]:
    return {name: LabelledCells(cells, levels[name]) if name in levels else cells for name, cells in data.items()}


def _as_sent(column: Column) -> Any:
    raw = [column.raw] if column.is_boxed else column.raw
    return LabelledCells(raw, column.levels) if column.levels else raw


def _rows_by_label(column: Column, pointer: str) -> dict[str, list[int]]:
    """Rows with no label are a group too, with the empty one, so that they are reported and not dropped."""
    cells = (
        column.raw.tolist() if isinstance(column.raw, np.ndarray) else column.raw if column.is_array else [column.raw]
    )
    try:
        labels = {cell: label_of(cell) for cell in set(cells)}
    except TypeError:
        refuse(pointer, f"'{excerpt(column.name)}' must hold one label for each row.")
    if not 0 < (count := len(set(labels.values()))) <= MAX_GROUPS:
        refuse(pointer, f"'{excerpt(column.name)}' has {count:,} labels, and a batch has from 1 to {MAX_GROUPS:,}.")
    if len(longest := max(labels.values(), key=len)) > MAX_LABEL_CHARACTERS:
        refuse(pointer, f"The label '{excerpt(longest)}' is past the limit of {MAX_LABEL_CHARACTERS} characters.")
    rows = defaultdict(list)
    for row, cell in enumerate(cells):
        rows[labels[cell]].append(row)
    return {label: rows[label] if column.is_array else [] for label in sort_labels(list(rows))}
