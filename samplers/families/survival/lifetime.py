"""What every likelihood of a time to an event shares."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol, call
from drawbridge.samplers.families.finding import Estimates, Finder, Finding, estimate, number
from drawbridge.samplers.families.formula.component import Scale
from drawbridge.samplers.families.formula.inputs import Stratum
from drawbridge.samplers.families.formula.predictor import LINEAR
from drawbridge.samplers.families.frequency import refuse_unread_count
from drawbridge.samplers.families.messages import listed, refuse
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.responses.answer import Wording, finder
from drawbridge.samplers.families.responses.links import LOG
from drawbridge.samplers.families.responses.response import Response
from drawbridge.samplers.families.survival.spells import FORMS, LeftSide
from drawbridge.samplers.families.template import ResponseScript
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Expression

ROUNDED_TIMES = 'If the times are rounded, send the ends of each as Surv(from, to, type="interval2").'
_NOT_PROPORTIONAL = "An effect may change with time. Put that column in strata(...), or let it differ between periods."
_MEANINGS = {
    "median": "The time by which half have had the event, at average predictors.",
    "shape": "Above 1 the risk rises with time, and below 1 it falls.",
    "sigma": "How much single times vary, on the log scale.",
    "baseline_sd": "How far the risk over time wanders from a smooth rise or fall.",
}


class Lifetime(Response):
    """A likelihood gives `law` and `median` at a linear predictor: for each row's stratum, or else for each stratum."""

    links = (LOG,)
    picture = "survival"
    takes = frozenset(("frequency", "weights", "cens", "strata"))
    parameters: ClassVar[tuple[str, ...]] = ("median",)
    stratum: Symbol | None = None
    """Each row's, as a label."""

    def law(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        raise NotImplementedError

    def median(self, linear: Snippet, stratum: Snippet | None) -> Snippet:
        raise NotImplementedError

    def ratios(self, coefficient: Symbol) -> dict[str, Snippet]:
        """What is reported of each coefficient, by the end of its name."""
        raise NotImplementedError

    def left_parts(self, left: Expression) -> list[Expression]:
        self._left = LeftSide(left, self.table, "cens" in self.additions)
        return self._left.parts

    def read(self) -> Floats:
        rows = self.rows
        unread = rows.unread
        if unread and self._left.says_nothing_of_censoring:  # To take censored times for events would understate them.
            raise Fault(f"no column is named 'event' or 'censored', and one of {listed(unread)} may say so. {FORMS}")
        self.spells = spells = self._left.spells(self.reader, self.name, self.numbers(self.outcome), self.censored)
        nulls = [name for name in self.side.columns_of(self._left.parts) if name in rows.with_nulls]
        if nulls and spells.has_event.all():
            detail = (
                f"'{nulls[0]}' has nulls, and no other row is still waiting. If a null means that the event has not "
                "happened, send the time watched so far, and 0 for its event. If it means unknown, drop those rows."
            )
            refuse(self.table.pointer, detail)
        if not {"frequency", "weights"} & self.additions.keys():
            refuse_unread_count(rows, "write ... | frequency({}) ~ ...")
        self.censored = (spells.lows < spells.highs).astype(float)
        return spells.lows

    @property
    def has_noise(self) -> bool:
        return False

    @property
    def events(self) -> float:
        return float(self.weights @ self.spells.has_event)

    def working_outcome(self) -> Floats:
        """Each row's event, less that which a constant hazard would expect of it."""
        watched = self.spells.exits - self.spells.entries
        return np.asarray(self.spells.has_event - watched * self.events / (self.weights @ watched))

    def linked_outcome(self) -> None:
        return None

    def declare_predictor(self, scale: Scale) -> None:
        super().declare_predictor(scale)
        if strata := self.side.terms.strata:
            self.stratum, self.strata = self.template.symbol("stratum"), self.template.symbol("strata")
            reading = self.side.reading(factor.expression for factor in strata)
            self.template.read(source := Stratum(*reading, self.stratum.name), self.rows)
            self.template.levels(self.strata, tuple(source.levels))

    def declare(self, scale: Scale) -> None:
        template, fixed = self.template, self.predictor.fixed
        if self.predictor.geometry.separates(np.where(self.spells.has_event, 0.5, 0)):
            message = (
                "All rows, or all those of some level, are censored. The data say that their times are long but not "
                "how long, which comes from the prior."
            )
            template.warn("separation", message)
        if fixed.centred:
            template.assign(Symbol("median"), self.median(fixed.centred, None))
        for coefficient in fixed.coefficients:
            for ending, ratio in self.ratios(coefficient).items():
                template.define(f"{coefficient.name}_{ending}", call.exp(ratio))
        template.advice.setdefault("unequal_spread", _NOT_PROPORTIONAL)

    def distribution(self) -> Snippet:
        return self.law(LINEAR, self.stratum)

    def observed(self) -> Snippet:
        """A row that enters late is one that is known to have lasted until then."""
        spells, observed = self.spells, super().observed()
        if spells.entries.any():
            observed = observed.modified(lower=self.template.data("entry", spells.entries))
        if (spells.has_event & (self.censored > 0)).any():
            observed = observed.modified(at_most=self.template.data("interval.end", spells.highs))
        return observed

    def respond(self, script: ResponseScript) -> None:
        """A new row is followed from time 0, with its predictors held as they are."""
        script.mean(self.mean()).report(f"{self.symbol.name}_median", self.median(LINEAR, self.stratum))
        horizon = script.symbol("survival.horizon")
        script.inputs.append(self.side.total(horizon, [self.outcome], is_optional=True))
        script.report("survival", call.exp(call.logsf(self.distribution(), horizon)))
        if self.spells.entries.any():
            script.distribute(self.symbol, self.distribution())

    def outline(self) -> Outline:
        outline = super().outline()
        meanings = outline.meanings | _MEANINGS
        for coefficient in self.predictor.fixed.coefficients:
            name = coefficient.name
            meanings[f"{name}_time_ratio"] = f"The factor by which `{name}` stretches the time. 1 is no effect."
            meanings[f"{name}_hazard_ratio"] = f"The factor by which `{name}` multiplies the risk at any moment."
        return replace(outline, meanings=meanings)

    def finding(self) -> Finder:
        predictor = self.predictor
        if predictor.fixed.coefficients or predictor.smooths or not predictor.fixed.centred:
            return finder([(predictor, Wording(self.subject, LOG))])
        return partial(_find_median, self.name, float(self.spells.exits.max()))


def _find_median(name: str, longest: float, fit: Estimates) -> Finding:
    medians, opening = fit["median"], f"Half have had the event by the time '{name}' is"
    if medians.ndim == 1:
        text = f"{opening} {estimate(medians)}."
    else:
        order, labels = np.argsort(np.median(medians, axis=0)), fit.labels("median")
        first, last = (f"{estimate(medians[:, at])} for '{labels[at]}'" for at in order[[0, -1]])
        text = f"{opening} from {first}, to {last}."
    if np.median(medians, axis=0).max() > longest:
        text += f" No row was watched past {number(longest)}, so that holds only if the risk goes on as modelled."
    return Finding(text, ("median",))
