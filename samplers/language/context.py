"""What the functions, subscripts and calls of an expression may ask of the statement that they stand in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.compiler.graph import GraphError, Node, constant, placeholder
from drawbridge.samplers.distributions.domains import Domain
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.language import hints
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.source import Fault, Place, excerpt
from drawbridge.samplers.language.syntax import Expression, Name, Statement
from drawbridge.samplers.language.values import Axes, Coded, Value, number_text, row_text

CONSTANTS = {"pi": math.pi, "inf": math.inf, "true": 1.0, "false": 0.0}


@dataclass
class Namespace:
    """What names mean, across the statements of one model."""

    table: Table
    values: dict[str, Value] = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)
    """Every name that the model defines, reached yet or not."""
    used_columns: set[str] = field(default_factory=set)
    domains: dict[Node, Domain] = field(default_factory=dict)
    """Of each parameter."""
    truths: set[str] = field(default_factory=set)
    """The derived names that hold true and false."""
    observed_cells: dict[str, list[tuple[Place, NDArray[np.bool_]]]] = field(default_factory=dict)
    """For each column, the statements that observe it as it is, and which of its elements."""

    def column(self, name: str) -> Column:
        self.used_columns.add(name)
        return self.table[name]

    def value_for(self, context: Context, expression: Expression) -> Value | None:
        """A value to use in place of evaluating the expression. A model that is read on other rows has some."""
        return None

    def allows_absent_labels(self) -> bool:
        """Whether a column may be compared with a label that it never holds, as a few new rows well may not."""
        return False

    def labels_for(self, context: Context, expression: Expression) -> Coded | None:
        """As `value_for`, for an expression that is read as labels."""
        return None


class Context(ABC):
    """One statement being evaluated. `expressions.Evaluator` supplies the recursion over its syntax."""

    def __init__(self, namespace: Namespace, statement: Statement) -> None:
        self.namespace = namespace
        self.statement = statement
        self.nulls: dict[Node, Column] | None = None
        """If set, a column with nulls is allowed: it becomes an input, which is recorded here."""
        self.clock: Node | None = None
        """In a recurrence, its counter."""
        self.bound: dict[str, Value] = {}
        """In the slope of a differential equation, the time and the state, which hide other meanings of their names."""

    @property
    def is_certainly_used(self) -> bool:
        """False where a later `where` may discard what is computed here."""
        return self.statement.kind == "~"

    def text(self, expression: Expression) -> str:
        return excerpt(self.statement.text_of(expression), 60)

    def axes(self, expression: Expression, value: Value) -> Axes:
        return Axes(self.statement.text_of(expression), value.shape, value.labels)

    @contextmanager
    def at(self, expression: Expression) -> Iterator[None]:
        """Give the errors raised inside this expression's column, unless they have a nearer one."""
        try:
            yield
        except GraphError as error:
            fault = error if isinstance(error, Fault) else Fault(str(error), argument=getattr(error, "argument", ""))
            fault.offset = expression.start if fault.offset is None else fault.offset
            raise fault from None

    @abstractmethod
    def value(self, expression: Expression) -> Value:
        """`expression`, read as numbers."""

    @abstractmethod
    def labels(self, expression: Expression) -> Coded:
        """`expression`, read as labels."""

    @abstractmethod
    def is_truth(self, expression: Expression) -> bool:
        """Whether NumPy would hold `expression` as booleans."""

    def tabulate(self, node: Node) -> np.ndarray | None:
        """Every value that `node` takes, if they are known now."""
        return node.value

    def when(self, step: int) -> str:
        """Names a step along the first axis of `tabulate`."""
        return ""

    def column_of(self, expression: Expression) -> Column | None:
        """The data column, if `expression` is just its name."""
        if (
            isinstance(expression, Name)
            and expression.name in self.namespace.table
            and expression.name not in self.bound
        ):
            return self.namespace.column(expression.name)
        return None

    def lookup(self, name: str) -> Value:
        namespace = self.namespace
        if name in namespace.table and (name not in namespace.values or self.nulls is not None):
            return Value.plain(self._numbers(namespace.column(name)))
        if name in namespace.values:
            return namespace.values[name]
        known = [*namespace.declared, *namespace.table]
        if name in CONSTANTS or (name.lower() in CONSTANTS and name.lower() not in map(str.lower, known)):
            return Value.plain(constant(CONSTANTS[name.lower()]))
        advice = hints.for_variable(name, self.statement) or suggestion(name, [*CONSTANTS, *known])
        raise Fault(f"'{excerpt(name)}' is neither defined in the model nor sent as data.{advice}")

    def _numbers(self, column: Column) -> Node:
        if column.first_null is None:
            return column.numbers
        if self.nulls is None:
            raise Fault(
                f"'{column.name}' is null{row_text(column.first_null)}, {hints.for_null(column.name, self.statement)}",
                pointer=column.pointer(column.first_null),
            )
        stand_in = placeholder(column.name, column.numbers.shape)
        self.nulls[stand_in] = column
        return stand_in

    def whole_number(self, expression: Expression, least: float = -math.inf) -> int:
        """A size, a bound or an axis."""
        node = self.value(expression).node
        if node.value is None or node.size != 1:
            raise Fault(f"'{self.text(expression)}' must be one whole number that comes from data", expression.start)
        number = node.value.item()
        if not (number.is_integer() and number >= least):
            demand = "" if least == -math.inf else f", {least} or more"
            message = f"'{self.text(expression)}' must be a whole number{demand}, but it is {number_text(number)}"
            raise Fault(message, expression.start)
        return int(number)

    def absent_label(self, message: str) -> None:
        """A comparison that is never true is most likely a misspelling."""
        if not self.namespace.allows_absent_labels():
            raise Fault(message)
