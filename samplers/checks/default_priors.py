"""How far a family's default priors move its answer, judged from the draws alone.

A small change in a prior changes a posterior mean by its covariance with the change in the log prior (Kallioinen and
others 2023). Here the change is in the prior's width, which does not depend on how a parameter is transformed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.distributions.composite import Truncated
from drawbridge.samplers.distributions.distribution import Distribution, LocationScale
from drawbridge.samplers.distributions.positive import LogNormal
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.result import Notice

WIDTH_ARGUMENTS = {
    **dict.fromkeys(("normal", "half_normal"), "sd"),
    **dict.fromkeys(("student_t", "half_student_t", "cauchy", "exponential"), "scale"),
    "lognormal": "sdlog",
}
"""The distributions that default priors have. `_standardised` and `_cost` must know each."""
MOST_PULL = 0.5
"""In posterior standard deviations. A shift of this size leaves a 95% interval with 92% coverage."""
MOST_SHARE = 0.5
"""Of an estimate's spread that the priors may set. At a half, prior and data weigh the same."""
TAIL = 0.025
"""An estimate with less of its prior's mass beyond it is outside that prior's 95% interval."""
_NOISE = 0.06
"""Two standard errors of a share, for each unit of a score's spread, from 1,000 effective draws."""
_NEGLIGIBLE = 0.1
"""The spread of a score, which bounds the share of any estimate's spread that its prior sets."""


@dataclass(frozen=True)
class Influence:
    """Of one parameter's default prior. The arrays have a value for each of its elements."""

    is_pulled: np.ndarray
    """Whether the prior holds the estimate back from where the data would put it."""
    is_in_tail: np.ndarray
    is_decided: np.ndarray
    """Whether the prior sets most of its spread."""
    score: Floats
    """At each draw, the derivative of the log prior by the logarithm of its width, up to a constant. It is summed over
    the elements that feel it."""


def influences(fit: RunEstimates) -> dict[str, Influence]:
    """For each default prior that has a width, and constant arguments."""
    program = fit.plan.model.program
    names = program.default_priors if isinstance(program, ReadyMade) else ()
    judged = [each for each in fit.plan.model.parameters if each.name in names and _has_width(each.distribution)]
    return {each.name: _influence(each.distribution, fit[each.name]) for each in judged}


def _has_width(prior: Distribution) -> bool:
    if any(node.value is None for node in prior.given.values()):
        return False
    return _has_width(prior.dist) if isinstance(prior, Truncated) else WIDTH_ARGUMENTS.get(prior.name) in prior.given


def _standardised(prior: Distribution, draws: Floats) -> Floats:
    width = np.asarray(prior.given[WIDTH_ARGUMENTS[prior.name]].value)
    if isinstance(prior, LogNormal):
        return np.asarray((np.log(draws) - np.asarray(prior.meanlog.value)) / width)
    assert isinstance(prior, LocationScale)
    return np.asarray((draws - np.asarray(prior.placement()[0].value)) / width)


def _cost(prior: Distribution, draws: Floats) -> tuple[Floats, Floats]:
    """How far the log prior lies below its peak, and that cost's derivative by the logarithm of the distance."""
    if isinstance(prior, Truncated):
        return _cost(prior.dist, draws)
    z = _standardised(prior, draws)
    if prior.name == "exponential":
        return z, z
    if "df" not in prior.given and prior.name != "cauchy":
        return z * z / 2, z * z
    df = np.asarray(prior.given["df"].value if "df" in prior.given else 1.0)
    return (df + 1) / 2 * np.log1p(z * z / df), (df + 1) * z * z / (df + z * z)


def _influence(prior: Distribution, draws: Floats) -> Influence:
    release, scores, values = (each.reshape(len(draws), -1) for each in (*_cost(prior, draws), draws))
    is_pulled, is_decided = np.zeros((2, values.shape[1]), bool)
    is_felt = scores.std(0) > _NEGLIGIBLE
    if (may_pull := release.std(0) > MOST_PULL).any():  # A covariance with a standard variable is no larger.
        middle = _winsorised(values[:, may_pull])
        pull = _covariance(middle, release[:, may_pull]) / middle.std(0)
        is_pulled[may_pull] = np.abs(pull) > MOST_PULL
    if is_felt.any():
        is_decided[is_felt] = _share(values[:, is_felt], scores[:, is_felt]) > MOST_SHARE
    is_in_tail = is_pulled
    if is_pulled.any():
        below = np.exp(np.asarray(prior.log_cumulative(constant(np.median(draws, 0)), False).value)).ravel()
        is_in_tail = np.minimum(below, 1 - below) < TAIL
    return Influence(is_pulled, is_in_tail, is_decided, scores[:, is_felt].sum(1))


def _winsorised(values: Floats) -> Floats:
    """Heavy tails would otherwise drown a covariance in noise."""
    clipped: Floats = np.clip(values, *np.quantile(values, [0.02, 0.98], axis=0))
    return clipped


def _covariance(first: Floats, second: Floats) -> Floats:
    found: Floats = ((first - first.mean(0)) * second).mean(0)
    return found


def _share(values: Floats, scores: Floats) -> Floats:
    """The elasticity of each column's spread to the prior's width: 0 if the data set it, and 1 if the prior does."""
    deviations = np.abs(_winsorised(values) - np.median(values, 0))
    share: Floats = _covariance(deviations, scores) / deviations.mean(0)
    return share


def prior_decides(fit: RunEstimates, found: Mapping[str, Influence], about: Sequence[str]) -> list[Notice]:
    """Among the variables and elements that an answer rests on."""
    score = sum((each.score for each in found.values()), np.zeros(1))
    if score.std() <= MOST_SHARE:
        return []
    decided = [name for each in about for name in _decided(fit, found, each, score)]
    if not decided:
        return []
    message = (
        f"The data say too little about {listed(decided)}, so the default priors set most of the interval, and other "
        "priors would give another answer. Collect more data, simplify the model, or set params.priors."
    )
    return [Notice("prior_decides", message)]


def _decided(fit: RunEstimates, found: Mapping[str, Influence], wanted: str, score: Floats) -> Iterator[str]:
    name = wanted if wanted in fit.plan.model.names else _vector_of(wanted, fit.plan.model)
    elements = fit.element_names(name)
    # Several priors may share in one estimate. Their sum is noisier than a parameter's own, so it must clear a margin.
    values = fit[name].reshape(len(score), -1)
    is_decided = _share(values, score[:, None]) > MOST_SHARE + _NOISE * score.std()
    if name in found:
        is_decided |= found[name].is_decided
    yield from (each for each, decided in zip(elements, is_decided, strict=True) if decided and wanted in (name, each))


def _vector_of(element: str, model: Model) -> str:
    """A name may hold brackets itself, as may a label."""
    return max((name for name in model.names if element.startswith(f"{name}[")), key=len)
