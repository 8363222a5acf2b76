"""A group term, such as `(1 + x | g)`: effects that vary by group around zero."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from samplers.arrays import Floats
from samplers.language.source import Fault
from samplers.registry.models.formula.design import Design, joined, term_name
from samplers.registry.models.formula.factors import FactorReader
from samplers.registry.models.formula.geometry import column_size
from samplers.registry.models.formula.terms import GroupTerm
from samplers.registry.models.priors import POSITIVE, Range
from samplers.registry.models.rows import Categories
from samplers.registry.models.script import Script, Symbol, figure
from samplers.registry.models.template import Forecast, Template

MAX_EFFECTS = 20


@dataclass
class _Effect:
    """One value for each group, as it is sampled."""

    values: Symbol
    sd: Symbol
    column: Symbol | None
    """What it multiplies. None for the intercept."""


class GroupEffects:
    def __init__(self, term: GroupTerm, reader: FactorReader) -> None:
        self._term, self.name = term, term_name(term.by)
        self._design, self._has_intercept = Design(term.effects, reader), term.effects.has_intercept
        self.groups = self._read_groups(reader)
        self.effect_names = ["Intercept"] * self._has_intercept + [
            block.name if label is None else f"{block.name}_{label}"
            for block in self._design.blocks
            for label in block.labels or [None]
        ]
        if not 0 < len(self.effect_names) <= MAX_EFFECTS:
            message = f"{len(self.effect_names):,} effects vary by '{self.name}', and a group term takes 1 to "
            raise Fault(
                f"{message}{MAX_EFFECTS}. For many categories, write (1 | g:column)", term.by[0].expression.start
            )
        self._is_correlated = term.correlated and len(self.effect_names) > 1

    def _read_groups(self, reader: FactorReader) -> Categories:
        first, *others = (reader.categories(factor.expression) for factor in self._term.by)
        codes, labels = first.codes, [[level] for level in first.levels]
        for other in others:
            count = len(other.levels)
            pairs, codes = np.unique(codes * count + other.codes, return_inverse=True)
            labels = [[*labels[pair // count], other.levels[pair % count]] for pair in pairs.tolist()]
        return Categories(codes, tuple(map(joined, labels)))

    def declare(self, template: Template, reader: FactorReader, spread: float, is_coarse: bool) -> list[str]:
        """Returns its terms of the linear predictor."""
        reported = [template.reported(f"{self.name}_{effect}") for effect in self.effect_names]
        sds = [template.reported(f"{symbol.name}_sd") for symbol in reported]
        self._by, self._cholesky = template.symbol(self.name), template.symbol(f"{self.name}_cholesky", hidden=True)
        matrix = self._design.matrix(reader)
        sizes = [column_size(column, self._has_intercept, is_coarse) for column in matrix.T]
        columns = [template.symbol(f"{self.name}.{name}") for name in self.effect_names[self._has_intercept :]]
        self._effects = list(map(_Effect, reported, sds, [None] * self._has_intercept + columns))

        # At x = 0, far from the data, intercepts are wide and tied to the slopes. Default priors are for the average x.
        could_centre = self._is_correlated and self._has_intercept
        centres = could_centre and not any(template.has_prior(each.name) for each in (sds[0], self._cholesky))
        self._means = np.zeros(len(sizes))
        if centres:
            self._means = np.array([float(figure(*each)) for each in zip(matrix.mean(axis=0), sizes, strict=True)])
            values, sd = (template.symbol(f"{each.name}.centred", hidden=True) for each in (reported[0], sds[0]))
            self._effects[0] = _Effect(values, sd, None)
            template.offer(sds[0].name)
        reach = float(np.hypot(1, np.linalg.norm(matrix.mean(axis=0) / sizes))) if could_centre and not centres else 1
        for effect, size in zip(self._effects, [1 / reach] * self._has_intercept + sizes, strict=True):
            template.parameter(effect.sd, f"exponential(scale={figure(spread / size)})", POSITIVE)

        self._bind(template, self.groups, matrix)
        if self._is_correlated:
            self._declare_correlated(template)
            self._report_correlated(template, reported[0], sds[0])
        else:
            template.add(*(f"{each.values}[{self._by}] ~ normal(0, {each.sd})" for each in self._effects))
        return [_times(f"{effect.values}[{self._by}]", effect.column) for effect in self._effects]

    def _bind(self, script: Script, groups: Categories, matrix: Floats) -> None:
        script.labels(self._by, groups)
        for symbol, column in zip(
            filter(None, (each.column for each in self._effects)), (matrix - self._means).T, strict=True
        ):
            script.data(symbol, column)

    def _declare_correlated(self, template: Template) -> None:
        """Each effect given those before it, so that the sampler can centre each as far as its data demand."""
        count, factor = len(self._effects), self._cholesky
        template.parameter(factor, f"lkj_cholesky({count}, 2)", Range(shapes=((count, count),), only="lkj_cholesky"))
        standard: list[Symbol] = []
        for row, effect in enumerate(self._effects):
            explained = " + ".join(f"{factor}[{row}, {column}] * {each}" for column, each in enumerate(standard))
            own = f"{factor}[{row}, {row}]"
            prior = f"{effect.sd} * ({explained}), {effect.sd} * {own}" if row else f"0, {effect.sd}"
            template.add(f"{effect.values}[{self._by}] ~ normal({prior})")
            if row < count - 1:
                scaled = f"{effect.values} / {effect.sd}"
                residual = f"({scaled} - ({explained})) / {own}" if row else scaled
                standard.append(template.define(f"{effect.values.name}.standard", residual, hidden=True))

    def _report_correlated(self, template: Template, intercept: Symbol, intercept_sd: Symbol) -> None:
        first, *slopes = self._effects
        rows = [f"{self._cholesky}[{row}]" for row in range(len(self._effects))]
        if first.values != intercept:
            shifts = list(zip(map(repr, self._means.tolist()), slopes, rows[1:], strict=True))
            template.add(
                f"{intercept} = {first.values}" + "".join(f" - {by} * {each.values}" for by, each, _ in shifts)
            )
            loadings = f"{first.sd} * {rows[0]}" + "".join(f" - {by} * {each.sd} * {row}" for by, each, row in shifts)
            row = template.define(f"{intercept.name}.loadings", loadings, hidden=True)
            template.add(f"{intercept_sd} = sqrt({row} @ {row})")
            rows[0] = f"({row} / {intercept_sd})"
        for (a, row_a), (b, row_b) in combinations(zip(self.effect_names, rows, strict=True), 2):
            template.add(f"{template.reported(f'{self.name}_{a}_{b}_cor')} = {row_a} @ {row_b}")

    def forecast(self, forecast: Forecast, reader: FactorReader) -> list[str]:
        """Its terms for other rows. The rows of one unseen group share one fresh draw."""
        groups = self._read_groups(reader)
        self._bind(forecast, groups, self._design.matrix(reader))
        unseen = forecast.unseen_groups(self.name, groups.levels, self.groups.levels)
        if not unseen:
            return [_times(f"{effect.values}[{self._by}]", effect.column) for effect in self._effects]
        seen = forecast.levels(f"{self.name}.seen", self.groups.levels)
        positions = reader.rows.recode(self.name, groups, self.groups.levels + unseen)
        position = forecast.data(f"{self.name}.position", positions)
        noise = f"random(normal(zeros({len(unseen)}, {len(self._effects)}), 1))"
        mixing = f" @ transpose({self._cholesky})" if self._is_correlated else ""
        fresh = forecast.define(f"{self.name}.fresh", noise + mixing, hidden=True)
        return [
            _times(f"concat({effect.values}[{seen}], {effect.sd} * {fresh}[:, {at}])[{position}]", effect.column)
            for at, effect in enumerate(self._effects)
        ]


def _times(effect: str, column: Symbol | None) -> str:
    return effect if column is None else f"{effect} * {column}"
