"""Local rewrites, applied as nodes are built. Each keeps the value, or gives it where the long way would overflow."""

import math
from functools import partial

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, Operand
from drawbridge.samplers.compiler.indexing import Take, take
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.special import log_normal_cdf, normal_cdf, stirling_error


def inside(node: Node, operation: ew.Elementwise) -> Node | None:
    """The argument of `node`, if it is `operation` of one."""
    if node.origin and node.origin[0] is operation:
        return node.origin[1]
    return node.arguments[0] if node.operation is operation else None


@ew.add.rule
def _add(a: Node, b: Node) -> Node | None:
    for one, other in ((a, b), (b, a)):
        if other.is_number(0):
            return one
        if (negated := inside(other, ew.negative)) is not None:
            return one - negated
    return None


@ew.subtract.rule
def _subtract(a: Node, b: Node) -> Node | None:
    if b.is_number(0):
        return a
    if (negated := inside(b, ew.negative)) is not None:
        return a + negated
    for symmetric in (ew.inv_logit, normal_cdf) if a.is_number(1) else ():
        if (argument := inside(b, symmetric)) is not None:
            return symmetric(-argument)
    if a.is_number(1) and b.operation is ew.subtract and b.arguments[0].is_number(1):
        return b.arguments[1]
    return ew.exp(b.arguments[0]) if a.is_number(1) and b.operation is ew.one_minus_exp else None


@ew.multiply.rule
def _multiply(a: Node, b: Node) -> Node | None:
    for one, other in ((a, b), (b, a)):
        if other.is_number(1):
            return one
        if other.is_number(-1):
            return -one
    return None


@ew.divide.rule
def _divide(a: Node, b: Node) -> Node | None:
    if b.is_number(1):
        return a
    if a.is_number(1) and b.operation is ew.divide and b.arguments[0].is_number(1):
        return b.arguments[1]
    if a.is_number(1) and b.shape and b.operation in (ew.multiply, ew.divide):
        # As in 1 / (sigma / sqrt(n)), which then takes one division in place of one a row.
        first, second = b.arguments
        if all(not each.shape or each.value is not None for each in b.arguments):
            return (1 / first) * (second if b.operation is ew.divide else 1 / second)
    return None


@ew.negative.rule
def _negative(x: Node) -> Node | None:
    return inside(x, ew.negative)


@ew.absolute.rule
def _absolute(x: Node) -> Node | None:
    if (negated := inside(x, ew.negative)) is not None:
        return ew.absolute(negated)
    return x if x.operation is ew.exp else None


@ew.log.rule
def _log(x: Node) -> Node | None:
    operation, arguments = x.operation, x.arguments
    if (argument := inside(x, ew.exp)) is not None:
        return argument
    if (argument := inside(x, ew.inv_logit)) is not None:
        return -ew.softplus(-argument)
    if (argument := inside(x, normal_cdf)) is not None:
        return log_normal_cdf(argument)
    if operation is ew.sqrt:
        return 0.5 * ew.log(arguments[0])
    if operation is ew.subtract and arguments[0].is_number(1):
        return ew.log1p(-arguments[1])
    if operation is ew.multiply or operation is ew.divide:
        # Worth it when no long array is left to take the logarithm of.
        cheap = all(
            factor.size < x.size or factor.value is not None or factor.operation in (ew.exp, ew.inv_logit)
            for factor in arguments
        )
        if cheap and all(interval(factor)[0] >= 0 for factor in arguments):
            return (ew.add if operation is ew.multiply else ew.subtract)(*map(ew.log, arguments))
    return None


@ew.log1p.rule
def _log1p(x: Node) -> Node | None:
    negated = inside(x, ew.negative)
    if negated is not None and negated.operation in (ew.inv_logit, normal_cdf, ew.one_minus_exp):
        return ew.log(1 - negated)
    return None


@ew.logit.rule
def _logit(p: Node) -> Node | None:
    return inside(p, ew.inv_logit)


@ew.power.rule
def _power(base: Node, exponent: Node) -> Operand | None:
    if exponent.value is None or exponent.size != 1:
        return None
    number = exponent.value.item()
    if number == 0.5:
        return ew.sqrt(base)
    if not (number.is_integer() and abs(number) <= 64):
        return None
    if number < 0:
        return 1 / ew.power(base, -number)
    if number < 2:
        return base if number else 1.0
    even = ew.square(ew.power(base, number // 2))
    return even * base if number % 2 else even


@ew.where.rule
def _where(condition: Node, a: Node, b: Node) -> Node | None:
    if a is b or (condition.value is not None and condition.value.all()):
        return a
    return b if condition.value is not None and not condition.value.any() else None


@ew.weighted.rule
def _weighted(weight: Node, value: Node) -> Operand | None:
    if weight.value is None:
        return None
    return weight * value if weight.value.all() else None if weight.value.any() else 0.0


@ew.logical_and.rule
def _logical_and(a: Node, b: Node) -> Operand | None:
    return 0.0 if a.is_number(0) or b.is_number(0) else None


@ew.logaddexp.rule
def _logaddexp(a: Node, b: Node) -> Node | None:
    return a if b.is_number(-math.inf) else b if a.is_number(-math.inf) else None


def _before_take(operation: ew.Elementwise, x: Node) -> Node | None:
    """Apply a costly function to the few elements that are looked up, or where it cancels, and look up after."""
    if not isinstance(x.operation, Take):
        return None
    base = x.arguments[0]
    if base.size < x.size or (operation is ew.log and base.operation is ew.exp):
        return take(operation(base), x.shape, x.operation.coordinates(x))
    return None


for _operation in (ew.exp, ew.log, ew.log1p, ew.sqrt, ew.softplus, ew.inv_logit, stirling_error):
    _operation.rule(partial(_before_take, _operation))
