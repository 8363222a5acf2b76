"""A regression's left side under each likelihood: what it may hold, its scale, and its distribution."""

import math
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.formula.predictor import LINEAR, Predictor, Scale
from drawbridge.samplers.families.formula.terms import factor_of
from drawbridge.samplers.families.priors import POSITIVE
from drawbridge.samplers.families.rows import listed, refuse
from drawbridge.samplers.families.script import scale_of
from drawbridge.samplers.families.template import ResponseScript, Template, dispersion_prior
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call, Chain, Expression, Name, Statement
from drawbridge.samplers.language.values import Labels

LEVELS_POINTER = "/target/params/levels"
MAX_RATINGS = 100


class Response:
    """The normal likelihood, and what the others share with it."""

    parameters: ClassVar[tuple[str, ...]] = ("sigma",)
    takes_levels: ClassVar[bool] = False
    distribution = f"normal({LINEAR}, sigma)"
    mean = LINEAR
    cutpoints = 0

    def __init__(self, formula: Statement, table: Table, priors: dict[str, str] | None, levels: Labels | None) -> None:
        self.formula, self.levels = formula, levels
        self.outcome, *self.others = self.left_parts(formula.left)
        as_labels = [self.outcome.name] if levels and isinstance(self.outcome, Name) else []
        self.predictor = Predictor(formula, [self.outcome, *self.others], table, as_labels)
        self.reader, self.rows = self.predictor.reader, self.predictor.reader.rows
        self.name = factor_of(formula, self.outcome).text
        self.template = Template(priors, ("Intercept", LINEAR, *self.parameters))
        self.values = self.read()
        self.symbol = self.template.data(self.template.reported(self.name), self.values)

    def left_parts(self, left: Expression) -> list[Expression]:
        """The outcome, then anything else that the left side gives."""
        if _trials_form(left):
            raise Fault("this left side counts successes in trials, so set likelihood to 'binomial'", left.start)
        if isinstance(left, Call) and left.function == "surv":
            raise Fault("Surv(...) belongs to the family 'survival'", left.start)
        if isinstance(left, Chain) and left.operators[0] == "+":
            raise Fault("there can be only one outcome. For a sum, write I(...)", left.start)
        return [left]

    @property
    def likelihood(self) -> str:
        """`distribution`, as it is observed."""
        return self.distribution

    def numbers(self, expression: Expression) -> Floats:
        return self.reader.numbers(factor_of(self.formula, expression))

    def read(self) -> Floats:
        if isinstance(self.outcome, Name) and self.name in self.rows:
            self.rows.numbers(self.name, "For categories, set likelihood to 'bernoulli' or 'ordinal'.")
        return self.numbers(self.outcome)

    def linked(self) -> Floats:
        """The outcome on the linear predictor's scale."""
        return self.values

    def scale(self) -> Scale:
        values = self.linked() - self.predictor.offset
        return Scale(float(values.mean()), scale_of(values))

    def declare(self, scale: Scale) -> None:
        """Its own parameters and warnings, once the predictor is declared."""
        is_exact = self.predictor.geometry.fits_exactly(self.linked() - self.predictor.offset)
        self.template.noise("sigma", scale.spread, is_exact)

    def check_separation(self, *splits: Floats) -> None:
        if all(map(self.predictor.geometry.separates, splits)):
            message = (
                f"Some rows' '{self.name}' is predicted perfectly, as when a level has no successes or no failures. "
                "The data give the direction of such an effect but no limit to its size, which comes from the prior."
            )
            self.template.warn("separation", message)

    def respond(self, script: ResponseScript) -> None:
        """Write what a prediction reports beside a simulated outcome."""
        script.mean(self.mean)


class StudentT(Response):
    parameters = ("sigma", "df")
    distribution = f"student_t(df, {LINEAR}, sigma)"

    def declare(self, scale: Scale) -> None:
        super().declare(scale)
        self.template.parameter("df", "gamma(2, 0.1, lower=1)", POSITIVE)


class LogNormal(Response):
    distribution = f"lognormal({LINEAR}, sigma)"
    mean = f"exp({LINEAR} + sigma^2 / 2)"

    def read(self) -> Floats:
        values = super().read()
        self.rows.require(values > 0, self.name, values, "be above 0")
        return values

    def linked(self) -> Floats:
        return np.log(self.values)


class Gamma(LogNormal):
    parameters = ("shape",)
    distribution = f"gamma(shape, rate=shape * exp(-{LINEAR}))"
    mean = f"exp({LINEAR})"

    def declare(self, scale: Scale) -> None:
        self.template.parameter("shape", "lognormal(1, 2.5, upper=1e8)", POSITIVE)


class Beta(Response):
    parameters = ("precision",)
    distribution = f"beta(precision * inv_logit({LINEAR}), precision * inv_logit(-{LINEAR}))"
    mean = f"inv_logit({LINEAR})"

    def read(self) -> Floats:
        values, advice = super().read(), "Divide percentages by 100. For successes in trials, use 'binomial'."
        self.rows.require((values > 0) & (values < 1), self.name, values, "be above 0 and below 1", advice)
        return values

    def linked(self) -> Floats:
        return np.log(self.values) - np.log1p(-self.values)

    def declare(self, scale: Scale) -> None:
        self.template.parameter("precision", "lognormal(2, 2.5, upper=1e8)", POSITIVE)


