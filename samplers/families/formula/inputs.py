"""The inputs that a formula reads: design matrices, groups, smooths, and sums of expressions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.builder import Symbol
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.formula.design import Design, joined
from drawbridge.samplers.families.formula.factors import FactorReader
from drawbridge.samplers.families.formula.parser import blamed, parse_formula
from drawbridge.samplers.families.formula.splines import Spline
from drawbridge.samplers.families.formula.terms import Expander, SmoothTerm, Term, Terms, factor_of
from drawbridge.samplers.families.inputs import Input
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.script import Script
from drawbridge.samplers.language.syntax import Statement


@dataclass
class _OfFormula(Input):
    text: str
    others: list[str]
    """The columns that a dot stands for."""
    basis: dict[str, Any]
    """What the fit's rows settled, as `FactorReader` keeps it."""
    names: list[str]

    @property
    def columns(self) -> list[str]:
        return self.names

    @cached_property
    def _formula(self) -> Statement:
        return parse_formula(self.text)

    @cached_property
    def _terms(self) -> Terms:
        return Expander(self._formula, self.others).right_side()

    def write(self, script: Script, rows: Rows) -> None:
        with blamed(rows.table.pointer):
            self._write(script, FactorReader(self._formula, rows, self.basis))

    def _write(self, script: Script, reader: FactorReader) -> None:
        raise NotImplementedError


@dataclass
class DesignMatrix(_OfFormula):
    group: int | None
    """The position of the group term whose slopes these are. None stands for the fixed terms."""
    has_intercept: bool
    layout: list[Any]
    """Each block's name and labels, which the columns must have again."""
    means: list[float]
    centred: dict[str, int | list[int]]
    """For each symbol, its column or columns, less their means."""
    looked_up: dict[str, list[int]]
    """For each symbol, the run of indicator columns among which it gives the position, from 1."""

    @property
    def symbols(self) -> list[str]:
        return [*self.centred, *self.looked_up]

    def _write(self, script: Script, reader: FactorReader) -> None:
        terms = self._terms if self.group is None else self._terms.groups[self.group].effects
        terms.intercept = self.has_intercept
        design = Design(terms, reader)
        if design.layout != self.layout:
            raise InvalidJob(Problem("", "The formula now gives other columns than it did in this fit. Fit again."))
        matrix = design.matrix(reader)
        matrix -= self.means
        self.bind(script, matrix)

    def bind(self, script: Script, centred: Floats) -> None:
        """`centred` is the matrix less `means`."""
        for symbol, columns in self.looked_up.items():
            run, numbers = slice(columns[0], columns[-1] + 1), np.arange(1.0, len(columns) + 1)
            script.data(Symbol(symbol), np.rint(centred[:, run] @ numbers + np.dot(self.means[run], numbers)))
        for symbol, chosen in self.centred.items():
            is_whole = chosen == list(range(len(self.means)))
            script.data(Symbol(symbol), centred if is_whole else centred.T.take(chosen, axis=0).T)


def read_groups(by: Term, reader: FactorReader) -> Categories:
    first, *others = (reader.categories(factor.expression) for factor in by)
    codes, labels = first.codes, [[level] for level in first.levels]
    for other in others:
        count = len(other.levels)
        pairs, codes = np.unique(codes * count + other.codes, return_inverse=True)
        labels = [[*labels[pair // count], other.levels[pair % count]] for pair in pairs.tolist()]
    return Categories(codes, tuple(map(joined, labels)))


@dataclass
class GroupInput(_OfFormula):
    group: int
    symbol: str
    is_predictor, is_grouping = False, True

    @property
    def symbols(self) -> list[str]:
        return [self.symbol]

    def _write(self, script: Script, reader: FactorReader) -> None:
        script.labels(Symbol(self.symbol), read_groups(self._terms.groups[self.group].by, reader))


def smooth_multiplier(term: SmoothTerm, level: str | None, reader: FactorReader) -> Floats:
    """What a smooth is multiplied by in each row: 1, a number, or whether the row has this level."""
    if term.by is None:
        return np.ones(reader.rows.count)
    by = reader.read(term.by)
    if isinstance(by, Categories):
        return np.asarray(by.codes == by.levels.index(level), float)
    return reader.numbers(term.by)


@dataclass
class Stratum(_OfFormula):
    symbol: str
    levels: list[str] = field(default_factory=list)
    """Those of the rows that it first reads, which are the fit's."""
    is_predictor = False

    @property
    def symbols(self) -> list[str]:
        return [self.symbol]

    def _write(self, script: Script, reader: FactorReader) -> None:
        found = read_groups(tuple(self._terms.strata), reader)
        self.levels = self.levels or list(found.levels)
        name, levels = ":".join(factor.text for factor in self._terms.strata), tuple(self.levels)
        script.labels(Symbol(self.symbol), Categories(reader.rows.recode(name, found, levels), levels))


@dataclass
class SmoothColumns(_OfFormula):
    smooth: int
    level: str | None
    spline: dict[str, Any]
    """The fields of the fit's `Spline`."""
    symbol: str

    def __post_init__(self) -> None:
        self.is_predictor = not self.spline["is_cyclic"]

    @property
    def symbols(self) -> list[str]:
        return [self.symbol]

    def _write(self, script: Script, reader: FactorReader) -> None:
        term = self._terms.smooths[self.smooth]
        columns = Spline(**self.spline).columns(reader.numbers(term.x))
        script.data(Symbol(self.symbol), columns * smooth_multiplier(term, self.level, reader)[:, None])


@dataclass
class Total(_OfFormula):
    """The sum of some of the formula's expressions, such as its offsets."""

    symbol: str
    spans: list[list[int]]
    """Where each starts and ends in the text."""
    are_counts: bool = False
    is_optional: bool = False
    default: float | None = None
    is_predictor = False

    @property
    def symbols(self) -> list[str]:
        return [self.symbol]

    def _write(self, script: Script, reader: FactorReader) -> None:
        rows, formula = reader.rows, self._formula
        if not all(name in rows for name in self.names):
            if self.default is not None:
                script.data(Symbol(self.symbol), np.full(rows.count, self.default))
            return
        found = {(each.start, each.end): each for side in (formula.left, formula.right) for each in side.walk()}
        total = np.zeros(rows.count)
        for start, end in self.spans:
            factor = factor_of(formula, found[start, end])
            values = reader.numbers(factor)
            if self.are_counts:
                rows.require_counts(factor.text, values)
            total += values
        script.data(Symbol(self.symbol), total)
