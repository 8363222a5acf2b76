"""The language's functions of arrays."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler import linear_algebra, reductions, special
from drawbridge.samplers.compiler.graph import Node, constant, filled, reserve, shape_text
from drawbridge.samplers.compiler.indexing import concatenate, flatten, permute_axes, stack
from drawbridge.samplers.compiler.stable import stable
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS
from drawbridge.samplers.distributions.domains import POSITIVE_DEFINITE
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.language import calls, hints, ode, probability
from drawbridge.samplers.language.calls import arguments_of
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, ListOf
from drawbridge.samplers.language.values import Axes, Value, align, first_true, row_text

ELEMENTWISE: dict[str, tuple[Callable[..., Node], int]] = {
    **{
        operation.name: (operation, 1)
        for operation in (ew.exp, ew.log, ew.log1p, ew.expm1, ew.sqrt, ew.sin, ew.cos, ew.tanh, ew.atan, ew.floor)
    },
    "log10": (lambda x: ew.log(x) / math.log(10) if x.value is None else constant(np.log10(x.value)), 1),
    "abs": (ew.absolute, 1),
    "lgamma": (special.lgamma, 1),
    "logit": (ew.logit, 1),
    "inv_logit": (ew.inv_logit, 1),
    "softplus": (ew.softplus, 1),
    "normal_cdf": (special.normal_cdf, 1),
    "logaddexp": (ew.logaddexp, 2),
    "minimum": (ew.minimum, 2),
    "maximum": (ew.maximum, 2),
    "where": (ew.where, 3),
}
"""Each with its number of arguments."""


def _count(array: Node, axis: int | None) -> int:
    return array.size if axis is None else array.shape[axis]


def _mean(array: Node, axis: int | None, keep: bool = False) -> Node:
    return reductions.reduce_sum(array, axis, keep) / _count(array, axis)


def _sd(array: Node, axis: int | None) -> Node:
    squares = reductions.reduce_sum(ew.square(array - _mean(array, axis, keep=True)), axis)
    return ew.sqrt(squares / (_count(array, axis) - 1))


REDUCTIONS: dict[str, Callable[[Node, int | None], Node]] = {
    "sum": reductions.reduce_sum,
    "mean": _mean,
    "sd": _sd,
    "min": lambda array, axis: -reductions.reduce_max(-array, axis),
    "max": reductions.reduce_max,
    "argmax": reductions.argmax,
    "logsumexp": reductions.logsumexp,
}


def call(context: Context, expression: Call) -> Value:
    name = expression.function
    if name in FUNCTIONS:
        return FUNCTIONS[name](context, expression)
    advice = hints.for_name(name)
    if name in DISTRIBUTIONS:
        raise Fault(
            f"'{name}' is a distribution. It stands after '~', or inside logpdf, logsf, quantile or random.{advice}"
        )
    raise Fault(f"'{excerpt(name)}' is not a function.{advice or suggestion(name, [*FUNCTIONS, *DISTRIBUTIONS])}")


def _axis(context: Context, expression: Call, rank: int) -> int | None:
    if "axis" not in expression.keywords:
        return None
    written = expression.children[expression.keywords.index("axis")]
    axis = context.whole_number(written)
    if not -rank <= axis < rank:
        raise Fault(f"there is no axis {axis} in an array of {rank} axes", written.start)
    return axis % rank


def _elementwise(context: Context, expression: Call) -> Value:
    operation, count = ELEMENTWISE[expression.function]
    written = arguments_of(expression, count)
    values = [context.value(argument) for argument in written]
    labels = align(*map(context.axes, written, values, strict=True)).labels
    with np.errstate(all="ignore"):
        return Value(stable(operation(*(value.node for value in values))), labels)


def _along(context: Context, expression: Call) -> tuple[Value, int | None]:
    array = context.value(arguments_of(expression, 1, named="axis")[0]).with_axes(1)
    return array, _axis(context, expression, array.node.ndim)


def _reduction(context: Context, expression: Call) -> Value:
    array, axis = _along(context, expression)
    labels = () if axis is None else array.labels[:axis] + array.labels[axis + 1 :]
    return Value(REDUCTIONS[expression.function](array.node, axis), labels)


def _softmax(context: Context, expression: Call) -> Value:
    array, axis = _along(context, expression)
    return Value(reductions.softmax(array.node, axis), array.labels)


def _cumsum(context: Context, expression: Call) -> Value:
    array, axis = _along(context, expression)
    if axis is None and array.node.ndim > 1:
        array = Value.plain(flatten(array.node))
    return Value(linear_algebra.cumsum(array.node, axis or 0), array.labels)


def _len(context: Context, expression: Call) -> Value:
    (written,) = arguments_of(expression, 1)
    column = context.column_of(written)
    if column is not None:  # Whatever it holds.
        return Value.plain(constant(len(column.raw) if column.is_array else 1))
    return Value.plain(constant(context.value(written).with_axes(1).shape[0]))


def _arange(context: Context, expression: Call) -> Value:
    numbers = [context.value(argument).node for argument in arguments_of(expression, 1, 3)]
    known = [node.value.item() for node in numbers if node.value is not None and node.size == 1]
    if len(known) < len(numbers) or not np.isfinite(known).all() or known[2:] == [0]:
        raise Fault("arange takes finite single numbers that come from data, and a step that is not 0")
    start, stop, step = [*([0.0] if len(known) == 1 else []), *known, 1.0][:3]
    count = math.ceil(min(max((stop - start) / step, 0), 1e30))
    reserve((count,), folded=True)
    return Value.plain(constant(start + step * np.arange(count)))


def _filled(number: float, context: Context, expression: Call) -> Value:
    written = arguments_of(expression, 1, math.inf)
    lengths = written[0].children if len(written) == 1 and isinstance(written[0], ListOf) else written
    return Value.plain(filled(tuple(context.whole_number(length, 0) for length in lengths), number))


def _eye(context: Context, expression: Call) -> Value:
    size = context.whole_number(arguments_of(expression, 1)[0], 0)
    reserve((size, size), folded=True)
    return Value.plain(constant(np.eye(size)))


def list_of(context: Context, expression: ListOf) -> Value:
    values = [context.value(item) for item in expression.children]
    if not values:
        return Value.plain(constant([]))
    node = stack([value.node for value in values])
    return Value(node, (None, *align(*map(context.axes, expression.children, values, strict=True)).labels))


def parts_of(concat: Call) -> list[Expression]:
    """`concat(a, b)` and NumPy's `concat([a, b])` are alike."""
    written = arguments_of(concat, 1, math.inf, named="axis")
    is_list = len(written) == 1 and isinstance(written[0], ListOf) and written[0].children
    return list(written[0].children) if is_list else written


