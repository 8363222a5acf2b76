"""A model's statements, each evaluated only when its value is wanted."""

from collections.abc import Mapping

import numpy as np

from drawbridge.samplers.compiler.graph import Node, Scattered, constant, filled, placeholder, substitute
from drawbridge.samplers.compiler.indexing import assemble
from drawbridge.samplers.compiler.noise import is_random
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.language import calls, recurrences
from drawbridge.samplers.language.context import Context, Namespace
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.flow import Flow
from drawbridge.samplers.language.imputation import positions_of
from drawbridge.samplers.language.ordering import is_recurrence
from drawbridge.samplers.language.syntax import Call, Expression, Name, Statement
from drawbridge.samplers.language.values import Value


class Reading(Namespace):
    """Evaluates definitions on demand, so a statement that cannot be read is an error only if it is needed."""

    def __init__(self, flow: Flow, table: Table) -> None:
        super().__init__(table)
        self.flow = flow
        self._failures: dict[str, InvalidJob] = {}

    def value_for(self, context: Context, expression: Expression) -> Value | None:
        match expression:
            case Name(name=name) if name in self.flow.defined and name != context.statement.counter:
                return self.resolve(name)
            case Call(function="len", children=(Name(name=name),)) if self.flow.shapes.get(name):
                return Value.plain(constant(self.length(name)))
        return None

    def length(self, column: str) -> int:
        return self.flow.shapes[column][0]

    def resolve(self, name: str) -> Value:
        """The value of a parameter or a derived quantity. Raises `InvalidJob`."""
        if name not in self.values and name not in self._failures:
            # Going in order keeps the stack shallow, however long the chain of definitions is.
            needed = self.flow.ancestors(self.flow.defined[name], through_priors=False)
            for statement in (group[0] for group in self.flow.order if group[0] in needed):
                self._settle(statement)
        if name in self._failures:
            raise self._failures[name]
        return self.values[name]

    def _settle(self, statement: Statement) -> None:
        if statement.name in self.values or statement.name in self._failures:
            return
        try:
            with statement.place.blamed():
                self.values |= self.define(statement)
        except InvalidJob as failure:
            self._failures |= {each.name or "": failure for each in self.flow.group_of[statement]}

    def define(self, statement: Statement) -> dict[str, Value]:
        if is_recurrence(statement):
            return recurrences.define(self, self.flow.group_of[statement])
        return {statement.name or "": Evaluator(self, statement).value(statement.right)}


class Fitted(Reading):
    """What each name was in the fit, as a graph over the stored draws."""

    def __init__(self, flow: Flow, table: Table, stored: Mapping[str, Variable]) -> None:
        super().__init__(flow, table)
        self._stored = stored
        self.inputs: dict[str, Node] = {}
        """The placeholders for stored variables, by name."""

    def _input(self, name: str) -> Value:
        variable = self._stored[name]
        return Value(self.inputs.setdefault(name, placeholder(name, variable.shape)), variable.labels)

    def define(self, statement: Statement) -> dict[str, Value]:
        name = statement.name or ""
        if statement.kind == "~" and name in self._stored and self._stored[name].role == "parameter":
            return {name: self._input(name)}
        if statement.kind == "~":  # The weight of a lone component, which can only be 1.
            axes = calls.distribution(Evaluator(self, statement), statement.right).axes
            return {name: Value(filled(axes.shape, 1), axes.labels)}
        # A random quantity that was stored is not drawn again, so that the fit and a prediction agree draw by draw.
        return {
            name: self._input(name) if name in self._stored and is_random(value.node) else value
            for name, value in super().define(statement).items()
        }

    def value_for(self, context: Context, expression: Expression) -> Value | None:
        name = expression.name if isinstance(expression, Name) else ""
        if name in self._stored and name in self.table and context.nulls is None and name != context.statement.counter:
            return Value.plain(self.completed(name, self.table[name].numbers))
        return super().value_for(context, expression)

    def completed(self, name: str, recorded: Node) -> Node:
        """Recorded values, with the draws that were imputed under `name` in place of their nulls."""
        if name not in self._stored:
            return recorded
        imputed, missing = self._input(name).node, np.isnan(np.asarray(recorded.value))
        if not recorded.shape:
            return imputed
        known = constant(np.where(missing, 0.0, np.asarray(recorded.value)))
        return known + assemble(recorded.shape, [Scattered(imputed, imputed.shape, positions_of(missing))])

    def recorded(self, statement: Statement) -> Node:
        """The left side of an observed statement, with NaN for its nulls."""
        evaluator = Evaluator(self, statement)
        evaluator.nulls = nulls = dict[Node, Column]()
        left = evaluator.value(statement.left).node
        return substitute([left], {node: column.numbers for node, column in nulls.items()})[0]
