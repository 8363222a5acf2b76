"""Replaces the usual ways of writing a probability that lose it to rounding by forms that keep it.

Only what a user wrote is replaced, since the stable forms are themselves defined by some of these patterns.
"""

from collections.abc import Callable, Iterator
from functools import partial

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.indexing import Take, broadcast_to, take
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.reductions import Reduce, logsumexp
from drawbridge.samplers.compiler.simplify import inside
from drawbridge.samplers.compiler.special import log_normal_cdf, normal_cdf

_IN_LOGS: dict[object, ew.Elementwise] = {ew.add: ew.logaddexp, ew.multiply: ew.add, ew.divide: ew.subtract}
_DEEPEST = 10
"""Enough for a mixture of eight that is written out, and it bounds the search in a long chain of sums."""


def _symmetric_gap(cdf: ew.Elementwise, a: Node, b: Node) -> Node:
    """cdf(a) - cdf(b), measured in whichever tail is nearer."""
    is_upper = a + b > 0
    return cdf(ew.where(is_upper, -b, a)) - cdf(ew.where(is_upper, -a, b))


def _log_symmetric_gap(cdf: ew.Elementwise, a: Node, b: Node) -> Node:
    is_upper = a + b > 0
    return _log_exp_gap(ew.log(cdf(ew.where(is_upper, -b, a))), ew.log(cdf(ew.where(is_upper, -a, b))))


def _exp_gap(a: Node, b: Node) -> Node:
    size = ew.exp(ew.maximum(a, b)) * ew.expm1(-ew.absolute(a - b))
    return ew.where(ew.equal(a, b), 0.0, ew.where(a > b, -size, size))


def _log_exp_gap(a: Node, b: Node) -> Node:
    return a + ew.log1mexp(b - a)


def _gap_of(function: ew.Elementwise, formula: Callable[..., Node]) -> ew.Elementwise:
    (slope,) = function.slopes
    assert slope is not None
    slopes = [lambda out, a, b: slope(function(a), a), lambda out, a, b: -1 * slope(function(b), b)]
    return ew.Elementwise(f"{function.name}_gap", None, slopes, formula)


_GAPS = {cdf: _gap_of(cdf, partial(_symmetric_gap, cdf)) for cdf in (normal_cdf, ew.inv_logit)}
"""For each function f, the operation f(a) - f(b)."""
_LOG_GAPS: dict[object, Callable[..., Node]] = {gap: partial(_log_symmetric_gap, cdf) for cdf, gap in _GAPS.items()}
_GAPS[ew.exp] = _gap_of(ew.exp, _exp_gap)
_LOG_GAPS |= {_GAPS[ew.exp]: _log_exp_gap, ew.one_minus_exp: ew.log1mexp}


@ew.log.rule
def _log_of_gap(x: Node) -> Node | None:
    if isinstance(x.operation, Take) and x.arguments[0].operation in _LOG_GAPS:
        return take(ew.log(x.arguments[0]), x.shape, x.operation.coordinates(x))
    return _LOG_GAPS[x.operation](*x.arguments) if x.operation in _LOG_GAPS else None


def _argument(node: Node, function: ew.Elementwise) -> Node | None:
    """x, if `node` is function(x) or some elements of that."""
    if isinstance(node.operation, Take):
        whole = _argument(node.arguments[0], function)
        return None if whole is None else take(whole, node.shape, node.operation.coordinates(node))
    return inside(node, function)


def _pairs(node: Node, operation: ew.Elementwise) -> Iterator[tuple[Node, Node]]:
    """The two arguments in either order, if `node` is that operation."""
    if node.operation is operation:
        first, second = node.arguments
        yield from ((first, second), (second, first))


def _difference(node: Node) -> Node | None:
    if node.operation is not ew.subtract:
        return None
    first, second = node.arguments
    for function, gap in _GAPS.items():
        if (b := _argument(second, function)) is not None:
            if (a := _argument(first, function)) is not None:
                return gap(a, b)
            if first.is_number(1):
                return ew.one_minus_exp(b) if function is ew.exp else function(-b)
    return None


