"""Expressions read as labels: to declare or index a labelled array, or to compare text."""

from collections.abc import Callable, Sequence

import numpy as np

from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.indexing import concatenate, stack
from drawbridge.samplers.language import functions, subscripts
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.data import Column, as_label
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Index, ListOf, Number, OperatorChain, String
from drawbridge.samplers.language.values import Coded, Labels, Value, align, label_advice, sort_labels


def read(context: Context, expression: Expression) -> Coded:
    if (column := context.column_of(expression)) is not None:
        return column.labels
    if isinstance(expression, String) or (isinstance(expression, Number) and expression.text.isdigit()):
        return Coded(Value.plain(constant(0)), (as_label(expression.text),))
    if isinstance(expression, Index) and (column := context.column_of(expression.children[0])) is not None:
        return Coded(subscripts.index(context, column.labels.codes, expression), column.labels.distinct)
    if isinstance(expression, Call) and expression.function == "by" and len(expression.children) == 2:
        inner = context.labels(expression.children[1])
        return Coded(functions.by(context, *expression.children, inner.codes), inner.distinct)
    if isinstance(expression, ListOf) and is_text(context, expression):
        return _joined(context, expression.children, stack)
    if isinstance(expression, Call) and expression.function == "concat" and not any(expression.keywords):
        return _joined(context, functions.parts_of(expression), _end_to_end)
    value = context.value(expression)
    if value.node.value is None:
        raise Fault(f"'{context.text(expression)}' is used as a label, so it must come from data alone")
    coded = Column(context.text(expression), value.node.value, lambda position: "").labels
    return Coded(Value(coded.codes.node, value.labels), coded.distinct)


def is_text(context: Context, expression: Expression) -> bool:
    """Whether `expression` can be read only as labels: text, rows of it, or those joined by a list or `concat`."""
    if (column := context.column_of(expression)) is not None:
        return column.holds_text
    match expression:
        case Index():
            return (column := context.column_of(expression.children[0])) is not None and column.holds_text
        case ListOf() | Call(function="concat"):
            return any(is_text(context, part) for part in expression.children)
    return isinstance(expression, String)


def _recoded(coded: Coded, labels: Labels) -> Node:
    """Each element's position in `labels`, or -1."""
    positions = {label: position for position, label in enumerate(labels)}
    return constant([positions.get(label, -1) for label in coded.distinct])[coded.codes.node]


def _end_to_end(parts: Sequence[Node]) -> Node:
    return concatenate([part if part.shape else part[None] for part in parts], 0)


def _joined(context: Context, written: Sequence[Expression], join: Callable[[Sequence[Node]], Node]) -> Coded:
    parts = [context.labels(each) for each in written]
    if any(any(part.codes.labels) for part in parts):
        raise Fault("an axis that goes by label cannot be joined to another")
    distinct = sort_labels([label for part in parts for label in part.distinct])
    return Coded(Value.plain(join([_recoded(part, distinct) for part in parts])), distinct)


def distinct_in(coded: Coded) -> Labels:
    """Those that occur, in order."""
    return tuple(coded.distinct[code] for code in np.unique(np.asarray(coded.codes.node.value)).astype(int))


def compares_text(context: Context, chain: OperatorChain) -> bool:
    sides = chain.children
    return len(sides) == 2 and (
        any(isinstance(side, String) for side in sides) or all(is_text(context, side) for side in sides)
    )


def compare(context: Context, chain: OperatorChain, comparison: Callable[[Node, Node], Node]) -> Value:
    if chain.operators[0] not in ("==", "!="):
        raise Fault("text can be compared only by '==' and '!='")
    sides = sorted(chain.children, key=lambda side: isinstance(side, String))
    left, right = map(context.labels, sides)
    if isinstance(sides[1], String) and (label := right.distinct[0]) not in left.distinct:
        advice = label_advice(label, left.distinct)
        context.absent_label(f"'{context.text(sides[0])}' never holds '{excerpt(label)}'.{advice}")
    axes = align(*map(context.axes, sides, (left.codes, right.codes), strict=True))
    return Value(comparison(left.codes.node, _recoded(right, left.distinct)), axes.labels)
