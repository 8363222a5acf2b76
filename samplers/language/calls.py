"""Calls: binding the arguments of a function or a distribution, and checking a distribution's."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from samplers.errors import suggestion
from samplers.language import hints
from samplers.language.non_finite import require_finite
from samplers.language.source import Fault, excerpt
from samplers.language.syntax import Call, Expression
from samplers.language.values import Axes, Value, align, first_true, number_text, row_text
from samplers.registry.composite import Truncated
from samplers.registry.distribution import DISTRIBUTIONS, Distribution
from samplers.registry.domains import SIZE, Condition

if TYPE_CHECKING:
    from samplers.language.expressions import Evaluator

BOUNDS = ("lower", "upper")
OBSERVATION_MODIFIERS = ("left_censored", "right_censored", "frequency")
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
    evaluator: Evaluator, conditions: Iterable[Condition], written: Expression, argument: str = ""
) -> list[Condition]:
    """Refuse the job if a constant condition on `written` fails, and return the others."""
    undecided = []
    for condition in conditions:
        holds, subject, demand, _, bound = condition
        if holds.value is None:
            undecided.append(condition)
        elif not holds.value.all():
            row = first_true(holds.value == 0)
            limit, found = (
                None
                if node is None or node.value is None or node.ndim > holds.ndim
                else number_text(np.broadcast_to(node.value, holds.shape)[row])
                for node in (bound, subject)
            )
            column = evaluator.column_of(written)
            text = evaluator.text(written)
            what = (
                f"'{text}'"
                if not argument
                else f"'{argument}'"
                if text in (argument, found)
                else f"'{argument}' ({text})"
            )
            outcome = f"{'the sum' if demand.startswith('sum') else 'it'} is {found}" if found else "it is not"
            raise Fault(
                f"{what} must {demand}{f' {limit}' if limit else ''}, but{row_text(row)} {outcome}",
                written.start,
                pointer=column.pointer(row[: column.numbers.ndim]) if column else None,
                argument=argument,
            )
    return undecided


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
    slots = (slot.name + "".join(f" [{form}]" for form in list(slot.forms)[1:]) for slot in entry.slots)
    return f"{entry.name}({', '.join(slots)})"


def _bind(entry: type[Distribution], call: Call, allowed: Collection[str]) -> dict[str, Expression]:
    """The arguments and modifiers by name."""
    bound: dict[str, Expression] = {}
    for position, (keyword, argument) in enumerate(zip(call.keywords, call.children, strict=True)):
        if keyword is None and (position >= len(entry.slots) or any(call.keywords[:position])):
            raise Fault(f"this argument needs a name. The form is {signature(entry)}", argument.start)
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


def distribution(evaluator: Evaluator, written: Expression, modifiers: Collection[str] = ()) -> CalledDistribution:
    """`modifiers` are those that the caller handles. Truncation is always allowed."""
    with evaluator.at(written):
        if not isinstance(written, Call):
            raise Fault(f"a distribution is needed here, such as normal(0, 1), not '{evaluator.text(written)}'")
        if written.function not in DISTRIBUTIONS:
            advice = hints.for_name(written.function) or suggestion(written.function, DISTRIBUTIONS)
            raise Fault(f"'{excerpt(written.function)}' is not a distribution.{advice}")
        entry = DISTRIBUTIONS[written.function]
        bound = _bind(entry, written, (*BOUNDS, *modifiers))
        arguments = {name: bound.pop(name) for name in entry.domains if name in bound}
        inner = distribution(evaluator, arguments.pop("dist")) if "dist" in arguments else None
        called = _build(evaluator, entry, inner, arguments)
        if bounds := {name: bound.pop(name) for name in BOUNDS if name in bound}:
            called = _build(evaluator, Truncated, called, bounds)
        axes = called.axes._replace(text=evaluator.text(written))
        return CalledDistribution(called.distribution, axes, called.conditions, bound)


def _build(
    evaluator: Evaluator, entry: type[Distribution], inner: CalledDistribution | None, arguments: dict[str, Expression]
) -> CalledDistribution:
    values: dict[str, Value] = {}
    domains = {name: domain for name, domain in entry.domains.items() if domain}
    ranks = {name: domain.rank for name, domain in domains.items()}
    for name, written in arguments.items():
        value = values[name] = evaluator.value(written).with_axes(ranks[name])
        event = value.shape[value.node.ndim - ranks[name] :]
        if value.node.ndim < ranks[name] or len(set(event)) > 1 or 0 in event:
            kind = "a vector" if ranks[name] == 1 else "a square matrix"
            raise Fault(f"'{name}' must be {kind}, but it has shape {list(value.shape)}", written.start, argument=name)
        if domains[name] is SIZE:  # Shapes are built from it.
            enforce(evaluator, SIZE.conditions(value.node), written, name)
    built = entry(inner.distribution if inner else None, **{name: value.node for name, value in values.items()})

    parts = [(evaluator.axes(arguments[name], value), ranks[name]) for name, value in values.items()]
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
        enforce(evaluator, [condition], arguments[name], name)
    for name, written in arguments.items() if evaluator.is_certainly_used else ():
        require_finite(values[name].node, evaluator.text(written), written.start, domains[name].allows_infinity, name)
    undecided = [condition for condition in built.conditions() if condition.holds.value is None]
    names = ", ".join(text for (text, shape, _), _ in parts if shape)
    return CalledDistribution(built, Axes(names, batch.shape + event_shape, batch.labels + event_labels), undecided, {})
