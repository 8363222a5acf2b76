"""Element-wise operations, each with its NumPy twin and its derivatives.

One without a `formula` is a primitive, which the backend emits by name.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.graph import (
    OPERATORS,
    Node,
    Operand,
    Operation,
    as_node,
    broadcast_shapes,
    constant,
    make,
)
from drawbridge.samplers.compiler.indexing import broadcast_to

Slope = Callable[..., Operand]
"""From the result and the arguments to the derivative in one argument."""
Rule = Callable[..., Operand | None]
"""From the arguments to a simpler equal expression, or None."""


@dataclass(frozen=True, eq=False)
class Elementwise(Operation):
    is_elementwise = True

    name: str
    twin: Callable[..., Any] | None
    slopes: Sequence[Slope | None] = ()
    formula: Callable[..., Node] | None = None
    saturates: bool = False
    rules: list[Rule] = field(default_factory=list)

    def __post_init__(self) -> None:
        OPERATORS[self.name] = self

    def __call__(self, *operands: Operand) -> Node:
        arguments = [operand if isinstance(operand, Node) else constant(operand) for operand in operands]
        shape = arguments[0].shape
        for argument in arguments:
            if argument.shape != shape:
                return self.build(broadcast_shapes(*[each.shape for each in arguments]), *arguments)
        return self.build(shape, *arguments)

    def build(self, shape: Shape, *arguments: Node) -> Node:
        for argument in arguments:
            if argument.value is None or argument.origin:
                for rule in self.rules:
                    if (simpler := rule(*arguments)) is not None:
                        return broadcast_to(as_node(simpler), shape)
                break
        return make(self, arguments, shape)

    def fold(self, shape: Shape, *values: Floats) -> ArrayLike:
        folded: ArrayLike = self.twin(*values) if self.twin else super().fold(shape, *values)
        return folded

    def expand(self, *arguments: Node) -> Node | None:
        return self.formula(*arguments) if self.formula else None

    def rule(self, rule: Rule) -> Rule:
        """Register a rewrite."""
        self.rules.append(rule)
        return rule


less = Elementwise("less", np.less)
less_equal = Elementwise("less_equal", np.less_equal)
equal = Elementwise("equal", np.equal)
not_equal = Elementwise("not_equal", np.not_equal)
logical_and = Elementwise("logical_and", np.logical_and)
logical_or = Elementwise("logical_or", np.logical_or)
logical_not = Elementwise("logical_not", np.logical_not)
where = Elementwise("where", np.where)  # Differentiated by selection, in `gradient`.
floor = Elementwise("floor", np.floor)
detach = Elementwise("detach", np.positive, formula=lambda x: x)
"""The same value, with no gradient."""

copy = Elementwise("copy", np.positive, [lambda out, x: 1.0])
negative = Elementwise("negative", np.negative, [lambda out, x: -1.0])
add = Elementwise("add", np.add, [lambda out, a, b: 1.0, lambda out, a, b: 1.0])
subtract = Elementwise("subtract", np.subtract, [lambda out, a, b: 1.0, lambda out, a, b: -1.0])
multiply = Elementwise("multiply", np.multiply, [lambda out, a, b: b, lambda out, a, b: a])
divide = Elementwise("divide", np.divide, [lambda out, a, b: 1 / b, lambda out, a, b: -(out * (1 / b))])
square = Elementwise("square", np.square, [lambda out, x: 2 * x], lambda x: x * x)
absolute = Elementwise("absolute", np.abs, [lambda out, x: where(x < 0, -1.0, 1.0)])
sqrt: Elementwise = Elementwise("sqrt", np.sqrt, [lambda out, x: 0.5 * where(x > 0, 1 / out, 0.0)])
exp = Elementwise("exp", np.exp, [lambda out, x: out], saturates=True)
expm1 = Elementwise("expm1", np.expm1, [lambda out, x: exp(x)])
log = Elementwise("log", np.log, [lambda out, x: 1 / x])
sin: Elementwise = Elementwise("sin", np.sin, [lambda out, x: cos(x)])
cos: Elementwise = Elementwise("cos", np.cos, [lambda out, x: -sin(x)])
atan = Elementwise("atan", np.arctan, [lambda out, x: 1 / (1 + square(x))])


def is_finite(x: Node) -> Node:
    return absolute(x) < math.inf


def nan_to_zero(x: Node) -> Node:
    return where(equal(x, x), x, 0.0)


def _inv_logit(x: Node) -> Node:
    small = exp(-absolute(x))
    return where(x < 0, small, 1.0) * (1 / (1 + small))


def _tanh(x: Node) -> Node:
    below_zero = expm1(-2 * absolute(x))
    return where(x < 0, below_zero, -below_zero) / (below_zero + 2)


def _power(base: Node, exponent: Node) -> Node:
    magnitude = where(equal(exponent, 0) | equal(base, 1), 1.0, exp(weighted(log(absolute(base)), exponent)))
    odd = equal(exponent - 2 * floor(0.5 * exponent), 1)
    defined = equal(floor(exponent), exponent) | equal(base, -math.inf)
    signed = where(defined, where(odd, -magnitude, magnitude), math.nan)
    return where(base < 0, signed, magnitude)


def _gap(a: Node, b: Node) -> Node:
    """a - b, and zero between equal infinities."""
    return where(equal(a, b), 0.0, a - b)


log1p = Elementwise("log1p", np.log1p, [lambda out, x: 1 / (1 + x)])
tanh = Elementwise("tanh", np.tanh, [lambda out, x: 1 - square(out)], _tanh)
inv_logit: Elementwise = Elementwise(
    "inv_logit", special.expit, [lambda out, x: out * inv_logit(-x)], _inv_logit, saturates=True
)
softplus = Elementwise(
    "softplus",
    lambda x: np.logaddexp(0, x),
    [lambda out, x: inv_logit(x)],
    lambda x: where(x > 0, x, 0.0) + log1p(exp(-absolute(x))),
)
logit = Elementwise("logit", special.logit, [lambda out, p: 1 / (p * (1 - p))], lambda p: log(p / (1 - p)))
power = Elementwise(
    "power",
    np.power,
    [
        lambda out, base, exponent: where(equal(base, 0), equal(exponent, 1), exponent * out / base),
        lambda out, base, exponent: where(equal(base, 0), 0.0, out * log(absolute(base))),
    ],
    _power,
)
maximum = Elementwise(
    "maximum",
    np.maximum,
    [lambda out, a, b: a >= b, lambda out, a, b: a < b],
    lambda a, b: where((a >= b) | not_equal(a, a), a, b),
)
minimum = Elementwise(
    "minimum",
    np.minimum,
    [lambda out, a, b: a <= b, lambda out, a, b: a > b],
    lambda a, b: where((a <= b) | not_equal(a, a), a, b),
)
logaddexp = Elementwise(
    "logaddexp",
    np.logaddexp,
    [lambda out, a, b: inv_logit(_gap(a, b)), lambda out, a, b: inv_logit(-_gap(a, b))],
    lambda a, b: where(a > b, a, b) + log1p(exp(-absolute(_gap(a, b)))),
)
log1mexp = Elementwise(
    "log1mexp",
    None,
    [lambda out, x: -exp(x - out)],
    lambda x: where(x > -math.log(2), log(-expm1(x)), make(log1p, (-exp(x),), x.shape)),
)
"""log(1 - exp(x)), for x <= 0."""
one_minus_exp = Elementwise("one_minus_exp", None, [lambda out, x: -exp(x)], lambda x: -expm1(x))
exp_excess = Elementwise("exp_excess", None, [lambda out, x: expm1(x)], lambda x: expm1(x) - x)
"""exp(x) - 1 - x. As one operation, no rewrite can split it into terms that cancel."""
weighted = Elementwise(
    "weighted",
    lambda weight, value: np.where(weight == 0, 0.0, weight * value),
    [lambda out, weight, value: value, lambda out, weight, value: weight],
    lambda weight, value: where(equal(weight, 0), 0.0, weight * value),
)
"""weight * value, and zero where the weight is zero, even if the value is infinite."""
