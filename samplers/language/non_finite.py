"""Finds data that makes an expression NaN or infinite at any parameters, such as `b * log(x)` where x is 0."""

from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node
from drawbridge.samplers.compiler.linear_algebra import DataProduct
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.values import first_true, number_text, row_text

_ARITHMETIC = (ew.add, ew.subtract, ew.multiply, ew.negative, ew.square)
"""Their result is not finite unless every operand is."""
_KEEP_NAN = (ew.divide, ew.exp, ew.log, ew.sqrt, ew.inv_logit, ew.softplus)


def _exposed_constants(root: Node, allows_infinity: bool) -> Iterator[tuple[Floats, bool]]:
    """Each constant whose NaN would reach `root`, and whether its infinities do no harm there."""
    pending, seen = [(root, allows_infinity)], set()
    while pending:
        node, harmless = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        if node.value is not None:
            yield node.value, harmless
        elif node.operation is ew.divide and (divisor := node.arguments[1].value) is not None:
            pending.append((node.arguments[0], harmless))
            with np.errstate(all="ignore"):
                reciprocal = 1 / divisor
            yield reciprocal, harmless
        elif node.operation in _ARITHMETIC or node.operation in _KEEP_NAN:
            pending += [(argument, harmless or node.operation in _KEEP_NAN) for argument in node.arguments]
        elif node.operation is ew.where and (condition := node.arguments[0].value) is not None:
            for branch, is_taken in zip(node.arguments[1:], (condition != 0, condition == 0), strict=True):
                if branch.value is not None:
                    yield np.where(is_taken, branch.value, 0.0), harmless
        elif isinstance(node.operation, DataProduct):
            with np.errstate(all="ignore"):
                sums = np.sum(np.asarray(node.arguments[0].value), axis=0 if node.operation.transposed else 1)
            yield sums, harmless


def require_finite(node: Node, text: str, offset: int, allows_infinity: bool = False, argument: str = "") -> None:
    for values, harmless in _exposed_constants(node, allows_infinity):
        wrong = np.isnan(values) if harmless else ~np.isfinite(values)
        if wrong.any():
            row = first_true(np.broadcast_to(wrong, node.shape))
            found = number_text(np.broadcast_to(values, node.shape)[row])
            raise Fault(
                f"'{text}' is not a finite number{row_text(row)}, whatever the parameters are: the data gives {found} "
                "there. Look for a division by 0, or a value out of range in a logarithm, a root or a density",
                offset,
                argument=argument,
            )
