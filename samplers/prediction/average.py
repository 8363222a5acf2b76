"""`average`: the mean response averaged over rows within each draw, so that no row's own draws are ever stored."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.elementwise import absolute, where
from drawbridge.samplers.compiler.graph import Node, Scattered, constant, topological
from drawbridge.samplers.compiler.indexing import assemble, locate, permute_axes, stack
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.errors import json_pointer, suggestion
from drawbridge.samplers.families.fields import label_of
from drawbridge.samplers.families.messages import find_column, listed, no_such_column, refuse
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.syntax import Call, names_in
from drawbridge.samplers.language.values import AxisLabels, Value
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.request import Average, PredictionRequest
from drawbridge.samplers.prediction.rows import NewRows
from drawbridge.samplers.prediction.scope import Scope

_STEP = 1e-7
"""Of a difference quotient, relative to the column's spread: near the square root of the rounding error."""
Edits = Mapping[str, Column]


def settings(fit: StoredFit, average: Average | None) -> list[Edits]:
    """For each value in `set`, the column that holds it. Without `set`, there is one setting that changes nothing."""
    if not (average and average.set):
        return [{}]
    ((written, values),) = average.set.items()
    pointer = json_pointer("average", "set", written)
    name = find_column(fit.users, written) or refuse(pointer, no_such_column(fit.users, written))
    if len(set(map(label_of, values))) < len(values):
        refuse(pointer, f"The values for '{name}' must differ from one another.")
    return [{name: _column(name, value, f"{pointer}/{at}")} for at, value in enumerate(values)]


def _column(name: str, raw: Any, pointer: str) -> Column:
    return Column(name, raw, lambda position: pointer)


