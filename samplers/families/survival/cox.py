"""Proportional hazards on a smooth baseline: a coefficient is a change in the logarithm of the hazard.

The baseline joins its values at quantiles of the events' times with straight lines, and their logarithms take a random
walk around a Weibull's. So the coefficients are close to Cox's own, and the model also predicts times.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.priors import POSITIVE
from drawbridge.samplers.families.survival.lifetime import ROUNDED_TIMES, Lifetime
from drawbridge.samplers.families.template import WIDTH, ResponseScript
from drawbridge.samplers.language.source import Fault

_KNOTS_RANGE = (6, 24)
"""Between these their number grows as the cube root of that of the events, as a histogram's bins should."""
_EVENTS_A_STRATUM = 10
"""With fewer on average, a level for each stratum biases the coefficients away from 0 (Neyman and Scott 1948)."""
_EVENTS_A_KNOT = 50
"""So many give the hazard there to about 15%."""
_OUTER_SHARE = 0.02
"""Of so many events, those before the first knot, and those after the last. It is half of the narrowest piece."""
_NEXT_TO_NOTHING = 1e-9
_LOG_CUMULATIVE = np.arange(-8, 3, 0.5)
"""Where the mean's integral is read. The trapezoid rule on this scale is good to a few parts in a thousand."""
_ROUGHNESS = Symbol("baseline_sd")


class Cox(Lifetime):
    parameters = ("median", _ROUGHNESS.name)
    subject = "the hazard of the event"

    def read(self) -> Floats:
        self.side.terms.intercept = True  # It is the baseline's level, so as in R it cannot be left out.
        return super().read()

    def scale(self) -> Scale:
        watched = (self.spells.exits - self.spells.entries) * np.exp(self.predictor.offset)
        return Scale(math.log(max(self.events, 0.5) / (self.weights @ watched)), 1.0, is_coarse=True)

    def _knots(self) -> Floats:
        spells = self.spells
        is_used = spells.has_event if spells.has_event.any() else spells.exits > 0
        count = int(np.clip(2.5 * self.events ** (1 / 3), *_KNOTS_RANGE))
        shares = np.linspace(0, 1, count)
        if not self._is_smoothed(fewer := max(round(count / math.sqrt(self._curves)), _KNOTS_RANGE[0])):
            # Independent proposals need a small posterior that is close to normal, and so events beyond each end.
            shares = np.linspace(_OUTER_SHARE, 1 - _OUTER_SHARE, fewer)
        knots = np.unique(
            np.quantile(spells.exits[is_used], shares, weights=self.weights[is_used], method="inverted_cdf")
        )
        return knots if len(knots) > 1 else np.append((spells.entries.min() + knots) / 2, knots)

    def declare(self, scale: Scale) -> None:
        template, knots = self.template, self._knots()
        steps = template.symbol("baseline.steps", hidden=True)
        template.distribute(steps[(self.strata, len(knots)) if self.stratum else len(knots)], self._step(len(knots)))
        walk = template.define("baseline.walk", call.cumsum(steps, axis=-1), hidden=True)
        slope, logs = template.symbol("baseline.slope", hidden=True), np.log(knots) - np.log(knots).mean()
        template.distribute(slope[self.strata] if self.stratum else slope, call.normal(0, WIDTH))
        log_times = template.data("baseline.log_times", logs / min(float(logs.std()), 1))
        if self.stratum:
            curve = walk - call.mean(walk, axis=-1)[:, None] + slope[:, None] * log_times + self._levels()
        else:
            curve = walk - call.mean(walk) + slope * log_times
        hazards = call.exp(curve)
        if origin := self.spells.entries.min():  # As for Kaplan and Meier, nothing happens before anyone is watched.
            columns = template.data("baseline.columns", [0, 0, *range(len(knots))])
            is_watched = template.data("baseline.is_watched", [_NEXT_TO_NOTHING, *np.ones(len(knots) + 1)])
            hazards = (hazards[:, columns] if self.stratum else hazards[columns]) * is_watched
            knots = np.append([origin * (1 - _NEXT_TO_NOTHING), origin], knots)
        self._times, self._hazards = template.data("baseline.times", knots), template.define("baseline", hazards, True)
        template.advice["shape"] = ROUNDED_TIMES
        super().declare(scale)

    @property
    def _curves(self) -> int:
        return len(self.template.columns[self.strata.name].labels.distinct) if self.stratum else 1

    def _is_smoothed(self, knots: int) -> bool:
        """With many events at each knot there is nothing to smooth, and a fixed prior is far quicker to sample."""
        return self.events <= _EVENTS_A_KNOT * knots * self._curves or self.template.has_prior(_ROUGHNESS.name)

    def _step(self, knots: int) -> Snippet:
        if not self._is_smoothed(knots):
            return call.normal(0, 1)
        self.template.parameter(_ROUGHNESS, "half_normal(1)", POSITIVE)
        self.template.default_priors.discard(_ROUGHNESS.name)  # Few steps say little of it, so it is not for widening.
        return call.student_t(4, 0, _ROUGHNESS)

    def _levels(self) -> Snippet:
        """Each stratum's log hazard, around that of the intercept."""
        count = self._curves
        if count > 2 and self.events < _EVENTS_A_STRATUM * count:
            found = f"{count:,} strata share {self.events:,.0f} events, and need {_EVENTS_A_STRATUM} each on average"
            raise Fault(f"{found}. For many small groups, write (1 | g)", self.side.terms.strata[0].expression.start)
        levels = self.template.symbol("baseline.levels", hidden=True)
        self.template.distribute(levels[self.strata], call.normal(0, WIDTH))
        return (levels - call.mean(levels))[:, None]

    def law(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.piecewise_hazard(self._times, self._hazards if stratum is None else self._hazards[stratum], linear)

    def median(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        return call.quantile(self.law(linear, stratum), 0.5)

    def ratios(self, coefficient: Symbol) -> dict[str, Snippet]:
        return {"hazard_ratio": coefficient}

    def respond(self, script: ResponseScript) -> None:
        """The mean is the integral of the quantile function."""
        cumulative = np.exp(_LOG_CUMULATIVE)
        masses = cumulative * np.exp(-cumulative)
        shares = script.data("mean.shares", -np.expm1(-cumulative)[:, None])
        quantiles = call.quantile(self.law(LINEAR + call.zeros(call.len(self.symbol)), self.stratum), shares)
        self._mean = call.sum(script.data("mean.weights", masses[:, None] / masses.sum()) * quantiles, axis=0)
        super().respond(script)

    def mean(self) -> Snippet:
        return self._mean
