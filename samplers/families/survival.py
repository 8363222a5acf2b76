"""`survival`: accelerated failure time models, for times that may be cut short by the end of observation."""

from typing import Any, ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Code, Symbol, call
from drawbridge.samplers.families.family import Family, Param
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.parser import blamed, parse_formula
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.priors import POSITIVE, PRIORS
from drawbridge.samplers.families.responses.links import LOG
from drawbridge.samplers.families.responses.response import Options, Response
from drawbridge.samplers.families.rows import find_column, listed, no_such_column, refuse
from drawbridge.samplers.families.script import figure, spread
from drawbridge.samplers.families.template import ReadyMade, ResponseScript, table_of
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call, Expression, Name

_SHAPE, _SIGMA = Symbol("shape"), Symbol("sigma")
_FEWEST_TIMES = 5
_FORMS = "Write Surv(time, event) ~ ..., or Surv(time) ~ ... if no row is censored"


class _Exponential(Response):
    """And what the other distributions of times share with it."""

    parameters: ClassVar[tuple[str, ...]] = ("median",)
    links = (LOG,)
    takes = frozenset(("frequency", "cens"))
    subject = "the typical {}"

    def distribution(self) -> Code:
        return call.exponential(rate=call.exp(-LINEAR))

    def median(self, linear: Code) -> Code:
        return call.exp(linear) * call.log(2)

    def log_hazard_ratio(self, coefficient: Code) -> Code | None:
        return -coefficient

    def left_parts(self, left: Expression) -> list[Expression]:
        self._flags_censoring = False
        match left:
            case Call(function="surv") if "cens" in self.additions:
                raise Fault(f"Surv(...) says which rows are censored, so it takes no cens(...). {_FORMS}", left.start)
            case Call(function="surv", keywords=(None | "time",) | (None | "time", None | "event")):
                return list(left.children)
            case Call(function="surv"):
                raise Fault(f"only right censoring is modelled here. {_FORMS}", left.start)
        name = find_column(self.table, "event") or find_column(self.table, "censored")
        self._flags_censoring = name is not None and name.lower() == "censored"
        return [left] if name is None or "cens" in self.additions else [left, Name(left.start, left.start, (), name)]

    def read(self) -> Floats:
        times = self.numbers(self.outcome)
        if self.others:
            flags = self.reader.truths(
                self.others[0], "Compare it with the value for an event: Surv(time, status == 2)."
            )
            self.censored = flags if self._flags_censoring else 1 - flags
        elif "cens" not in self.additions:
            self._refuse_unread_flags()
        elif (self.censored < 0).any():
            raise Fault(f"only right censoring is modelled here. {_FORMS}")
        advice = "Record an event within the first unit of time as half a unit."
        self.rows.require((times > 0) | ((times == 0) & (self.censored > 0)), self.name, times, "be above 0", advice)
        if not times.any():
            refuse(self.table.pointer, f"Every '{self.name}' is 0, so nothing was observed.")
        return times

    def _refuse_unread_flags(self) -> None:
        """Taking censored times for events would understate survival, and nothing would show it."""
        read = {find_column(self.table, name) for name in self.rows.names}
        unread = [name for name in self.table if name not in read and self.table.is_array(name)]
        if unread and not isinstance(self.formula.left, Call):
            raise Fault(f"no column is named 'event' or 'censored', and one of {listed(unread)} may say so. {_FORMS}")

    def scale(self) -> Scale:
        """Around the exponential model's estimate, which allows for censoring."""
        times = (self.values * np.exp(-self.predictor.offset))[self.values > 0]
        centre = float(np.log(times.sum() / max((1 - self.censored).sum(), 0.5)))
        return Scale(centre, max(spread(np.log(times)), 1.0), is_coarse=True)

    def _log_spread(self) -> float:
        """Of the logarithms of the events' times, or 0 if they are too few to tell."""
        times = self.values[self.censored == 0]
        return float(np.log(spread(np.log(times)) or 1.0)) if len(np.unique(times)) >= _FEWEST_TIMES else 0.0

    def declare(self, scale: Scale) -> None:
        template = self.template
        if self.predictor.geometry.separates(0.5 * (1 - self.censored)):
            message = (
                "All rows, or all those of some level, are censored. The data say that their times are long but not "
                "how long, which comes from the prior."
            )
            template.warn("separation", message)
        if average := self.predictor.fixed.centred:
            template.assign(Symbol("median"), self.median(average))
        for coefficient in self.predictor.fixed.coefficients:
            template.define(f"{coefficient.name}_time_ratio", call.exp(coefficient))
            if log_ratio := self.log_hazard_ratio(coefficient):
                template.define(f"{coefficient.name}_hazard_ratio", call.exp(log_ratio))

    def respond(self, script: ResponseScript) -> None:
        script.mean(self.mean()).report(f"{self.symbol.name}_median", self.median(LINEAR))
        horizon = script.symbol("survival.horizon")
        script.inputs.append(self.side.total(horizon, [self.outcome], is_optional=True))
        script.report("survival", call.exp(call.logsf(self.distribution(), horizon)))