class Averager:
    def __init__(self, scope: Scope, request: PredictionRequest, average: Average) -> None:
        """`scope` has the first setting."""
        self._scope, self._request, self._average, self._fit = scope, request, average, scope.rows.fit
        self._name = self._choose_response()
        self._first = self._response(scope)
        self._count = self._first.shape[0]

    def values(self) -> dict[str, Value]:
        average, edits = self._average, settings(self._fit, self._average)
        for name in edits[0]:
            self._require_effect(name, "/average/set")
        responses = [self._first.node, *(self._response(self._edited(each)).node for each in edits[1:])]
        codes, groups, weights = self._groups_and_weights()
        levels = tuple(label_of(column.raw) for each in edits for column in each.values())

        def averaged(rows: list[Node], labels: tuple[str, ...]) -> Value:
            """Shaped (group, setting, ...), without the axes that were not asked for."""
            totals = [_totals(each * weights.reshape(-1, *[1] * (each.ndim - 1)), codes, groups) for each in rows]
            node = stack(totals) if labels else totals[0]
            if labels and groups:
                node = permute_axes(node, (1, 0, *range(2, node.ndim)))
            own: AxisLabels = tuple(each for each in (groups, labels) if each)
            return Value(node, own + self._first.labels[1:])

        found = {"average": averaged(responses, levels)}
        if len(responses) > 1:
            found["contrast"] = averaged([each - responses[0] for each in responses[1:]], levels[1:])
        if average.slope:
            found["slope"] = averaged(list(map(self._slopes, edits, responses, strict=True)), levels)
        return found

    def _choose_response(self) -> str:
        scope, name, family = self._scope, self._average.of, self._fit.family
        if name is not None and name not in scope.names():
            detail = f"'{excerpt(name)}' is not an outcome or a quantity of the model.{suggestion(name, scope.names())}"
            refuse("/average/of", detail)
        if family and name in (None, family.outcome):
            return family.mean
        if name is None and len(scope.outcomes) != 1:
            outcomes = f"the outcomes {listed(list(scope.outcomes))}" if scope.outcomes else "no outcome"
            refuse("/average/of", f"The model has {outcomes}. Name what to average in average.of.")
        return name or next(iter(scope.outcomes))

    def _response(self, scope: Scope) -> Value:
        value = scope.outcome(self._name, as_mean=True) if self._name in scope.outcomes else scope.get(self._name)
        if not value.shape or value.labels[0] or not value.node.size:
            refuse("/average/of", f"'{self._name}' does not have a value for each row, so it cannot be averaged.")
        return value

    def _edited(self, edits: Edits) -> Scope:
        return Scope(NewRows(self._fit, self._request, edits), shared=self._scope)

    def _require_effect(self, name: str, pointer: str) -> None:
        """Refuse a column whose effect on the response the stored draws would not show."""
        flow, family = self._fit.flow, self._fit.family
        own = [self._scope.outcomes[self._name]] if self._name in self._scope.outcomes else flow.defined[self._name]
        read = set(names_in(*(part for each in flow.ancestors(own) for part in (each.right, each.steps))))
        if family:
            inputs = (each for each in family.inputs if not read.isdisjoint(each.symbols))
            read |= {find_column(self._fit.users, column) or "" for each in inputs for column in each.columns}
        elif any(name in flow.traces[each.right].reads for each in flow.ancestors(own) - set(own) if each.kind == "~"):
            refuse(pointer, f"'{name}' shapes the prior of a parameter, whose fitted values would not change with it.")
        elif name in flow.factored and self._request.data is None:
            refuse(pointer, f"'{name}' shapes a covariance across the fitted rows. Send new rows to change it in.")
        if name not in read:
            refuse(pointer, f"'{self._name}' does not depend on '{name}', so changing that shows nothing.")

    def _rows(self, name: str, pointer: str, edits: Edits, are_labels: bool = False) -> Rows:
        """A column of the new rows, or else of the fit's table."""
        table: Table = self._fit.users if self._request.data is None else self._scope.rows.users
        table = _table_of(edits) if find_column(_table_of(edits), name) else table
        found = find_column(table, name) or refuse(pointer, no_such_column(table, name))
        if (length := Rows(table, [name], [name] * are_labels, are_new=True).count) not in (1, self._count):
            refuse(pointer, f"'{found}' has {length:,} rows, but '{self._name}' has {self._count:,}.")
        self._scope.rows.read.add(found)
        return Rows(table, [name], [name] * are_labels, True, self._count)

    def _groups_and_weights(self) -> tuple[np.ndarray, tuple[str, ...], Floats]:
        """Each row's group, the groups' labels, and weights that sum to 1 within each group."""
        by, name = self._average.by, self._average.weights
        everyone = (np.zeros(self._count, np.int64), ())
        codes, groups = self._rows(by, "/average/by", {}, True).categories(by) if by else everyone
        weights = self._frequencies()
        if name:
            rows = self._rows(name, "/average/weights", {})
            weights = rows.numbers(name)
            rows.require(weights >= 0, name, weights, "be 0 or more")
        totals = np.bincount(codes, weights)
        if not totals.all():
            group = f" of '{excerpt(groups[int(totals.argmin())])}'" if groups else ""
            refuse("/average/weights", f"The weights{group} are all 0, so there is nothing to average.")
        return codes, groups, weights / totals[codes]

    def _frequencies(self) -> Floats:
        """A fitted row that occurred several times counts as that many, and one with a weight by that."""
        family, flow = self._fit.family, self._fit.flow
        own = (each for each in flow.observed if family and flow.column_observed(each) == family.outcome)
        statement = next(own, self._scope.outcomes.get(self._name))
        call = statement.right if statement and self._request.data is None and len(self._first.shape) == 1 else None
        if statement and isinstance(call, Call) and (keys := {"frequency", "weight"}.intersection(call.keywords)):
            value = Evaluator(self._fit.fitted, statement).value(call.children[call.keywords.index(min(keys))])
            return np.broadcast_to(np.asarray(value.node.value), self._count)
        return np.ones(self._count)

    def _slopes(self, edits: Edits, response: Node) -> Node:
        """The gentler of the slopes to either side, so that a row at a step or at a bound has its one-sided slope."""
        users, written, pointer = self._fit.users, self._average.slope or "", "/average/slope"
        name = find_column(users, written) or refuse(pointer, no_such_column(users, written))
        self._require_effect(name, pointer)
        extent, family = self._fit.recipe.columns[name].extent, self._fit.family
        if extent is None or (family and name in family.categorical):
            refuse(pointer, f"'{name}' holds labels, which have no slope. Compare them with average.set.")
        values = self._rows(name, pointer, edits).numbers(name)
        spread, least = extent[1] - extent[0] or abs(extent[0]) or 1.0, float(values.min())
        step = max(_STEP * (min(spread, 1e3 * least) if least > 0 else spread), 1e3 * np.spacing(np.abs(values).max()))
        slopes = []
        for moved in (values + step, np.maximum(values - step, 0 if min(least, extent[0]) >= 0 else -np.inf)):
            other = self._response(self._edited({**edits, name: _column(name, moved, pointer)})).node
            if _noise(other) != _noise(response):
                refuse(pointer, f"'{self._name}' reads a simulated outcome, so it has no slope. Use average.set.")
            slopes.append((other - response) / (moved - values).reshape(-1, *[1] * (response.ndim - 1)))
        return where(absolute(slopes[1]) < absolute(slopes[0]), slopes[1], slopes[0])


def _table_of(columns: Edits) -> Table:
    table = Table(None, "/average/set")
    for column in columns.values():
        table.add(column)
    return table


def _noise(node: Node) -> set[Node]:
    return {each for each in topological([node]) if not each.operation.foldable}


def _totals(rows: Node, codes: np.ndarray, groups: tuple[str, ...]) -> Node:
    if not groups:
        return reduce_sum(rows, 0)
    shape = (len(groups), *rows.shape[1:])
    return assemble(shape, [Scattered(rows, *locate(shape, [constant(codes)]))])
