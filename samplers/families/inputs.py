"""How a family's own columns are made from the user's. The same input reads the fit's rows and any later ones.

An input is plain data, and is stored with the fit. So a field that is added to one needs a default.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Symbol
from drawbridge.samplers.families.dates import seconds_since_1970
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.script import Script
from drawbridge.samplers.language.values import sort_labels

UNNAMED = "\0"
"""Starts the label of a group that new rows do not name."""


class Input:
    """Reads `columns` of the user's table, and writes the model's columns `symbols`."""

    kinds: ClassVar[dict[str, type[Input]]] = {}
    is_optional = False
    """Whether new rows may lack its columns. `write` then gives a default, or nothing."""
    is_predictor = True
    """Whether the fit says little about values of its columns beyond those that it saw."""
    is_grouping = False

    def __init_subclass__(cls) -> None:
        Input.kinds[cls.__name__] = cls

    @property
    def symbols(self) -> list[str]:
        raise NotImplementedError

    @property
    def columns(self) -> list[str]:
        raise NotImplementedError

    def write(self, script: Script, rows: Rows) -> None:
        raise NotImplementedError


@dataclass
class _Single(Input):
    symbol: str
    column: str | None

    @property
    def symbols(self) -> list[str]:
        return [self.symbol]

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.column else []


@dataclass
class Amount(_Single):
    """The size of a row, which is 1 if it is not given, or its known error."""

    rule: Literal["trials", "exposure", "sd", "variance"]
    is_predictor = False

    def __post_init__(self) -> None:
        self.is_optional = self.rule in ("trials", "exposure")

    def write(self, script: Script, rows: Rows) -> None:
        name = self.column if self.column in rows else None
        values = rows.trials(name) if self.rule == "trials" else rows.exposures(name)
        script.data(Symbol(self.symbol), np.sqrt(values) if self.rule == "variance" else values)


@dataclass
class Level(_Single):
    """One of the levels that the fit saw."""

    levels: list[str]
    is_predictor = False

    def write(self, script: Script, rows: Rows) -> None:
        name, levels = self.columns[0], tuple(self.levels)
        script.labels(Symbol(self.symbol), Categories(rows.recode(name, rows.categories(name), levels), levels))


@dataclass
class RowName(_Single):
    """The name of each row's own group. A row without one is named by its place in the fit, or else is a new group."""

    is_optional, is_predictor = True, False

    def write(self, script: Script, rows: Rows) -> None:
        if self.column in rows:
            codes, levels = rows.categories(self.columns[0])
            labels = [levels[code] for code in codes]
        else:
            labels = [f"{UNNAMED * rows.are_new}{position}" for position in rows.positions]
        listed = sort_labels(labels) if rows.are_new else tuple(labels)
        position = {label: code for code, label in enumerate(listed)}
        script.labels(Symbol(self.symbol), Categories(np.array([position[label] for label in labels]), listed))


@dataclass
class Dose(_Single):
    """A dose, and its logarithm."""

    @property
    def symbols(self) -> list[str]:
        return [self.symbol, f"log_{self.symbol}"]

    def write(self, script: Script, rows: Rows) -> None:
        doses = rows.numbers(self.columns[0])
        rows.require(doses >= 0, self.columns[0], doses, "be 0 or more", "Send the dose itself, and not its logarithm.")
        for symbol, values in zip(self.symbols, (doses, np.log(np.where(doses > 0, doses, 1))), strict=True):
            script.data(Symbol(symbol), values)


@dataclass
class Moment(_Single):
    """Each row's place among the fit's distinct `times`."""

    times: Floats
    are_dates: bool
    is_optional: bool = False
    """Without a column, the fit's rows go as they are listed, and new ones follow the last."""

    def _times(self, rows: Rows) -> Floats:
        if self.column not in rows:
            return np.asarray(rows.positions + rows.are_new * (self.times[-1] + 1), float)
        if rows.holds_text(name := self.columns[0]) != self.are_dates:
            rows.refuse_row(name, 0, f"'{name}' must hold {'dates' if self.are_dates else 'numbers'}, as in the fit.")
        return seconds_since_1970(rows, name) if self.are_dates else rows.numbers(name)

    def write(self, script: Script, rows: Rows) -> None:
        script.data(Symbol(self.symbol), np.searchsorted(self.times, self._times(rows), side="right") - 1)


@dataclass
class Elapsed(Moment):
    """Each row's time, from -0.5 at the fit's first to 0.5 at its last."""

    def write(self, script: Script, rows: Rows) -> None:
        script.data(Symbol(self.symbol), (self._times(rows) - self.times[0]) / np.ptp(self.times) - 0.5)


def input_from(kind: str, fields: dict[str, Any]) -> Input:
    return Input.kinds[kind](**fields)
