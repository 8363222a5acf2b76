"""The warning for new rows that lie far outside those that were fitted."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from drawbridge.samplers.families.messages import find_column
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.syntax import names_in
from drawbridge.samplers.language.values import number_text
from drawbridge.samplers.prediction.scope import Scope
from drawbridge.samplers.result import Notice

MARGIN = 0.5
"""How far past the fitted range a value may lie, as a share of that range.

A new row from the same normal population as 20 fitted ones lies further out about once in a hundred times.
"""


def far_outside(scope: Scope, edits: Sequence[Mapping[str, Column]]) -> Iterator[Notice]:
    fit, users = scope.rows.fit, scope.rows.users
    for name in _predictors(scope):
        stored, sent = fit.recipe.columns.get(find_column(fit.users, name) or ""), find_column(users, name)
        if not (sent and stored and stored.extent and stored.shape):
            continue
        columns = [each[sent] for each in edits if sent in each] or [users[sent]]
        values = np.concatenate(
            [np.ravel(np.asarray(each.numbers.value)) for each in columns if not each.holds_text] or [np.empty(0)]
        )
        low, high = stored.extent
        beyond = np.nan_to_num(np.maximum(low - values, values - high))
        if (beyond > MARGIN * (high - low)).any():
            message = (
                f"'{name}' reaches {number_text(values[beyond.argmax()])}, but the fit saw only {number_text(low)} to "
                f"{number_text(high)}. So far out, the answer rests on the model's form and not on the data."
            )
            yield Notice("extrapolation", message)


def _predictors(scope: Scope) -> list[str]:
    """The user's columns that the density reads as quantities, as against labels, positions or outcomes."""
    flow, family = scope.flow, scope.rows.fit.family
    if family:
        names = (name for each in family.inputs if each.is_predictor for name in each.columns)
        return [name for name in dict.fromkeys(names) if name not in family.categorical]
    others = {*names_in(*flow.picks), *(name for own in flow.label_columns.values() for name in own)}
    others.update(names_in(*(each.left for each in flow.observed)))
    read = {name for each in flow.feeding for name in flow.traces[each.right].reads}
    return sorted(name for name in read - others if flow.rows_of(name) in flow.tables)
