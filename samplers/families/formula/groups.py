"""A group term, such as `(1 + x | g)`: effects that vary by group around zero."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from drawbridge.samplers.families.builder import Snippet, Symbol, call, total
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.formula.component import Base, Setting
from drawbridge.samplers.families.formula.design import Design, term_name
from drawbridge.samplers.families.formula.frame import Side
from drawbridge.samplers.families.formula.geometry import extent_of
from drawbridge.samplers.families.formula.inputs import DesignMatrix, GroupInput, read_groups
from drawbridge.samplers.families.priors import POSITIVE, Range
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Name

MAX_EFFECTS = 20
_FEW_GROUPS = 100
_CORRELATION_SHAPE = 0.5
"""Of the LKJ prior: for two effects, the arcsine law, under which the angle between them is uniform. Effects at the
average x are often strongly correlated, and a larger shape would pull that towards 0."""
_FAR_FROM_ZERO = 10
"""A column's mean, in its standard deviations."""


@dataclass
class _Effect:
    """One value for each group, as the linear predictor uses it."""

    name: str
    values: Symbol
    sd: Symbol
    column: Symbol | None
    """What it multiplies. None for the intercept."""


class GroupEffects:
    def __init__(self, side: Side, position: int) -> None:
        term, reader = side.terms.groups[position], side.reader
        self._position, self.term, self.name = position, term, term_name(term.by)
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

    def declare(self, setting: Setting) -> list[Snippet]:
        """Coarser groups come first, and pass on their totals in `setting.bases`."""
        template, scale = setting.template, setting.scale
        reported = [setting.reported(f"{self.name}_{effect}") for effect in self.effect_names]
        self.sds = sds = [template.reported(f"{symbol.name}_sd") for symbol in reported]
        self.by, self._cholesky = setting.symbol(self.name), setting.symbol(f"{self.name}_cholesky", hidden=True)
        template.listing += [sd.name for sd in sds]
        setting.about += [sd.name for sd in sds]
        slopes = self.effect_names[self._has_intercept :]
        columns = [setting.symbol(f"{self.name}.{name}") for name in slopes]
        self._effects = list(
            map(_Effect, self.effect_names, reported, sds, [None] * self._has_intercept + columns, strict=True)
        )
        self._centre(setting, slopes)
        spread = scale.spread if setting.side.terms.has_intercept else math.hypot(scale.centre, scale.spread)
        spread *= WIDTH if scale.is_coarse else 1  # A measurement's own spread bounds its groups'. A count's does not.
        sizes = [
            extent_of(
                each, setting.weights, mean_and_sd(each, setting.weights), self._has_intercept, scale.is_coarse
            ).size
            for each in self.matrix.T
        ]
        for effect, size in zip(self._effects, [1.0] * self._has_intercept + sizes, strict=True):
            template.parameter(effect.sd, f"exponential(scale={figure(spread / size)})", POSITIVE)
        if self._is_correlated:
            self._declare_correlated(setting)
            self._report_correlated(setting, reported[0], sds[0])
        for effect in () if self._is_correlated else self._effects:
            self._declare_effect(setting, effect, None, effect.sd)
        self._bind(setting, columns)
        return [each.values[self.by] * each.column if each.column else each.values[self.by] for each in self._effects]

    def _bind(self, setting: Setting, columns: list[Symbol]) -> None:
        template, side, design = setting.template, setting.side, self.design
        reading = side.reading(factor.expression for factor in self.term.by)
        template.inputs.append(GroupInput(*reading, self._position, self.by.name))
        template.labels(self.by, self.groups)
        reading = side.reading(factor.expression for factor in design.factors)
        slopes: dict[str, int | list[int]] = {symbol.name: at for at, symbol in enumerate(columns)}
        source = DesignMatrix(*reading, self._position, self._has_intercept, design.layout, self._means, slopes, {})
        template.inputs.append(source)
        source.bind(template, self.matrix - self._means)

    def _centre(self, setting: Setting, slopes: list[str]) -> None:
        """At x = 0, far from the data, intercepts are wide and tied to slopes. Default priors are for the average x."""
        template, first = setting.template, self._effects[0]
        moments = [mean_and_sd(column, setting.weights) for column in self.matrix.T]
        has_prior = template.has_prior(first.sd.name)
        if self._is_correlated and self._has_intercept and not has_prior:
            self._means = [float(figure(mean, sd or abs(mean) or 1)) for mean, sd in moments]
            values, sd = (template.symbol(f"{each.name}.centred", hidden=True) for each in (first.values, first.sd))
            self._effects[0] = _Effect(first.name, values, sd, None)
            template.offer(first.sd.name)
            return
        self._means = [0.0] * len(slopes)
        bare = {each.text: each.expression for each in self.design.factors if isinstance(each.expression, Name)}
        for name in (
            name for name, (mean, sd) in zip(slopes, moments, strict=True) if abs(mean) > _FAR_FROM_ZERO * sd > 0
        ):
            message = (
                f"'{name}' is far from 0, where this model pins the lines of '{self.name}' together, so their slopes "
                f"can hardly differ. Write center({name}) in its place"
            )
            if name in bare and not has_prior:
                raise Fault(f"{message}, or I({name}) if the lines do meet at 0", bare[name].start)
            template.warn("uncentred_slope", f"{message}.")

    def _declare_effect(self, setting: Setting, effect: _Effect, mean: Snippet | None, sd: Snippet) -> None:
        """With few groups the data fix each one's total far better than its parts, so the total is what is sampled."""
        template, base = setting.template, setting.bases.get(effect.name)
        if base is None or len(self.groups.levels) > _FEW_GROUPS or not self._is_nested_in(base.groups):
            template.distribute(effect.values[self.by], call.normal(mean or 0, sd))
            return
        around = base.symbol[call.by(self.by, base.by)] if base.by else base.symbol
        totals = template.symbol(f"{effect.values.name}.total", hidden=True)
        template.distribute(totals[self.by], call.normal(around + mean if mean else around, sd))
        template.assign(effect.values, totals - around)
        setting.bases[effect.name] = Base(totals, self.by, self.groups)

    def _is_nested_in(self, other: Categories | None) -> bool:
        codes, levels = self.groups
        return other is None or len(np.unique(other.codes * len(levels) + codes)) == len(levels)

    def _declare_correlated(self, setting: Setting) -> None:
        """Each effect given those before it, so that the sampler can centre each as far as its data demand."""
        template, count, factor = setting.template, len(self._effects), self._cholesky
        allowed = Range(shapes=((count, count),), only="lkj_cholesky")
        template.parameter(factor, f"lkj_cholesky({count}, {_CORRELATION_SHAPE})", allowed)
        standard: list[Symbol] = []
        for row, effect in enumerate(self._effects):
            explained = total(factor[row, column] * each for column, each in enumerate(standard))
            own, residual = factor[row, row], effect.values / effect.sd
            if row:
                self._declare_effect(setting, effect, effect.sd * explained, effect.sd * own)
                residual = (residual - explained) / own
            else:
                self._declare_effect(setting, effect, None, effect.sd)
            if row < count - 1:
                standard.append(template.define(f"{effect.values.name}.standard", residual, hidden=True))

    def _report_correlated(self, setting: Setting, intercept: Symbol, intercept_sd: Symbol) -> None:
        template, (first, *slopes) = setting.template, self._effects
        rows = [self._cholesky[row] for row in range(len(self._effects))]
        if first.values != intercept:
            values: Snippet = first.values
            loadings = first.sd * rows[0]
            for mean, slope, row in zip(self._means, slopes, rows[1:], strict=True):
                values, loadings = values - mean * slope.values, loadings - mean * slope.sd * row
            template.assign(intercept, values)
            row = template.define(f"{intercept.name}.loadings", loadings, hidden=True)
            template.assign(intercept_sd, call.sqrt(row @ row))
            rows[0] = row / intercept_sd
        for (a, row_a), (b, row_b) in combinations(zip(self.effect_names, rows, strict=True), 2):
            correlation = setting.reported(f"{self.name}_{a}_{b}_cor")
            template.listing.append(correlation.name)
            template.assign(correlation, row_a @ row_b)