class Poisson(Response):
    parameters: ClassVar[tuple[str, ...]] = ()
    distribution = f"poisson(log_rate={LINEAR})"
    mean = f"exp({LINEAR})"

    def read(self) -> Floats:
        values = super().read()
        self.rows.require_counts(self.name, values, "For a rate, give the count, and add offset(log(exposure)).")
        return values

    def scale(self) -> Scale:
        offset = self.predictor.offset
        if np.ptp(offset) > 50:
            raise Fault("an offset is on the scale of the logarithm, and this one spans over 50. Write offset(log(x))")
        centre = math.log(self.values.sum() + 0.5) - float(np.logaddexp.reduce(offset))
        return Scale(centre, max(1.0, float((np.log(self.values + 0.5) - offset).std())), is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.check_separation(np.where(self.values, 0.5, 0.0))


class NegativeBinomial(Poisson):
    parameters = ("dispersion",)
    distribution = f"negative_binomial(log_mean={LINEAR}, dispersion=dispersion)"

    def declare(self, scale: Scale) -> None:
        super().declare(scale)
        self.template.parameter("dispersion", dispersion_prior(self.values), POSITIVE)


class Bernoulli(Response):
    parameters: ClassVar[tuple[str, ...]] = ()
    takes_levels = True
    distribution = f"bernoulli(logit={LINEAR})"
    mean = f"inv_logit({LINEAR})"
    trials: Floats

    def read(self) -> Floats:
        self.trials = np.ones(self.rows.count)
        if self.levels is None:
            advice = (
                "Set params.levels to [failure, success], or for counts write successes | trials(n) with 'binomial'."
            )
            return self.reader.truths(self.outcome, advice)
        if len(self.levels) != 2:
            refuse(LEVELS_POINTER, "A yes-or-no outcome has two levels: the failure, then the success.")
        return _ranks(self, self.levels)

    def scale(self) -> Scale:
        odds = (self.values.sum() + 0.5) / ((self.trials - self.values).sum() + 0.5)
        return Scale(math.log(odds) - float(self.predictor.offset.mean()), 1.0, is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.check_separation(np.where(self.trials, self.values / np.maximum(self.trials, 1), 0.5))


class Binomial(Bernoulli):
    """`successes | trials(n)`, `cbind(successes, failures)`, or one trial a row."""

    def left_parts(self, left: Expression) -> list[Expression]:
        return _trials_form(left) or [left]

    def read(self) -> Floats:
        if not self.others:
            return super().read()
        if self.levels:
            refuse(LEVELS_POINTER, "Counts of successes have no levels.")
        successes = self.numbers(self.outcome)
        self.rows.require_counts(self.name, successes)
        self._trials = self.template.symbol("trials.count")
        parts = [self.outcome, *self.others] if isinstance(self.formula.left, Call) else self.others
        trials = self.predictor.total(self._trials, parts, are_counts=True, is_optional=True, default=1.0)
        self.template.read(trials, self.rows)
        self.trials = self.template.columns[self._trials.name].raw
        self.rows.require(successes <= self.trials, self.name, successes, "be at most the number of trials")
        self.distribution = f"binomial({self._trials}, logit={LINEAR})"
        return successes

    def respond(self, script: ResponseScript) -> None:
        if self.others:
            script.mean(f"{self._trials} * {script.report(f'{self.symbol.name}_probability', self.mean)}")
        else:
            super().respond(script)


class Ordinal(Response):
    parameters = ("cutpoints",)
    takes_levels = True

    def read(self) -> Floats:
        self._ratings = self.levels or self.reader.categories(self.outcome).levels
        is_text = self.reader.is_text(self.outcome)
        if is_text and not self.levels:
            detail = f"'{self.name}' holds text ({listed(self._ratings)}). List it in 'levels', from lowest to highest."
            refuse("/target/params", detail)
        if not 2 <= len(self._ratings) <= MAX_RATINGS:
            detail = f"An ordinal outcome has 2 to {MAX_RATINGS} levels, but '{self.name}' has {len(self._ratings):,}."
            refuse(LEVELS_POINTER if self.levels else self.rows.table.pointer, detail)
        self.cutpoints = len(self._ratings) - 1
        return _ranks(self, self._ratings)

    def scale(self) -> Scale:
        return Scale(-float(self.predictor.offset.mean()), 1.0, is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.distribution = f"ordered_logistic({LINEAR}, {self.predictor.cutpoints})"
        self.check_separation(*((self.values > cut).astype(float) for cut in np.unique(self.values)[:-1]))

    def respond(self, script: ResponseScript) -> None:
        """Ratings that are numbers are predicted as those numbers, and others by their place in `levels`."""
        count = len(self._ratings)
        try:
            scores = script.data("ratings.scores", [float(rating) for rating in self._ratings])
        except ValueError:
            scores = script.data("ratings.scores", np.arange(count))
        edges = f"concat(-inf, {self.predictor.cutpoints}, inf)"
        below = script.define("ratings.below", f"inv_logit({edges} - ({LINEAR} + zeros(len({self.symbol})))[:, None])")
        shares = script.define("ratings.shares", f"{below}[:, 1:] - {below}[:, :-1]")
        ratings = script.levels("ratings.levels", self._ratings)
        script.report(f"{self.symbol.name}_probability", f"{shares}[:, by({ratings}, arange({count}))]")
        script.mean(f"{shares} @ {scores}")
        script.scores = scores.name


def _trials_form(left: Expression) -> list[Expression] | None:
    match left:
        case Call(function="cbind", children=(successes, failures)):
            return [successes, failures]
        case Chain(operators=("|",), children=(successes, Call(function="trials", children=(trials,)))):
            return [successes, trials]
    return None


def _ranks(response: Response, levels: Labels) -> Floats:
    found = response.reader.categories(response.outcome)
    return response.rows.recode(response.name, found, levels, "params.levels lists").astype(float)


RESPONSES: dict[str, type[Response]] = {
    "normal": Response,
    "student_t": StudentT,
    "bernoulli": Bernoulli,
    "binomial": Binomial,
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
    "gamma": Gamma,
    "lognormal": LogNormal,
    "beta": Beta,
    "ordinal": Ordinal,
}
