"""`z = ode(slope, start=z0, t0=0) for t in times`: a differential equation, solved at some times."""

import math
from copy import copy
from itertools import pairwise, starmap

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, dependents, placeholder, reserve, shape_text, topological
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.ode import solve_ode
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.non_finite import require_finite
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import COMPARISONS, Call, Expression, OperatorChain, names_in
from drawbridge.samplers.language.values import Value, align, first_true, number_text, row_text

DEFAULT_TOLERANCE = 1e-6
"""As in Stan's `ode_rk45`."""
DEFAULT_MAX_STEPS = 2000
"""Enough for about 50 cycles of an oscillation. A search meets wild parameters, which use all that are allowed."""
_TOLERANCES = (1e-12, 1e-3)
"""Below the first, rounding swamps the estimate of the error. Above the second, that estimate is unreliable."""
_ARGUMENTS = ("slope", "start", "t0", "tolerance", "max_steps")
_FORM = "z = ode(-k * z, start=z0, t0=0) for t in times"


def arguments(call: Call) -> dict[str, Expression]:
    given: dict[str, Expression] = {}
    for at, (keyword, written) in enumerate(zip(call.keywords, call.children, strict=True)):
        name = keyword or (_ARGUMENTS[0] if at == 0 else None)
        if name not in _ARGUMENTS or name in given:
            extra = f"no further argument named '{excerpt(name)}'" if name else "its other arguments by name"
            raise Fault(
                f"ode takes {extra}. After the slope come start=, t0=, tolerance= and max_steps=", written.start
            )
        given[name] = written
    if not given.keys() >= {"slope", "start"}:
        raise Fault(f"ode needs a slope and a start, as in {_FORM}")
    return given


def ode(context: Context, call: Call) -> Value:
    statement = context.statement
    if not statement.is_ode or call is not statement.right:
        raise Fault(f"ode is a statement of its own, as in {_FORM}")
    assert statement.steps
    given = arguments(call)
    _check_names(context, given)
    start = context.value(given["start"])
    require_finite(start.node, context.text(given["start"]), given["start"].start)
    t0 = _one_number(context, given["t0"]) if "t0" in given else constant(0)
    times = context.value(statement.steps).with_axes(1)
    known_times = _known_times(context, statement.steps, times.node, t0)

    time, inner, slope = placeholder("time", ()), copy(context), given["slope"]
    axes, assumed = context.axes(given["start"], start), None
    while axes != assumed:  # A start that is one number serves each element of a wider slope.
        assumed, state = axes, placeholder("state", axes.shape)
        inner.bound = {statement.counter or "": Value.plain(time), statement.name or "": Value(state, axes.labels)}
        value = inner.value(slope)
        axes = align(axes, context.axes(slope, value))._replace(text=axes.text)
    if value.node.size != state.size or not state.size:
        shapes = f"has shape {shape_text(value.shape)}, and the state {shape_text(state.shape)}"
        raise Fault(f"'{context.text(slope)}' {shapes}. Give one slope for each element", slope.start)
    require_finite(value.node, context.text(slope), slope.start)

    jumps = _jumps(inner, slope, time, state, (interval(t0)[0], known_times.max(initial=-math.inf)))
    whole_slope, whole_start = (broadcast_to(each.node, state.shape) for each in (value, start))
    tolerance = _tolerance(context, given.get("tolerance"))
    max_steps = context.whole_number(given["max_steps"], 1) if "max_steps" in given else DEFAULT_MAX_STEPS
    node = solve_ode(time, state, whole_slope, whole_start, t0, known_times, jumps, tolerance, max_steps)
    if node.value is not None and np.isnan(node.value).any():
        raise Fault(failure(known_times, node.value))
    return Value(node, (times.labels[0], *axes.labels))


def failure(times: Floats, states: Floats) -> str:
    """Why some states are NaN."""
    first = times[np.isnan(states).reshape(len(times), -1).any(axis=1)].min()
    return (
        f"the differential equation could not be solved up to the time {number_text(first)}. It explodes, or its "
        "slope is not a number, or it is stiff and needs more steps than max_steps, "
        f"which is {DEFAULT_MAX_STEPS:,} by default"
    )


