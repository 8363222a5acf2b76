"""Tails of the gamma and beta distributions in log space, and quadrature for those with no closed form."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.elementwise import (
    Elementwise,
    Slope,
    exp,
    log,
    log1mexp,
    log1p,
    minimum,
    sqrt,
    weighted,
    where,
)
from drawbridge.samplers.compiler.graph import Node, Operand, as_node, constant
from drawbridge.samplers.compiler.reductions import logsumexp
from drawbridge.samplers.compiler.special import betainc, betaincc, gammainc, gammaincc, lgamma, log_rising_excess

_UNDERFLOW = 1e-250
_FRACTION_DEPTH = 12
"""Enough where SciPy's tail underflows, over 30 standard deviations out."""


def _fraction(numerator: Callable[[int], Operand], denominator: Callable[[int], Operand]) -> Node:
    """The continued fraction d(0) + n(1) / (d(1) + n(2) / (d(2) + ...))."""
    result = as_node(denominator(_FRACTION_DEPTH))
    for k in range(_FRACTION_DEPTH, 0, -1):
        result = denominator(k - 1) + numerator(k) / result
    return result


def _log_gamma_kernel(a: Node, x: Node) -> Node:
    return a * log(x) - x - lgamma(a)


def _log_gamma_tail(a: Node, x: Node, upper: bool) -> Node:
    """The tail that `x` lies in is computed, and the other is its complement. Fractions: DLMF 8.9."""
    below = x < a
    near = where(below, gammainc(a, where(below, x, 0.0)), gammaincc(a, where(below, 0.0, x)))
    lower_fraction = _fraction(lambda k: -(a + k // 2) * x if k % 2 else k // 2 * x, lambda k: a + k)
    upper_fraction = _fraction(lambda k: k * (a - k), lambda k: x - a + (2 * k + 1))
    far = _log_gamma_kernel(a, x) - log(where(below, lower_fraction, upper_fraction))
    small = where((near < _UNDERFLOW) & (x < math.inf), far, log(near))
    return where(below, log1mexp(small), small) if upper else where(below, small, log1mexp(small))


def _log_beta_kernel(a: Node, b: Node, x: Node, y: Node, less: float) -> Node:
    log_x, log_y = where(x < 0.5, log(x), log1p(-y)), where(x < 0.5, log1p(-x), log(y))
    small, large = where(a < b, a, b), where(a < b, b, a)
    normaliser = lgamma(small) - small * log(large) - log_rising_excess(large, small)
    return weighted(a - less, log_x) + weighted(b - less, log_y) - normaliser


def _log_beta_lower(a: Node, b: Node, x: Node, y: Node) -> Node:
    """The tail that `x` lies in is computed, and the other is its complement. Fraction: DLMF 8.17.22."""
    below = x * b < y * a
    a, b, x, y = (where(below, own, other) for own, other in ((a, b), (b, a), (x, y), (y, x)))
    near = where(x < 0.5, betainc(a, b, where(x < 0.5, x, 0.0)), betaincc(b, a, where(x < 0.5, 0.0, y)))

    def odd(m: int) -> Node:
        return -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + (2 * m + 1)))

    def even(m: int) -> Node:
        return m * (b - m) * x / ((a + (2 * m - 1)) * (a + 2 * m))

    fraction = _fraction(lambda k: odd(k // 2) if k % 2 else even(k // 2), lambda k: 1.0)
    small = where(near < _UNDERFLOW, _log_beta_kernel(a, b, x, y, 0) - log(a * fraction), log(near))
    return where(below, small, log1mexp(small))


def _central_difference(function: Callable[..., Node], position: int) -> Slope:
    """A slope in a shape argument, for which there is no closed form. It is good to about 1e-9."""

    def slope(out: Node, *arguments: Node) -> Node:
        at = arguments[position]
        step = 1e-5 * minimum(at, sqrt(at) + 1e-4 * at)
        above, below = (
            function(*arguments[:position], moved, *arguments[position + 1 :]) for moved in (at + step, at - step)
        )
        return (above - below) / (2 * step)

    return slope


def _twin(
    small: Floats, is_wanted: np.ndarray, has_mass: np.ndarray, formula: Callable[..., Node], *values: Floats
) -> ArrayLike:
    """The logarithm of SciPy's smaller tail, or of its complement.

    A continued fraction takes a hundred times as long to build, so `formula` is used only if that tail underflows.
    """
    if ((small < _UNDERFLOW) & has_mass).any():
        return np.asarray(formula(*map(constant, values)).value)
    return np.where(is_wanted, np.log(small), np.log1p(-small))


def _beta_twin(*values: Floats) -> ArrayLike:
    a, b, x, y = values
    below = x * b < y * a
    a, b, x, y = (np.where(below, own, other) for own, other in ((a, b), (b, a), (x, y), (y, x)))
    small = np.asarray(special.betainc(a, b, x))
    # Near 1, `x` has lost digits that `y` keeps. The complement is several times as slow, so it is used only there.
    is_rounded = y < 1e-3
    small[is_rounded] = special.betaincc(b[is_rounded], a[is_rounded], y[is_rounded])
    return _twin(small, below, (x > 0) & (b > 0), _log_beta_lower, *values)


def _gamma_tail(name: str, upper: bool) -> Elementwise:
    def formula(a: Node, x: Node) -> Node:
        return _log_gamma_tail(a, x, upper)

    def slope(out: Node, a: Node, x: Node) -> Node:
        return (-1 if upper else 1) * exp(weighted(a - 1, log(x)) - x - lgamma(a) - out)

    def twin(a: Floats, x: Floats) -> ArrayLike:
        below = x < a
        small = np.where(below, special.gammainc(a, x * below), special.gammaincc(a, np.where(below, 0, x)))
        return _twin(small, below != upper, (x > 0) & (x < math.inf), formula, a, x)

    return Elementwise(name, twin, [_central_difference(formula, 0), slope], formula)


log_gamma_lower = _gamma_tail("log_gamma_lower", upper=False)
log_gamma_upper = _gamma_tail("log_gamma_upper", upper=True)
log_beta_lower = Elementwise(
    "log_beta_lower",
    _beta_twin,
    [
        _central_difference(_log_beta_lower, 0),
        _central_difference(_log_beta_lower, 1),
        lambda out, a, b, x, y: where(x < 0.5, exp(_log_beta_kernel(a, b, x, y, 1) - out), 0.0),
        lambda out, a, b, x, y: where(x < 0.5, 0.0, -exp(_log_beta_kernel(a, b, x, y, 1) - out)),
    ],
    _log_beta_lower,
)
"""log I_x(a, b). It takes y = 1 - x as well, so that neither end of the interval loses digits."""

_STEP = 1 / 24
_ABSCISSAE = _STEP * np.arange(-76, 76)
QUADRATURE_ODDS = np.exp(np.pi * np.sinh(_ABSCISSAE))
_LOG_WEIGHTS = np.log(_STEP * np.pi * np.cosh(_ABSCISSAE) * QUADRATURE_ODDS)


def log_integral(log_integrand: Node) -> Node:
    """Log of an integral over (0, inf), from values at `QUADRATURE_ODDS` along the last axis (exp-sinh rule)."""
    return logsumexp(log_integrand + _LOG_WEIGHTS, -1)
