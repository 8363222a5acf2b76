"""What each check found, and for a failure, what the model misses and what to try."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.checks.fit.discrepancies import Discrepancy, Name, shuffled_rows
from drawbridge.samplers.checks.fit.residuals import Residuals
from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.distributions.discrete import Binomial, Poisson
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.model import Observation, Program

_SMOOTH = 0.1
"""The mean step between ranks, as a share of their range. Along an unrelated column it is a third."""
_FIGURES: dict[Name, str] = {
    "curvature": "A curve explains {:.0%} of the variance that the model leaves.",
    "extra_zeros": "The share of zeros differs from the model's by {:+.0%} of the rows.",
    "dispersion": "The residuals' variance is {:.2g} times what the model expects.",
    "unequal_spread": "The residuals' spread varies by {:.0%} from row to row.",
    "outliers": "The furthest row is {:.1f} robust standard deviations out.",
    "serial_correlation": "Neighbouring rows' residuals have a correlation of {:.2f}.",
    "shape": "The model's cumulative probabilities are off by up to {:.0%}.",
}


def describe(found: Discrepancy) -> str:
    return _FIGURES[found.name].format(found.figure)


def explain(found: Discrepancy, residuals: Residuals, observation: Observation, program: Program) -> str:
    """What the model misses, the figure, and what to try. A family may have advice of its own."""
    fault, advice = _fault_and_advice(found, residuals, observation, program)
    if isinstance(program, ReadyMade):
        advice = program.advice.get(found.name, program.advice.get("all", advice))
    return f"`{observation.name}` {fault}. {describe(found)} {advice}"


def _fault_and_advice(
    found: Discrepancy, residuals: Residuals, observation: Observation, program: Program
) -> tuple[str, str]:
    distribution = observation.distribution
    match found.name:
        case "curvature":
            against = _against(found, residuals, observation, program)
            advice = "Add a curved term, such as a square or a logarithm, or an interaction."
            return f"changes with {against} in a way that the model misses", advice
        case "extra_zeros":
            advice = "Try a zero-inflated or hurdle likelihood, or `negative_binomial` if large counts are common too."
            return "is 0 more often than the model allows", advice
        case "dispersion" if found.figure > 1:
            return "varies more than the model allows, so the intervals are too narrow", _wider(distribution)
        case "dispersion":
            advice = "Check for repeated rows, a few huge values, or stated errors that are too large."
            return "varies less than the model expects", advice
        case "unequal_spread":
            advice = "Let the spread depend on that too, or for positive amounts try `lognormal` or `gamma`."
            against = _against(found, residuals, observation, program)
            return f"has a spread that changes with {against}, which the model misses", advice
        case "outliers":
            assert found.where is not None
            row = _row(int(residuals.positions[found.where]), observation, program)
            remedy = _wider(distribution) if distribution.support.whole else "If they are real, try `student_t`."
            return f"has values that the model all but rules out, as at row {row}", f"Check them for errors. {remedy}"
        case "serial_correlation":
            advice = (
                "If they are in time order, add a trend, a season or the previous value as a predictor. If neighbours "
                "belong to one group, give each group an effect."
            )
            return "has rows that depend on their neighbours, which the model takes to be independent", advice
        case "shape":
            advice = "Try another likelihood: `lognormal` or `gamma` for skewed amounts, or a mixture for two peaks."
            return "has a distribution of another shape than the model's", advice


def _wider(distribution: Distribution) -> str:
    if not distribution.support.whole:
        return "Estimate the spread, or add a term for variation between rows."
    if isinstance(distribution, Poisson | Binomial):
        wider = "negative_binomial" if isinstance(distribution, Poisson) else "beta_binomial"
        return f"Try `{wider}`, which allows more spread, or an effect for each group."
    return "Look for a predictor or a group that the model lacks."


def _row(position: int, observation: Observation, program: Program) -> str:
    """As the user counts it, with the rows that a family left out."""
    shape = observation.value.shape or (1,)
    if isinstance(program, ReadyMade) and shape == (program.table.rows.count,):
        return str(program.table.rows.positions[position])
    return ",".join(map(str, np.unravel_index(position, shape)))


def _against(found: Discrepancy, residuals: Residuals, observation: Observation, program: Program) -> str:
    """The graph has no names, so a predictor is named after the column along which it changes most smoothly."""
    if found.where is None:
        return "its predicted value"
    ranks = np.unique_inverse(residuals.predictors[found.where]).inverse_indices
    roughness: dict[str, float] = {}
    shuffled = shuffled_rows(len(ranks))
    for column in _columns(program):
        values = _numbers_or_codes(column)
        if values is not None and values.shape == observation.value.shape and column.name != observation.name:
            order = shuffled[np.argsort(values.ravel()[residuals.positions[shuffled]], kind="stable")]
            roughness.setdefault(column.name, np.abs(np.diff(ranks[order])).sum() / ranks.max())
            if roughness[column.name] <= 1:
                return f"`{column.name}`"
    name = min(roughness, key=roughness.__getitem__, default=None)
    return f"`{name}`" if name and roughness[name] < _SMOOTH * len(ranks) else "one of its predictors"


def _columns(program: Program) -> Iterator[Column]:
    """The user's, and then any that a family made."""
    if isinstance(program, ReadyMade):
        yield from map(program.table.rows.kept_column, program.table.rows.table)
    yield from program.table.values()


def _numbers_or_codes(column: Column) -> Floats | None:
    with suppress(GraphError):  # A column that the model never read may be neither.
        return (column.labels.codes.node if column.holds_text else column.numbers).value
    return None