def _concat(context: Context, expression: Call) -> Value:
    written = parts_of(expression)
    values = [context.value(argument).with_axes(1) for argument in written]
    axis = _axis(context, expression, values[0].node.ndim) or 0
    node = concatenate([value.node for value in values], axis)
    if any(value.labels[axis] for value in values):
        raise Fault("an axis that goes by label cannot be joined to another")
    others = (
        Axes(context.text(argument), (*value.shape[:axis], 1, *value.shape[axis + 1 :]), value.labels)
        for argument, value in zip(written, values, strict=True)
    )
    return Value(node, align(*others).labels)


def _transpose(context: Context, expression: Call) -> Value:
    array = context.value(arguments_of(expression, 1)[0])
    return Value(permute_axes(array.node, range(array.node.ndim)[::-1]), array.labels[::-1])


def _cholesky(context: Context, expression: Call) -> Value:
    (written,) = arguments_of(expression, 1)
    matrix = context.value(written).with_axes(2)
    factor = linear_algebra.cholesky(matrix.node)
    calls.enforce(context, POSITIVE_DEFINITE.conditions(matrix.node) if factor.size else [], written)
    return Value(factor, matrix.labels)


def by(context: Context, groups: Expression, written: Expression, column: Value) -> Value:
    """One row of `column` for each label of `groups`."""
    coded, distinct = context.labels(groups)
    codes, values = coded.with_axes(1).node.value, column.node.value
    if codes is None or codes.ndim != 1 or values is None:
        raise Fault("by takes a column of labels and a column of values, both from data")
    if values.shape[:1] not in ((), codes.shape):
        raise Fault(
            f"the shapes do not match: '{context.text(groups)}' has shape {shape_text(codes.shape)} and "
            f"'{context.text(written)}' has shape {shape_text(values.shape)}"
        )
    values = np.broadcast_to(values, (len(codes), *values.shape[1:]))
    present, first_rows, group_of_row = np.unique(codes, return_index=True, return_inverse=True)
    differs = values != values[first_rows[group_of_row]]
    if differs.any():
        row = first_true(differs)
        raise Fault(
            f"'{context.text(written)}' must be constant within each group of '{context.text(groups)}', but in "
            f"'{excerpt(distinct[int(codes[row[0]])])}'{row_text(row)} "
            f"it differs from row {first_rows[group_of_row[row[0]]]}"
        )
    return Value(constant(values[first_rows]), (tuple(distinct[int(code)] for code in present), *column.labels[1:]))


def _by(context: Context, expression: Call) -> Value:
    groups, written = arguments_of(expression, 2)
    return by(context, groups, written, context.value(written))


FUNCTIONS: dict[str, Callable[[Context, Call], Value]] = {
    **dict.fromkeys(ELEMENTWISE, _elementwise),
    **dict.fromkeys(REDUCTIONS, _reduction),
    **probability.FUNCTIONS,
    "softmax": _softmax,
    "cumsum": _cumsum,
    "len": _len,
    "arange": _arange,
    "zeros": partial(_filled, 0.0),
    "ones": partial(_filled, 1.0),
    "eye": _eye,
    "concat": _concat,
    "transpose": _transpose,
    "cholesky": _cholesky,
    "by": _by,
    "ode": ode.ode,
}
