"""What a model's statements mean on new rows.

Those that feed the density are read on all the rows that the model then has, and keep the fit's summaries. Those that
only report are read on the new rows alone, as `derive` is.
"""

from typing import Any

import numpy as np

from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.errors import InvalidJob, suggestion
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.language import calls, functions
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.data import as_label
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.flow import Axis, Tie
from drawbridge.samplers.language.labels import distinct_in
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Name, OperatorChain, Statement, String
from drawbridge.samplers.language.values import Coded, Labels, Value, first_true, row_text, sort_labels
from drawbridge.samplers.prediction.reading import Reading
from drawbridge.samplers.prediction.rows import NewRows

SAY_WHICH = (
    'Set "rows" to "follow" if the new rows come after the fit\'s, as if appended to its table with null outcomes, '
    'or to "fresh" if they are a new series'
)


def extended(fitted: Labels, found: Labels) -> Labels:
    """The labels of an axis, once new rows have been seen."""
    return fitted if set(fitted).issuperset(found) else sort_labels(fitted + found)


class Replay(Reading):
    """The rules that hold for every statement: sizes grow with their axes, and labels keep the fit's."""

    def __init__(self, rows: NewRows, new_alone: bool, unnamed: set[str]) -> None:
        super().__init__(rows.fit.flow, rows.table(new_alone, unnamed))
        self.rows, self.fitted, self.new_alone = rows, rows.fit.fitted, new_alone
        self.changed = {*rows.sent, *rows.absent}

    def in_fit(self, context: Context, expression: Expression) -> Value:
        return Evaluator(self.fitted, context.statement).value(expression)

    def length(self, column: str) -> int:
        return super().length(column) + self.rows.growth((column, 0), self.new_alone)

    def value_for(self, context: Context, expression: Expression) -> Value | None:
        axis = self.flow.sizes.get(expression)
        if axis is None and self.new_alone and isinstance(expression, Name):
            axis = self.flow.counts.get(expression.name)
        if self.flow.root(axis) in self.rows.resized:
            return Value.plain(self.in_fit(context, expression).node + self.rows.growth(axis, self.new_alone))
        match expression:
            case Call(function="by") if self.flow.traces[expression].reads & self.changed:
                labels, cells = self._by(context, expression, as_labels=False)
                return Value(constant(cells), (labels, *[None] * np.ndim(cells[0])))
            case OperatorChain(children=(Name(name=name), String()) | (String(), Name(name=name))) if (
                name in self.rows.sent
            ):
                self.refuse_unseen(name, "the model tells its levels apart by name")
        return self.kept_from_fit(context, expression) or super().value_for(context, expression)

    def kept_from_fit(self, context: Context, expression: Expression) -> Value | None:
        return None

    def labels_for(self, context: Context, expression: Expression) -> Coded | None:
        if not (isinstance(expression, Call) and expression.function == "by"):
            return None
        labels, cells = self._by(context, expression, as_labels=True)
        distinct = sort_labels(cells)
        position = {label: code for code, label in enumerate(distinct)}
        return Coded(Value(constant([position[cell] for cell in cells]), (labels,)), distinct)

    def allows_absent_labels(self) -> bool:
        return True

    def _by(self, context: Context, call: Call, as_labels: bool) -> tuple[Labels, list[Any]]:
        """`by` covers the fit's groups and the new. Its values are needed only for the new."""
        old = _cells_by_group(Evaluator(self.fitted, context.statement), call, as_labels, True)
        try:
            labels = extended(tuple(old), distinct_in(context.labels(call.children[0])))
        except InvalidJob:  # The new rows name no group, so they have no use for one.
            return tuple(old), list(old.values())
        is_family = self.rows.fit.family is not None  # Its nesting is scaffolding, which new rows do not change.
        if len(labels) == len(old) and (is_family or self.flow.traces[call].reads & self.rows.absent):
            return labels, list(old.values())
        new = _cells_by_group(context, call, as_labels, not is_family)
        cells = new | old if is_family else old | new
        return labels, [cells[label] for label in labels]

    def refuse_unseen(self, name: str, cause: str) -> None:
        """Refuse the first label in a column that the fit did not see, if there is one."""
        stored, column = self.rows.fit.recipe.columns.get(name), self.rows.sent[name]
        if stored is None:
            return
        listed = [as_label(cell) for cell in stored.distinct or () if cell is not None]
        seen, (codes, distinct) = listed or self.rows.fit.table[name].labels.distinct, column.labels
        positions = np.asarray(codes.node.value).astype(int)
        if (is_unseen := ~np.isin(distinct, seen)[positions]).any():
            row = first_true(is_unseen)
            level = distinct[positions[row]]
            detail = f"'{name}' has the unknown level '{excerpt(level)}'{row_text(row)}, and {cause}."
            refuse(column.pointer(row), detail + suggestion(level, seen))


