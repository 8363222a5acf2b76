"""Accelerated failure time models: a coefficient is a change in the logarithm of every quantile of time."""

import math
from functools import cached_property
from typing import ClassVar

import numpy as np

from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.priors import POSITIVE
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.survival.lifetime import ROUNDED_TIMES, Lifetime
from drawbridge.samplers.language.source import Fault

_SHAPE, _SIGMA = Symbol("shape"), Symbol("sigma")
_LOG_SHAPES = np.arange(-3, 10, 0.25)
"""From times that span dozens of orders of magnitude, to those that differ in their fifth digit."""
_SHAPE_WIDTH = 1.5
"""Of the logarithm of `shape` or `sigma`. Predictors that explain 99% of the variance move it by 2.3."""


class Exponential(Lifetime):
    subject = "the typical time until the event"
    log_shapes: ClassVar = np.zeros(1)
    """Those that a Weibull distribution which stands in for this one may have."""

    @cached_property
    def _rough_fit(self) -> tuple[float, float]:
        """The log shape and log scale of a Weibull with no predictors, by its profile likelihood.

        Where nearly all rows are censored, the events' own times say little of either.
        """
        spells, offset = self.spells, self.predictor.offset
        with np.errstate(divide="ignore"):
            logs, entry_logs = np.log(spells.exits) - offset, np.log(spells.entries) - offset
        longest, events, shapes = logs.max(), max(self.events, 0.5), np.exp(self.log_shapes)
        logs, entry_logs = logs - longest, entry_logs - longest
        watched = np.array([self.weights @ (np.exp(each * logs) - np.exp(each * entry_logs)) for each in shapes])
        at_events = self.weights[spells.has_event] @ logs[spells.has_event]
        heights = self.events * (self.log_shapes - np.log(watched)) + shapes * at_events - self.log_shapes**2 / 2
        best = int(heights.argmax())
        return float(self.log_shapes[best]), float(longest + np.log(watched[best] / events) / shapes[best])

    def scale(self) -> Scale:
        log_shape, centre = self._rough_fit
        is_timed = self.spells.exits > 0
        logs = np.log(self.spells.exits[is_timed]) - self.predictor.offset[is_timed]
        beyond = (centre - logs.max()) / 2  # So far an extrapolation is as unsure as the shape that gives it.
        spread = max(mean_and_sd(logs, self.weights[is_timed])[1], math.exp(-log_shape), beyond, 1)
        return Scale(centre, float(spread), is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.declare_shape()
        super().declare(scale)
        self.template.advice.setdefault("shape", f"Set likelihood to 'cox', which assumes no shape. {ROUNDED_TIMES}")

    def declare_shape(self) -> None:
        if self.stratum:
            raise Fault("each stratum has its own shape, and an exponential has none. Use 'weibull' or 'cox'")

    def _declare_by_stratum(self, name: Symbol, centre: float) -> None:
        prior = call.lognormal(float(figure(centre, 1)), _SHAPE_WIDTH)
        if self.stratum:
            self.template.labelled_parameter(name, self.strata, str(prior), POSITIVE)
        else:
            self.template.parameter(name, str(prior), POSITIVE)

    def law(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.exponential(rate=call.exp(-linear))

    def median(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.exp(linear) * call.log(2)

    def ratios(self, coefficient: Symbol) -> dict[str, Snippet]:
        return {"time_ratio": coefficient, "hazard_ratio": -coefficient}


def _of(parameter: Symbol, stratum: Snippet | None) -> Snippet:
    return parameter if stratum is None else parameter[stratum]


class Weibull(Exponential):
    parameters = ("median", "shape")
    log_shapes = _LOG_SHAPES

    def declare_shape(self) -> None:
        self._declare_by_stratum(_SHAPE, self._rough_fit[0])

    def law(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.weibull(_of(_SHAPE, stratum), call.exp(linear))

    def mean(self) -> Snippet:
        return call.exp(LINEAR + call.lgamma(1 + 1 / _of(_SHAPE, self.stratum)))

    def median(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.exp(linear) * call.log(2) ** (1 / _of(_SHAPE, stratum))

    def ratios(self, coefficient: Symbol) -> dict[str, Snippet]:
        """Strata with their own shapes have no one hazard ratio."""
        return {"time_ratio": coefficient} | ({} if self.stratum else {"hazard_ratio": -_SHAPE * coefficient})


class LogNormal(Exponential):
    parameters = ("median", "sigma")
    log_shapes = _LOG_SHAPES

    def declare_shape(self) -> None:
        self._declare_by_stratum(_SIGMA, -self._rough_fit[0])

    def law(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.lognormal(linear, _of(_SIGMA, stratum))

    def mean(self) -> Snippet:
        return call.exp(LINEAR + _of(_SIGMA, self.stratum) ** 2 / 2)

    def median(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.exp(linear)

    def ratios(self, coefficient: Symbol) -> dict[str, Snippet]:
        return {"time_ratio": coefficient}
