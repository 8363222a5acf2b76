"""Bounds on a node's elements, which let a model skip the checks that can never fail."""

import math
from collections.abc import Callable

import numpy as np

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, Operation, topological
from drawbridge.samplers.compiler.indexing import Assemble, Take
from drawbridge.samplers.compiler.reductions import Reduce
from drawbridge.samplers.compiler.special import normal_cdf

Interval = tuple[float, float]
ANYTHING = (-math.inf, math.inf)


def _hull(*ends: float) -> Interval:
    return ANYTHING if any(map(math.isnan, ends)) else (min(ends), max(ends))


def _product(a: Interval, b: Interval) -> Interval:
    return _hull(*(x * y if x and y else 0.0 for x in a for y in b))


def _quotient(a: Interval, b: Interval) -> Interval:
    return _product(a, (1 / b[1], 1 / b[0] if b[0] else math.inf)) if b[0] >= 0 and b[1] > 0 else ANYTHING


def _magnitude(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


_INCREASING = (ew.exp, ew.expm1, ew.inv_logit, ew.softplus, ew.tanh, ew.atan, ew.floor, ew.copy, ew.detach, normal_cdf)
_TRUTHS = (ew.less, ew.less_equal, ew.equal, ew.not_equal, ew.logical_and, ew.logical_or, ew.logical_not)
_RULES: dict[Operation, Callable[..., Interval]] = {
    ew.add: lambda a, b: _hull(a[0] + b[0], a[1] + b[1]),
    ew.subtract: lambda a, b: _hull(a[0] - b[1], a[1] - b[0]),
    ew.negative: lambda a: (-a[1], -a[0]),
    ew.one_minus_exp: lambda a: (0.0 if a[1] <= 0 else -math.inf, 1.0),
    ew.multiply: _product,
    ew.divide: _quotient,
    ew.absolute: _magnitude,
    ew.square: lambda a: _product(_magnitude(a), _magnitude(a)),
    ew.sqrt: lambda a: (math.sqrt(max(a[0], 0)), math.sqrt(max(a[1], 0))),
    ew.power: lambda a, b: (0.0, math.inf) if a[0] >= 0 else ANYTHING,
    ew.maximum: lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
    ew.minimum: lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    ew.where: lambda condition, a, b: _hull(*a, *b),
    **dict.fromkeys(_TRUTHS, lambda *arguments: (0.0, 1.0)),
}


class _Known:
    def __contains__(self, node: object) -> bool:
        return isinstance(node, Node) and node.interval is not None


def interval(node: Node) -> Interval:
    """Inclusive bounds on every element that is not NaN."""
    if node.interval is None and not node.arguments:
        node.interval = _derive(node, [])
    elif node.interval is None:
        for each in topological([node], _Known()):
            each.interval = _derive(each, [argument.interval or ANYTHING for argument in each.arguments])
    return node.interval or ANYTHING


def _derive(node: Node, arguments: list[Interval]) -> Interval:
    operation = node.operation
    if node.value is not None:
        if not node.size:
            return ANYTHING
        if node.size == 1:
            return _hull(node.value.item())
        return _hull(float(np.fmin.reduce(node.value, axis=None)), float(np.fmax.reduce(node.value, axis=None)))
    if operation is ew.multiply and node.arguments[0] is node.arguments[1]:
        return _RULES[ew.square](arguments[0])
    if operation in _RULES:
        return _RULES[operation](*arguments)
    if operation in _INCREASING:
        with np.errstate(all="ignore"):
            return _hull(*np.asarray(operation.fold((2,), np.array(arguments[0]))).tolist())
    if isinstance(operation, Take) or (isinstance(operation, Reduce) and operation.combine == "max"):
        return arguments[0]
    if isinstance(operation, Reduce | Assemble) and all(low >= 0 for low, _ in arguments):
        return 0.0, math.inf
    return ANYTHING
