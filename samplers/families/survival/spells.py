"""The left side of a survival formula, in the forms of R's `Surv`."""

from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.factors import FactorReader
from drawbridge.samplers.families.formula.terms import named_arguments
from drawbridge.samplers.families.messages import find_column, listed, no_such_column, refuse
from drawbridge.samplers.families.rows import Mask
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call, Expression, Name, String

FORMS = "Write Surv(time, event) ~ ..., or Surv(time) ~ ... if no row is censored"
_USAGE = 'Surv(time, event), Surv(start, stop, event) or Surv(from, to, type="interval2")'
_ARGUMENTS = {"right": (1, 2), "left": (2,), "counting": (3,), "interval": (3,), "interval2": (2,)}
"""How many each type takes."""


@dataclass(frozen=True)
class Spells:
    """Each row was watched from `entries`, and had its event after `lows` and by `highs`, or at both if they agree."""

    entries: Floats
    lows: Floats
    highs: Floats
    """Infinite for a row that was still waiting."""

    @property
    def has_event(self) -> Mask:
        return np.isfinite(self.highs)

    @property
    def exits(self) -> Floats:
        """For rough estimates, an event is put in the middle of its interval."""
        return np.where(self.has_event, (self.lows + self.highs) / 2, self.lows)


class LeftSide:
    def __init__(self, left: Expression, table: Table, has_cens: bool) -> None:
        """`left` is what stands before any '|'. Raises `Fault`."""
        self._table = table
        self._kind = "plain"
        """A type of `Surv`, or `censored` for flags that mark the rows without an event, or `plain` for no flags."""
        self.parts = [left]
        """The time, and then whatever else is read."""
        if isinstance(left, Call) and left.function == "surv":
            self._read_call(left)
            if has_cens and len(self.parts) > 1:
                raise Fault("Surv(...) says which rows are censored, so leave out cens(...)", left.start)
        elif has_cens:
            self._kind = "right"
        elif name := find_column(table, "event") or find_column(table, "censored"):
            self._kind = "censored" if name.lower() == "censored" else "right"
            self.parts.append(Name(left.start, left.start, (), name))

    def _read_call(self, call: Call) -> None:
        given = named_arguments(call, ("time", "time2", "event", "type"), _USAGE)
        written, parts = given.get("type"), [given[name] for name in ("time", "time2", "event") if name in given]
        kind = written.text.lower() if isinstance(written, String) else "counting" if len(parts) == 3 else "right"
        if written and not (isinstance(written, String) and kind in _ARGUMENTS):
            raise Fault(f"type must be one of {listed(list(_ARGUMENTS))}, in quotes", written.start)
        if len(parts) not in _ARGUMENTS[kind]:
            raise Fault(f"the form is {_USAGE}", call.start)
        self._kind, self.parts = kind, [parts[1], parts[0], parts[2]] if kind == "counting" else parts
        if kind.startswith("interval"):
            self._close_ends(*map(self._column, parts[:2]))

    def _column(self, written: Expression) -> Column:
        if not isinstance(written, Name):
            raise Fault("the ends of an interval are the names of columns", written.start)
        name = find_column(self._table, written.name)
        return self._table[name] if name else refuse(self._table.pointer, no_such_column(self._table, written.name))

    def _close_ends(self, low: Column, high: Column) -> None:
        """A null is an open end here, so it is filled in, or its row would be left out. A row with two still is."""
        lows, highs = (np.asarray(each.numbers.value).ravel() for each in (low, high))
        if len(lows) != len(highs):
            refuse(high.pointer(()), f"'{high.name}' has {len(highs):,} rows, but '{low.name}' has {len(lows):,}.")
        self._is_open = np.isnan(highs) | (highs == np.inf)
        lows = np.where((np.isnan(lows) | (lows == -np.inf)) & ~self._is_open, 0, lows)
        self._table.add(Column(low.name, lows, low.pointer))
        self._table.add(Column(high.name, np.where(self._is_open, lows, highs), high.pointer))

    def spells(self, reader: FactorReader, name: str, times: Floats, sides: Floats) -> Spells:
        """`sides` are those of any cens(...): 1 for a row censored on the right, and -1 on the left."""
        rows, entries, ends = reader.rows, np.zeros(len(times)), np.full(len(times), np.inf)
        if self._kind.startswith("interval"):
            ends = np.where(self._is_open[rows.positions], np.inf, reader.argument(self.parts[1]))
        if self._kind == "interval":
            codes = reader.argument(self.parts[2])
            demand = "be 0 (right censored), 1 (an event), 2 (left censored) or 3 (in the interval)"
            rows.require(np.isin(codes, range(4)), reader.text(self.parts[2]), codes, demand)
            sides, ends = np.select([codes == 1, codes == 2], [0, -1], 1), np.where(codes == 3, ends, np.inf)
        elif self._kind == "interval2":
            sides = np.ones(len(times))
        elif len(self.parts) > 1:
            flags = reader.truths(self.parts[-1], "Compare it with the value for an event: Surv(time, status == 2).")
            sides = flags if self._kind == "censored" else flags - 1 if self._kind == "left" else 1 - flags
        if self._kind == "counting":
            entries, entry_name = reader.argument(self.parts[1]), reader.text(self.parts[1])
            rows.require(entries >= 0, entry_name, entries, "be 0 or more")
            rows.require(times > entries, name, times, f"be above '{entry_name}'", "Drop a row that takes no time.")
        spells = Spells(entries, np.where(sides < 0, 0, times), np.where(sides > 0, ends, times))
        advice = "Record an event within the first unit of time as half a unit."
        rows.require((times >= 0) & (spells.highs > 0), name, times, "be above 0", advice)
        rows.require(spells.highs >= times, name, times, "be at most the end of its interval")
        if not spells.exits.any():
            refuse(self._table.pointer, f"Every '{name}' is 0, so nothing was observed.")
        return spells

    @property
    def says_nothing_of_censoring(self) -> bool:
        return self._kind == "plain"
