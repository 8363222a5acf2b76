"""A custom model's data, with the columns of a prediction in place of the fit's."""

from copy import copy

import numpy as np

from drawbridge.samplers.compiler.graph import GraphError, constant
from drawbridge.samplers.errors import InvalidJob, Problem, suggestion
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.values import Coded, Value, first_true, row_text, sort_labels


class NewData(Table):
    """Arrays of one length in the fit are taken for the columns of one table, whose rows are replaced together.

    So a column that is not sent again is `absent` if others of its length are, and otherwise stays as it was.
    """

    def __init__(self, fitted: Table, new: Table) -> None:
        super().__init__(None, new.pointer)
        self.fitted, self.unknown = fitted, [name for name in new if name not in fitted]
        self.sent = {name for name in new if name in fitted}
        self.lengths: dict[int, int] = {}
        """Each replaced table's number of rows: from the fit's to the new."""
        arrays = {name: self._rows(fitted[name], new[name]) for name in new if name in fitted and fitted.is_array(name)}
        for name, cells in arrays.items():
            if self.lengths.get(length := len(fitted[name].raw), 1) == 1:
                self.lengths[length] = len(cells)
        for name in new:
            if name not in arrays:
                self.add(new[name])
            elif any(cell is not None for cell in arrays[name].flat):  # A column of nulls only counts the rows.
                self.add(_conformed(fitted[name], new[name], arrays[name], self.lengths[len(fitted[name].raw)]))
        self.absent = {name for name in fitted if name not in self and self.new_length(name) is not None}
        for name in fitted:
            if name not in self and name not in self.absent:
                self.add(fitted[name])

    def _rows(self, fitted: Column, new: Column) -> np.ndarray:
        """One row may come bare."""
        try:
            cells = new.cells[None] if new.cells.ndim == fitted.cells.ndim - 1 else new.cells
        except GraphError as fault:
            raise InvalidJob(Problem(new.pointer(()), f"{fault}.")) from None
        if not cells.size or cells.ndim != fitted.cells.ndim:
            shapes = f"has shape {list(new.cells.shape)}, and in the fit {list(fitted.cells.shape)}"
            raise InvalidJob(Problem(new.pointer(()), f"'{new.name}' {shapes}. Send one or more rows of that form."))
        return cells

    def new_length(self, name: str) -> int | None:
        """Of a column of the fit, if its table is replaced."""
        return self.lengths.get(len(self.fitted[name].raw)) if self.fitted.is_array(name) else None

    def lacking(self, name: str) -> InvalidJob:
        advice = suggestion(name, self.unknown).replace("Did you mean", "Is it misspelt as")
        detail = f"The new rows need the column '{name}', which the fit had beside those that were sent.{advice}"
        return InvalidJob(Problem(self.pointer, detail))

    def unseen_level(self, name: str, cause: str) -> InvalidJob | None:
        """The refusal of the first label in a column that the fit did not see, if there is one."""
        seen, (codes, distinct) = self.fitted[name].labels.distinct, self[name].labels
        positions = np.asarray(codes.node.value).astype(int)
        is_unseen = ~np.isin(distinct, seen)[positions]
        if not is_unseen.any():
            return None
        row = first_true(is_unseen)
        level = distinct[positions[row]]
        detail = f"'{name}' has the unknown level '{excerpt(level)}'{row_text(row)}, and {cause}."
        return InvalidJob(Problem(self[name].pointer(row), detail + suggestion(level, seen)))


def _conformed(fitted: Column, new: Column, cells: np.ndarray, length: int) -> Column:
    """A single value stands for every row. Text keeps the fit's labels, so that a comparison may find none."""
    is_bare = cells.ndim > new.cells.ndim
    cells = np.broadcast_to(cells, (length, *cells.shape[1:])) if len(cells) == 1 else cells
    column = Column(new.name, cells, lambda position: new.pointer(position[is_bare:]))
    if fitted.holds_text:
        try:
            codes, distinct = column.labels
            labels = sort_labels(fitted.labels.distinct + distinct)
        except GraphError:  # It is reported if the model reads the column.
            return column
        position = {label: code for code, label in enumerate(labels)}
        column.labels = Coded(Value.plain(constant([position[label] for label in distinct])[codes.node]), labels)
        column.holds_text = True
    return column


def renamed(column: Column, name: str) -> Column:
    alias = copy(column)
    alias.name = name
    return alias
