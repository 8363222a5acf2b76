"""What a likelihood must provide, and all that the likelihoods share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.errors import json_pointer, suggestion
from drawbridge.samplers.families.builder import Snippet, Symbol
from drawbridge.samplers.families.finding import Finder
from drawbridge.samplers.families.formula.component import Scale, Setting
from drawbridge.samplers.families.formula.frame import Frame
from drawbridge.samplers.families.formula.predictor import LINEAR, Predictor
from drawbridge.samplers.families.formula.terms import factor_of
from drawbridge.samplers.families.frequency import refuse_unread_count, unread_count
from drawbridge.samplers.families.messages import listed, refuse
from drawbridge.samplers.families.outline import Outline, PictureKind
from drawbridge.samplers.families.priors import POSITIVE, SHARE
from drawbridge.samplers.families.responses.additions import (
    censored_sides,
    count_rows,
    design_effect,
    split_left_side,
    survey_weights,
)
from drawbridge.samplers.families.responses.answer import Wording, finder
from drawbridge.samplers.families.responses.links import IDENTITY, LINKS, LOG, LOGIT, Link
from drawbridge.samplers.families.responses.outline import outline_of
from drawbridge.samplers.families.scales import mean_and_sd
from drawbridge.samplers.families.template import ReadyMade, ResponseScript, Template
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Name, OperatorChain, Statement
from drawbridge.samplers.language.values import Labels

LEVELS_POINTER = "/target/params/levels"
OWN_LINKS = {"p_zero": LOGIT} | dict.fromkeys(("sigma", "df", "shape", "precision", "dispersion"), LOG)
"""The parameters that may have a formula, with the scale that it acts on."""
_SPREADS = ("sigma", "shape", "precision", "dispersion")


@dataclass(frozen=True)
class ResponseOptions:
    """The keys of `params` that a likelihood reads."""

    priors: Mapping[str, str] | None = None
    levels: Labels | None = None
    link: str | None = None
    formulas: Mapping[str, str] = field(default_factory=dict)
    quantile: float = 0.5
    is_robust: bool = False


class Response:
    """A likelihood gives `distribution`, and overrides whichever of the other steps do not suit it."""

    links: ClassVar[tuple[Link, ...]] = (IDENTITY,)
    """The first is the default."""
    parameters: ClassVar[tuple[str, ...]] = ()
    """The names of its own."""
    takes: ClassVar[frozenset[str]] = frozenset(("frequency", "weights", "cens"))
    """The additions to the left side, and `levels` and `strata` if it reads those."""
    is_discrete: ClassVar[bool] = False
    subject = "the mean of {}"
    """What the linear predictor sets, for the answer."""
    picture: ClassVar[PictureKind] = "curve"
    cutpoints = 0

    # What a likelihood defines

    def left_parts(self, left: Expression) -> list[Expression]:
        """The outcome, then anything else that stands before any '|'."""
        if isinstance(left, Call) and left.function == "cbind":
            raise Fault("this left side counts successes in trials, so set likelihood to 'binomial'", left.start)
        if isinstance(left, Call) and left.function == "surv":
            raise Fault("Surv(...) belongs to the family 'survival'", left.start)
        if isinstance(left, OperatorChain) and left.operators[0] == "+":
            raise Fault("there can be only one outcome. For a sum, write I(...)", left.start)
        return [left]

    def read(self) -> Floats:
        """The outcome, checked."""
        if isinstance(self.outcome, Name) and self.name in self.rows:
            self.rows.numbers(self.name, "For categories, set likelihood to 'bernoulli', 'ordinal' or 'categorical'.")
        return self.numbers(self.outcome)

    def scale(self) -> Scale:
        """What the default priors are scaled to."""
        return self.scale_of(self.values) if self.link is IDENTITY else self.scale_of_mean(self.values)

    def declare(self, scale: Scale) -> None:
        """Its own parameters and warnings, once the predictor is declared."""

    def distribution(self) -> Snippet:
        raise NotImplementedError

    def mean(self) -> Snippet:
        return self.link.inverse(LINEAR)

    def respond(self, script: ResponseScript) -> None:
        """Write what a prediction reports beside a simulated outcome."""
        script.mean(self.mean())

    def predictors(self) -> list[tuple[Predictor, Wording]]:
        """Each linear predictor with what it sets, the outcome's own first."""
        return [(self.predictor, Wording(self.subject.format(f"`{self.name}`"), self.link)), *self._own_predictors]

    def finding(self) -> Finder:
        return finder(self.predictors())

    def outline(self) -> Outline:
        return outline_of(self.name, self.predictors(), self.parameters, self.picture)

    # What they share

    def __init__(self, formula: Statement, table: Table, options: ResponseOptions) -> None:
        self.formula, self.table, self.options = formula, table, options
        self._check_options()
        self.link = LINKS[options.link] if options.link else self.links[0]
        left, self.additions = split_left_side(formula.left, self.takes)
        self.outcome, *self.others = self.left_parts(left)
        added = {name: arguments["x"] for name, arguments in self.additions.items()}
        as_labels = [self.outcome.name] if options.levels and isinstance(self.outcome, Name) else []
        self.frame = Frame(formula, [self.outcome, *self.others, *added.values()], table, as_labels, options.formulas)
        self.side, self.reader, self.rows = self.frame.main, self.frame.main.reader, self.frame.rows
        if "strata" not in self.takes and any(side.terms.strata for side in (self.side, *self.frame.further.values())):
            raise Fault("strata(...) belongs to the family 'survival'. For an effect of each level, write factor(g)")
        if "frequency" in added:
            count_rows(added["frequency"], self.reader)
        self.weights = survey_weights(added["weights"], self.reader) if "weights" in added else self.rows.frequencies
        self.censored = censored_sides(added["cens"], self.reader) if "cens" in added else np.zeros(self.rows.count)
        """For each row, 1 if it is censored on the right, and -1 if on the left."""
        self.name = factor_of(formula, self.outcome).text
        self.template = Template(options.priors, ("Intercept", LINEAR.name, *self.parameters))
        self.values = self.read()
        self.symbol = self.template.data(self.template.reported(self.name), self.values)
        self.predictor = Predictor(self.side, self.weights, self.cutpoints)
        self._own_predictors: list[tuple[Predictor, Wording]] = []

    def _check_options(self) -> None:
        options, links = self.options, [link.name for link in self.links]
        if options.levels and "levels" not in self.takes:
            detail = "'levels' is for the likelihoods ordinal, categorical and bernoulli. Set one, or remove it."
            refuse(LEVELS_POINTER, detail)
        if options.link not in (None, *links):
            refuse("/target/params/link", f"This likelihood cannot have that link. It takes {listed(links)}.")
        own = [name for name in self.parameters if name in OWN_LINKS]
        for name in options.formulas.keys() - own:
            advice = f"{suggestion(name, own)} It has {listed(own) or 'none'}."
            detail = f"'{excerpt(name)}' is not a parameter of this likelihood that can have a formula.{advice}"
            refuse(json_pointer("target", "params", "formulas", name), detail)

    def lower(self) -> ReadyMade:
        """Raises `Fault`."""
        template, scale = self.template, self.scale()
        self._refuse_unread_count()
        self.declare_predictor(scale)
        self.declare(scale)
        template.observe(self.symbol, self.observed(), self.rows)
        if self.options.is_robust:
            template.robust.add(self.symbol.name)
        template.finding, template.outline = self.finding(), self.outline()
        for name in set(self.parameters).intersection(_SPREADS).difference(self.options.formulas):
            template.advice.setdefault("unequal_spread", f'Let it vary: "formulas": {{"{name}": "~ x"}}.')
        template.advice.setdefault(
            "curvature", "Write s(x) for a curve in x, with k=50 if it has many waves, or add an interaction."
        )
        script = template.response(self.symbol)
        self.respond(script)
        return template.finish(self.rows, script)

    def declare_predictor(self, scale: Scale) -> None:
        has_noise = self.has_noise and not self.template.has_prior("sigma")
        setting = Setting(self.template, self.side, scale, self.weights, has_noise=has_noise)
        if self.predictor.smooths and (outcome := self.linked_outcome()) is not None:
            setting.residuals = self.predictor.geometry.residuals(outcome)
        self.predictor.declare(setting, sorted(set(self.parameters) - {"cutpoints"}))

    @property
    def has_noise(self) -> bool:
        return "sigma" in self.parameters

    def observed(self) -> Snippet:
        """`distribution`, with its censoring and its weights."""
        columns = {
            "right_censored": ("is_censored", self.censored > 0),
            "left_censored": ("is_below", self.censored < 0),
        }
        modifiers = {key: self.template.data(*column) for key, column in columns.items() if column[1].any()}
        if "weights" in self.additions:
            if any(side.terms.groups for side in (self.side, *self.frame.further.values())):
                advice = "Write factor(g), or fit without weights and give them to a prediction's average.weights"
                raise Fault(f"survey weights would distort the spread of group terms. {advice}")
            effect = design_effect(self.predictor.geometry, self.weights, self.working_outcome())
            modifiers["weight"] = self.template.data("weights.effective", self.weights / effect)
        return self.distribution().modified(**modifiers)

    def working_outcome(self) -> Floats:
        """The outcome as least squares should see it, for rough estimates."""
        return self.values - self.predictor.offset * (self.link is IDENTITY)

    def linked_outcome(self) -> Floats | None:
        """`working_outcome` on the linear predictor's scale, by the link's slope at the mean, if it has one there."""
        outcome = self.working_outcome()
        if self.link is IDENTITY:
            return outcome
        with np.errstate(all="ignore"):
            ends = np.average(outcome, weights=self.weights) * np.array([1 - 1e-6, 1])
            slope = float(np.diff(self.link.apply(ends))[0] / np.diff(ends)[0])
        return slope * outcome if math.isfinite(slope) else None

    def _refuse_unread_count(self) -> None:
        """Only in a table of categories is an unread column more likely a count of rows than another measurement."""
        if self.additions or self.others or not self.is_discrete or len(self.table) == len(self.rows.columns):
            return
        rows, is_yes_or_no = self.rows, "levels" in self.takes
        if any(2 * len(rows.categories(name).levels) > rows.count for name in self.frame.columns):
            return
        count = unread_count(rows, is_yes_or_no)
        unread = (self.table[name] for name in self.table if count and name not in (count, *rows.columns))
        if count and all(
            2 * len(set(map(str, each.cells.flat))) <= each.cells.size for each in unread if each.is_array
        ):
            refuse_unread_count(rows, f"write {self.name} | frequency({{}}) on the left", is_yes_or_no)

    def numbers(self, expression: Expression) -> Floats:
        return self.reader.numbers(factor_of(self.formula, expression))

    def scale_of(self, linked: Floats, rows: np.ndarray | slice = slice(None)) -> Scale:
        """For an outcome that can be put on the linear predictor's scale, given on some rows.

        Censoring hides spread, by less than the share of the rows that it leaves exact.
        """
        mean, sd = mean_and_sd(linked - self.predictor.offset[rows], self.weights[rows])
        exact = (self.weights @ (self.censored == 0) + 1) / (self.weights.sum() + 1)
        return Scale(mean, (sd or abs(mean) or 1.0) / float(exact))

    def scale_of_mean(self, values: Floats) -> Scale:
        """For one whose mean alone can be."""
        mean = float(np.average(values, weights=self.weights))
        if mean <= 0:
            raise Fault(f"a log link needs a mean above 0, and that of '{self.name}' is not")
        return Scale(math.log(mean) - float(self.predictor.offset.mean()), 1.0, is_coarse=True)

    def own(self, name: str, default: str, typical: float) -> None:
        """Declare one of `parameters`: with a prior, or as the function of its formula, around a typical value."""
        link = OWN_LINKS[name]
        if name not in self.frame.further:
            self.template.parameter(name, default, SHARE if link is LOGIT else POSITIVE)
            return
        side = self.frame.further[name]
        predictor = Predictor(side, self.weights)
        scale = Scale(link.apply(typical) - float(predictor.offset.mean()), 1.0, is_coarse=True)
        linear = predictor.declare(Setting(self.template, side, scale, self.weights, prefix=f"{name}_"))
        self.template.assign(Symbol(name), link.inverse(linear))
        self.template.hidden.add(name)
        subject = f"the chance that `{self.name}` is a sure 0" if link is LOGIT else f"the `{name}` of `{self.name}`"
        self._own_predictors.append((predictor, Wording(subject, link)))

    def check_separation(self, *splits: Floats) -> None:
        if all(map(self.predictor.geometry.separates, splits)):
            self.warn_of_separation()

    def warn_of_separation(self) -> None:
        message = (
            f"Some rows' '{self.name}' is predicted perfectly, as when a level has no successes or no failures. "
            "The data give the direction of such an effect but no limit to its size, which comes from the prior."
        )
        self.template.warn("separation", message)