def _logistic_quotient(node: Node) -> Node | None:
    """c / (1 + exp(x)) and exp(a) / (exp(a) + exp(b)), where either exponential may be 1."""
    if node.operation is not ew.divide:
        return None
    top, bottom = node.arguments
    for own, other in _pairs(bottom, ew.add):
        a, b = (constant(0) if each.is_number(1) else inside(each, ew.exp) for each in (own, other))
        if a is None or b is None:
            continue
        if top is own:
            return ew.inv_logit(a - b)
        if scales := [factor for factor, rest in _pairs(top, ew.multiply) if rest is own]:
            return scales[0] * ew.inv_logit(a - b)
        if own.is_number(1) and top is not other and other not in top.arguments:
            return top * ew.inv_logit(-b)
    return None


def _scaled(node: Node) -> tuple[float, Node]:
    """`node` as a known number times the rest."""
    for factor, rest in _pairs(node, ew.multiply):
        if factor.value is not None and not factor.shape:
            return factor.value.item(), rest
    if node.operation is ew.divide and (by := node.arguments[1]).value is not None and not by.shape and by.value:
        return 1 / by.value.item(), node.arguments[0]
    return 1.0, node


def _shifted_tanh(node: Node) -> Node | None:
    """c + c tanh(x) and c - c tanh(x)."""
    is_difference = node.operation is ew.subtract
    for shift, other in [node.arguments] if is_difference else _pairs(node, ew.add):
        scale, rest = _scaled(other)
        if rest.operation is ew.tanh and shift.is_number(scale):
            return 2 * scale * ew.inv_logit((-2 if is_difference else 2) * rest.arguments[0])
    return None


def _cancelled_scales(node: Node) -> Node | None:
    """As in (1 + tanh(x)) / 2, once the sum has become twice an inverse logit."""
    outer, rest = _scaled(node)
    inner, core = _scaled(rest)
    return core if core.operation is ew.inv_logit and core is not rest and outer * inner == 1 else None


def _cdf_from_its_log(node: Node) -> Node | None:
    logged = node.arguments[0] if node.operation is ew.exp else None
    return normal_cdf(logged.arguments[0]) if logged is not None and logged.operation is log_normal_cdf else None


def _log_of_exponentials(node: Node, depth: int = _DEEPEST) -> Node | None:
    """The logarithm of sums and products of exponentials, without taking any. None if there are none."""
    if node.operation is ew.exp:
        return node.arguments[0]
    if not depth:
        return None
    if isinstance(node.operation, Reduce) and node.operation.combine == "sum":
        (terms,), axes = node.arguments, node.operation.axes
        if (logs := _log_of_exponentials(terms, depth - 1)) is None or len(axes) not in (1, terms.ndim):
            return None
        total = logsumexp(broadcast_to(logs, terms.shape), axes[0] if len(axes) == 1 else None)
        return total if total.shape == node.shape else None
    combine = _IN_LOGS.get(node.operation)
    if combine is None or any(interval(each)[0] < 0 for each in node.arguments):
        return None
    logs_of = [_log_of_exponentials(each, depth - 1) for each in node.arguments]
    if all(logs is None for logs in logs_of):
        return None
    a, b = (ew.log(each) if logs is None else logs for logs, each in zip(logs_of, node.arguments, strict=True))
    if combine is ew.logaddexp and (a.is_number(0) or b.is_number(0)):
        return ew.softplus(a + b)
    return combine(a, b)


def _log_of_sum(node: Node) -> Node | None:
    if node.operation not in (ew.log, ew.log1p):
        return None
    return _log_of_exponentials(node.arguments[0] if node.operation is ew.log else 1 + node.arguments[0])


_FORMS = (_difference, _logistic_quotient, _shifted_tanh, _cancelled_scales, _cdf_from_its_log, _log_of_sum)


def stable(node: Node) -> Node:
    """An equal expression that is no less accurate. The arguments of `node` have been through here already."""
    return next((broadcast_to(found, node.shape) for form in _FORMS if (found := form(node)) is not None), node)
