"""Indexing: by position as in NumPy, or by label. Every index is checked: now if it is known, or else at run time."""

import math
from typing import Literal

import numpy as np

from drawbridge.samplers.compiler.elementwise import equal, floor, where
from drawbridge.samplers.compiler.graph import Node, Placeholder, Stride, constant, reserve
from drawbridge.samplers.compiler.indexing import Subscript, broadcast_to, locate, take
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Expression, Index, Name, Slice, String, Unary
from drawbridge.samplers.language.values import (
    Axes,
    Labels,
    Value,
    align,
    first_true,
    label_advice,
    number_text,
    row_text,
)


def is_new_axis(expression: Expression) -> bool:
    return isinstance(expression, Name) and expression.name == "None"


def index(context: Context, base: Value, expression: Index) -> Value:
    name, *written = expression.children
    base = base.with_axes(sum(not is_new_axis(item) for item in written))
    if sum(not is_new_axis(item) for item in written) > base.node.ndim:
        raise Fault(
            f"'{context.text(name)}' has shape {list(base.shape)}, so it takes no more than {base.node.ndim} indices"
        )
    items: list[Subscript] = []
    arrays: list[Axes] = []
    axis = 0
    for item in written:
        if is_new_axis(item):
            items.append(None)
            continue
        length, labels = base.shape[axis], base.labels[axis]
        axis += 1
        with context.at(item):
            if isinstance(item, Slice) and not item.children:
                items.append(slice(None))
                continue
            if labels is not None:
                position: Value | slice = _by_label(context, name, item, labels)
            elif isinstance(item, Slice):
                position = _slice(context, name, item, length)
            else:
                position = _by_position(context, name, item, length)
                _refuse_mask(context, item, position, length, base)
        if isinstance(position, Value):
            arrays.append(context.axes(item, position))
        items.append(position.node if isinstance(position, Value) else position)

    picked = align(*arrays)
    domain, coordinates = locate(base.shape, items)
    kept: list[Labels | None] = [None] * len(domain)
    sliced = set()
    for coordinate, labels in zip(coordinates, base.labels, strict=True):
        if isinstance(coordinate, Stride):
            kept[coordinate.axis] = labels
            sliced.add(coordinate.axis)
    if any(picked.labels):
        first = next(
            at for at in range(len(domain)) if at not in sliced and domain[at : at + len(picked.shape)] == picked.shape
        )
        kept[first : first + len(picked.shape)] = picked.labels
    return Value(_checked_take(context, base.node, domain, coordinates), tuple(kept))


def _checked_take(
    context: Context, base: Node, domain: tuple[int, ...], coordinates: tuple[Stride | Node, ...]
) -> Node:
    """An element whose index turns out to be out of range is NaN, which rejects the step."""
    valid: Node | None = None
    safe = list(coordinates)
    for axis, coordinate in enumerate(coordinates):
        if isinstance(coordinate, Node) and context.tabulate(coordinate) is None:
            fits = (coordinate >= 0) & (coordinate < base.shape[axis]) & equal(floor(coordinate), coordinate)
            safe[axis] = where(fits, coordinate, 0.0)
            valid = fits if valid is None else valid & fits
    if not base.size and 0 not in domain:
        raise Fault("an empty array has no elements to pick")
    result = take(base, domain, safe)
    return result if valid is None else broadcast_to(where(valid, result, math.nan), domain)


def _by_label(context: Context, name: Expression, item: Expression, labels: Labels) -> Value:
    if isinstance(item, Slice):
        raise Fault(f"'{context.text(name)}' goes by label, so it cannot be sliced")
    codes, distinct = context.labels(item)
    positions = {label: position for position, label in enumerate(labels)}
    found = constant([positions.get(label, -1) for label in distinct])[codes.node]
    known = context.tabulate(found)
    if known is not None and (known < 0).any():
        row = first_true(known < 0)
        label = distinct[int(np.asarray(context.tabulate(codes.node))[row])]
        advice = label_advice(label, labels)
        source = f" (from '{context.text(item)}'{row_text(row)})" if row else ""
        raise Fault(f"'{context.text(name)}' has no label '{excerpt(label)}'{source}.{advice}")
    return Value(found, codes.labels)


