"""Statements, and the columns that they read, as a family writes them.

Users' text reaches a statement only as a `Symbol`. Their labels and numbers stay in columns.
"""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import ArrayLike

from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.families.builder import Operand, Snippet, Symbol, code
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.source import Source, clean
from drawbridge.samplers.language.values import Coded, Labels, Value
from drawbridge.samplers.result import Notice

_BUILT_IN = ("true", "inf", "None")
"""The names that templates and priors rely on."""
_LONGEST_NAME = 200
RAW_PREFIX = "data."


def figure(number: float, scale: float | None = None) -> str:
    """A number for a statement, to five digits of `scale`, which is by default its own size."""
    extra = 0 if not (scale and number) else math.floor(math.log10(abs(number))) - math.floor(math.log10(scale))
    return repr(float(f"{number:.{min(4 + extra, 16)}e}") if extra > -5 else 0.0).removesuffix(".0")


class Script:
    def __init__(self, pointer: str, taken: Iterable[str] = ()) -> None:
        self.pointer = pointer
        self.taken = {*_BUILT_IN, *taken}
        self.sources: list[Source] = []
        self.columns: dict[str, Column] = {}
        self.hidden: set[str] = set()
        self.notices: list[Notice] = []

    def symbol(self, wanted: str, hidden: bool = False) -> Symbol:
        """A name that nothing else has: `wanted`, with underscores after it if need be."""
        name = clean(re.sub(r"[`\s]", lambda found: " " if found[0] == " " else "_", wanted))[:_LONGEST_NAME] or "_"
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        if hidden:
            self.hidden.add(name)
        return Symbol(name)

    def reported(self, wanted: str) -> Symbol:
        """A symbol that the user will look for under the name `wanted`."""
        symbol = self.symbol(wanted)
        if symbol.name != wanted:
            self.warn("renamed", f"The name {wanted[:300]!r} is taken or unfit, so it is reported as '{symbol.name}'.")
        return symbol

    def add(self, *statements: str) -> None:
        self.sources += [Source(statement, self.pointer) for statement in statements]

    def assign(self, symbol: Symbol, expression: Operand) -> None:
        self.add(f"{symbol} = {code(expression)}")

    def distribute(self, left: Snippet, distribution: Snippet) -> None:
        self.add(f"{left} ~ {distribution}")

    def define(self, wanted: str, expression: Snippet | str, hidden: bool = False) -> Symbol:
        symbol = self.symbol(wanted, hidden)
        self.add(f"{symbol} = {expression}")
        return symbol

    def warn(self, kind: str, message: str) -> None:
        self.notices.append(Notice(kind, message))

    def data(self, name: str | Symbol, values: ArrayLike) -> Symbol:
        """A column of numbers, under a new name or a symbol that is already held."""
        symbol = self.symbol(name) if isinstance(name, str) else name
        self.columns[symbol.name] = Column(symbol.name, np.asarray(values, float), lambda position: self.pointer)
        return symbol

    def labels(self, name: str | Symbol, categories: Categories) -> Symbol:
        """A column of labels, which keep the order of their levels."""
        symbol = self.data(name, categories.codes)
        self.columns[symbol.name].labels = Coded(Value.plain(constant(categories.codes)), categories.levels)
        return symbol

    def levels(self, name: str | Symbol, levels: Labels) -> Symbol:
        """A column that holds each label once."""
        return self.labels(name, Categories(np.arange(len(levels)), levels))


class PreparedTable(Table):
    """A family's own columns. The user's stand behind them for `derive` to read, and none of those counts as unused.

    One whose name the model has taken is reached as `data.name`.
    """

    is_as_sent = False

    def __init__(self, columns: Iterable[Column], rows: Rows, taken: Collection[str]) -> None:
        super().__init__(None, rows.table.pointer)
        self.rows, self.taken = rows, taken
        for column in columns:
            self.add(column)

    def _users_name(self, name: str) -> str | None:
        names = () if name in self.taken else (name, name.removeprefix(RAW_PREFIX))
        return next((each for each in names if each in self.rows.table), None)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or self._users_name(str(name)) is not None

    def __getitem__(self, name: str) -> Column:
        theirs = self._users_name(name)
        return super().__getitem__(name) if theirs is None else self.rows.kept_column(theirs)
