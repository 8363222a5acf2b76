"""Likelihoods of yes or no, of ratings, and of unordered categories."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, call, code
from drawbridge.samplers.families.formula.component import Scale, Setting
from drawbridge.samplers.families.formula.predictor import LINEAR, Predictor
from drawbridge.samplers.families.messages import doubtful_labels, listed, refuse
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.responses.answer import Wording
from drawbridge.samplers.families.responses.links import CLOGLOG, IDENTITY, LOG, LOGIT, PROBIT, Link
from drawbridge.samplers.families.responses.response import LEVELS_POINTER, Response
from drawbridge.samplers.families.scales import scale_of
from drawbridge.samplers.families.template import ResponseScript
from drawbridge.samplers.language.syntax import Call, Expression
from drawbridge.samplers.language.values import Labels

MAX_RATINGS, MAX_CATEGORIES = 100, 30


class _Categories(Response):
    takes = frozenset(("frequency", "weights", "levels"))
    is_discrete = True

    def ranks(self, levels: Labels) -> Floats:
        found = self.reader.categories(self.outcome)
        return self.rows.recode(self.name, found, levels, "params.levels lists").astype(float)

    def read_levels(self, most: int) -> Labels:
        levels = self.options.levels or self.reader.categories(self.outcome).levels
        if not 2 <= len(levels) <= most:
            detail = f"This likelihood takes an outcome of 2 to {most} levels, but '{self.name}' has {len(levels):,}."
            refuse(LEVELS_POINTER if self.options.levels else self.table.pointer, detail)
        return levels

    def by_row(self, expression: Snippet) -> Snippet:
        """A linear predictor may be one number for all rows."""
        return expression + call.zeros(call.len(self.symbol))

    def report_shares(self, script: ResponseScript, shares: Snippet, levels: Labels) -> Symbol:
        positions = call.by(script.levels("ratings.levels", levels), call.arange(len(levels)))
        return script.report(f"{self.symbol.name}_probability", shares[:, positions])

    def scores(self, script: ResponseScript, levels: Labels) -> Symbol:
        """Levels that are numbers are predicted as those numbers, and others by their place."""
        try:
            scores = script.data("ratings.scores", [float(level) for level in levels])
        except ValueError:
            scores = script.data("ratings.scores", np.arange(len(levels)))
        script.scores = scores.name
        return scores


class Bernoulli(_Categories):
    links: ClassVar[tuple[Link, ...]] = (LOGIT, PROBIT, CLOGLOG, LOG, IDENTITY)
    subject = "the chance of {}"
    trials: Floats

    def read(self) -> Floats:
        self.trials, levels = np.ones(self.rows.count), self.options.levels
        if levels is None:
            advice = (
                "Set params.levels to [failure, success], or for counts write successes | trials(n) with 'binomial'."
            )
            return self.reader.truths(self.outcome, advice)
        if len(levels) != 2:
            refuse(LEVELS_POINTER, "A yes-or-no outcome has two levels: the failure, then the success.")
        self.subject = f"the chance of `{self.name}` being `{levels[1]}`".replace("{", "{{").replace("}", "}}")
        return self.ranks(levels)

    def working_outcome(self) -> Floats:
        return np.where(self.trials, self.values / np.maximum(self.trials, 1), 0.5)

    def scale(self) -> Scale:
        share = (self.weights @ self.values + 0.5) / (self.weights @ self.trials + 1)
        centre = float(self.link.apply(share) - self.predictor.offset.mean())
        return Scale(centre, math.sqrt(share * (1 - share)) if self.link is IDENTITY else 1.0, is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.check_separation(self.working_outcome())

    def outline(self) -> Outline:
        success = f" being {self.options.levels[1]}" if self.options.levels else ""
        return replace(super().outline(), subject=self.name + success, is_share=True)

    def _chance(self) -> dict[str, Snippet]:
        return {"logit": LINEAR} if self.link is LOGIT else {"p": self.link.inverse(LINEAR)}

    def distribution(self) -> Snippet:
        return call.bernoulli(**self._chance())


class Binomial(Bernoulli):
    """`successes | trials(n)`, `cbind(successes, failures)`, or one trial a row."""

    takes = Bernoulli.takes | {"trials"}
    _trials: Symbol | None = None

    def left_parts(self, left: Expression) -> list[Expression]:
        is_pair = isinstance(left, Call) and left.function == "cbind" and len(left.children) == 2
        return list(left.children) if is_pair and "trials" not in self.additions else [left]

    def read(self) -> Floats:
        if not (self.others or "trials" in self.additions):
            return super().read()
        if self.options.levels:
            refuse(LEVELS_POINTER, "Counts of successes have no levels.")
        successes = self.numbers(self.outcome)
        self.rows.require_events(self.name, successes)
        self._trials = self.template.symbol("trials.count")
        parts = [self.outcome, *self.others] if self.others else [self.additions["trials"]["x"]]
        trials = self.side.total(self._trials, parts, are_counts=True, is_optional=True, default=1.0)
        self.template.read(trials, self.rows)
        self.trials = self.template.columns[self._trials.name].raw
        self.rows.require(successes <= self.trials, self.name, successes, "be at most the number of trials")
        self.template.advice["dispersion"] = "Give each row an effect: add (1 | id), with a column that numbers them."
        return successes

    def distribution(self) -> Snippet:
        return call.binomial(self._trials, **self._chance()) if self._trials else super().distribution()

    def respond(self, script: ResponseScript) -> None:
        if self._trials:
            script.mean(self._trials * script.report(f"{self.symbol.name}_probability", self.mean()))
        else:
            super().respond(script)


class Ordinal(_Categories):
    links = (LOGIT, PROBIT)
    parameters = ("cutpoints",)
    subject = "the chance of a higher {}"

    def read(self) -> Floats:
        if self.reader.is_text(self.outcome) and not self.options.levels:
            found = listed(self.reader.categories(self.outcome).levels)
            refuse(
                "/target/params", f"'{self.name}' holds text ({found}). List it in 'levels', from lowest to highest."
            )
        self._ratings = self.read_levels(MAX_RATINGS)
        self.cutpoints = len(self._ratings) - 1
        return self.ranks(self._ratings)

    def scale(self) -> Scale:
        return Scale(-float(self.predictor.offset.mean()), 1.0, is_coarse=True)

    def declare(self, scale: Scale) -> None:
        self.check_separation(*((self.values > cut).astype(float) for cut in np.unique(self.values)[:-1]))

    def linked_outcome(self) -> Floats:
        """The ranks, with the spread of the logistic or normal noise that underlies them."""
        return self.values / scale_of(self.values) * (math.pi / math.sqrt(3) if self.link is LOGIT else 1)

    def _shares(self) -> Snippet:
        """Shaped (row, rating)."""
        below = self.link.inverse(self._cutpoints - self.by_row(LINEAR)[:, None])
        ends = call.zeros(call.len(self.symbol), 1)
        return call.concat(below, ends + 1, axis=1) - call.concat(ends, below, axis=1)

    @property
    def _cutpoints(self) -> Symbol:
        assert self.predictor.fixed.centred
        return self.predictor.fixed.centred

    def distribution(self) -> Snippet:
        return (
            call.ordered_logistic(LINEAR, self._cutpoints) if self.link is LOGIT else call.categorical(self._shares())
        )

    def respond(self, script: ResponseScript) -> None:
        shares = script.define("ratings.shares", self._shares())
        self.report_shares(script, shares, self._ratings)
        script.mean(shares @ self.scores(script, self._ratings))


class Categorical(_Categories):
    """A linear predictor for each level but the first, which gives its log odds against that."""

    links = (LOGIT,)

    def read(self) -> Floats:
        self._levels = self.read_levels(MAX_CATEGORIES)
        self.template.notices += doubtful_labels(self.name, self._levels)
        return self.ranks(self._levels)

    def scale(self) -> Scale:
        return Scale(-float(self.predictor.offset.mean()), 1.0, is_coarse=True)

    def declare_predictor(self, scale: Scale) -> None:
        template, levels = self.template, self._levels[1:]
        names = [template.reported(block.name) for block in self.predictor.fixed.design.blocks]
        names = [Symbol("Intercept")] * self.side.terms.has_intercept + names
        template.listing += [each.name for each in names]
        counts = np.bincount(self.values.astype(int), self.weights, len(self._levels)) + 0.5
        self._predictors = [self.predictor, *(Predictor(self.side, self.weights) for _ in levels[1:])]
        logits = [call.zeros(call.len(self.symbol))]
        for predictor, level, count in zip(self._predictors, levels, counts[1:], strict=True):
            own = Scale(scale.centre + math.log(count / counts[0]), 1.0, is_coarse=True)
            setting = Setting(template, self.side, own, self.weights, f"{level}_", level)
            logits.append(self.by_row(predictor.declare(setting)))
        reference = template.levels(f"{self.name} (reference level: {self._levels[0]})", levels)
        parts = [[*filter(None, [each.fixed.intercept]), *each.fixed.coefficients] for each in self._predictors]
        for name, own_parts in zip(names, zip(*parts, strict=True), strict=True):
            template.assign(name, code(own_parts)[call.by(reference, call.arange(len(levels)))])
        template.hidden.add(LINEAR.name)
        template.assign(LINEAR, call.transpose(logits))

    def declare(self, scale: Scale) -> None:
        if any(self.predictor.geometry.separates((self.values == at) * 1.0) for at in range(len(self._levels))):
            self.warn_of_separation()

    def working_outcome(self) -> Floats:
        return np.minimum(self.values, 1)

    def distribution(self) -> Snippet:
        return call.categorical(logits=LINEAR)

    def respond(self, script: ResponseScript) -> None:
        self.scores(script, self._levels)
        script.mean_name = self.report_shares(script, call.softmax(LINEAR, axis=1), self._levels).name

    def predictors(self) -> list[tuple[Predictor, Wording]]:
        first, *others = self._levels
        subjects = (f"the chance of `{self.name}` being `{level}` rather than `{first}`" for level in others)
        return [(each, Wording(subject, LOGIT)) for each, subject in zip(self._predictors, subjects, strict=True)]