class _Weibull(_Exponential):
    parameters = ("median", "shape")

    def distribution(self) -> Code:
        return call.weibull(_SHAPE, call.exp(LINEAR))

    def mean(self) -> Code:
        return call.exp(LINEAR + call.lgamma(1 + 1 / _SHAPE))

    def median(self, linear: Code) -> Code:
        return call.exp(linear) * call.log(2) ** (1 / _SHAPE)

    def log_hazard_ratio(self, coefficient: Code) -> Code:
        return -_SHAPE * coefficient

    def declare(self, scale: Scale) -> None:
        self.template.parameter("shape", f"lognormal({figure(-self._log_spread(), 1)}, 1)", POSITIVE)
        super().declare(scale)


class _LogNormal(_Exponential):
    parameters = ("median", "sigma")

    def distribution(self) -> Code:
        return call.lognormal(LINEAR, _SIGMA)

    def mean(self) -> Code:
        return call.exp(LINEAR + _SIGMA**2 / 2)

    def median(self, linear: Code) -> Code:
        return call.exp(linear)

    def log_hazard_ratio(self, coefficient: Code) -> None:
        return None

    def declare(self, scale: Scale) -> None:
        self.template.parameter("sigma", f"lognormal({figure(self._log_spread(), 1)}, 1)", POSITIVE)
        super().declare(scale)


_LIKELIHOODS = {"weibull": _Weibull, "lognormal": _LogNormal, "exponential": _Exponential}


def _lower(target: Target, params: dict[str, Any]) -> ReadyMade:
    table = table_of(target)
    if params["formula"] is None and not find_column(table, "time"):
        refuse(table.pointer, f"{no_such_column(table, 'time')} Name your columns in params.formula. {_FORMS}.")
    with blamed():
        formula = parse_formula("time ~ 1" if params["formula"] is None else params["formula"])
        return _LIKELIHOODS[params["likelihood"]](formula, table, Options(params["priors"])).lower()


SURVIVAL = Family(
    "survival",
    "model",
    "How long until an event, when some rows are still waiting for theirs.",
    "`median`, `Intercept`, `shape` or `sigma`, and for each term a coefficient with its time and hazard ratios",
    (
        Param("formula", "text", "Such as `Surv(days, churned) ~ plan`. By default, `Surv(time, event) ~ 1`."),
        Param("likelihood", "choice", "The distribution of times.", default="weibull", choices=tuple(_LIKELIHOODS)),
        PRIORS,
    ),
    {
        "target": {
            "family": "survival",
            "params": {"formula": "Surv(days, churned) ~ plan"},
            "data": {
                "days": [34, 61, 88, 120, 45, 150, 19, 73, 180, 142, 180, 96, 180, 165, 180, 121],
                "churned": [1, 1, 1, 1, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0, 1],
                "plan": ["basic"] * 8 + ["pro"] * 8,
            },
        }
    },
    _lower,
)
