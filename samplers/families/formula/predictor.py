"""A formula's right side as statements: the linear predictor, which is the sum of its components."""

from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, total
from drawbridge.samplers.families.formula.component import Component, Setting
from drawbridge.samplers.families.formula.factors import short_name
from drawbridge.samplers.families.formula.fixed import FixedEffects
from drawbridge.samplers.families.formula.frame import Side
from drawbridge.samplers.families.formula.groups import GroupEffects
from drawbridge.samplers.families.formula.smooths import smooths_of
from drawbridge.samplers.families.messages import doubtful_labels, listed
from drawbridge.samplers.language.source import Fault

LINEAR = Symbol("linear_predictor")


class Predictor:
    def __init__(self, side: Side, weights: Floats, cutpoints: int = 0) -> None:
        """`weights` are frequencies, or survey weights with a mean of 1. See `FixedEffects` for `cutpoints`."""
        self.side, terms = side, side.terms
        if cutpoints:
            terms.intercept = True
        with side.blamed():
            self._offsets = list(dict.fromkeys(terms.offsets))
            self.offset = sum(map(side.reader.numbers, self._offsets), np.zeros(len(weights)))
            self.smooths = list(smooths_of(side, weights))
            self.fixed = FixedEffects(side, weights, cutpoints)
            self.groups = [GroupEffects(side, position) for position in range(len(terms.groups))]
            self.groups.sort(key=lambda group: len(group.groups.levels))
            if not (terms.has_intercept or self.fixed.design.width or self.groups or self.smooths):
                raise Fault("it has no term to estimate")
        self.geometry = self.fixed.geometry

    def declare(self, setting: Setting, listed_next: Sequence[str] = ()) -> Symbol:
        """The summary lists `listed_next` after the coefficients."""
        template, self.setting = setting.template, setting
        with self.side.blamed():
            self._check(setting)
            terms = self.fixed.declare(setting) + self._declare_offset(setting)
            template.listing += listed_next
            varying: list[Component] = [*self.groups, *self.smooths]
            terms += [term for component in varying for term in component.declare(setting)]
        symbol = setting.symbol(LINEAR.name) if setting.prefix else LINEAR
        template.hidden.add(symbol.name)
        template.assign(symbol, total(terms))
        return symbol

    def _declare_offset(self, setting: Setting) -> list[Snippet]:
        if not self._offsets:
            return []
        # Release 0.1.0 counted a repeated offset twice. Another name keeps its fits from passing for this model.
        name = "offset" if len(self._offsets) == len(self.side.terms.offsets) else "offset.once"
        offset = setting.template.data(setting.symbol(name), self.offset)
        setting.template.inputs.append(self.side.total(offset, [factor.expression for factor in self._offsets]))
        return [offset]

    def _check(self, setting: Setting) -> None:
        template, design, rows = setting.template, self.fixed.design, setting.weights.sum().round()
        has_own_prior = template.has_prior(f"{setting.prefix}coefficients")
        if (names := design.block_names(self.geometry.collinear)) and not (has_own_prior and design.width >= rows):
            message = (
                f"The columns of {listed(names)} are constant, or are all but determined by other columns, so the data "
                "say little or nothing about those coefficients one by one. Predictions for similar rows are "
                "unaffected. Drop a redundant column, or centre one that is in a power or an interaction: center(x)."
            )
            template.warn("collinear_columns", message)
        if names := design.without_columns:
            template.warn(
                "collinear_columns", f"Every row has the same level, so there is no effect of {listed(names)}."
            )
        for own in (design, *(group.design for group in self.groups)):
            for factor, levels in own.levels.items():
                if setting.has_noise and len(levels) == rows > 1 and not self.side.reader.is_logical(factor):
                    message = f"every row has its own level of '{short_name(factor)}', so its effects cannot be told"
                    raise Fault(f"{message} from noise. If it is an identifier, leave it out", factor.expression.start)
                template.notices += doubtful_labels(short_name(factor), levels)
        seen: set[tuple[str, str]] = set()
        for group in self.groups:
            if repeated := seen & (effects := {(group.name, effect) for effect in group.effect_names}):
                raise Fault(f"'{min(repeated)[1]}' varies by '{group.name}' twice. A slope alone is (0 + x | g)")
            seen |= effects
            count = len(group.groups.levels)
            if count == rows and setting.has_noise:
                raise Fault(f"every group of '{group.name}' has one row, so its effects cannot be told from noise")
            if count == 1:
                template.warn("collinear_columns", f"'{group.name}' has one group, so its spread comes from the prior.")
