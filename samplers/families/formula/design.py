"""Terms to the columns of a design matrix, with treatment contrasts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.factors import FactorReader, Numeric, short_name
from drawbridge.samplers.families.formula.terms import Factor, Term, Terms
from drawbridge.samplers.families.rows import Categories, refuse
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.values import Labels

MAX_COLUMNS = 1000


def term_name(term: Term) -> str:
    return ":".join(map(short_name, term))


def joined(labels: Sequence[str]) -> str:
    """One label for a combination. Different combinations never share one."""
    if len(labels) == 1:
        return labels[0]
    return ":".join(label.replace("\\", "\\\\").replace(":", "\\:") for label in labels)


@dataclass(frozen=True)
class Block:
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
        values = {factor: reader.read(factor) for factor in self.factors}
        self.blocks: list[Block] = []
        self.without_columns: list[str] = []
        """Terms of a factor that has one level."""
        self.width = 0
        # As in R, a factor keeps its reference level unless the term without it is already there to stand for that.
        spanned: set[frozenset[Factor]] = {frozenset()} if terms.has_intercept else set()
        for term in terms.terms:
            categorical = [factor for factor in term if isinstance(values[factor], Categories)]
            contrasted = frozenset(factor for factor in categorical if frozenset(term) - {factor} in spanned)
            spanned |= {frozenset(term), *(frozenset(term) - {factor} for factor in categorical)}
            axes = [axis for each in term if (axis := _labels(values[each], each in contrasted)) is not None]
            count = math.prod(map(len, axes))
            _check_size(self.width + count, reader.rows.count, term)
            if count:
                labels = tuple(map(joined, product(*axes))) if axes else None
                columns = slice(self.width, self.width + count)
                self.blocks.append(Block(term, contrasted, labels, columns, len(categorical) == len(term)))
            else:
                self.without_columns.append(term_name(term))
            self.width += count
        self.references = {
            short_name(factor): value.levels[0]
            for factor, value in values.items()
            if isinstance(value, Categories) and any(factor in block.contrasted for block in self.blocks)
        }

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
        if not _fits(self.width, rows.count):
            detail = f"{rows.count:,} rows by {self.width:,} coefficients are past the limit of "
            refuse(rows.table.pointer, f"{detail}{limits.MAX_ARRAY_ELEMENTS:,} cells. Send fewer rows at a time.")
        values = {factor: reader.read(factor) for factor in self.factors}
        matrix = np.empty((rows.count, self.width), order="F")
        for block in self.blocks:
            if block.is_categorical and len(block.term) == 1:
                matrix[:, block.columns] = _columns(values[block.term[0]], bool(block.contrasted))
                continue
            columns = np.ones((rows.count, 1))
            with np.errstate(all="ignore"):
                for factor in block.term:
                    own = _columns(values[factor], factor in block.contrasted)
                    columns = (columns[:, :, None] * own[:, None, :]).reshape(rows.count, -1)
            sizes = np.abs(columns).max(axis=1)
            rows.require(sizes < 1e150, block.name, sizes, "be under 1e150 in size", "Use larger units.")
            matrix[:, block.columns] = columns
        return matrix


def _fits(width: int, rows: int) -> bool:
    return width <= MAX_COLUMNS and width * rows <= limits.MAX_ARRAY_ELEMENTS


def _check_size(width: int, rows: int, term: Term) -> None:
    if not _fits(width, rows):
        raise Fault(
            f"with '{term_name(term)}' there are {width:,} coefficients for {rows:,} rows, past the limit of "
            f"{MAX_COLUMNS:,} coefficients or {limits.MAX_ARRAY_ELEMENTS:,} cells. A column of many categories, such "
            "as an identifier, belongs in a group term: (1 | column)",
            term[0].expression.start,
        )


def _labels(value: Numeric | Categories, contrasted: bool) -> Labels | None:
    return value.labels if isinstance(value, Numeric) else value.levels[contrasted:]


def _columns(value: Numeric | Categories, contrasted: bool) -> Floats:
    if isinstance(value, Numeric):
        return value.columns
    return np.asarray(np.arange(contrasted, len(value.levels))[:, None] == value.codes, float).T
