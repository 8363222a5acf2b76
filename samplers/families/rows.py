"""The user's table as a ready-made model reads it: a few columns, of one length, as numbers or as categories."""

import itertools
import re
from collections.abc import Collection
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.families.fields import Categories, Field, is_number
from drawbridge.samplers.families.messages import find_column, listed, no_such_column, refuse
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.values import Labels, number_text
from drawbridge.samplers.result import Notice

Mask = NDArray[np.bool_]

TRUTHS = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "success"), 1.0)
TRUTHS |= dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "failure"), 0.0)
_FORMATTED = re.compile(r"[-+(]?[$€£¥₹]? ?[-(]?\d[\d.,' \u00a0\u202f]* ?[%$€£]?[-)]?")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\d\s]{1,8}")
"""A number as a spreadsheet shows it. Its commas and points are ambiguous, and it is no category either."""
_FEW_CODES = 10
"""A column with more distinct numbers than this, and some text, is taken for numbers with a slip in them."""


def _share_a_unit(levels: Labels) -> bool:
    return all(map(_WITH_UNIT.fullmatch, levels)) and len({level.lstrip("+-0123456789., ") for level in levels}) == 1


class Rows:
    """The rows that have no null in the named columns, of which a fit's first is its outcome.

    New rows, for a prediction, may have no null at all. `count` is the number of rows, where it is known.
    """

    def __init__(
        self,
        table: Table,
        names: Collection[str],
        categorical: Collection[str] = (),
        are_new: bool = False,
        count: int | None = None,
    ) -> None:
        self.table, self.are_new, self._categorical = table, are_new, categorical
        self.notices: list[Notice] = []
        self._fields: dict[str, Field] = {}
        for name in names:
            found = find_column(table, name)
            self._fields[name] = Field(table[found]) if found else refuse(table.pointer, no_such_column(table, name))
        self._total = count or self._length()
        complete, with_nulls = np.ones(self._total, bool), list[str]()
        self.with_nulls = with_nulls
        for name, field in self._fields.items():
            numbers = None if name in categorical else field.numbers
            nulls = field.categories.codes < 0 if numbers is None else np.isnan(numbers)
            if nulls.any():
                if are_new:
                    row = int(nulls.argmax())
                    refuse(field.pointer(row), f"'{name}' is null at row {row}, so that row cannot be predicted.")
                complete &= ~nulls
                with_nulls.append(name)
        self.positions = np.flatnonzero(complete)
        """Where each row stands in the table."""
        self.count = len(self.positions)
        self.frequencies: Floats = np.ones(self.count)
        self.frequency_name: str | None = None
        if not self.count:
            cause = f"Every row has a null in {listed(with_nulls)}." if with_nulls else "The data has no rows."
            refuse(table.pointer, cause)
        if with_nulls:
            message = (
                f"{self._total - self.count:,} of {self._total:,} rows have a null in {listed(with_nulls)}, and were "
                f"left out; the first is row {complete.argmin()}. If they differ from the rest, fill them in."
            )
            self.notices.append(Notice("missing_data", message))

    def count_by(self, name: str) -> None:
        """Take a column for how many times each row occurred. Those that never did are left out."""
        counts = self.counts(name)
        if not counts.any():
            refuse(self.table.pointer, f"'{name}' is 0 in every row, so nothing was observed.")
        self.positions, self.frequencies = self.positions[counts > 0], counts[counts > 0]
        self.count, self.frequency_name = len(self.positions), name

    def _length(self) -> int:
        outcome = None if self.are_new else next(iter(self._fields), None)
        lengths = {name: each.length for name, each in self._fields.items() if not each.is_single or name == outcome}
        if not self._fields:
            return max((len(column.raw) for column in self.table.values() if column.is_array), default=1)
        for name, length in lengths.items():
            first = next(iter(lengths))
            if length != lengths[first]:
                detail = f"'{name}' has {length:,} rows, but '{first}' has {lengths[first]:,}."
                refuse(self._fields[name].column.pointer(()), detail)
        return next(iter(lengths.values()), 1)

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    @property
    def names(self) -> list[str]:
        """The columns that are read, as they were asked for."""
        return list(self._fields)

    @property
    def columns(self) -> list[str]:
        """Those that are read, as the table names them."""
        return [field.column.name for field in self._fields.values()]

    @property
    def unread(self) -> list[str]:
        """The table's other columns, apart from single values."""
        return [name for name in self.table if name not in self.columns and self.table.is_array(name)]

    @property
    def are_incomplete(self) -> bool:
        """Whether some of the table's rows were left out."""
        return self.count < self._total

    def categorical_names(self) -> list[str]:
        """The columns that were read as labels. In other rows they are labels too, even if all of them are "NA"."""
        return [name for name, field in self._fields.items() if name in self._categorical or field.numbers is None]

    def kept_column(self, name: str) -> Column:
        """Any column of the table, without the rows that were left out."""
        column = self.table[name]
        if self.count == self._total or not column.is_array or len(column.raw) != self._total:
            return column
        cells = column.cells if column.typed is None else column.typed
        kept = Column(name, cells[self.positions], lambda at: column.pointer((*self.positions[list(at[:1])], *at[1:])))
        kept.levels = column.levels
        return kept

    def _kept(self, values: NDArray[Any]) -> NDArray[Any]:
        whole = np.broadcast_to(values, self._total)
        return whole[self.positions] if self.are_incomplete else whole.copy()

    def refuse_row(self, name: str, row: int, detail: str) -> NoReturn:
        """`name` may be an expression of columns."""
        position = int(self.positions[row])
        refuse(self._fields[name].pointer(position) if name in self else self.table.pointer, detail)

    def require(self, holds: Mask, name: str, values: Floats, demand: str, advice: str = "") -> None:
        if not holds.all():
            row = int(holds.argmin())
            found = f"at row {self.positions[row]} it is {number_text(values[row])}"
            self.refuse_row(name, row, f"'{excerpt(name)}' must {demand}, but {found}. {advice}".strip())

    def require_counts(self, name: str, values: Floats, advice: str = "") -> None:
        whole = (values >= 0) & (values == np.floor(values)) & (values <= 2**53)
        self.require(whole, name, values, "be a whole number, 0 or more", advice)

    def holds_text(self, name: str) -> bool:
        """Whether it can only be categories. Numbers with a stray word among them are refused."""
        field = self._fields[name]
        if field.numbers is not None or field.column.levels:
            return field.numbers is None
        levels = field.categories.levels
        numeric = [level for level in levels if is_number(level)]
        many = len(numeric) > _FEW_CODES or not all(float(level).is_integer() for level in numeric)
        if (
            field.types & {int, float}
            or (many and 2 * len(numeric) > len(levels))
            or all(map(_FORMATTED.fullmatch, levels))
            or (len(levels) > _FEW_CODES and _share_a_unit(levels))
        ):
            self.numbers(name, f"If it holds categories, write factor({name}).")
        return True

    def is_quoted(self, name: str) -> bool:
        """Whether it holds numbers, some of which were sent as text."""
        return str in self._fields[name].types and self._fields[name].numbers is not None

    def quoted_codes(self, name: str) -> Labels:
        """Its levels if they are a few whole numbers that repeat, sent as text while other columns hold numbers."""
        field = self._fields[name]
        if str not in field.types or field.types & {int, float} or field.numbers is None:
            return ()
        levels = self.categories(name).levels
        are_codes = 1 < len(levels) <= min(_FEW_CODES, self.count / 2) and all(map(str.isdecimal, levels))
        has_numbers = any(other.types & {int, float} for other in self._fields.values())
        return levels if are_codes and has_numbers and levels != ("0", "1") else ()  # 0 and 1 read alike both ways.

    def numbers(self, name: str, advice: str = "") -> Floats:
        field = self._fields[name]
        try:
            values = self._kept(np.asarray(field.column.numbers.value).reshape(-1))
        except GraphError as fault:
            refuse(getattr(fault, "pointer", None) or field.pointer(0), f"{fault}. {advice}".strip())
        self.require(np.abs(values) < 1e150, name, values, "be finite, and under 1e150 in size")
        return values

    def counts(self, name: str) -> Floats:
        values = self.numbers(name)
        self.require_counts(name, values)
        return values

    def positives(self, name: str) -> Floats:
        values = self.numbers(name)
        self.require(values > 0, name, values, "be above 0")
        return values

    def trials(self, name: str | None) -> Floats:
        return np.ones(self.count) if name is None else self.counts(name)

    def exposures(self, name: str | None) -> Floats:
        return np.ones(self.count) if name is None else self.positives(name)

    def truths(self, name: str, advice: str) -> Floats:
        """1 and 0, from any way to write yes and no."""
        codes, levels = self._fields[name].categories
        codes = self._kept(codes)
        values = np.array([TRUTHS.get(level.lower(), np.nan) for level in levels])[codes]
        if np.isnan(values).any():
            row = int(np.isnan(values).argmax())
            found = f"at row {self.positions[row]} it is '{excerpt(levels[codes[row]])}'"
            self.refuse_row(name, row, f"'{name}' must be 0 or 1, true or false, or yes or no, but {found}. {advice}")
        self.require_zeros(name, values)
        return values

    def require_zeros(self, name: str, values: Floats) -> None:
        """A left join gives null to the rows in which nothing happened. Without them only the others would count."""
        if name in self.with_nulls and values.all():
            detail = (
                f"'{name}' has nulls and is never 0. If a null means that nothing happened, as after a left join, "
                "send 0 in its place. If it means unknown, drop those rows."
            )
            refuse(self.table.pointer, detail)

    def require_events(self, name: str, values: Floats, advice: str = "") -> None:
        """Counts of something that may not happen at all."""
        self.require_counts(name, values, advice)
        if values.min() == 1:  # Larger counts may well never be 0.
            self.require_zeros(name, values)

    def events(self, name: str) -> Floats:
        self.require_events(name, values := self.numbers(name))
        return values

    def successes(self, name: str, trials_name: str | None) -> tuple[Floats, Floats]:
        """With their trials. Without a column of those, each row is one."""
        trials = self.trials(trials_name)
        if trials_name is None:
            return self.truths(name, "For totals, also send the column 'trials'."), trials
        successes = self.events(name)
        self.require(successes <= trials, name, successes, f"be at most '{trials_name}'")
        return successes, trials

    def categories(self, name: str) -> Categories:
        """With the levels that these rows hold, sorted."""
        codes, levels = self._fields[name].categories
        codes = self._kept(codes)
        is_present = np.bincount(codes) > 0
        return Categories((np.cumsum(is_present) - 1)[codes], tuple(itertools.compress(levels, is_present)))

    def recode(self, name: str, found: Categories, levels: Labels, among: str = "The fit saw") -> Integers:
        """Each row's position in `levels`, which must hold them all."""
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([position.get(level, -1) for level in found.levels])[found.codes]
        if (codes < 0).any():
            row = int((codes < 0).argmax())
            level = found.levels[found.codes[row]]
            detail = f"'{excerpt(name)}' has the unknown level '{excerpt(level)}' at row {self.positions[row]}."
            self.refuse_row(name, row, f"{detail}{suggestion(level, levels)} {among} {listed(levels)}.")
        return codes