def _cells_by_group(context: Context, call: Call, as_labels: bool, is_strict: bool) -> dict[str, Any]:
    groups, written = call.children
    values, names = context.labels(written) if as_labels else (context.value(written), ())
    if is_strict:
        grouped = functions.by(context, groups, written, values)
        labels, cells = grouped.labels[0] or (), np.asarray(grouped.node.value)
    else:
        codes, labels = context.labels(groups)
        cells = np.asarray(values.node.value)[np.unique(np.asarray(codes.node.value), return_index=True)[1]]
    return {label: names[int(cell)] if as_labels else cell for label, cell in zip(labels, cells, strict=True)}


class DensityReplay(Replay):
    """The further rules for what feeds the density: summaries stay the fit's, and ties across rows must be settled."""

    def __init__(self, rows: NewRows, unnamed: set[str]) -> None:
        super().__init__(rows, False, unnamed)

    def kept_from_fit(self, context: Context, expression: Expression) -> Value | None:
        if not self.rows.changed_axes.isdisjoint(map(self.flow.root, self.flow.summaries.get(expression, ()))):
            return self.in_fit(context, expression)
        self.check_ties(context.statement, expression)
        return None

    def distribution(self, statement: Statement) -> calls.CalledDistribution:
        self.check_ties(statement, statement.right)
        return calls.distribution(Evaluator(self, statement), statement.right, calls.MODIFIERS)

    def check_ties(self, statement: Statement, expression: Expression) -> None:
        for tie in sorted(self.flow.ties.get(expression, ()), key=lambda tie: tie.cause):
            if cause := self._objection(self.flow.root(tie.axis), tie):
                raise statement.place.error(Fault(cause, expression.start, "/rows"))

    def _objection(self, axis: Axis | None, tie: Tie) -> str | None:
        rows, resize = self.rows, self.rows.resized.get(axis)
        if resize is None:
            return None
        if axis in self.flow.tables:
            if resize.follows and not tie.is_causal:
                return (
                    f"through {tie.cause}, new rows would change what the fitted ones mean, so they cannot follow. "
                    'Fit again with them added and their outcome null, or set "rows" to "fresh" for a new series'
                )
            is_said = rows.request.rows or rows.is_extension
            return None if is_said else f"the rows depend on one another, through {tie.cause}. {SAY_WHICH}"
        for name in (name for name in rows.sent if self.flow.shapes.get(name) and self.flow.rows_of(name) == axis):
            old, new = (np.asarray(each.numbers.value) for each in (rows.fit.table[name], rows.sent[name]))
            is_observed = any(axis in self.flow.axes_of(each.left) for each in self.flow.observed)
            may_differ = rows.request.rows == "fresh" and not self._has_latents(axis)
            if is_observed or not (may_differ or np.array_equal(old, new[: len(old)])):
                return (
                    f"the elements of '{name}' depend on one another, through {tie.cause}, and are not the rows of "
                    "an outcome. Fit again with the new ones added and their outcome null"
                )
        return None

    def _has_latents(self, axis: Axis | None) -> bool:
        named = (self.flow.named[name] for name in self.flow.parameters if name in self.flow.named)
        return any(axis in map(self.flow.root, each.axes) for each in named)
