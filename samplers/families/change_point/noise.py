"""Each likelihood of a series: the priors of its levels, and how its values scatter around them.

By default a time carries over the share `autocorrelation` of the last one's distance from its level, and counts vary
more than independent events would. A prediction is for one row on its own, whatever came before it.
"""

import math
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.change_point.series import Series, Timeline, pooled
from drawbridge.samplers.families.priors import ANY, POSITIVE, SHARE, Range
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.scales import scale_of
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH, Template

AUTOCORRELATION, TREND = Symbol("autocorrelation"), Symbol("trend")
_SIGMA, _SHARED, _DISPERSION, _PRECISION = map(Symbol, ("sigma", "shared", "dispersion", "precision"))


class NoiseModel:
    """The normal likelihood, and what the others share with it."""

    size: ClassVar[str | None] = None
    """The role of the column that gives a row's size."""
    autocorrelation = ("normal(0, 0.5, lower=-1, upper=1)", Range(-1, 1))

    def __init__(self, template: Template, rows: Rows, timeline: Timeline, name: str, size_name: str | None) -> None:
        self.template, self.rows, self.timeline = template, rows, timeline
        self.values, sizes = self.read(name, size_name)
        self.series = pooled(timeline, self.values, sizes, rows.frequencies)
        self.repeats = rows.frequencies.sum() > len(timeline.times)

    def read(self, name: str, size_name: str | None) -> tuple[Floats, Floats]:
        """Each row's outcome and size."""
        return self.rows.numbers(name), np.ones(self.rows.count)

    def declare_levels(self, has_trend: bool) -> None:
        """A level may rest on the last few points, so its prior reaches them however long the series is."""
        scale = scale_of(self.values, self.rows.frequencies)
        width = WIDTH * (float(np.ptp(self.values)) / 2 or scale)
        self.template.noise("sigma", scale, self.is_exact(has_trend))
        self._declare(f"normal({figure(self.series.mean, scale)}, {figure(width)})", ANY, has_trend * 2 * width)

    def _declare(self, prior: str, allowed: Range, trend_width: float) -> None:
        self.template.parameter("before", prior, allowed)
        self.template.parameter("after", prior, allowed)
        if trend_width:
            self.template.parameter(TREND, f"normal(0, {figure(trend_width)})")

    def _within(self) -> Floats:
        """Each row's distance from the mean of its time, in units of the series' spread."""
        distances = (self.values - self.series.means[self.timeline.positions]) / scale_of(self.values)
        return np.where(np.abs(distances) < 1e-9, 0, distances)

    def is_exact(self, has_trend: bool) -> bool:
        slopes = np.diff(self.series.means) / np.diff(self.series.elapsed) / scale_of(self.values)
        jumps = np.count_nonzero(np.abs(slopes - has_trend * np.median(slopes)) > 1e-8)
        return bool(jumps < 2 and not self._within().any())

    def trended(self, level: Snippet, elapsed: Snippet) -> Snippet:
        return level + TREND * elapsed

    def independent(self, level: Snippet, size: Snippet) -> Snippet:
        return call.normal(level, _SIGMA)

    def outcomes(self, series: Series) -> Floats:
        """What is observed of each time."""
        return series.means

    def correlated(
        self, level: Snippet, last_level: Snippet, last: Snippet, carried: Snippet, size: Snippet
    ) -> Snippet:
        """A time's distribution, given the last one's mean. It declares the parameters that it adds."""
        sd: Snippet = _SIGMA * call.sqrt(1 - carried**2)
        if (within := self._within()).any():  # Rows of one time share part of their noise, which no mean averages out.
            self.template.parameter(_SHARED, "beta(1, 1)", SHARE)
            degrees = float(self.rows.frequencies.sum() - len(self.series.sizes))
            variance = within**2 @ self.rows.frequencies / degrees * scale_of(self.values) ** 2
            spread = call.gamma(degrees / 2, scale=2 / degrees * (1 - _SHARED) * _SIGMA**2)
            observed = self.template.data("variance.within_times", variance)
            self.template.distribute(observed, spread)
            self.template.unchecked[observed.name] = "it is one number, which has a parameter to itself"
            sd *= call.sqrt(_SHARED + (1 - _SHARED) / size)
        return call.normal(level + carried * (last - last_level), sd)

    def marginal(self, level: Snippet, size: Snippet) -> Snippet:
        """One row's distribution under `correlated`, with the variance of its long run."""
        return call.normal(level, _SIGMA)


