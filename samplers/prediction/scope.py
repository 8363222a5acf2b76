"""Every name that a prediction can report or derive from, as graphs over the fit's stored variables."""

from collections.abc import Sequence
from copy import copy
from functools import partial

from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.script import RAW_PREFIX
from drawbridge.samplers.language.checker import Checker
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.flow import Axis
from drawbridge.samplers.language.model import Program
from drawbridge.samplers.language.observations import observed_name
from drawbridge.samplers.language.source import Fault, Source
from drawbridge.samplers.language.stored_table import LazyTable
from drawbridge.samplers.language.syntax import Call, Expression, Name, Statement, names_in
from drawbridge.samplers.language.values import Value
from drawbridge.samplers.prediction.latents import Latents, group_effects
from drawbridge.samplers.prediction.outcomes import Outcomes
from drawbridge.samplers.prediction.replay import DensityReplay, Replay
from drawbridge.samplers.prediction.rows import NewRows


class _Density(DensityReplay):
    """The model on all its rows. With `shared`, it has that one's parameters, fresh elements included."""

    def __init__(self, rows: NewRows, unnamed: set[str], shared: _Density | None) -> None:
        super().__init__(rows, unnamed)
        self.latents, self.outcomes = Latents(self), Outcomes(self)
        self._shared = shared

    def define(self, statement: Statement) -> dict[str, Value]:
        if statement.kind == "=":
            return super().define(statement)
        name = statement.name or ""
        return {name: self._shared.resolve(name) if self._shared else self.latents.on_new_rows(statement)}

    def value_for(self, context: Context, expression: Expression) -> Value | None:
        if isinstance(expression, Name) and expression.name != context.statement.counter:
            name = expression.name
            if self.outcomes.is_new(name):
                return Value.plain(self.outcomes.completed(name))
            if name in self.flow.shapes and name not in self.changed:
                return self.fitted.value_for(context, expression) or super().value_for(context, expression)
        return super().value_for(context, expression)


