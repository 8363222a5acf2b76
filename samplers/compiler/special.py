"""Special functions. The primitives are SciPy's, called through their C entry points. Long arrays get vector code."""

import math
from functools import reduce

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.polynomial.chebyshev import chebpts1
from scipy import special

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.elementwise import (
    Elementwise,
    absolute,
    exp,
    log,
    log1p,
    square,
    where,
)
from drawbridge.samplers.compiler.graph import Node, Operand, as_node, constant
from drawbridge.samplers.compiler.reductions import split_factor

HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)

digamma = Elementwise("psi", special.psi)
lgamma = Elementwise("gammaln", special.gammaln, [lambda out, x: digamma(x)])
erfcx = Elementwise("erfcx", special.erfcx)
erf = Elementwise("erf", special.erf, [lambda out, x: 2 / math.sqrt(math.pi) * exp(-square(x))])
ndtr = Elementwise("ndtr", special.ndtr)
log_ndtr = Elementwise("log_ndtr", special.log_ndtr)
bessel_i1e = Elementwise("i1e", special.i1e)
bessel_i0e = Elementwise("i0e", special.i0e, [lambda out, x: bessel_i1e(x) - out])
"""exp(-x) I0(x), for x >= 0."""
gammainc = Elementwise("gammainc", special.gammainc)
gammaincc = Elementwise("gammaincc", special.gammaincc)
betainc = Elementwise("betainc", special.betainc)
betaincc = Elementwise("betaincc", special.betaincc)
SCIPY_FUNCTIONS = (
    *(digamma, lgamma, erf, erfcx, ndtr, log_ndtr, bessel_i0e, bessel_i1e),
    *(gammainc, gammaincc, betainc, betaincc),
)

_LONG = 8
"""From this many elements, vector code is worth its longer compilation."""
_SHIFT = 8
"""Stirling's series is exact to rounding from here up."""
_STIRLING = [float(special.bernoulli(2 * k)[-1]) / (2 * k * (2 * k - 1)) for k in range(1, 9)]


def _polynomial(x: Node, coefficients: list[float]) -> Node:
    """Lowest power first. The even and the odd terms are summed apart, which halves the latency."""

    def horner(terms: list[float]) -> Node:
        return reduce(lambda total, term: total * square(x) + term, reversed(terms[:-1]), constant(terms[-1]))

    return horner(coefficients[1::2]) * x + horner(coefficients[::2])


def _shifted(x: Node) -> tuple[Node, list[Node]]:
    """Where to sum the series, and factors of (x + 1) ... (x + 7), paired so that they share a term."""
    shared = x * (x + _SHIFT)
    return where(x < _SHIFT, x + _SHIFT, x), [shared + 7, shared + 12, shared + 15, x + 4]


def _harmonic(a: Node, b: Node, c: Node, d: Node) -> Node:
    """1 / (x + 1) + ... + 1 / (x + 7), from those factors."""
    return (2 * square(d) * (a * b + (a + b) * c) + a * b * c) / (a * b * c * d)


def _stirling_series(z: Node) -> Node:
    return (1 / z) * _polynomial(square(1 / z), _STIRLING)


def _stirling_series_slope(z: Node) -> Node:
    return square(1 / z) * _polynomial(square(1 / z), [-(2 * k + 1) * term for k, term in enumerate(_STIRLING)])


def _stirling_main(x: Node) -> Node:
    return (x - 0.5) * log(x) - x + HALF_LOG_TWO_PI


def _stirling_error(x: Node) -> Node:
    if x.size < _LONG:
        return where(x < _SHIFT, lgamma(x) - _stirling_main(x), _stirling_series(x))
    z, (a, b, c, d) = _shifted(x)
    shift = (z - 0.5) * log(z) - (x + 0.5) * log(x) - log(a * b * c * d) - _SHIFT
    return _stirling_series(z) + where(x < _SHIFT, shift, 0.0)


def _stirling_slope(x: Node) -> Node:
    if x.size < _LONG:
        return where(x < _SHIFT, digamma(x) - log(x) + 0.5 * (1 / x), _stirling_series_slope(x))
    z, factors = _shifted(x)
    shift = log(z) - log(x) - 0.5 * (1 / z + 1 / x) - _harmonic(*factors)
    return _stirling_series_slope(z) + where(x < _SHIFT, shift, 0.0)


