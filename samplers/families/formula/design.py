"""Terms to the columns of a design matrix, with treatment contrasts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.formula.bases import Numeric
from drawbridge.samplers.families.formula.factors import FactorReader, short_name
from drawbridge.samplers.families.formula.terms import Factor, Term, Terms
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.rows import Mask
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.values import Labels

MAX_COLUMNS = 1000
_FACTORS_HELD = 3
"""Neighbouring interactions share their factors."""


def term_name(term: Term) -> str:
    return ":".join(map(short_name, term))


def joined(labels: Sequence[str]) -> str:
    """One label for a combination. Different combinations never share one."""
    if len(labels) == 1:
        return labels[0]
    return ":".join(label.replace("\\", "\\\\").replace(":", "\\:") for label in labels)


@dataclass(frozen=True)
class ColumnBlock:
    """One term's columns."""

    term: Term
    contrasted: frozenset[Factor]
    """The categorical factors whose reference level has no column."""
    labels: Labels | None
    """None for one column of numbers."""
    columns: slice
    is_categorical: bool
    """Whether all its factors are, so that a row has at most a single 1."""

    @property
    def name(self) -> str:
        return term_name(self.term)


class Design:
    """The columns that some terms take, settled on the fit's rows."""

    def __init__(self, terms: Terms, reader: FactorReader) -> None:
        self.factors = list(dict.fromkeys(factor for term in terms.terms for factor in term))
        self.levels: dict[Factor, Labels] = {}
        """Of each categorical factor, with the reference first."""
        labels_of = {factor: self._labels(factor, reader.read(factor)) for factor in self.factors}
        self.blocks: list[ColumnBlock] = []
        self.without_columns: list[str] = []
        """Terms of a factor that has one level."""
        self.width = 0
        logical = set(filter(reader.is_logical, self.factors))
        categorical = [factor for factor in terms.order if factor in self.levels]
        for term, contrasted in zip(terms.terms, _contrasted(terms, categorical), strict=True):
            unlabelled = contrasted & logical  # The one column for `true` goes by the factor's own name.
            labelled = (each for each in term if each not in unlabelled)
            axes = [axis[each in contrasted :] for each in labelled if (axis := labels_of[each]) is not None]
            count = math.prod(map(len, axes))
            _check_size(self.width + count, reader.rows.count, term)
            if count:
                labels = tuple(map(joined, product(*axes))) if axes else None
                columns = slice(self.width, self.width + count)
                is_categorical = all(each in categorical and each not in logical for each in term)
                self.blocks.append(ColumnBlock(term, contrasted, labels, columns, is_categorical))
            else:
                self.without_columns.append(term_name(term))
            self.width += count

    def _labels(self, factor: Factor, value: Numeric | Categories) -> Labels | None:
        """Only these are kept, since all the factors' values would be as large as the matrix."""
        if isinstance(value, Numeric):
            return value.labels
        self.levels[factor] = value.levels
        return value.levels

    @property
    def layout(self) -> list[list[str]]:
        """Each block's name, followed by its labels."""
        return [[block.name, *(block.labels or ())] for block in self.blocks]

    def block_names(self, columns: Sequence[int]) -> list[str]:
        """The terms that own these columns."""
        return [
            block.name for block in self.blocks if any(block.columns.start <= at < block.columns.stop for at in columns)
        ]

    def matrix(self, reader: FactorReader) -> Floats:
        """Shaped (row, column)."""
        rows = reader.rows
        if not fits(self.width, rows.count):
            detail = f"{rows.count:,} rows by {self.width:,} coefficients are past the limit of "
            refuse(rows.table.pointer, f"{detail}{limits.MAX_DATA_ELEMENTS:,} cells. Send fewer rows at a time.")
        read = lru_cache(_FACTORS_HELD)(reader.read)
        matrix = np.empty((rows.count, self.width), order="F")
        for block in self.blocks:
            if block.is_categorical and len(block.term) == 1:
                matrix[:, block.columns] = _columns(read(block.term[0]), bool(block.contrasted))
                continue
            columns, *others = (_columns(read(factor), factor in block.contrasted) for factor in block.term)
            with np.errstate(all="ignore"):
                for own in others:
                    columns = (columns[:, :, None] * own[:, None, :]).reshape(rows.count, -1)
            sizes = np.abs(columns).max(axis=1)
            rows.require(sizes < 1e150, block.name, sizes, "be under 1e150 in size", "Use larger units.")
            matrix[:, block.columns] = columns
        return matrix


def _contrasted(terms: Terms, categorical: Sequence[Factor]) -> Iterator[frozenset[Factor]]:
    """For each term, by R's rule: the factors without which it is part of an earlier term, or is the intercept.

    With no intercept, the first factor of all keeps its reference level, unless a term stands for just that already.
    """
    earlier, lacks_intercept = [frozenset[Factor]()], not terms.has_intercept
    for term in map(frozenset, terms.terms):
        own = [each for each in categorical if each in term]
        found = {each for each in own if any(term - {each} <= other for other in earlier)}
        if own and lacks_intercept:
            lacks_intercept = False
            found -= set() if term - {own[0]} in earlier[1:] else {own[0]}
        earlier.append(term)
        yield frozenset(found)


def fits(width: int, rows: int) -> bool:
    return width <= MAX_COLUMNS and width * rows <= limits.MAX_DATA_ELEMENTS


def _check_size(width: int, rows: int, term: Term) -> None:
    if not fits(width, rows):
        raise Fault(
            f"with '{term_name(term)}' there are {width:,} coefficients for {rows:,} rows, past the limit of "
            f"{MAX_COLUMNS:,} coefficients or {limits.MAX_DATA_ELEMENTS:,} cells. A column of many categories, such "
            "as an identifier, belongs in a group term: (1 | column)",
            term[0].expression.start,
        )


def _columns(value: Numeric | Categories, contrasted: bool) -> Floats | Mask:
    if isinstance(value, Numeric):
        return value.columns
    return np.equal.outer(np.arange(contrasted, len(value.levels)), value.codes).T
