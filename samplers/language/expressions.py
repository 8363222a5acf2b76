"""An expression to a graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import GraphError, Node, constant, placeholder
from drawbridge.samplers.compiler.linear_algebra import matmul
from drawbridge.samplers.distributions.domains import Domain
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.language import functions, hints, labels, subscripts
from drawbridge.samplers.language.data import Column, Table
from drawbridge.samplers.language.source import Fault, Place, excerpt
from drawbridge.samplers.language.syntax import Call, Chain, Expression, Index, ListOf, Name, Number, Statement, Unary
from drawbridge.samplers.language.values import Axes, Coded, Labels, Value, align, number_text, row_text

CONSTANTS = {"pi": math.pi, "inf": math.inf, "true": 1.0, "false": 0.0}
_COMPARISONS: dict[str, Callable[[Node, Node], Node]] = {
    "<": ew.less,
    "<=": ew.less_equal,
    ">": lambda a, b: b < a,
    ">=": lambda a, b: b <= a,
    "==": ew.equal,
    "!=": ew.not_equal,
}
_ARITHMETIC = {
    "+": ew.add,
    "-": ew.subtract,
    "*": ew.multiply,
    "/": ew.divide,
    "^": ew.power,
    "**": ew.power,
    "and": ew.logical_and,
    "or": ew.logical_or,
}
_UNARY: dict[str, Callable[[Node], Node]] = {"-": ew.negative, "+": lambda node: node, "not": ew.logical_not}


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


class Evaluator:
    """Evaluates the expressions of one statement."""

    def __init__(self, namespace: Namespace, statement: Statement) -> None:
        self.namespace = namespace
        self.statement = statement
        self.nulls: dict[Node, Column] | None = None
        """If set, a column with nulls is allowed: it becomes an input, which is recorded here."""
        self.clock: Node | None = None
        """In a recurrence, its counter."""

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

    def value(self, expression: Expression) -> Value:
        if isinstance(expression, Number):
            return Value(constant(float(expression.text)), ())
        with self.at(expression):
            match expression:
                case Name():
                    return self.lookup(expression.name)
                case Unary():
                    operand = self.value(expression.children[0])
                    return Value(_UNARY[expression.operator](operand.node), operand.labels)
                case Chain():
                    return (
                        self._comparison(expression)
                        if expression.operators[0] in _COMPARISONS
                        else self._chain(expression)
                    )
                case ListOf():
                    return functions.list_of(self, expression)
                case Index():
                    return self.index(expression)
                case Call():
                    return functions.call(self, expression)
            raise Fault("text can only pick a label, as in a[\"x\"], or be compared with a column by '==' or '!='")

    def index(self, expression: Index) -> Value:
        return subscripts.index(self, self.value(expression.children[0]), expression)

    def tabulate(self, node: Node) -> np.ndarray | None:
        """Every value that `node` takes, if they are known now."""
        return node.value

    def when(self, step: int) -> str:
        """Names a step along the first axis of `tabulate`."""
        return ""

    def column_of(self, expression: Expression) -> Column | None:
        """The data column, if `expression` is just its name."""
        if isinstance(expression, Name) and expression.name in self.namespace.table:
            return self.namespace.column(expression.name)
        return None

    def is_truth(self, expression: Expression) -> bool:
        """Whether NumPy would hold `expression` as booleans."""
        match expression:
            case Name() if (column := self.column_of(expression)) is not None:
                return column.holds_booleans
            case Name():
                return expression.name in self.namespace.truths or expression.name.lower() in ("true", "false")
            case Chain():
                return expression.operators[0] in (*_COMPARISONS, "and", "or")
            case Unary():
                return expression.operator == "not"
            case Index() | ListOf():
                return bool(expression.children) and self.is_truth(expression.children[0])
        return False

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

    def labels(self, expression: Expression) -> Coded:
        """`expression`, read as labels."""
        with self.at(expression):
            return labels.read(self, expression)

    def axis_labels(self, expression: Expression) -> Labels:
        """The distinct labels in `expression`, for an axis of a parameter."""
        return labels.distinct_in(self.labels(expression))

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

    def _chain(self, chain: Chain) -> Value:
        result = self.value(chain.children[0])
        for operator, previous, operand in zip(chain.operators, chain.children, chain.children[1:], strict=False):
            right = self.value(operand)
            so_far = self.statement.place.text[chain.children[0].start : min(previous.end, chain.start + 200)]
            if operator == "@":
                result = self._product(so_far, result.with_axes(1), operand, right.with_axes(1))
            else:
                axes = align(Axes(so_far, result.shape, result.labels), self.axes(operand, right))
                result = Value(_ARITHMETIC[operator](result.node, right.node), axes.labels)
        return result

    def _product(self, left_text: str, left: Value, operand: Expression, right: Value) -> Value:
        node = matmul(left.node, right.node)
        inner = -min(2, right.node.ndim)
        align(
            Axes(left_text, left.shape[-1:], left.labels[-1:]),
            Axes(self.text(operand), (right.shape[inner],), (right.labels[inner],)),
        )
        stacks = align(
            Axes(left_text, left.shape[:-2], left.labels[:-2]),
            Axes(self.text(operand), right.shape[:-2], right.labels[:-2]),
        )
        return Value(node, stacks.labels + left.labels[-2:-1] + right.labels[1:][-1:])

    def _comparison(self, chain: Chain) -> Value:
        """`a < b < c` means `a < b and b < c`."""
        if labels.compares_text(self, chain):
            return labels.compare(self, chain, _COMPARISONS[chain.operators[0]])
        values = [self.value(operand) for operand in chain.children]
        axes = align(*map(self.axes, chain.children, values))
        truths = [
            _COMPARISONS[op](a.node, b.node) for op, a, b in zip(chain.operators, values, values[1:], strict=False)
        ]
        result = truths[0]
        for truth in truths[1:]:
            result = result & truth
        return Value(result, axes.labels)

    def absent_label(self, message: str) -> None:
        """A comparison that is never true is most likely a misspelling."""
        raise Fault(message)
