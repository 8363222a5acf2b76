"""Calls: binding the arguments of a function or a distribution, and checking a distribution's."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.graph import Node
from drawbridge.samplers.compiler.indexing import Take
from drawbridge.samplers.distributions.composite import Mixture, Truncated
from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS, Distribution
from drawbridge.samplers.distributions.domains import SIZE, Condition, Domain
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.language import hints
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.non_finite import require_finite
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Index, ListOf
from drawbridge.samplers.language.values import Axes, Value, align, first_true, number_text, row_text

BOUNDS = ("lower", "upper")
OBSERVATION_MODIFIERS = ("left_censored", "right_censored", "at_most", "frequency", "weight")
MODIFIERS = (*BOUNDS, "ordered", *OBSERVATION_MODIFIERS)


@dataclass(frozen=True)
class CalledDistribution:
    distribution: Distribution
    axes: Axes
    """Of its draws: the batch, then the event."""
    conditions: list[Condition]
    """On its arguments, where they depend on parameters."""
    modifiers: dict[str, Expression]
    """Those that the statement deals with."""


def enforce(
    context: Context, conditions: Iterable[Condition], written: Expression, argument: str = ""
) -> list[Condition]:
    """Refuse the job if a constant condition on `written` fails, and return the others."""
    undecided = []
    for condition in conditions:
        if condition.holds.value is None:
            undecided.append(condition)
        elif not condition.holds.value.all():
            raise _refusal(context, condition, written, argument)
    return undecided


def _refusal(context: Context, condition: Condition, written: Expression, argument: str) -> Fault:
    row, cause = breach(condition)
    text = context.text(written)
    is_plain = text == argument or cause.endswith(f" {text}")
    what = f"'{text}'" if not argument else f"'{argument}'" if is_plain else f"'{argument}' ({text})"
    column = context.column_of(written)
    if column is None and (column := _only_column(context, written, condition.holds.shape)) is not None:
        cause += f", where '{column.name}' is {number_text(np.asarray(column.numbers.value)[row])}"
    pointer = column.pointer(row[: column.numbers.ndim]) if column else None
    return Fault(f"{what} {cause}", written.start, pointer, argument)


def _only_column(context: Context, written: Expression, shape: Shape) -> Column | None:
    """The one column that `written` is computed from, row by row."""
    if any(isinstance(each, Index) for each in written.walk()):
        return None
    columns = {column for each in written.walk() if (column := context.column_of(each)) is not None}
    column = columns.pop() if len(columns) == 1 else None
    return column if column is not None and not column.holds_text and column.numbers.shape == shape else None


def breach(condition: Condition) -> tuple[tuple[int, ...], str]:
    """Where a constant condition first fails, and how: "must be above 0, but at row 3 it is -1"."""
    holds, subject, demand, _, bound = condition
    row = first_true(np.asarray(holds.value) == 0)
    limit, found = (
        None
        if node is None or node.value is None or node.ndim > holds.ndim
        else number_text(np.broadcast_to(node.value, holds.shape)[row])
        for node in (bound, subject)
    )
    outcome = f"{'the sum' if demand.startswith('sum') else 'it'} is {found}" if found else "it is not"
    return row, f"must {demand}{f' {limit}' if limit else ''}, but{row_text(row)} {outcome}"


def require_structure(context: Context, node: Node, wanted: Domain, written: Expression, name: str) -> None:
    """Refuse a parameter that would meet the demand, such as a sum of 1, only by chance."""
    length = node.shape[-1] if node.shape else 0
    while isinstance(node.operation, Take):
        node = node.arguments[0]
    own = context.namespace.domains.get(node)
    if own is None or own.whole or wanted.structure not in hints.STRUCTURES or length < 2:
        return
    if own.structure is None or (own.structure, wanted.structure) == ("correlation_cholesky", "positive_definite"):
        message = f"'{name}' must be {wanted.description}, and '{context.text(written)}' is not"
        raise Fault(f"{message}. {hints.STRUCTURES[wanted.structure]}", written.start, argument=name)


def arguments_of(expression: Call, least: int, most: float | None = None, named: str = "") -> list[Expression]:
    """A function's positional arguments. `named` is the one keyword that is allowed."""
    for keyword, argument in zip(expression.keywords, expression.children, strict=True):
        if keyword not in (None, named) or (keyword and expression.keywords.count(keyword) > 1):
            raise Fault(
                f"{expression.function} takes no further argument named '{excerpt(keyword or '')}'", argument.start
            )
    given = [
        argument for keyword, argument in zip(expression.keywords, expression.children, strict=True) if not keyword
    ]
    if not least <= len(given) <= (most or least):
        count = least if most is None else f"at least {least}" if most == math.inf else f"{least} to {most}"
        hint = f". Name the axis, as in axis=0{', or use minimum or maximum' * (expression.function in ('min', 'max'))}"
        raise Fault(
            f"{expression.function} takes {count} argument(s), not {len(given)}{hint if named and most is None else ''}"
        )
    return given


def signature(entry: type[Distribution]) -> str:
    slots = (
        f"{name} [{', '.join(others)}]" if others else name for name, *others in (slot.forms for slot in entry.slots)
    )
    return f"{entry.name}({', '.join(slots)})"


