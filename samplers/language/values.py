"""Arrays whose axes may carry labels, and the rule that nothing aligns with a label by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.graph import GraphError, Node, broadcast_shapes, shape_text
from drawbridge.samplers.errors import suggestion
from drawbridge.samplers.language.source import excerpt

Labels = tuple[str, ...]
AxisLabels = tuple[Labels | None, ...]
"""For each axis its labels, or None."""


@dataclass(frozen=True)
class Value:
    node: Node
    labels: AxisLabels

    @staticmethod
    def plain(node: Node) -> Value:
        return Value(node, (None,) * node.ndim)

    @property
    def shape(self) -> Shape:
        return self.node.shape

    def with_axes(self, count: int) -> Value:
        """A bare number also serves as an array of one element."""
        if self.node.ndim >= count or self.node.size != 1:
            return self
        missing = count - self.node.ndim
        return Value(self.node[(None,) * missing], (None,) * missing + self.labels)


class Coded(NamedTuple):
    """An array of labels: `codes` holds positions in `distinct`, which is sorted."""

    codes: Value
    distinct: Labels


class Axes(NamedTuple):
    """An operand's shape and labels, and how to name it in an error."""

    text: str
    shape: Shape
    labels: AxisLabels


def sort_labels(labels: Sequence[str]) -> Labels:
    """By value if all are integers, and otherwise by code point."""
    integers = all(len(label) < 100 and label.isascii() and label.removeprefix("-").isdigit() for label in labels)
    return tuple(sorted(set(labels), key=(lambda label: (int(label), label)) if integers else None))


def align(*operands: Axes) -> Axes:
    """Broadcast the operands together."""
    try:
        shape = broadcast_shapes(*(operand.shape for operand in operands))
    except GraphError:
        shapes = " and ".join(f"'{excerpt(text, 40)}' has shape {shape_text(own)}" for text, own, _ in operands if own)
        raise GraphError(f"the shapes do not match: {shapes}") from None
    labels: list[Labels | None] = [None] * len(shape)
    for axis in range(-len(shape), 0):
        present = [each for each in operands if len(each.shape) >= -axis]
        single = next((each for each in present if each.labels[axis] and each.shape[axis] != shape[axis]), None)
        if single is not None:  # Broadcasting would hand one label's value to others.
            other = next(each for each in present if each.shape[axis] == shape[axis])
            raise GraphError(_label_conflict(single.text, other.text, other.labels[axis] is None))
        spanning = [each for each in present if each.shape[axis] == shape[axis]]
        leader = next((each for each in spanning if each.labels[axis] is not None), None)
        if leader is None:
            continue
        labels[axis] = leader.labels[axis]
        for other in spanning:
            if other.labels[axis] != labels[axis] and (shape[axis] > 1 or other.labels[axis] is not None):
                raise GraphError(_label_conflict(leader.text, other.text, other.labels[axis] is None))
    return Axes("", shape, tuple(labels))


def _label_conflict(labelled: str, other: str, by_position: bool) -> str:
    labelled, other = excerpt(labelled, 40), excerpt(other, 40)
    if by_position:
        return (
            f"'{labelled}' goes by label and '{other}' by position, so they cannot be lined up. "
            "Index the first by its column, or give the second labels with by(column, values)"
        )
    return f"'{labelled}' and '{other}' have different labels, so they cannot be lined up"


def label_advice(label: str, labels: Labels) -> str:
    nearest = "" if label.removeprefix("-").isdigit() else suggestion(label, labels)
    return nearest or f" Its labels are {excerpt(', '.join(labels[:20]))}"


def number_text(number: float) -> str:
    return str(int(number)) if float(number).is_integer() and abs(number) < 1e16 else repr(float(number))


def first_true(flags: NDArray[Any]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmax(flags), flags.shape)))


def row_text(position: tuple[int, ...]) -> str:
    """ " at row 3", " at row 3, element [3, 1]", or nothing for a single number."""
    element = f" (element {list(position)})" if len(position) > 1 else ""
    return f" at row {position[0]}{element}" if position else ""
