"""A group term, such as `(1 + x | g)`: effects that vary by group around zero."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.families.formula.design import Design, term_name
from drawbridge.samplers.families.formula.factors import FactorReader
from drawbridge.samplers.families.formula.geometry import column_size
from drawbridge.samplers.families.formula.inputs import read_groups
from drawbridge.samplers.families.formula.terms import GroupTerm
from drawbridge.samplers.families.priors import POSITIVE, Range
from drawbridge.samplers.families.script import Symbol, figure, scale_of
from drawbridge.samplers.families.template import Template
from drawbridge.samplers.language.source import Fault

MAX_EFFECTS = 20
_FEW_GROUPS = 100
_FAR_FROM_ZERO = 10
"""A column's mean, in its standard deviations."""


class Base(NamedTuple):
    """What a group's effect is added to: a coefficient, or the totals of coarser groups."""

    symbol: Symbol
    owner: GroupEffects | None = None


@dataclass
class _Effect:
    """One value for each group, as the linear predictor uses it."""

    name: str
    values: Symbol
    sd: Symbol
    column: Symbol | None
    """What it multiplies. None for the intercept."""


class GroupEffects:
    def __init__(self, term: GroupTerm, reader: FactorReader) -> None:
        self.term, self.name = term, term_name(term.by)
        self.design, self._has_intercept = Design(term.effects, reader), term.effects.has_intercept
        self.matrix = self.design.matrix(reader)
        self.groups = read_groups(term.by, reader)
        self.effect_names = ["Intercept"] * self._has_intercept
        for block in self.design.blocks:
            self.effect_names += [f"{block.name}_{label}" for label in block.labels] if block.labels else [block.name]
        if not 0 < (count := len(self.effect_names)) <= MAX_EFFECTS:
            message = f"{count:,} effects vary by '{self.name}', and a group term takes 1 to {MAX_EFFECTS}"
            raise Fault(f"{message}. For many categories, write (1 | g:column)", term.by[0].expression.start)
        self._is_correlated = term.correlated and count > 1

    def declare(self, template: Template, bases: dict[str, Base], spread: float, is_coarse: bool) -> list[str]:
        """Returns its terms of the linear predictor. Coarser groups come first, and pass on their `bases`."""
        reported = [template.reported(f"{self.name}_{effect}") for effect in self.effect_names]
        sds = [template.reported(f"{symbol.name}_sd") for symbol in reported]
        self.by, self._cholesky = template.symbol(self.name), template.symbol(f"{self.name}_cholesky", hidden=True)
        template.listing += [sd.name for sd in sds]
        slopes = self.effect_names[self._has_intercept :]
        columns = [template.symbol(f"{self.name}.{name}") for name in slopes]
        self._effects = list(
            map(_Effect, self.effect_names, reported, sds, [None] * self._has_intercept + columns, strict=True)
        )
        self._centre(template, slopes)
        sizes = [column_size(column, self._has_intercept, is_coarse) for column in self.matrix.T]
        for effect, size in zip(self._effects, [1.0] * self._has_intercept + sizes, strict=True):
            template.parameter(effect.sd, f"exponential(scale={figure(spread / size)})", POSITIVE)
        self.slopes: dict[str, int | list[int]] = {symbol.name: at for at, symbol in enumerate(columns)}
        if self._is_correlated:
            self._declare_correlated(template, bases)
            self._report_correlated(template, reported[0], sds[0])
        for effect in () if self._is_correlated else self._effects:
            self._declare_effect(template, bases, effect, "", str(effect.sd))
        return [_times(f"{effect.values}[{self.by}]", effect.column) for effect in self._effects]

    def _centre(self, template: Template, slopes: list[str]) -> None:
        """At x = 0, far from the data, intercepts are wide and tied to slopes. Default priors are for the average x."""
        first, means = self._effects[0], self.matrix.mean(axis=0)
        sizes = np.array(list(map(scale_of, self.matrix.T)))
        if self._is_correlated and self._has_intercept and not template.has_prior(first.sd.name):
            self.means = np.array([float(figure(*each)) for each in zip(means, sizes, strict=True)])
            values, sd = (template.symbol(f"{each.name}.centred", hidden=True) for each in (first.values, first.sd))
            self._effects[0] = _Effect(first.name, values, sd, None)
            template.offer(first.sd.name)
            return
        self.means = np.zeros(len(slopes))
        for position in np.flatnonzero(np.abs(means) > _FAR_FROM_ZERO * sizes):
            message = (
                f"'{slopes[position]}' is far from 0, where this model pins the lines of '{self.name}' together, so "
                f"their slopes can hardly differ. Write center({slopes[position]}) in its place."
            )
            template.warn("uncentred_slope", message)

    def _declare_effect(self, template: Template, bases: dict[str, Base], effect: _Effect, mean: str, sd: str) -> None:
        """With few groups the data fix each one's total far better than its parts, so the total is what is sampled."""
        base = bases.get(effect.name)
        if base is None or len(self.groups.levels) > _FEW_GROUPS or not self._is_nested_in(base.owner):
            template.add(f"{effect.values}[{self.by}] ~ normal({mean or 0}, {sd})")
            return
        around = f"{base.symbol}[by({self.by}, {base.owner.by})]" if base.owner else str(base.symbol)
        total = template.symbol(f"{effect.values.name}.total", hidden=True)
        template.add(
            f"{total}[{self.by}] ~ normal({around}{mean and ' + '}{mean}, {sd})",
            f"{effect.values} = {total} - {around}",
        )
        bases[effect.name] = Base(total, self)

    def _is_nested_in(self, other: GroupEffects | None) -> bool:
        codes, levels = self.groups
        return other is None or len(np.unique(other.groups.codes * len(levels) + codes)) == len(levels)

    def _declare_correlated(self, template: Template, bases: dict[str, Base]) -> None:
        """Each effect given those before it, so that the sampler can centre each as far as its data demand."""
        count, factor = len(self._effects), self._cholesky
        template.parameter(factor, f"lkj_cholesky({count}, 2)", Range(shapes=((count, count),), only="lkj_cholesky"))
        standard: list[Symbol] = []
        for row, effect in enumerate(self._effects):
            explained = " + ".join(f"{factor}[{row}, {column}] * {each}" for column, each in enumerate(standard))
            own, residual = f"{factor}[{row}, {row}]", f"{effect.values} / {effect.sd}"
            if row:
                self._declare_effect(template, bases, effect, f"{effect.sd} * ({explained})", f"{effect.sd} * {own}")
                residual = f"({residual} - ({explained})) / {own}"
            else:
                self._declare_effect(template, bases, effect, "", str(effect.sd))
            if row < count - 1:
                standard.append(template.define(f"{effect.values.name}.standard", residual, hidden=True))

    def _report_correlated(self, template: Template, intercept: Symbol, intercept_sd: Symbol) -> None:
        first, *slopes = self._effects
        rows = [f"{self._cholesky}[{row}]" for row in range(len(self._effects))]
        if first.values != intercept:
            shifts = list(zip(map(repr, self.means.tolist()), slopes, rows[1:], strict=True))
            template.add(
                f"{intercept} = {first.values}" + "".join(f" - {by} * {each.values}" for by, each, _ in shifts)
            )
            loadings = f"{first.sd} * {rows[0]}" + "".join(f" - {by} * {each.sd} * {row}" for by, each, row in shifts)
            row = template.define(f"{intercept.name}.loadings", loadings, hidden=True)
            template.add(f"{intercept_sd} = sqrt({row} @ {row})")
            rows[0] = f"({row} / {intercept_sd})"
        for (a, row_a), (b, row_b) in combinations(zip(self.effect_names, rows, strict=True), 2):
            correlation = template.reported(f"{self.name}_{a}_{b}_cor")
            template.listing.append(correlation.name)
            template.add(f"{correlation} = {row_a} @ {row_b}")


def _times(effect: str, column: Symbol | None) -> str:
    return effect if column is None else f"{effect} * {column}"
