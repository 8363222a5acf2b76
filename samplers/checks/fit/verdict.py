"""Runs the checks on each observed statement, and decides whether the model fits."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.checks.fit.discrepancies import Discrepancy, discrepancies
from drawbridge.samplers.checks.fit.inflation import variance_inflation
from drawbridge.samplers.checks.fit.residuals import Residuals, residuals_of
from drawbridge.samplers.checks.fit.wording import describe, explain
from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.model import Observation, Program, Term
from drawbridge.samplers.result import Check, Notice

FALSE_ALARMS = 0.02
"""At most the chance that a true model fails. It is shared among all its checks."""
DISPERSION_SHARE = 0.5
"""Of that. No other misfit makes intervals too narrow while it is still so hard to see."""
MOST_OUTCOMES = 10
"""Of a model with more observed statements, the largest are checked."""
_MOST_EXPLAINED = 3


class FitVerdict(NamedTuple):
    checks: list[Check]
    inflations: dict[str, float]
    """Of the variance, for each of a family's `robust` outcomes that passes its checks with a slight misfit."""


def check_fit(fit: RunEstimates) -> FitVerdict:
    model, program = fit.plan.model, fit.plan.model.program
    terms = {id(term.place): term for term in model.likelihood if math.prod(term.shape)}
    observed = [(each, terms[id(each.place)]) for each in model.observations if id(each.place) in terms]
    observed.sort(key=lambda pair: -math.prod(pair[1].shape))
    rng, checked, verdict = np.random.default_rng(fit.plan.job.seed), observed[:MOST_OUTCOMES], FitVerdict([], {})
    waived, robust = (program.waived, program.robust) if isinstance(program, ReadyMade) else ((), ())
    for observation, term in checked:
        if term.counts is not None and not term.counts.any():
            continue
        residuals = _residuals_or_reason(observation, term, fit, rng)
        if isinstance(residuals, str):
            verdict.checks.append(_unchecked(observation, residuals))
            continue
        kept = (each for each in discrepancies(residuals) if each.name not in waived)
        found = {each.name: each for each in kept if math.isfinite(each.figure + each.p_value)}
        verdict.checks.extend(_checks(found.values(), residuals, observation, program, FALSE_ALARMS / len(checked)))
        if observation.name in robust and not term.is_censored and fits_data(verdict.checks):
            inflation = variance_inflation(residuals, found, sum(each.node.size for each in model.parameters))
            verdict.inflations.update({observation.name: inflation} if inflation > 1 else {})
    reason = f"only the {MOST_OUTCOMES} largest observed statements are"
    verdict.checks.extend(_unchecked(observation, reason) for observation, _ in observed[MOST_OUTCOMES:])
    return verdict


def fits_data(checks: Sequence[Check]) -> bool | None:
    verdicts = [check.passed for check in checks if check.passed is not None]
    return all(verdicts) if verdicts else None


def poor_fit(checks: Sequence[Check]) -> list[Notice]:
    failures = [check.message for check in checks if check.passed is False]
    if not failures:
        return []
    more = " `checks` lists the rest." * (len(failures) > _MOST_EXPLAINED)
    return [Notice("poor_fit", f"The model does not fit the data. {' '.join(failures[:_MOST_EXPLAINED])}{more}")]


def _residuals_or_reason(
    observation: Observation, term: Term, fit: RunEstimates, rng: np.random.Generator
) -> Residuals | str:
    program = fit.plan.model.program
    if isinstance(program, ReadyMade) and observation.name in program.unchecked:
        return program.unchecked[observation.name]
    if observation.distribution.event_shape:
        return "each of its rows is a vector"
    with suppress(GraphError):
        residuals = residuals_of(observation, term, fit, rng)
        if np.isfinite(residuals.z).all():
            return residuals
    return "its distribution function cannot be computed"


def _checks(
    found: Collection[Discrepancy],
    residuals: Residuals,
    observation: Observation,
    program: Program,
    false_alarms: float,
) -> Iterator[Check]:
    for each in found:
        share = DISPERSION_SHARE if each.name == "dispersion" else (1 - DISPERSION_SHARE) / max(len(found) - 1, 1)
        fails = each.matters and each.p_value < false_alarms * share
        message = explain(each, residuals, observation, program) if fails else describe(each)
        yield Check(each.name, observation.name, not fails, each.figure, each.p_value, message)


def _unchecked(observation: Observation, reason: str) -> Check:
    return Check("all", observation.name, None, None, None, f"`{observation.name}` is not checked, because {reason}.")
