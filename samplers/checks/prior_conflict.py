"""Finds a prior that the data contradict, as when normal(0, 10) is put on a quantity in the thousands."""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.language.model import Model, Parameter
from drawbridge.samplers.result import Notice, SummaryRow

LEAST_FALL = 4
"""Of the log prior across the 95% interval. So steep a prior moves the estimate by about a standard deviation."""
MOST_TAIL = 1e-4
"""Of the prior's mass beyond the posterior median, shared among a parameter's elements."""
_MOST_ELEMENTS = 1000


def prior_conflicts(
    model: Model, variables: Sequence[Variable], summary: Sequence[SummaryRow], exempt: Container[str]
) -> Iterator[Notice]:
    """Among the parameters that are reported."""
    reported = {variable.name: variable for variable in variables if variable.reported}
    rows = {row.name: row for row in summary}
    for parameter in model.parameters if model.likelihood else ():
        if parameter.name not in reported or parameter.name in exempt or not _is_judged(parameter):
            continue
        own = [rows[name] for name in reported[parameter.name].element_names()]
        quantiles = np.array([[row.q2_5, row.q50, row.q97_5] for row in own], float).T
        conflicts = _conflicts(parameter.distribution, quantiles.reshape(3, *parameter.node.shape))
        if conflicts.size:
            yield Notice(
                "prior_conflict",
                f"The data pull `{own[conflicts[0]].name}` to values that its prior all but rules out, in "
                f"{parameter.prior.place}. The estimate is a compromise that may suit neither. Unless you mean the "
                "prior to be that strict, widen it to suit the data's units.",
            )


def _is_judged(parameter: Parameter) -> bool:
    """Continuous numbers under a proper prior. One that depends on other parameters adapts to the data."""
    prior = parameter.distribution
    is_plain = prior.is_normalised and not (parameter.is_discrete or prior.event_shape)
    return is_plain and parameter.node.size <= _MOST_ELEMENTS and _is_fixed(prior)


def _is_fixed(prior: Distribution | None) -> bool:
    return prior is None or (all(node.value is not None for node in prior.given.values()) and _is_fixed(prior.inner))


def _conflicts(prior: Distribution, quantiles: Floats) -> Integers:
    """The flat positions that lie far out in a tail, where the prior also falls steeply, as a uniform never does."""
    low, _, high = np.asarray(prior.log_density(constant(quantiles)).value) + np.zeros(quantiles.shape)
    found = np.zeros(low.shape, bool)
    for upper, fall in ((True, low - high), (False, high - low)):
        if (is_steep := fall > LEAST_FALL).any():
            tail = np.asarray(prior.log_cumulative(constant(quantiles[1]), upper).value)
            found |= is_steep & (tail < np.log(MOST_TAIL / low.size))
    return np.flatnonzero(found)
