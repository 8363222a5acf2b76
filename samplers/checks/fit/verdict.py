"""Runs the checks on each observed statement, and decides whether the model fits."""

import math
from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.checks.fit.discrepancies import discrepancies
from drawbridge.samplers.checks.fit.residuals import residuals_of
from drawbridge.samplers.checks.fit.wording import describe, explain
from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.model import Observation, Term
from drawbridge.samplers.result import Check, Notice

FALSE_ALARMS = 0.02
"""At most the chance that a true model fails. It is shared among all its checks."""
DISPERSION_SHARE = 0.5
"""Of that. No other misfit makes intervals too narrow while it is still so hard to see."""
MOST_OUTCOMES = 10
"""Of a model with more observed statements, the largest are checked."""
_MOST_EXPLAINED = 3


def check_fit(fit: RunEstimates) -> list[Check]:
    model = fit.plan.model
    terms = {id(term.place): term for term in model.likelihood if math.prod(term.shape)}
    observed = [(each, terms[id(each.place)]) for each in model.observations if id(each.place) in terms]
    observed.sort(key=lambda pair: -math.prod(pair[1].shape))
    rng, checked = np.random.default_rng(fit.plan.job.seed), observed[:MOST_OUTCOMES]
    checks = [check for pair in checked for check in _check_outcome(*pair, fit, rng, FALSE_ALARMS / len(checked))]
    reason = f"only the {MOST_OUTCOMES} largest observed statements are"
    return checks + [_unchecked(observation, reason) for observation, _ in observed[MOST_OUTCOMES:]]


def fits_data(checks: Sequence[Check]) -> bool | None:
    verdicts = [check.passed for check in checks if check.passed is not None]
    return all(verdicts) if verdicts else None


def poor_fit(checks: Sequence[Check]) -> list[Notice]:
    failures = [check.message for check in checks if check.passed is False]
    if not failures:
        return []
    more = " `checks` lists the rest." * (len(failures) > _MOST_EXPLAINED)
    return [Notice("poor_fit", f"The model does not fit the data. {' '.join(failures[:_MOST_EXPLAINED])}{more}")]


def _check_outcome(
    observation: Observation, term: Term, fit: RunEstimates, rng: np.random.Generator, false_alarms: float
) -> list[Check]:
    program = fit.plan.model.program
    if isinstance(program, ReadyMade) and observation.name in program.unchecked:
        return [_unchecked(observation, program.unchecked[observation.name])]
    if observation.distribution.event_shape:
        return [_unchecked(observation, "each of its rows is a vector")]
    if term.frequency is not None and not np.any(term.frequency.value):
        return []
    try:
        residuals = residuals_of(observation, term, fit, rng)
    except GraphError:
        return [_unchecked(observation, "its distribution function cannot be computed")]
    if not np.isfinite(residuals.z).all():
        return [_unchecked(observation, "its distribution function cannot be computed")]
    found = [each for each in discrepancies(residuals) if math.isfinite(each.figure + each.p_value)]
    checks = []
    for each in found:
        share = DISPERSION_SHARE if each.name == "dispersion" else (1 - DISPERSION_SHARE) / max(len(found) - 1, 1)
        fails = each.matters and each.p_value < false_alarms * share
        message = explain(each, residuals, observation, program) if fails else describe(each)
        checks.append(Check(each.name, observation.name, not fails, each.figure, each.p_value, message))
    return checks


def _unchecked(observation: Observation, reason: str) -> Check:
    return Check("all", observation.name, None, None, None, f"`{observation.name}` is not checked, because {reason}.")
