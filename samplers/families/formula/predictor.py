"""A formula's right side as statements: coefficients with default priors, and the linear predictor that they make."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.ambiguity import refuse_ambiguous_columns
from drawbridge.samplers.families.formula.design import Block, Design
from drawbridge.samplers.families.formula.factors import (
    FactorReader,
    columns_read,
    named_as_categories,
    short_name,
)
from drawbridge.samplers.families.formula.fixed import FixedColumns
from drawbridge.samplers.families.formula.geometry import Geometry, column_size
from drawbridge.samplers.families.formula.groups import Base, GroupEffects
from drawbridge.samplers.families.formula.inputs import DesignMatrix, Grouping, Total
from drawbridge.samplers.families.formula.terms import Expander
from drawbridge.samplers.families.priors import Range
from drawbridge.samplers.families.rows import Rows, find_column, listed, look_alike
from drawbridge.samplers.families.script import Symbol, figure
from drawbridge.samplers.families.template import WIDTH, Template
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Expression, Name, Statement, names_in

LINEAR = "linear_predictor"
_R_ROW_NAMES = "_row"
"""The column that jsonlite adds to a data frame with row names. A dot does not stand for it."""


@dataclass(frozen=True)
class Scale:
    """Where the outcome lies on the linear predictor's scale, after offsets, and how widely."""

    centre: float
    spread: float
    is_coarse: bool = False
    """Whether the outcome is counts or categories, which may put no limit on a coefficient."""


