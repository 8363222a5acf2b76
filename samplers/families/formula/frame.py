"""A model's formulas, and the rows that they all read: R's model frame."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from drawbridge.samplers.errors import json_pointer
from drawbridge.samplers.families.builder import Symbol
from drawbridge.samplers.families.formula.ambiguity import refuse_ambiguous_columns
from drawbridge.samplers.families.formula.factors import FactorReader, columns_read, named_as_categories
from drawbridge.samplers.families.formula.inputs import Total
from drawbridge.samplers.families.formula.parser import POINTER, blamed, parse_formula
from drawbridge.samplers.families.formula.terms import Expander
from drawbridge.samplers.families.messages import find_column
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Expression, Name, Statement, names_in

_R_ROW_NAMES = "_row"
"""The column that jsonlite adds to a data frame with row names. A dot does not stand for it."""


class Side:
    """The right side of one formula."""

    reader: FactorReader

    def __init__(
        self, formula: Statement, table: Table, outcomes: Collection[str], pointer: str = POINTER, added: int = 0
    ) -> None:
        self.formula, self._table, self._pointer, self._added = formula, table, pointer, added
        taken = {_R_ROW_NAMES, *(find_column(table, name) for name in outcomes)}
        has_dot = "." in names_in(formula.right)
        self._others = [name for name in table if has_dot and name not in taken and table.is_array(name)]
        with self.blamed():
            self.terms = Expander(formula, self._others).right_side()
            self.expressions = [factor.expression for factor in self.terms.factors()]
            self.columns = self.columns_of(self.expressions)

    def blamed(self) -> AbstractContextManager[None]:
        return blamed(self._pointer, self._added)

    def columns_of(self, expressions: Iterable[Expression]) -> list[str]:
        return columns_read(expressions, self._table)

    def reading(self, expressions: Iterable[Expression]) -> tuple[str, list[str], dict[str, Any], list[str]]:
        """The fields that every input of a formula starts with."""
        return self.formula.place.text, self._others, self.reader.basis, self.columns_of(expressions)

    def total(self, symbol: Symbol, parts: Sequence[Expression], **options: Any) -> Total:
        return Total(*self.reading(parts), symbol.name, [[each.start, each.end] for each in parts], **options)


class Frame:
    def __init__(
        self,
        formula: Statement,
        left: Sequence[Expression],
        table: Table,
        categorical: Collection[str] = (),
        formulas: Mapping[str, str] | None = None,
    ) -> None:
        """`left` is the outcome, and then whatever else is read from the same rows. Raises `Fault`."""
        outcomes = columns_read(left, table)
        if not columns_read(left[:1], table):
            raise Fault("the outcome, before '~', must be made from a column", formula.left.start)
        self.main = Side(formula, table, outcomes)
        self.further = {name: _further(name, text, table, outcomes) for name, text in (formulas or {}).items()}
        """The formulas of the likelihood's own parameters."""
        sides = [self.main, *self.further.values()]
        self.columns = [name for side in sides for name in side.columns]
        groupings = (factor.expression for side in sides for group in side.terms.groups for factor in group.by)
        strata = (factor.expression for factor in self.main.terms.strata)
        labels = {*categorical, *(each.name for each in (*groupings, *strata) if isinstance(each, Name))}
        labels |= named_as_categories([*left, *(each for side in sides for each in side.expressions)])
        self.rows = Rows(table, [*outcomes, *self.columns], labels)
        outcome = formula.text_of(left[0]).strip("`")
        for side in sides:
            side.reader = FactorReader(side.formula, self.rows, {})
            with side.blamed():
                for factor in (each for term in side.terms.terms for each in term if each.text == outcome):
                    message = f"'{outcome}' is the outcome, so it cannot also be a predictor"
                    raise Fault(message, factor.expression.start)
                refuse_ambiguous_columns(side.terms, self.rows)


def _further(name: str, text: str, table: Table, outcomes: Collection[str]) -> Side:
    """It may be written as `~ x`, `x` or `sigma ~ x`."""
    left, tilde, _ = text.partition("~")
    pointer = json_pointer("target", "params", "formulas", name)
    added = f"{name} ~" if not tilde else "" if left.strip() else name
    with blamed(pointer, len(added)):
        if tilde and left.strip() not in ("", name):
            raise Fault(f"it is that of '{name}', so it starts with '~', as in ~ x")
        return Side(parse_formula(added + text), table, outcomes, pointer, len(added))