class _Counts(NoiseModel):
    size = "exposure"
    autocorrelation = ("beta(1, 2)", SHARE)  # A negative share could take a mean below 0.

    def read(self, name: str, size_name: str | None) -> tuple[Floats, Floats]:
        return self.rows.events(name), self.rows.exposures(size_name)

    def is_exact(self, has_trend: bool) -> bool:
        return False

    def declare_levels(self, has_trend: bool) -> None:
        centre = math.log((self.series.totals.sum() + 0.5) / self.series.sizes.sum())
        logs = np.log(self.series.means[self.series.totals > 0])
        width = max(WIDTH, float(np.abs(logs - centre).max(initial=0)))
        self._declare(f"lognormal({figure(centre, 1)}, {figure(width)})", POSITIVE, has_trend * 2 * width)

    def trended(self, level: Snippet, elapsed: Snippet) -> Snippet:
        return level * call.exp(TREND * elapsed)

    def independent(self, level: Snippet, size: Snippet) -> Snippet:
        return call.poisson(size * level)

    def outcomes(self, series: Series) -> Floats:
        return series.totals

    def _declare_spread(self, name: Symbol, largest: float) -> None:
        """Around the value at which the largest count varies twice as much as it would for independent events."""
        self.template.parameter(name, f"lognormal({figure(math.log(max(largest, 1)), 1)}, {WIDTH})", POSITIVE)

    def correlated(
        self, level: Snippet, last_level: Snippet, last: Snippet, carried: Snippet, size: Snippet
    ) -> Snippet:
        """What is carried over a fall shrinks with the level, which keeps the mean above 0."""
        self._declare_spread(_DISPERSION, self.series.totals.max())
        mean = level + carried * call.minimum(level / last_level, 1) * (last - last_level)
        return call.negative_binomial(size * mean, _DISPERSION)

    def marginal(self, level: Snippet, size: Snippet) -> Snippet:
        excess = (1 / _DISPERSION + AUTOCORRELATION**2 / (size * level)) / (1 - AUTOCORRELATION**2)
        return call.negative_binomial(size * level, 1 / excess)


class _Shares(_Counts):
    size = "trials"

    def read(self, name: str, size_name: str | None) -> tuple[Floats, Floats]:
        return self.rows.successes(name, size_name)

    def declare_levels(self, has_trend: bool) -> None:
        self._declare("beta(0.5, 0.5)", SHARE, has_trend * 2 * WIDTH)

    def trended(self, level: Snippet, elapsed: Snippet) -> Snippet:
        return call.inv_logit(call.logit(level) + TREND * elapsed)

    def independent(self, level: Snippet, size: Snippet) -> Snippet:
        return call.binomial(size, level)

    def correlated(
        self, level: Snippet, last_level: Snippet, last: Snippet, carried: Snippet, size: Snippet
    ) -> Snippet:
        shrunk = call.minimum(level / last_level, (1 - level) / (1 - last_level))
        share = self.template.define("series.share", level + carried * shrunk * (last - last_level), hidden=True)
        if self.series.sizes.max() <= 1:  # One trial cannot show extra spread.
            return self.independent(share, size)
        self._declare_spread(_PRECISION, self.series.sizes.max())
        return call.beta_binomial(size, _PRECISION * share, _PRECISION * (1 - share))

    def marginal(self, level: Snippet, size: Snippet) -> Snippet:
        if self.series.sizes.max() <= 1:
            return self.independent(level, size)
        carried = AUTOCORRELATION**2 / call.maximum(size - 1, 1)
        precision = call.maximum((1 - AUTOCORRELATION**2) / (1 / (1 + _PRECISION) + carried) - 1, 0.01)
        return call.beta_binomial(size, precision * level, precision * (1 - level))


NOISES = {"normal": NoiseModel, "poisson": _Counts, "binomial": _Shares}
