"""Likelihoods of counts with no upper limit."""

import math
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.responses.links import IDENTITY, LOG
from drawbridge.samplers.families.responses.response import Response
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH
from drawbridge.samplers.language.source import Fault

P_ZERO, DISPERSION = Symbol("p_zero"), Symbol("dispersion")


def declare_zeros(response: Response, part: float) -> None:
    """Declare `p_zero`, which is guessed to explain this `part` of the zeros."""
    weights = response.weights
    share = (weights @ (response.values == 0) + 0.5) / (weights.sum() + 1)
    response.own("p_zero", "beta(1, 1)", part * share)
    advice = 'Write s(x) for a curve in x, or let the zeros depend on it: "formulas": {"p_zero": "~ x"}.'
    response.template.advice["curvature"] = advice


class Poisson(Response):
    links = (LOG, IDENTITY)
    is_discrete = True

    def read(self) -> Floats:
        values = super().read()
        self.rows.require_events(self.name, values, "For a rate, give the count, and add offset(log(exposure)).")
        return values

    def scale(self) -> Scale:
        offset, weights = self.predictor.offset, self.weights
        if self.link is IDENTITY:
            return self.scale_of(self.values)
        if np.ptp(offset) > 50:
            raise Fault("an offset is on the scale of the logarithm, and this one spans over 50. Write offset(log(x))")
        centre = (
            math.log(weights @ self.values + 0.5) - math.log(weights @ np.exp(offset - offset[0])) - float(offset[0])
        )
        return Scale(centre, max(1.0, mean_and_sd(np.log(self.values + 0.5) - offset, weights)[1]), is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.check_separation(np.where(self.values, 0.5, 0.0))

    def distribution(self) -> Snippet:
        return call.poisson(log_rate=LINEAR) if self.link is LOG else call.poisson(LINEAR)


class NegativeBinomial(Poisson):
    parameters: ClassVar[tuple[str, ...]] = ("dispersion",)

    def declare(self, scale: Scale) -> None:
        """The prior is around the value at which counts vary twice as much as a Poisson's."""
        super().declare(scale)
        typical = max(float(np.average(self.values, weights=self.weights)), 1)
        self.own("dispersion", f"lognormal({figure(math.log(typical), 1)}, {WIDTH})", typical)

    def distribution(self) -> Snippet:
        return call.negative_binomial(**{"log_mean" if self.link is LOG else "mean": LINEAR}, dispersion=DISPERSION)


class _ZeroInflated(Poisson):
    """A sure 0 with probability `p_zero`, and otherwise the likelihood that follows it among the base classes."""

    takes = Response.takes - {"cens"}
    subject = "the mean of {} among rows that are not a sure 0"

    def declare(self, scale: Scale) -> None:
        super().declare(scale)
        declare_zeros(self, 0.5)

    def distribution(self) -> Snippet:
        return call.zero_inflated(P_ZERO, super().distribution())

    def mean(self) -> Snippet:
        return (1 - P_ZERO) * super().mean()


class ZeroInflatedPoisson(_ZeroInflated):
    parameters = ("p_zero",)


class ZeroInflatedNegativeBinomial(_ZeroInflated, NegativeBinomial):
    parameters = ("dispersion", "p_zero")
