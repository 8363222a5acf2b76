"""A smooth, such as `s(x, by=g)`: a curve whose wiggliness the data choose."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, call
from drawbridge.samplers.families.fields import Categories
from drawbridge.samplers.families.formula.component import Setting
from drawbridge.samplers.families.formula.design import fits
from drawbridge.samplers.families.formula.factors import short_name
from drawbridge.samplers.families.formula.frame import Side
from drawbridge.samplers.families.formula.geometry import root_mean_square
from drawbridge.samplers.families.formula.inputs import SmoothColumns, smooth_multiplier
from drawbridge.samplers.families.formula.splines import penalised_spline
from drawbridge.samplers.families.formula.terms import LEAST_KNOTS
from drawbridge.samplers.families.formula.wiggliness import rough_curve
from drawbridge.samplers.families.priors import POSITIVE
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.language.source import Fault

KNOTS = 20
"""Twice mgcv's default. The penalty makes spare knots harmless, and too few cannot follow the data."""
MAX_CURVES = 30
_WIDTH = 10
"""Of the prior on a curve's size, in the outcome's spreads. It is wide because each further wave costs steeply more:
three waves that fill the outcome's range need about this much."""


def smooths_of(side: Side, weights: Floats) -> Iterator[Smooth]:
    """One for each level of a `by` that is categorical."""
    width = 0
    for position, term in enumerate(side.terms.smooths):
        by = side.reader.read(term.by) if term.by else None
        levels = by.levels if isinstance(by, Categories) else (None,)
        width += len(levels) * (term.knots or KNOTS)
        if len(levels) > MAX_CURVES or not fits(width, len(weights)):
            message = (
                f"the smooths are past the limit of {MAX_CURVES} curves in one, or of the cells that a model holds"
            )
            raise Fault(f"{message}. Lower k, or write s(x) + (x | g)", term.x.expression.start)
        yield from (Smooth(side, position, level, weights) for level in levels)


class Smooth:
    def __init__(self, side: Side, position: int, level: str | None, weights: Floats) -> None:
        self.term, self.level, self._position = (term := side.terms.smooths[position]), level, position
        suffix = f":{short_name(term.by)}{'' if level is None else f'_{level}'}" if term.by else ""
        self.name = f"s({term.x.text}){suffix}"
        self.x, self._multiplier = side.reader.numbers(term.x), smooth_multiplier(term, level, side.reader)
        self.is_own = (self._multiplier != 0) & (weights > 0)
        """The rows that it applies to."""
        x = self.x[self.is_own]
        self._spline = penalised_spline(x, weights[self.is_own], self._knots(x), term.is_cyclic)
        self.matrix = self._spline.columns(self.x) * self._multiplier[:, None]

    def _knots(self, x: Floats) -> Floats:
        """At quantiles of the distinct values, as in mgcv."""
        term, distinct = self.term, np.unique(x)
        if term.is_cyclic and len(distinct):
            whole = np.unique(self.x)
            self.period = term.period or _period(whole)
            distinct = np.unique(np.r_[(distinct - whole[0]) % (self.period or 1), 0, self.period]) + whole[0]
        if len(distinct) < LEAST_KNOTS + term.is_cyclic:
            message = f"{self.name} needs at least {LEAST_KNOTS} distinct values. Write factor({term.x.text})"
            raise Fault(message, term.x.expression.start)
        count = min(max(term.knots or KNOTS, LEAST_KNOTS + term.is_cyclic), len(distinct))
        return np.quantile(distinct, np.linspace(0, 1, count))

    def declare(self, setting: Setting) -> list[Snippet]:
        template, sd = setting.template, setting.reported(f"{self.name}_sd")
        self.coefficients = setting.symbol(f"{self.name}.coefficients", hidden=True)
        width = _WIDTH * setting.scale.spread / root_mean_square(self._multiplier[self.is_own])
        template.parameter(sd, f"half_student_t(3, {figure(width)})", POSITIVE)
        template.distribute(self.coefficients[self.matrix.shape[1]], call.normal(0, sd))
        if setting.residuals is not None:
            rough = rough_curve(self.matrix, setting.residuals, setting.weights, width)
            setting.residuals = setting.residuals - self.matrix @ rough.coefficients
            if rough.has_rival and sd.name in template.default_priors:
                template.starts |= {sd.name: np.array(rough.sd), self.coefficients.name: rough.coefficients}
        columns = template.data(setting.symbol(f"{self.name}.basis"), self.matrix)
        reading = setting.side.reading(factor.expression for factor in self.term.factors)
        template.inputs.append(SmoothColumns(*reading, self._position, self.level, asdict(self._spline), columns.name))
        return [columns @ self.coefficients]


def _period(distinct: Floats) -> float:
    """The range. For whole numbers it is one step more, so that Sunday is followed by Monday and does not equal it."""
    steps = np.diff(distinct)
    is_counted = len(steps) and not (distinct % 1).any()
    return float(steps.sum() + (np.gcd.reduce(steps.astype(np.int64)) if is_counted else 0))