def _stirling_twin(x: Floats) -> Floats:
    direct = special.gammaln(x) - (x - 0.5) * np.log(x) + x - HALF_LOG_TWO_PI
    return np.where(x < _SHIFT, direct, np.polyval(_STIRLING[::-1], x**-2.0) / x)


stirling_error = Elementwise("stirling_error", _stirling_twin, [lambda out, x: _stirling_slope(x)], _stirling_error)
"""lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2, for x > 0. It vectorises, and stays exact for huge x."""


def _log_gamma(x: Node) -> Node:
    z, (a, b, c, d) = _shifted(x)
    return _stirling_main(z) + _stirling_series(z) - log(where(x < _SHIFT, x * (a * b * c * d), 1.0))


def _log_gamma_slope(out: Node, x: Node) -> Node:
    z, factors = _shifted(x)
    return log(z) - 0.5 * (1 / z) + _stirling_series_slope(z) - where(x < _SHIFT, 1 / x + _harmonic(*factors), 0.0)


_vector_log_gamma = Elementwise("log_gamma", special.gammaln, [_log_gamma_slope], _log_gamma)


def log_gamma(x: Node) -> Node:
    """lgamma, for x > 0."""
    return lgamma(x) if x.size < _LONG else _vector_log_gamma(x)


def log_rising_excess(a: Node, n: Operand) -> Node:
    """lgamma(a + n) - lgamma(a) - n log(a), with no cancellation when `a` is huge."""
    n = as_node(n)
    return (a + (n - 0.5)) * log1p(n * (1 / a)) - n + (stirling_error(a + n) - stirling_error(a))


def log_beta(a: Node, b: Node) -> Node:
    """Where `a` and `b` are a number's shares p and 1 - p, as in a regression, their sum leaves the rows."""
    (whole, p), (other, q) = split_factor(a), split_factor(b)
    are_shares = whole is other and (1 - p is q or 1 - q is p)
    return log_gamma(a) + log_gamma(b) - log_gamma(whole if are_shares else a + b)


_KNEE = 5.0


def _smooth_part(t: Floats) -> Floats:
    distance = _KNEE * (1 + t) / (1 - t)
    return np.asarray((distance + _KNEE) * 0.5 * special.erfcx(math.sqrt(0.5) * distance))


_FITTED = Chebyshev.fit(chebpts1(300), _smooth_part(chebpts1(300)), 22, domain=[-1, 1])
_TAIL_SERIES = [float(coefficient) for coefficient in _FITTED.convert(kind=Polynomial).coef]


def _scaled_tail(x: Node) -> Node:
    """P(Z > |x|) exp(x^2 / 2). With the half line mapped onto [-1, 1], one polynomial is good to 1e-14."""
    reciprocal = 1 / (absolute(x) + _KNEE)
    return reciprocal * _polynomial(1 - 2 * _KNEE * reciprocal, _TAIL_SERIES)


def _bell(x: Node) -> Node:
    return exp(-0.5 * square(x))


def _tail(x: Node) -> Node:
    return _scaled_tail(x) * _bell(x)


def _normal_cdf(x: Node) -> Node:
    return ndtr(x) if x.size < _LONG else where(x < 0, _tail(x), 1 - _tail(x))


def _scaled_normal_cdf(x: Node) -> Node:
    """Scaled on the left, where it would underflow."""
    return where(x < 0, _scaled_tail(x), 1 - _tail(x))


def _log_normal_cdf(x: Node) -> Node:
    if x.size < _LONG:
        return log_ndtr(x)
    rounded_away = (1 - _scaled_normal_cdf(x)) - _tail(x)
    return log(_scaled_normal_cdf(x)) + where(x < 0, -0.5 * square(x), rounded_away)


def _log_normal_cdf_slope(out: Node, x: Node) -> Node:
    if x.size < _LONG:
        return math.sqrt(2 / math.pi) / erfcx(-math.sqrt(0.5) * x)
    return math.exp(-HALF_LOG_TWO_PI) * (where(x < 0, 1.0, _bell(x)) / _scaled_normal_cdf(x))


normal_cdf = Elementwise(
    "normal_cdf", special.ndtr, [lambda out, x: math.exp(-HALF_LOG_TWO_PI) * _bell(x)], _normal_cdf, saturates=True
)
log_normal_cdf = Elementwise("log_normal_cdf", special.log_ndtr, [_log_normal_cdf_slope], _log_normal_cdf)