def _is_literal(expression: Expression) -> bool:
    return not any(isinstance(each, Name) for each in expression.walk())


def _by_position(context: Context, name: Expression, item: Expression, length: int) -> Value:
    column = context.column_of(item)
    if isinstance(item, String) or (column is not None and column.holds_text):
        raise Fault(
            f"'{context.text(name)}' goes by position, but '{context.text(item)}' is text. "
            "For one element per label, declare the parameter with the column: name[column] ~ ..."
        )
    value = context.value(item)
    if _is_literal(item):
        value = Value(where((value.node < 0) & (value.node >= -length), value.node + length, value.node), value.labels)
    known = context.tabulate(value.node)
    if known is not None:
        _check_range(context, name, item, known, length - 1, "steps" if value.node.value is None else "data")
    elif isinstance(value.node.operation, Placeholder) and np.isfinite(ends := np.array(interval(value.node))).all():
        _check_range(context, name, item, ends, length - 1, "parameter")
    return value


def _refuse_mask(context: Context, item: Expression, position: Value, length: int, base: Value) -> None:
    """Booleans pick between two elements, as 0 and 1. Anywhere else they were meant as NumPy's mask."""
    could_be_rows = base.node.value is not None and position.shape == (2,)
    if position.shape and (length != 2 or could_be_rows) and context.is_truth(item):
        raise Fault(
            "an index cannot be a mask of true and false. Use where(mask, a, b), or send the rows that you want. "
            "For the positions 0 and 1, write 1 * mask"
        )


def _check_range(
    context: Context,
    name: Expression,
    item: Expression,
    known: np.ndarray,
    last: int,
    source: Literal["data", "steps", "parameter"],
) -> None:
    """`known` holds the index itself, its value at each step of a recurrence, or the ends of a parameter's range."""
    shows_row, is_by_step = source == "data", source == "steps"
    wrong = ~((known >= 0) & (known <= last) & (np.floor(known) == known))
    if wrong.any():
        row = first_true(wrong)
        column = context.column_of(item)
        hint = ". Positions count from 0" if known[row] == last + 1 else ""
        array, found = context.text(name), number_text(known[row])
        place = row_text(row) if shows_row else context.when(row[0]) if is_by_step else ""
        if is_by_step and known[row].is_integer():
            hint = f". There is no {array}[{found}]"
        raise Fault(
            f"an index into '{array}' must be a whole number from 0 to {last}, but "
            f"'{context.text(item)}' {'is' if shows_row or place else 'can be'} {found}{place}{hint}",
            item.start,
            pointer=column.pointer(row) if column and shows_row else None,
        )


def _slice(context: Context, name: Expression, item: Slice, length: int) -> Value | slice:
    """A literal bound, or one written with a minus sign, counts from the end. Others must be in range."""
    start, stop, step = item.bounds
    stride = 1 if step is None else context.whole_number(step)
    if not stride:
        raise Fault("the step of a slice cannot be 0")
    ends: list[int | None] = []
    for bound in (start, stop):
        if bound is not None and context.clock is not None and context.value(bound).node.value is None:
            return _moving_slice(context, name, item, length, stride)
        number = None if bound is None else context.whole_number(bound)
        if bound is not None and number is not None and not _is_literal(bound):
            from_end = isinstance(bound, Unary) and bound.operator == "-" and number < 0
            _check_range(context, name, bound, np.array(float(-number if from_end else number)), length, "data")
        ends.append(number)
    return slice(ends[0], ends[1], stride)


def _moving_slice(context: Context, name: Expression, item: Slice, length: int, stride: int) -> Value:
    """A window that moves with a recurrence's counter."""
    start, stop = (None if bound is None else context.value(bound).node for bound in item.bounds[:2])
    spans = None if start is None or stop is None or start.shape or stop.shape else context.tabulate(stop - start)
    if start is None or spans is None or spans.min() != spans.max() or not np.isfinite(spans).all():
        raise Fault("a slice in a recurrence must have the same length at every step, as in h[t - 3:t]")
    reserve((int(abs(spans.flat[0])),), folded=True)
    positions = start + np.arange(0.0, spans.flat[0], stride)
    _check_range(context, name, item, np.asarray(context.tabulate(positions)), length - 1, "steps")
    return Value.plain(positions)
