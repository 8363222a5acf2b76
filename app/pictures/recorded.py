"""A fit's own rows: the outcome with its censoring and weights, and the predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.dates import SECONDS_A_DAY, seconds_since_1970
from drawbridge.samplers.families.finding import iso_date, number
from drawbridge.samplers.families.formula.inputs import Total
from drawbridge.samplers.families.inputs import Amount, Input
from drawbridge.samplers.families.messages import find_column
from drawbridge.samplers.families.outline import PredictorKind
from drawbridge.samplers.families.rows import Mask, Rows
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.syntax import Call, Statement
from drawbridge.samplers.language.values import Labels
from drawbridge.samplers.prediction.fit import StoredFit


@dataclass(frozen=True)
class Outcome:
    """Each array has a value for each row."""

    values: Floats
    weights: Floats
    """Frequencies or survey weights."""
    is_above: Mask
    """Whether the true value is above the one recorded."""
    is_below: Mask
    has_intervals: bool
    """Whether some rows that are `is_above` also have an upper end."""
    entries: Floats
    """The truncation from below, or minus infinity where it is absent or estimated."""

    @classmethod
    def of(cls, fit: StoredFit, statement: Statement | None, values: Floats) -> Outcome:
        """The modifiers are read from the observed statement, so that they are the ones that were fitted."""
        call = statement.right if statement else None

        def modifier(key: str, default: float) -> Floats:
            known = None
            if statement and isinstance(call, Call) and key in call.keywords:
                known = Evaluator(fit.fitted, statement).value(call.children[call.keywords.index(key)]).node.value
            found = np.asarray(default if known is None else known, float)
            # A vector's modifier is that of its whole row, and so lacks the last axes.
            lacking = values.ndim - found.ndim if found.shape == values.shape[: found.ndim] else 0
            return np.broadcast_to(found.reshape(found.shape + (1,) * lacking), values.shape).ravel()

        is_above = modifier("right_censored", 0) > 0
        return cls(
            values.ravel(),
            modifier("frequency", 1) * modifier("weight", 1),
            is_above,
            modifier("left_censored", 0) > 0,
            bool((is_above & np.isfinite(modifier("at_most", np.inf))).any()),
            modifier("lower", -np.inf),
        )

    @classmethod
    def of_family(cls, fit: StoredFit) -> Outcome:
        """A series' rows are observed only through its times, and then have no statement of their own."""
        assert fit.family
        name = fit.family.outcome
        statement = next((each for each in fit.fitted.flow.observed if each.name == name), None)
        return cls.of(fit, statement, model_column(fit, name))


def model_column(fit: StoredFit, symbol: str) -> Floats:
    return np.asarray(fit.table[symbol].numbers.value, float).ravel()


def is_size(source: Input) -> bool:
    """Whether it gives each row's trials or exposure."""
    return (isinstance(source, Amount) and source.is_optional) or (isinstance(source, Total) and source.are_counts)


def sizes_of(fit: StoredFit) -> Floats:
    assert fit.family
    found = next(filter(is_size, fit.family.inputs), None)
    return model_column(fit, found.symbols[0]) if found else np.ones(fit.row_count)


@dataclass(frozen=True)
class Predictor:
    """One of the user's columns."""

    name: str
    kind: PredictorKind
    values: Floats
    """Numbers, seconds since 1970, or positions in `levels`."""
    levels: Labels = ()
    """Empty unless it is drawn as categories."""

    @classmethod
    def read(cls, fit: StoredFit, name: str, kind: PredictorKind) -> Predictor:
        """Numbers that take only two values, such as 0 and 1, are two categories: nothing lies between them."""
        is_labels = kind in ("labels", "groups")
        rows = Rows(fit.users, [name], [name] * is_labels, count=fit.row_count)
        name = find_column(fit.users, name) or name
        if not is_labels:
            values = seconds_since_1970(rows, rows.names[0]) if kind == "dates" else rows.numbers(rows.names[0])
            if not np.isin(values, (values.min(), values.max())).all():
                return cls(name, kind, values)
        codes, levels = rows.categories(rows.names[0])
        return cls(name, kind, codes.astype(float), levels)

    @property
    def codes(self) -> Integers:
        return self.values.astype(np.int64)

    def typical(self, weights: Floats) -> float:
        """The commonest level, or the median. Either is a value that some row has."""
        if self.levels:
            return float(np.bincount(self.codes, weights).argmax())
        return float(np.quantile(self.values, 0.5, weights=weights, method="inverted_cdf"))

    def text(self, value: float) -> str:
        if self.levels:
            return self.levels[int(value)]
        return iso_date(value) if self.kind == "dates" else number(value, float(self.values.std()))

    def cells(self, values: Floats) -> list[Any]:
        """As new rows would hold them."""
        return list(map(self.text, values)) if self.levels or self.kind == "dates" else list(values.tolist())

    @property
    def step(self) -> float:
        """The unit of which all its values are multiples, such as a day, or 0 if there is none."""
        unit = SECONDS_A_DAY if self.kind == "dates" else 1
        return 0 if (self.values % unit).any() else unit


def predictors_of(fit: StoredFit) -> list[Predictor]:
    assert fit.family
    return [Predictor.read(fit, name, kind) for name, kind in fit.family.outline.predictors.items()]


def commonest(codes: Integers, weights: Floats, most: int) -> Integers:
    """Up to `most` of the codes that occur, in their own order."""
    totals = np.bincount(codes, weights)
    return np.sort(np.argsort(-totals, kind="stable")[: min(most, np.count_nonzero(totals))])
