"""Likelihoods of measurements."""

import math
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.formula.bases import is_true
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.responses.counts import P_ZERO, declare_zeros
from drawbridge.samplers.families.responses.links import CLOGLOG, IDENTITY, LOG, LOGIT, PROBIT, Link
from drawbridge.samplers.families.responses.response import Response
from drawbridge.samplers.families.scales import mean_and_sd, scale_of
from drawbridge.samplers.families.script import figure

SIGMA, SHAPE, PRECISION = map(Symbol, ("sigma", "shape", "precision"))


def declare_sigma(response: Response, outcome: Floats, spread: float) -> None:
    """`outcome` is on the scale of the noise, whose default prior has the mean `spread`."""
    geometry = response.predictor.geometry
    if "sigma" in response.options.formulas:
        response.own("sigma", "", mean_and_sd(geometry.residuals(outcome), response.weights)[1] or spread)
    else:
        response.template.noise("sigma", spread, geometry.fits_exactly(outcome))


class Normal(Response):
    links: ClassVar[tuple[Link, ...]] = (IDENTITY, LOG)
    parameters: ClassVar[tuple[str, ...]] = ("sigma",)
    takes = Response.takes | {"se"}
    _errors: Symbol | None = None

    @property
    def has_noise(self) -> bool:
        return "se" not in self.additions or is_true(self.additions["se"].get("sigma"))

    def read(self) -> Floats:
        if "se" in self.additions:
            written = self.additions["se"]["x"]
            errors, self._errors = self.numbers(written), self.template.symbol("known.error")
            self.rows.require(errors > 0, self.reader.text(written).strip("`"), errors, "be above 0")
            self._typical_error = float(np.median(errors))
            source = self.side.total(self._errors, [written], is_optional=True, default=self._typical_error)
            self.template.read(source, self.rows)
        return super().read()

    def scale(self) -> Scale:
        """Rows with known errors may agree by chance, or be only one."""
        scale = super().scale()
        if self._errors is None or scale.is_coarse:
            return scale
        return Scale(scale.centre, math.hypot(scale.spread, 2 * self._typical_error))

    def declare(self, scale: Scale) -> None:
        if self._errors and self.has_noise:
            self.own("sigma", f"exponential(scale={figure(self._spread(scale))})", self._spread(scale))
        elif self.has_noise:
            declare_sigma(self, self.working_outcome(), self._spread(scale))
        elif "sigma" in self.options.formulas:
            refuse("/target/params/formulas/sigma", "With se(...) there is no sigma. Write se(column, sigma=TRUE).")
        else:
            self.template.advice["dispersion"] = "For noise beyond the known errors, write se(column, sigma=TRUE)."

    def _spread(self, scale: Scale) -> float:
        return scale.spread if self.link is IDENTITY else scale_of(self.values)

    def _noise(self) -> Snippet:
        if self._errors is None:
            return SIGMA
        return call.sqrt(SIGMA**2 + self._errors**2) if self.has_noise else self._errors

    def distribution(self) -> Snippet:
        return call.normal(self.mean(), self._noise())


class StudentT(Normal):
    parameters = ("sigma", "df")
    subject = "the centre of {}"

    def declare(self, scale: Scale) -> None:
        super().declare(scale)
        self.own("df", "gamma(2, 0.1, lower=1)", 10)

    def distribution(self) -> Snippet:
        return call.student_t(Symbol("df"), self.mean(), self._noise())


class LogNormal(Response):
    links: ClassVar[tuple[Link, ...]] = (LOG,)
    parameters: ClassVar[tuple[str, ...]] = ("sigma",)
    subject = "the median of {}"
    _hurdle = "hurdle_lognormal"

    def read(self) -> Floats:
        values = super().read()
        advice = f"If it can be 0, set likelihood to '{self._hurdle}'." * bool(values.min() == 0)
        self.rows.require(values > 0, self.name, values, "be above 0", advice)
        return values

    def working_outcome(self) -> Floats:
        """A hurdle's zeros are put at the mean."""
        above = self.values > 0
        logs = np.log(self.values[above]) - self.predictor.offset[above]
        outcome = np.full(len(above), logs.mean())
        outcome[above] = logs
        return outcome

    def linked_outcome(self) -> Floats | None:
        return self.working_outcome()

    def scale(self) -> Scale:
        above = self.values > 0
        return self.scale_of((np.log if self.link is LOG else np.asarray)(self.values[above]), above)

    def declare(self, scale: Scale) -> None:
        declare_sigma(self, self.working_outcome(), scale.spread)

    def distribution(self) -> Snippet:
        return call.lognormal(LINEAR, SIGMA)

    def mean(self) -> Snippet:
        return call.exp(LINEAR + SIGMA**2 / 2)


class Gamma(LogNormal):
    links = (LOG, IDENTITY)
    parameters: ClassVar[tuple[str, ...]] = ("shape",)
    subject = "the mean of {}"
    _hurdle = "hurdle_gamma"

    def working_outcome(self) -> Floats:
        return self.values

    linked_outcome = Response.linked_outcome

    def declare(self, scale: Scale) -> None:
        self.own("shape", "lognormal(1, 2.5, upper=1e8)", math.e)

    def distribution(self) -> Snippet:
        return call.gamma(SHAPE, rate=SHAPE * call.exp(-LINEAR) if self.link is LOG else SHAPE / LINEAR)

    def mean(self) -> Snippet:
        return self.link.inverse(LINEAR)


class _Hurdle(Response):
    """0 with probability `p_zero`, and otherwise the likelihood that follows it among the base classes."""

    takes = Response.takes - {"cens"}

    def read(self) -> Floats:
        values = Response.read(self)
        self.rows.require((values >= 0) & values.any(), self.name, values, "be 0 or more, and not always 0")
        self.rows.require_zeros(self.name, values)
        return values

    def declare(self, scale: Scale) -> None:
        super().declare(scale)
        declare_zeros(self, 1)

    def distribution(self) -> Snippet:
        return call.hurdle(P_ZERO, super().distribution())

    def mean(self) -> Snippet:
        return (1 - P_ZERO) * super().mean()


class HurdleLogNormal(_Hurdle, LogNormal):
    parameters = ("sigma", "p_zero")
    subject = "the median of {} among rows above 0"


class HurdleGamma(_Hurdle, Gamma):
    parameters = ("shape", "p_zero")
    subject = "the mean of {} among rows above 0"


class Beta(Response):
    links = (LOGIT, PROBIT, CLOGLOG)
    parameters = ("precision",)

    def read(self) -> Floats:
        values, advice = super().read(), "Divide percentages by 100. For successes in trials, use 'binomial'."
        self.rows.require((values > 0) & (values < 1), self.name, values, "be above 0 and below 1", advice)
        return values

    def scale(self) -> Scale:
        return self.scale_of(self.link.apply(self.values))

    def declare(self, scale: Scale) -> None:
        self.own("precision", "lognormal(2, 2.5, upper=1e8)", math.e**2)

    def distribution(self) -> Snippet:
        rest = call.exp(-call.exp(LINEAR)) if self.link is CLOGLOG else self.link.inverse(-LINEAR)
        return call.beta(PRECISION * self.mean(), PRECISION * rest)
