"""A stored fit, opened for prediction. One of these serves any number of predictions, and keeps what they share."""

from collections.abc import Callable, Collection
from functools import cache, partial

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.draws import StoredDraws, Variable
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.inputs import Input
from drawbridge.samplers.families.messages import find_column
from drawbridge.samplers.families.recipe import COLUMNS_PART, RECIPE_PART, read_recipe
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.script import RAW_PREFIX, Script
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.flow import Flow
from drawbridge.samplers.language.observations import observed_name
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Place, Source
from drawbridge.samplers.language.stored_table import LazyTable
from drawbridge.samplers.language.syntax import Statement
from drawbridge.samplers.language.tracing import trace
from drawbridge.samplers.language.values import Labels
from drawbridge.samplers.prediction.reading import Fitted


class StoredFit:
    def __init__(self, draws: StoredDraws, parts: StoredDraws | None = None) -> None:
        """`parts` has those that the draws lack. No column of data is read until it is needed."""
        if not draws.draws:
            raise InvalidJob(Problem("", "The fit ended before its first draw. Run it again with a longer 'timeout'."))
        self.draws, self._parts = draws, parts or draws
        self.recipe = recipe = read_recipe(self._read(RECIPE_PART, 0, None))
        self.family = family = recipe.family
        self.observed = {variable.name: variable for variable in recipe.observed}
        self.users = LazyTable.stored(recipe.columns, partial(self._read, COLUMNS_PART))
        """The user's table."""
        self.aliases = self.aliases_of(recipe.columns)
        shapes = {alias: recipe.columns[name].shape for alias, name in self.aliases.items()}
        makers: dict[str, Callable[[], Column]]
        makers = {alias: partial(self.users.__getitem__, name) for alias, name in self.aliases.items()}
        one_table: list[str] = []
        if family:
            shape = family.constants[family.outcome].shape
            self.row_count = shape[0]
            self.observed[family.outcome] = Variable(family.outcome, shape, "observed", (None,) * len(shape))
            one_table = [name for name, shape in shapes.items() if shape[:1] == (self.row_count,)]
            one_table += [family.outcome, *family.shapes]
            self._add_family_columns(shapes, makers)
        self.table = LazyTable(makers)
        """The columns that the statements read."""
        self.flow, self.fitted = self._trace(shapes, one_table)

    def _read(self, part: str, start: int, stop: int | None) -> bytes:
        content = self._parts.read_part(part, start, stop)
        assert content is not None
        return content

    def aliases_of(self, columns: Collection[str]) -> dict[str, str]:
        """For each name by which a statement can read one of the user's columns, that column."""
        if self.family is None:
            return {name: name for name in columns}
        taken = set(self.family.taken)
        return {alias: name for name in columns for alias in (RAW_PREFIX + name, name) if alias not in taken}

    def _add_family_columns(self, shapes: dict[str, Shape], makers: dict[str, Callable[[], Column]]) -> None:
        assert self.family
        shapes |= self.family.shapes
        for name, column in self.family.constants.items():
            shapes[name], makers[name] = column.shape, partial(column.read, name, partial(self._read, COLUMNS_PART))
        for source in self.family.inputs:
            written = cache(partial(self._write, source))
            makers |= {symbol: partial(_written_column, written, symbol) for symbol in source.symbols}

    def _write(self, source: Input) -> dict[str, Column]:
        assert self.family
        names, script = [name for name in source.columns if find_column(self.users, name)], Script("")
        rows = Rows(self.users, names, self.family.categorical, count=self.row_count)
        if not names and self.row_labels:
            rows.positions = np.array(self.row_labels, int)
        source.write(script, rows)
        return script.columns

    @property
    def row_labels(self) -> Labels | None:
        """Each row's number in the user's table, if the family left some out."""
        if not (self.family and self.family.positions):
            return None
        positions = self.family.positions.read("", partial(self._read, COLUMNS_PART)).raw
        return tuple(map(str, positions.astype(int).tolist()))

    def _trace(self, shapes: dict[str, Shape], one_table: list[str]) -> tuple[Flow, Fitted]:
        own, responses = self.recipe.statements, self.family.responses if self.family else []
        places = (Place(text, at + 1, Source(text, "/data")) for at, text in enumerate([*own, *responses]))
        parsed = list(map(parse_statement, places))
        written, added = parsed[: len(own)], parsed[len(own) :]
        stored = {variable.name: variable for variable in self.draws.variables if variable.role != "statistic"}
        fitted = Fitted(Flow(written, shapes, {}), self.table, stored)
        parameters = {name: variable for name, variable in stored.items() if variable.role == "parameter"}
        for name in (each.name for each in added if each.kind == "~" and each.name in fitted.flow.defined):
            value = fitted.resolve(name or "")
            parameters[name or ""] = Variable(name or "", value.shape, "parameter", value.labels)
        replaced = {each.name for each in added}
        statements = [each for each in written if each.name not in replaced] + added
        return trace(statements, shapes, parameters, one_table), fitted

    def variable_of(self, statement: Statement) -> Variable:
        """The left side of an observed statement."""
        return self.observed[observed_name(statement)]


def _written_column(written: Callable[[], dict[str, Column]], symbol: str) -> Column:
    return written()[symbol]
