"""A regression's finding in words: its first term, and the clearest of the others. It claims no causes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.finding import Estimates, Finder, Finding, estimate, quantiles
from drawbridge.samplers.families.formula.claims import Claim, claims_of
from drawbridge.samplers.families.formula.predictor import Predictor
from drawbridge.samplers.families.responses.links import CLOGLOG, IDENTITY, LOG, LOGIT, Link


@dataclass(frozen=True)
class Wording:
    subject: str
    """What a linear predictor sets, such as "the mean of `y`". An answer is plain text, and has quotes there."""
    link: Link

    def change(self, draws: Floats) -> str:
        """Completes "goes with"."""
        if self.link in (LOG, LOGIT, CLOGLOG):
            word = {LOGIT: "odds", CLOGLOG: "hazard"}.get(self.link, "chance")
            subject = self.subject.replace("the chance", f"the {word}", 1)
            subject = f"the {word} of {subject}" if self.link is not LOG and subject == self.subject else subject
            return f"{subject} being multiplied by {estimate(np.exp(draws))}"
        scale = "" if self.link is IDENTITY else f", on the {self.link.name} scale,"
        return f"a change in {self.subject}{scale} of {estimate(draws)}"


@dataclass(frozen=True)
class _Told:
    text: str
    clarity: float
    """The estimate's distance from no effect, in standard deviations."""
    contrasts: int
    """Among how many it was the clearest."""


def finder(predictors: Sequence[tuple[Predictor, Wording]]) -> Finder:
    """The first is the outcome's own. All must be declared."""
    predictors = [(each, Wording(own.subject.replace("`", "'"), own.link)) for each, own in predictors]
    claims = [(claim, wording) for predictor, wording in predictors for claim in claims_of(predictor)]
    about = tuple(name for predictor, _ in predictors for name in predictor.setting.about)
    main, wording = predictors[0]
    has_terms = bool(main.fixed.coefficients or main.smooths)
    level = main.fixed.centred.name if main.fixed.centred and not has_terms else None
    where = " in a typical group" * bool(main.groups) + " at an offset of 0" * bool(main.side.terms.offsets)
    spreads = [(group.name, group.sds[0].name) for group in main.groups[-1:]]
    return partial(_find, claims, about, level, where, spreads, wording)


def _find(
    claims: Sequence[tuple[Claim, Wording]],
    about: tuple[str, ...],
    level: str | None,
    where: str,
    spreads: Sequence[tuple[str, str]],
    wording: Wording,
    fit: Estimates,
) -> Finding:
    told = [_tell(claim, own, claim.draws(fit)) for claim, own in claims]
    # The clearest of many would seem clear by chance alone, so the bar rises with their number (Bonferroni).
    bar = -float(special.ndtri(0.025 / max(sum(each.contrasts for each in told), 1)))
    sentences = []
    if level:
        sentences.append(_tell_level(fit[level], where, wording))
    elif told:
        first, others = told.pop(0), "Other things being equal, " * (len(told) > 0)
        is_clear = first.clarity > -special.ndtri(0.025 / first.contrasts)
        sentences.append(f"{others}{first.text}{'' if is_clear else ', so there may be no link at all'}")
    if clear := [each for each in told if each.clarity > bar]:
        more = f", and the summary has {len(clear) - 1} more that stand{'s' * (len(clear) == 2)} out" * (len(clear) > 1)
        sentences.append(max(clear, key=lambda each: each.clarity).text + more)
    elif told:
        sentences.append("no other term stands out from chance")
    elif spreads:
        group, sd = spreads[0]
        scale = "" if wording.link is IDENTITY else f" on the {wording.link.name} scale"
        sentences.append(f"the groups of '{group}' typically differ from the average by {estimate(fit[sd])}{scale}")
    text = " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences)
    return Finding(text or "The estimates are in the summary.", about)


def _tell_level(draws: Floats, where: str, wording: Wording) -> str:
    draws = draws if draws.ndim == 1 else -draws[:, 0]  # The first cutpoint.
    values = wording.link.invert(draws)
    is_chance = wording.subject.startswith("the chance")
    subject = wording.subject.replace("a higher", "more than the lowest")
    return f"{subject}{where} is {estimate(100 * values, '%') if is_chance else estimate(values)}"


def _tell(claim: Claim, wording: Wording, draws: Floats) -> _Told:
    if claim.kind == "curve":
        low, high = int(draws.mean(0).argmin()), int(draws.mean(0).argmax())
        rise = draws[:, high] - draws[:, low]
        text = (
            f"the curve in {claim.subject} is lowest near {claim.phrases[low]} and highest near {claim.phrases[high]}, "
            f"and moving from one to the other goes with {wording.change(rise)}"
        )
        return _Told(text, _clarity(rise), 1)
    sds = draws.std(0)
    best = int(np.argmax(np.abs(draws.mean(0)) / np.where(sds > 0, sds, np.inf)))
    phrase, own = claim.phrases[best], draws[:, best]
    if claim.kind == "interaction":
        phrase = f"the interaction {phrase}, beyond its separate parts,"
    among = f", the clearest of {len(claim.phrases)} such comparisons" * (len(claim.phrases) > 1)
    return _Told(f"{phrase} goes with {wording.change(own)}{among}", _clarity(own), len(claim.phrases))


def _clarity(draws: Floats) -> float:
    """Taken from the interval's nearer end, so that it passes 1.96 just as the stated interval leaves 0."""
    low, median, high = quantiles(draws)
    reach = median - low if median > 0 else high - median
    return -float(special.ndtri(0.025)) * abs(median) / reach if reach else 0.0