class Scope(Replay):
    """The model on the new rows alone."""

    def __init__(self, rows: NewRows, shared: Scope | None = None) -> None:
        unnamed = _groups_without_columns(rows)
        super().__init__(rows, True, unnamed)
        self.density: _Density = _Density(rows, unnamed, shared.density if shared else None)
        self.statements = [each.place.text for each in self.flow.statements]
        self.derived: dict[str, Value] = {}
        """What the request defines."""
        family = rows.fit.family
        self.outcomes: dict[str, Statement] = {}
        """By the name that each is reported under."""
        for statement in self.flow.observed:
            column, is_flat = self.flow.column_observed(statement), getattr(statement.right, "function", "") == "flat"
            if not is_flat and (family is None or (column == family.outcome and family.simulates)):
                name = column if column and self.density.outcomes.is_new(column) else observed_name(statement)
                self.outcomes.setdefault(name, statement)

    def _new_part(self, value: Value, axes: Sequence[Axis | None]) -> Value:
        node = value.node
        for at, axis in enumerate(axes if len(axes) == node.ndim and not self.rows.is_extension else ()):
            if (resize := self.rows.resized.get(self.flow.root(axis))) and resize.follows:
                node = node[(*[slice(None)] * at, slice(-resize.new, None))]
        return Value(node, value.labels)

    def define(self, statement: Statement) -> dict[str, Value]:
        flow, group = self.flow, self.flow.group_of[statement]
        names = [each.name or "" for each in group]
        if statement in flow.feeding:
            return {name: self._new_part(self.density.resolve(name), flow.named[name].axes) for name in names}
        if any(isinstance(each, Call) and each.function == "random" for one in group for each in one.right.walk()):
            parts = (part for each in flow.ancestors(group, False) for part in (each.right, each.steps))
            if self.changed.isdisjoint(names_in(*parts)) and not any(map(self._has_grown, flow.ancestors(group))):
                return {name: self.fitted.resolve(name) for name in names}
        return super().define(statement)

    def _has_grown(self, statement: Statement) -> bool:
        axes = map(self.flow.root, self.flow.named[statement.name or ""].axes)
        return not self.rows.changed_axes.isdisjoint(axes) or not self.rows.request.group_effects

    def value_for(self, context: Context, expression: Expression) -> Value | None:
        name = expression.name if isinstance(expression, Name) and expression.name != context.statement.counter else ""
        if self.flow.shapes.get(name) and (value := self.density.value_for(context, expression)):
            return self._new_part(value, self._column_axes(name))
        return super().value_for(context, expression)

    def outcome(self, name: str, as_mean: bool = False) -> Value:
        statement, outcomes, family = self.outcomes[name], self.density.outcomes, self.rows.fit.family
        if outcomes.is_new(name):
            value = self._new_part(Value.plain(outcomes.of_column(name, as_mean)), self._column_axes(name))
        else:
            value = self._new_part(outcomes.of_statement(statement, as_mean), self.flow.axes_of(statement.left))
        return Value.plain(self.table[family.scores].numbers[value.node]) if family and family.scores else value

    def _column_axes(self, name: str) -> list[Axis]:
        return [(name, at) for at in range(len(self.flow.shapes[name]))]

    def names(self) -> list[str]:
        return [*self.outcomes, *self.flow.defined, *self.derived]

    def get(self, name: str) -> Value:
        """The value of one of `names`. Raises `InvalidJob`."""
        if name in self.derived:
            return self.derived[name]
        value, family = self.outcome(name) if name in self.outcomes else self.resolve(name), self.rows.fit.family
        if family and name in family.reported and not value.shape:
            return Value.plain(broadcast_to(value.node, (self.length(family.outcome),)))
        return value

    def derive(self, sources: list[Source]) -> list[str]:
        """Evaluate the request's own statements, and return their names.

        In them an outcome's name stands for its simulation, and `data.name` for what was recorded.
        """
        known = set(self.names())
        hidden = {names_in(each.left)[0]: name for name, each in self.outcomes.items() if names_in(each.left)}
        hidden = {column: name for column, name in hidden.items() if column in self.table}
        columns = {name: partial(self._column, name, name) for name in self.table if name not in {*hidden, *known}}
        if self.rows.fit.family is None:
            columns |= {RAW_PREFIX + name: partial(self._column, name, RAW_PREFIX + name) for name in hidden}
        checker = Checker(Program(sources, LazyTable(columns)))
        checker.namespace.declared += known
        for statement in checker.statements:
            if statement.name in known:
                raise statement.place.error(Fault(f"'{statement.name}' is defined already. Choose another name", 0))
            for name in names_in(statement.right, statement.steps, *statement.subscripts):
                if name in known and name != statement.counter:
                    checker.namespace.values[name] = self.get(name)
                elif name in hidden and name != statement.counter:
                    advice = f"In backticks, `{hidden[name]}` is simulated and `{RAW_PREFIX}{name}` is the data."
                    refuse("/derive", f"'{name}' is not simulated as it stands. {advice}")
        model = checker.run()
        self.derived |= {name: model.names[name] for name in checker.defined}
        self.statements += model.statements
        self.rows.read |= {name.removeprefix(RAW_PREFIX) for name in checker.namespace.used_columns}
        return list(checker.defined)

    def _column(self, name: str, alias: str) -> Column:
        if name in self.rows.absent and name in self.rows.outcomes:
            self.rows.refuse_lacking(name)
        column = copy(self.table[name])
        column.name = alias
        if self.flow.root(axis := self.flow.counts.get(name)) in self.flow.tables and self.rows.growth(axis, True):
            return Column(alias, float(column.raw) + self.rows.growth(axis, True), column.pointer)
        return column


def _groups_without_columns(rows: NewRows) -> set[str]:
    """With no group effects, rows need not name their groups: the columns that do nothing else."""
    if rows.request.group_effects:
        return set()
    flow, effects = rows.fit.flow, group_effects(rows.fit)
    axes = {axis for own in effects.values() for axis in own} - flow.tables
    labelled = {name for axis, names in flow.label_columns.items() if flow.root(axis) in axes for name in names}
    fixed = (flow.named[name].axes for name in flow.parameters.keys() & flow.named.keys() - effects.keys())
    told_apart = {*map(flow.rows_of, flow.shapes), *(flow.root(axis) for own in fixed for axis in own)}
    picks = [
        item.name
        for item, axis in flow.picks.items()
        if isinstance(item, Name) and flow.root(axis) in axes - told_apart
    ]
    mentions = names_in(*(each.right for each in flow.feeding))
    return labelled | {name for name in picks if picks.count(name) >= mentions.count(name)}