def _check_names(context: Context, given: dict[str, Expression]) -> None:
    statement = context.statement
    if statement.counter in context.namespace.declared:
        raise Fault(f"the time '{statement.counter}' is also defined by a statement. Give it another name", 0)
    outside = [each for name, each in given.items() if name != "slope"]
    if statement.name in names_in(statement.steps, *outside):
        raise Fault(f"'{statement.name}' is the current state, so only the slope can read it")
    for each in given["slope"].walk():
        if isinstance(each, Call) and each.function == "random":
            raise Fault("a slope cannot be random. Draw the number in a statement of its own", each.start)


def _one_number(context: Context, written: Expression) -> Node:
    node = context.value(written).node
    if node.size != 1:
        raise Fault(f"'{context.text(written)}' must be one number", written.start)
    require_finite(node, context.text(written), written.start)
    return node[(0,) * node.ndim] if node.shape else node


def _tolerance(context: Context, written: Expression | None) -> float:
    if written is None:
        return DEFAULT_TOLERANCE
    tolerance, (least, most) = _one_number(context, written).value, _TOLERANCES
    if tolerance is None or not least <= tolerance <= most:
        raise Fault(f"the tolerance must be a number from {least:g} to {most:g}", written.start)
    return float(tolerance)


def _known_times(context: Context, written: Expression, node: Node, t0: Node) -> Floats:
    times, text = node.value, context.text(written)
    if times is None or times.ndim != 1:
        raise Fault(f"the times '{text}' must be a vector that comes from data", written.start)
    require_finite(node, text, written.start)
    if t0.value is not None and (times < t0.value).any():
        row, column = first_true(times < t0.value), context.column_of(written)
        raise Fault(
            f"'{text}' is {number_text(times[row])}{row_text(row)}, which is before t0, {number_text(float(t0.value))}",
            written.start,
            column.pointer(row) if column else None,
        )
    return times


def _jumps(context: Context, slope: Expression, time: Node, state: Node, span: tuple[float, float]) -> list[Node]:
    """The times at which a comparison or a `floor` of the time changes. The solver would step over a short pulse."""
    found, stepped = [], set[Node]()
    for each in reversed(list(slope.walk())):  # What is inside comes first.
        is_floor = isinstance(each, Call) and each.function == "floor"
        if context.statement.counter not in names_in(each) or not (is_floor or _is_comparison(each)):
            continue
        sides = [context.value(child).node for child in each.children]
        for node in sides if is_floor else starmap(ew.subtract, pairwise(sides)):
            if node in dependents(topological([node]), [state]):
                continue  # Error control finds these.
            if node not in dependents(topological([node], stepped), [time]):
                continue  # It changes only at times that were found already.
            if (line := _line(node, time)) is None:
                raise Fault(
                    f"the solver must know when '{context.text(each)}' changes, so it must be linear in the time. "
                    "For repeated pulses, list their times, as in sum(from < t and t < to)",
                    each.start,
                )
            found.append(_whole_crossings(*line, span, each) if is_floor else -line[1] / line[0])
        stepped.add(context.value(each).node)
    return found


def _is_comparison(expression: Expression) -> bool:
    return isinstance(expression, OperatorChain) and expression.operators[0] in COMPARISONS


def _line(root: Node, time: Node) -> tuple[Node, Node] | None:
    """The a and b of `a * time + b`, if that is what the node is."""
    lines = {time: (constant(1), constant(0))}
    for node in topological([root], [time]):
        operation, moves = node.operation, [each in lines for each in node.arguments]
        if not any(moves):
            continue
        rates, offsets = zip(*(lines.get(each, (constant(0), each)) for each in node.arguments), strict=True)
        if operation in (ew.multiply, ew.divide) and moves == [True, False]:
            rates = (rates[0], offsets[1])
        elif operation is ew.multiply and moves == [False, True]:
            rates = (offsets[0], rates[1])
        elif operation not in (ew.add, ew.subtract, ew.negative):
            return None
        assert isinstance(operation, ew.Elementwise)
        lines[node] = operation(*rates), operation(*offsets)
    return lines[root]


def _whole_crossings(rate: Node, offset: Node, span: tuple[float, float], written: Expression) -> Node:
    """The times within `span` at which `rate * time + offset` is a whole number."""
    if rate.value is None or offset.value is None or rate.size * offset.size > 1 or span[0] == -math.inf:
        raise Fault("floor of the time takes single numbers from data, and a t0 with a lower bound", written.start)
    a, b = rate.value.item(), offset.value.item()
    low, high = sorted(a * np.array([span[0], max(span)]) + b)
    reserve((math.ceil(min(high - low, 1e30)),), folded=True)
    return constant((np.arange(math.floor(low), math.ceil(high) + 1) - b) / a)
