"""What can be said of a fitted linear predictor: contrasts that a reader can picture, as weights on coefficients."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.dates import SECONDS_A_DAY
from drawbridge.samplers.families.finding import Estimates, iso_date, number
from drawbridge.samplers.families.formula.design import ColumnBlock
from drawbridge.samplers.families.formula.factors import short_name
from drawbridge.samplers.families.formula.predictor import Predictor
from drawbridge.samplers.families.formula.terms import Factor
from drawbridge.samplers.language.syntax import Call, Name

_CURVE_SHARES = np.linspace(0.02, 0.98, 25)
"""The quantiles of x at which a curve is read. At its very ends it is least certain."""


@dataclass(frozen=True)
class Claim:
    kind: Literal["steps", "curve", "interaction"]
    """Steps are changes in the linear predictor, and a curve is its value at several places."""
    subject: str
    phrases: Sequence[str]
    """One for each contrast or place."""
    weights: Sequence[tuple[str, Sequence[str] | None, Floats]]
    """A variable, the labels of its elements, and a matrix from those to the contrasts."""
    position: int
    """In the formula."""

    def draws(self, fit: Estimates) -> Floats:
        """Shaped (draw, contrast)."""
        total = np.zeros(())
        for name, labels, matrix in self.weights:
            values = fit[name].reshape(-1, len(matrix))
            if labels:
                places = {label: place for place, label in enumerate(fit.labels(name))}
                values = values[:, [places[label] for label in labels]]
            total = total + values @ matrix
        return total


def claims_of(predictor: Predictor) -> list[Claim]:
    """In the formula's order. The predictor must be declared."""
    return sorted(_Claims(predictor).all(), key=lambda claim: claim.position)


class _Claims:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._side, self._fixed = predictor, predictor.side, predictor.fixed
        self._blocks, self._levels = self._fixed.design.blocks, self._fixed.design.levels
        self._names = {block: each.name for block, each in zip(self._blocks, self._fixed.coefficients, strict=True)}
        self._reads = {block: self._columns(block.term) for block in self._blocks}

    def _columns(self, factors: Sequence[Factor]) -> frozenset[str]:
        return frozenset(self._side.columns_of(factor.expression for factor in factors))

    def all(self) -> Iterator[Claim]:
        curved = [(each.term.x, each.term.factors, each.level, each.is_own) for each in self._predictor.smooths]
        curved = [each for each in curved if len(each[1]) == 1 or each[2] is not None]
        curved += [(x, (x,), None, np.ones(self._side.reader.rows.count, bool)) for x in self._curved_columns()]
        told = set[ColumnBlock]()
        for x, factors, level, rows in {(self._columns(each[1]), each[2]): each for each in curved[::-1]}.values():
            own, all_read = self._columns([x]), self._columns(factors)
            blocks = [block for block, reads in self._reads.items() if own <= reads <= all_read]
            told.update(blocks)
            yield self._curve(x, factors, level, np.flatnonzero(rows), blocks)
        yield from (claim for block in self._blocks if block not in told and (claim := self._steps(block)))

    def _curved_columns(self) -> Iterator[Factor]:
        """Those that enter alone in several numeric columns, as in `x + I(x^2)` or `ns(x, 3)`."""
        widths: dict[frozenset[str], int] = {}
        for block, reads in self._reads.items():
            if len(reads) == 1 and not any(each in self._levels for each in block.term):
                widths[reads] = widths.get(reads, 0) + len(block.labels or "1")
                written = block.term[0].expression
                x = written.children[0] if isinstance(written, Call) and block.labels else None
                x = x or next(each for each in written.walk() if getattr(each, "name", None) in reads)
                if widths[reads] > 1 and not self._side.reader.is_text(x):
                    yield Factor(self._side.formula.text_of(x).strip("`"), x)

    def _curve(
        self, x: Factor, factors: Sequence[Factor], level: str | None, rows: np.ndarray, blocks: Sequence[ColumnBlock]
    ) -> Claim:
        values = self._side.reader.numbers(x)[rows]
        distinct, first = np.unique(values, return_index=True)
        places = np.unique(np.searchsorted(distinct, np.quantile(values, _CURVE_SHARES, method="nearest")))
        rows, spread = rows[first[places]], float(np.ptp(distinct))
        weights = [
            (self._names[each], each.labels, self._fixed.matrix_rows(rows)[:, each.columns].T) for each in blocks
        ]
        for smooth in self._predictor.smooths:
            if self._columns([x]) <= self._columns(smooth.term.factors) <= self._columns(factors):
                weights.append((smooth.coefficients.name, None, smooth.matrix[rows].T))
        within = "" if level is None else f" where '{short_name(factors[1])}' is '{level}'"
        name, phrases = x.text, [number(each, spread) for each in distinct[places]]
        match x.expression:
            case Call(function="as.numeric", children=(Name() as dates,)) if self._side.reader.is_text(dates):
                name, phrases = dates.name, [iso_date(round(each * SECONDS_A_DAY)) for each in distinct[places]]
        return Claim("curve", f"'{name}'{within}{self._elsewhere(factors)}", phrases, weights, x.expression.start)

    def _elsewhere(self, factors: Sequence[Factor]) -> str:
        """Beside an interaction, a term's effect is that where the other factors are 0 or at their reference."""
        own = self._columns(factors)
        larger = (block.term for block, reads in self._reads.items() if own < reads)
        others = {short_name(each): each for term in larger for each in term if not self._columns([each]) <= own}
        values = (f"'{self._levels[each][0]}'" if each in self._levels else "0" for each in others.values())
        conditions = [f"'{name}' is {value}" for name, value in zip(others, values, strict=True)]
        return f" where {' and '.join(conditions)}" if conditions else ""

    def _steps(self, block: ColumnBlock) -> Claim | None:
        name, labels, where = f"'{block.name}'", block.labels or ("",), self._elsewhere(block.term)
        numeric = [each for each in block.term if each not in self._levels]
        matrix = np.eye(len(labels))
        kind: Literal["steps", "interaction"] = "steps"
        if len(block.term) == 1 and block.contrasted:
            reference = self._levels[block.term[0]][0]
            phrases = [f"{name} being '{label or 'true'}' rather than '{reference}'{where}" for label in labels]
        elif not numeric and not block.contrasted:
            matrix = matrix[:, 1:] - matrix[:, :1]
            phrases = [f"{name} being '{label}' rather than '{labels[0]}'{where}" for label in labels[1:]]
        elif len(numeric) == 1 and not block.contrasted and (len(block.term) > 1 or not block.labels):
            step = _step(float(self._fixed.sizes[block.columns].max()))
            by = ":".join(short_name(each) for each in block.term if each not in numeric)
            within = [f" where '{by}' is '{label}'" if by else where for label in labels]
            matrix, phrases = step * matrix, [f"{number(step)} more '{numeric[0].text}'{each}" for each in within]
        else:
            kind, phrases = "interaction", [f"'{block.name}[{label}]'" if label else name for label in labels]
        weights, position = [(self._names[block], block.labels, matrix)], max(f.expression.start for f in block.term)
        if not phrases:
            return None
        return Claim(kind, name, phrases, weights, position)


def _step(size: float) -> float:
    """One unit, unless that is tiny or huge beside the column's spread."""
    return 1.0 if 0.2 <= size < 100 else 10.0 ** math.floor(math.log10(size))