def bind(entry: type[Distribution], call: Call, allowed: Collection[str]) -> dict[str, Expression]:
    """The arguments and modifiers by name."""
    bound: dict[str, Expression] = {}
    for position, (keyword, argument) in enumerate(zip(call.keywords, call.children, strict=True)):
        if keyword is None and (position >= len(entry.slots) or any(call.keywords[:position])):
            advice = f". {hints.COMPONENTS}" if entry is Mixture else ""
            raise Fault(f"this argument needs a name. The form is {signature(entry)}{advice}", argument.start)
        name = keyword or entry.slots[position].name
        if name in MODIFIERS and name not in entry.domains and name not in allowed:
            place = "an observed statement" if name in OBSERVATION_MODIFIERS else "the distribution after '~'"
            raise Fault(f"'{name}' applies only to {place}", argument.start, argument=name)
        if name not in entry.domains and name not in allowed:
            advice = hints.for_argument(name) or suggestion(name, [*entry.domains, *allowed])
            raise Fault(f"{signature(entry)} has no argument '{excerpt(name)}'.{advice}", argument.start, argument=name)
        if name in bound:
            raise Fault(f"'{name}' is given twice", argument.start, argument=name)
        bound[name] = argument
    for slot in entry.slots:
        forms = [form for form in slot.forms if form in bound]
        if len(forms) != 1:
            wanted = " or ".join(f"'{form}'" for form in slot.forms)
            problem = f"takes only one of {wanted}" if forms else f"needs {wanted}"
            raise Fault(f"{signature(entry)} {problem}", argument=forms[-1] if forms else "")
    return bound


def distribution(context: Context, written: Expression, modifiers: Collection[str] = ()) -> CalledDistribution:
    """`modifiers` are those that the caller handles. Truncation is always allowed."""
    with context.at(written):
        if not isinstance(written, Call):
            advice = f". {hints.COMPONENTS}" if isinstance(written, ListOf) else ""
            raise Fault(f"a distribution is needed here, such as normal(0, 1), not '{context.text(written)}'{advice}")
        if written.function not in DISTRIBUTIONS:
            advice = hints.for_name(written.function) or suggestion(written.function, DISTRIBUTIONS)
            raise Fault(f"'{excerpt(written.function)}' is not a distribution.{advice}")
        entry = DISTRIBUTIONS[written.function]
        bound = bind(entry, written, (*BOUNDS, *modifiers))
        arguments = {name: bound.pop(name) for name in entry.domains if name in bound}
        inner = distribution(context, arguments.pop("dist")) if "dist" in arguments else None
        called = _build(context, entry, inner, arguments)
        if bounds := {name: bound.pop(name) for name in BOUNDS if name in bound}:
            called = _build(context, Truncated, called, bounds)
        axes = called.axes._replace(text=context.text(written))
        return CalledDistribution(called.distribution, axes, called.conditions, bound)


def _build(
    context: Context, entry: type[Distribution], inner: CalledDistribution | None, arguments: dict[str, Expression]
) -> CalledDistribution:
    values: dict[str, Value] = {}
    domains = {name: domain for name, domain in entry.domains.items() if domain}
    ranks = {name: domain.rank for name, domain in domains.items()}
    for name, written in arguments.items():
        value = values[name] = context.value(written).with_axes(ranks[name])
        event = value.shape[value.node.ndim - ranks[name] :]
        if value.node.ndim < ranks[name] or len(set(event)) > 1 or 0 in event:
            kind = "a vector" if ranks[name] == 1 else "a square matrix"
            raise Fault(f"'{name}' must be {kind}, but it has shape {list(value.shape)}", written.start, argument=name)
        require_structure(context, value.node, domains[name], written, name)
        if domains[name] is SIZE:  # Shapes are built from it.
            enforce(context, SIZE.conditions(value.node), written, name)
    built = entry(inner.distribution if inner else None, **{name: value.node for name, value in values.items()})

    parts = [(context.axes(arguments[name], value), ranks[name]) for name, value in values.items()]
    if inner:
        parts.append((inner.axes, len(inner.axes.shape) - len(built.inner_batch_shape)))
    batch = align(
        *(Axes(text, shape[: len(shape) - rank], labels[: len(shape) - rank]) for (text, shape, labels), rank in parts)
    )
    event_shape, _ = built.event_shape, built.support
    # The last axes of vector arguments line up with each other: with the elements of a draw, or with the components.
    last = align(
        *(
            Axes(text, shape[-1:], labels[-1:])
            for (text, shape, labels), rank in parts
            if rank and not (inner and event_shape)
        )
    )
    event_labels = last.labels if last.shape == event_shape else (None,) * len(event_shape)

    for name, condition in built.own_conditions():
        enforce(context, [condition], arguments[name], name)
    for name, written in arguments.items() if context.is_certainly_used else ():
        require_finite(values[name].node, context.text(written), written.start, domains[name].allows_infinity, name)
    undecided = [condition for condition in built.conditions() if condition.holds.value is None]
    names = ", ".join(text for (text, shape, _), _ in parts if shape)
    return CalledDistribution(built, Axes(names, batch.shape + event_shape, batch.labels + event_labels), undecided, {})