class Predictor:
    def __init__(
        self, formula: Statement, outcomes: Sequence[Expression], table: Table, categorical: Collection[str] = ()
    ) -> None:
        """`outcomes` are what the family reads from the same rows. Raises `Fault`."""
        self._formula, outcome_columns = formula, columns_read(outcomes, table)
        if not columns_read(outcomes[:1], table):
            raise Fault("the outcome, before '~', must be made from a column", formula.left.start)
        taken = {_R_ROW_NAMES, *(find_column(table, name) for name in outcome_columns)}
        has_dot = "." in names_in(formula.right)
        self._others = [name for name in table if has_dot and name not in taken and table.is_array(name)]
        terms = Expander(formula, self._others).right_side()
        for factor in (factor for term in terms.terms for factor in term):
            if outcomes[0] is formula.left and factor.text == formula.text_of(formula.left).strip("`"):
                raise Fault(
                    f"'{factor.text}' is the outcome, so it cannot also be a predictor", factor.expression.start
                )
        self.terms, expressions = terms, [factor.expression for factor in terms.factors()]
        self.columns = columns_read(expressions, table)
        groupings = (factor.expression for group in terms.groups for factor in group.by)
        self._categorical = {*categorical, *(each.name for each in groupings if isinstance(each, Name))}
        self._categorical |= named_as_categories([*outcomes, *expressions])
        rows = Rows(table, [*outcome_columns, *self.columns], self._categorical)
        refuse_ambiguous_columns(terms, rows)
        self.reader = FactorReader(formula, rows, {})
        self.offset = sum(map(self.reader.numbers, terms.offsets), np.zeros(rows.count))
        self.coefficients: list[Symbol] = []

    def _reading(self, expressions: Iterable[Expression]) -> tuple[str, list[str], dict[str, Any], list[str]]:
        """The fields that every input of a formula starts with."""
        columns = columns_read(expressions, self.reader.rows.table)
        return self._formula.place.text, self._others, self.reader.basis, columns

    def total(self, symbol: Symbol, parts: Sequence[Expression], **options: Any) -> Total:
        return Total(*self._reading(parts), symbol.name, [[each.start, each.end] for each in parts], **options)

    def _design_input(self, design: Design, group: int | None, means: Floats, *symbols: Any) -> DesignMatrix:
        terms = self.terms if group is None else self.terms.groups[group].effects
        reading = self._reading(factor.expression for factor in design.factors)
        return DesignMatrix(*reading, group, terms.has_intercept, design.layout, means.tolist(), *symbols)

    def _bind(self, template: Template, fixed: FixedColumns, matrix: Floats) -> None:
        """The matrices of the fit's rows are at hand, so their inputs need not make them again."""
        made = [(self._design_input(self._design, None, self.geometry.means, fixed.centred, fixed.looked_up), matrix)]
        for group in self._groups:
            at = next(at for at, term in enumerate(self.terms.groups) if term is group.term)
            made.append((self._design_input(group.design, at, group.means, group.slopes, {}), group.matrix))
            reading = self._reading(factor.expression for factor in group.term.by)
            template.inputs.append(Grouping(*reading, at, group.by.name))
            template.labels(group.by, group.groups)
        for source, columns in made:
            template.inputs.append(source)
            source.bind(template, columns)

    def declare(self, template: Template, scale: Scale, cutpoints: int = 0) -> None:
        """Define `LINEAR`. An ordinal outcome has `cutpoints` in place of an intercept."""
        if cutpoints:
            self.terms.intercept = True
        has_intercept = self.terms.has_intercept
        self._design = design = Design(self.terms, self.reader)
        self._groups = [GroupEffects(term, self.reader) for term in self.terms.groups]
        self._groups.sort(key=lambda group: len(group.groups.levels))
        if not (has_intercept or design.width or self._groups):
            raise Fault("it has no term to estimate")
        matrix = design.matrix(self.reader)
        self.geometry = geometry = Geometry(matrix, has_intercept)

        # No least-squares coefficient exceeds the outcome's spread over that of its column's own, unshared part.
        spread = scale.spread if has_intercept else math.hypot(scale.centre, scale.spread)
        sizes = np.array([column_size(column, has_intercept, scale.is_coarse) for column in matrix.T])
        if names := design.block_names(np.flatnonzero(np.abs(np.log10(sizes) - math.log10(spread)) > 150).tolist()):
            raise Fault(f"the outcome and {listed(names)} differ in scale by over 1e150. Use other units")
        widths = WIDTH * spread * geometry.inflation / sizes
        self.coefficients = [template.reported(block.name) for block in design.blocks]
        vectors = [
            self._declare_block(template, block, symbol, widths[block.columns])
            for block, symbol in zip(design.blocks, self.coefficients, strict=True)
        ]
        fixed = FixedColumns(template, design.blocks, vectors, geometry.means)
        self._fixed_terms, shift = fixed.terms, fixed.shift if geometry.means.any() else ""
        self.average = "0"
        """The linear predictor of an average row in an average group, before offsets."""
        pairs = zip(design.blocks, self.coefficients, strict=True)
        bases = {block.name: Base(symbol) for block, symbol in pairs if block.labels is None}
        if cutpoints:
            self.cutpoints = _declare_cutpoints(template, cutpoints, scale, shift)
        elif has_intercept:
            bases["Intercept"] = Base(_declare_intercept(template, scale, shift))
            self.average = str(bases["Intercept"].symbol)
            self._fixed_terms.insert(0, self.average)
        if self.terms.offsets:
            offset = template.data("offset", self.offset)
            template.inputs.append(self.total(offset, [factor.expression for factor in self.terms.offsets]))
            self._fixed_terms.append(str(offset))
        leading = ["cutpoints"] if cutpoints else ["Intercept"] * has_intercept
        template.listing += [*leading, *(symbol.name for symbol in self.coefficients)]
        template.listing += sorted(template.fixed_names - {"Intercept", "cutpoints", LINEAR})
        self._check(template)
        varying = [term for group in self._groups for term in group.declare(template, bases, spread, scale.is_coarse)]
        self._bind(template, fixed, matrix)
        template.hidden.add(LINEAR)
        template.add(f"{LINEAR} = {' + '.join(self._fixed_terms + varying) or 0}")

    def _declare_block(self, template: Template, block: Block, symbol: Symbol, widths: Floats) -> str:
        """Returns its coefficients as they are stacked."""
        if block.labels is None:
            template.parameter(symbol, f"normal(0, {figure(widths[0])})")
            return str(symbol)
        references = [self._design.references[short_name(each)] for each in block.term if each in block.contrasted]
        name = f"{block.name} (reference level: {', '.join(references)})" if references else f"{block.name}.levels"
        levels = template.levels(name, block.labels)
        template.labelled_parameter(symbol, levels, "normal(0, {})", widths=widths)
        return f"{symbol}[{levels}]"

    def _check(self, template: Template) -> None:
        if names := self._design.block_names(self.geometry.collinear):
            message = (
                f"The columns of {listed(names)} are constant, or are all but determined by other columns, so the data "
                "say little or nothing about those coefficients one by one. Predictions for similar rows are "
                "unaffected. Drop a redundant column, or centre one that is in a power or an interaction: center(x)."
            )
            template.warn("collinear_columns", message)
        if names := self._design.without_columns:
            template.warn(
                "collinear_columns", f"Every row has the same level, so there is no effect of {listed(names)}."
            )
        has_noise = "sigma" in template.fixed_names and not template.has_prior("sigma")
        for factor in dict.fromkeys(
            each for design in (self._design, *(group.design for group in self._groups)) for each in design.factors
        ):
            levels = self.reader.levels(factor)
            if has_noise and len(levels or ()) == self.reader.rows.count > 1:
                message = f"every row has its own level of '{short_name(factor)}', so its effects cannot be told from "
                raise Fault(f"{message}noise. If it is an identifier, leave it out", factor.expression.start)
            if alike := look_alike(levels or ()):
                template.warn("doubtful_labels", f"'{short_name(factor)}' has the separate levels {listed(alike)}.")
        seen: set[tuple[str, str]] = set()
        for group in self._groups:
            if repeated := seen & (own := {(group.name, effect) for effect in group.effect_names}):
                raise Fault(f"'{min(repeated)[1]}' varies by '{group.name}' twice. A slope alone is (0 + x | g)")
            seen |= own
            count = len(group.groups.levels)
            if count == self.reader.rows.count and has_noise:
                raise Fault(f"every group of '{group.name}' has one row, so its effects cannot be told from noise")
            if count == 1:
                template.warn("collinear_columns", f"'{group.name}' has one group, so its spread comes from the prior.")


def _declare_intercept(template: Template, scale: Scale, shift: str) -> Symbol:
    """Returns the intercept at the columns' means. The default prior is for that, and the user's for `Intercept`."""
    default = f"normal({figure(scale.centre, scale.spread)}, {figure(WIDTH * scale.spread)})"
    return _declare_shifted(template, "Intercept", default, shift, Range())


def _declare_cutpoints(template: Template, count: int, scale: Scale, shift: str) -> Symbol:
    default = f"normal({figure(-scale.centre, 1)}, {figure(2 * WIDTH)}, ordered=true)"
    allowed = Range(shapes=((), (count,)), ordered=True)
    return _declare_shifted(template, "cutpoints", default, shift, allowed, count, "-+")


def _declare_shifted(
    template: Template, name: str, default: str, shift: str, allowed: Range, size: int | None = None, signs: str = "+-"
) -> Symbol:
    if not shift or template.has_prior(name):
        template.parameter(name, default, allowed, size)
        return template.define(f"{name}.centred", f"{name} {signs[0]} {shift}", hidden=True) if shift else Symbol(name)
    centred = template.symbol(f"{name}.centred", hidden=True)
    template.parameter(centred, default, allowed, size, key=name)
    template.add(f"{name} = {centred} {signs[1]} {shift}")
    return centred
