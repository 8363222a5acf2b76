"""What leave-one-out leaves out: each observed row, and the kind of number that its likelihood is.

Fits can be compared only if they give the same kind of number to the same events. A density of 4 at y = 1 does not
beat a probability of 0.9.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.draws import Pointwise, Variable
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.language.model import Model, Term
from drawbridge.samplers.language.values import AxisLabels
from drawbridge.samplers.plan import check_job

MEASURES_PART = "measures"
"""The part of a draws file that holds each row's `Measure`, as one byte."""


class Measure(IntEnum):
    """The numbers are stored with fits."""

    DENSITY = 0
    MASS = 1
    LEFT_CENSORED = 2
    RIGHT_CENSORED = 3
    CONSTRAINED_DENSITY = 4
    INTERVAL_CENSORED = 5

    @property
    def description(self) -> str:
        return (
            "a continuous density",
            "a discrete probability",
            "the probability of at most that value (left censored)",
            "the probability of a greater value (right censored)",
            "a density over values that are tied by a constraint, such as shares that sum to 1",
            "the probability of a range of values (interval censored)",
        )[self]


@dataclass(frozen=True)
class Events:
    """The rows of one observed statement."""

    term: Term
    values: Floats
    """NaN stands for a null inside a multivariate row."""
    labels: AxisLabels
    """Of the term's axes."""

    @property
    def side(self) -> str:
        return "".join(self.term.name.split())

    @property
    def frequencies(self) -> Floats:
        """A row that is partly imputed is no observation to predict, and counts as none."""
        term = self.term
        imputed = np.isnan(self.values).any(axis=tuple(range(len(term.shape), self.values.ndim)))
        counts = np.where(imputed, 0.0, 1.0 if term.counts is None else term.counts).ravel()
        if term.is_weighted and counts.any():
            # They sum to Kish's effective size, and are rounded, so that fits that scale them differently still agree.
            return np.asarray(counts * counts.sum() / (counts @ counts), np.float32).astype(float)
        return counts

    @property
    def powers(self) -> Floats:
        """Of each row's likelihood, by which the fit changes when one observation is left out."""
        return self._by_row(self.term.frequency if self.term.is_weighted else None, self.term.power).ravel()

    @property
    def measures(self) -> bytes:
        term, distribution = self.term, self.term.distribution
        assert distribution is not None
        support, measures = distribution.support, np.full(term.shape, Measure.DENSITY, np.uint8)
        if support.whole:
            measures[...] = Measure.MASS
        elif support.structure in ("simplex", "correlation_cholesky"):
            measures[...] = Measure.CONSTRAINED_DENSITY
        elif distribution.has_atom:
            measures[self.values == 0] = Measure.MASS
        measures[self._by_row(term.left_censored, 0) > 0] = Measure.LEFT_CENSORED
        measures[self._by_row(term.right_censored, 0) > 0] = Measure.RIGHT_CENSORED
        measures[self._by_row(term.at_most, np.inf) < np.inf] = Measure.INTERVAL_CENSORED
        return measures.tobytes()

    def _by_row(self, data: Node | None, default: float) -> Floats:
        return np.broadcast_to(default if data is None else np.asarray(data.value), self.term.shape)


def events_of(model: Model) -> list[Events]:
    """In order of name, so that two models line up however their statements are ordered. A `target +=` has none."""
    terms, found = {term.place.number: term for term in model.likelihood}, []
    for observation in model.observations:
        term, left = terms[observation.place.number], observation.value
        assert term.value is not None
        values = np.asarray(left.node.value if term.value.value is None else term.value.value)
        if not term.shape and (conditionals := observation.distribution.log_conditionals(term.value)) is not None:
            term, values = _by_element(term, conditionals, values)
        labels = left.labels[: len(term.shape)] if term.rows is None else (None,)
        found.append(Events(term, values, labels))
    return sorted(found, key=lambda events: events.side)


def _by_element(term: Term, conditionals: Node, values: Floats) -> tuple[Term, Floats]:
    """One joint draw, as a row for each recorded element given the others (Bürkner, Gabry and Vehtari 2021)."""
    recorded = np.flatnonzero(~np.isnan(values))
    if len(recorded) == len(values):
        return replace(term, shape=values.shape, log_density=conditionals), values
    rows = (constant(recorded),)
    return replace(term, shape=recorded.shape, log_density=conditionals[rows], rows=rows), values[recorded]


def digest_of(events: Sequence[Events]) -> str:
    """Of the observed values, the ends of any intervals, and their frequencies."""
    digest = hashlib.sha256()
    ends = [np.asarray(each.term.at_most.value) for each in events if each.term.at_most is not None]
    for array in (*(each.values for each in events), *ends, np.concatenate([each.frequencies for each in events])):
        digest.update(np.int64(array.size).tobytes() + (array + 0.0).astype("<f8").tobytes())  # -0.0 is 0.0.
    return digest.hexdigest()


def recovered_measures(request: object, pointwise: Pointwise, observed: Sequence[Variable]) -> bytes | None:
    """For a fit that was stored without its measures. None if its request no longer gives the rows that it scored."""
    try:
        plan = check_job(parse_job(request))
    except InvalidJob:
        return None
    events = events_of(plan.model)
    is_same = digest_of(events) == pointwise.digest and set(plan.observed_data) == set(observed)
    return b"".join(each.measures for each in events) if is_same else None
