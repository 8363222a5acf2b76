"""exp, expm1, log and log1p as inline vector code, good to a few ulp. A single number goes to the C library."""

import math
import sys

from numpy.polynomial import Chebyshev, Polynomial

from drawbridge.samplers.compiler.backend.code import Lanes, Register, Value

_LOG_2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
"""With enough trailing zeros that its product with an exponent is exact."""
_LOG_2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ROUNDER = 1.5 * 2**52
"""Adding it rounds to a whole number, which then stands in the low bits."""
_ROUNDER_BITS = 0x4338 << 48
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


def _economised(series: list[float], low: float, high: float, terms: int) -> list[float]:
    """A shorter polynomial that is as good between `low` and `high` (Chebyshev economisation)."""
    shortened = Chebyshev.cast(Polynomial(series), domain=[low, high]).truncate(terms)
    return [float(coefficient) for coefficient in shortened.convert(kind=Polynomial).coef]


_EXP_SERIES = _economised([1 / math.factorial(k) for k in range(2, 18)], -0.35, 0.35, 10)
"""(exp(r) - 1 - r) / r^2."""
_LOG_SERIES = _economised([2 / (2 * n + 3) for n in range(14)], 0, 0.03, 7)
"""(2 atanh(s) - 2 s) / s^3, in s^2."""


def _polynomial(lanes: Lanes, x: Register, x_squared: Register, coefficients: list[float]) -> Register:
    """Horner's rule on the even and the odd terms apart, which halves the latency."""
    halves = []
    for half in (coefficients[1::2], coefficients[::2]):
        result: Value = half[-1]
        for coefficient in reversed(half[:-1]):
            result = lanes.multiply_add(result, x_squared, coefficient)
        halves.append(result)
    return lanes.multiply_add(halves[0], x, halves[1])


def _reduced_exp(lanes: Lanes, x: Register) -> tuple[Register, Register, Register]:
    """(q, a, b) with exp(x) = (1 + q) a b. The power of two comes in halves, so that neither overflows."""
    x = lanes.select(lanes.compare("ogt", -746.0, x), -746.0, x)
    x = lanes.select(lanes.compare("olt", 710.0, x), 710.0, x)
    rounded = lanes.multiply_add(x, 1 / math.log(2), _ROUNDER)
    exponent = lanes.subtract(rounded, _ROUNDER)
    r = lanes.multiply_add(exponent, -_LOG_2_LOW, lanes.multiply_add(exponent, -_LOG_2_HIGH, x))
    r_squared = lanes.multiply(r, r)
    series = _polynomial(lanes, r, r_squared, _EXP_SERIES)
    biased_twice = lanes.bitwise("sub", lanes.to_bits(rounded), _ROUNDER_BITS - 2 * 1023)
    first = lanes.bitwise("lshr", biased_twice, 1)
    second = lanes.bitwise("sub", biased_twice, first)
    a, b = (lanes.from_bits(lanes.bitwise("shl", half, 52)) for half in (first, second))
    return lanes.multiply_add(series, r_squared, r), a, b


def exp(lanes: Lanes, x: Register) -> Register:
    if lanes.width == 1:
        return lanes.intrinsic("exp", x)
    q, a, b = _reduced_exp(lanes, x)
    return lanes.multiply(lanes.multiply_add(q, a, a), b)


def expm1(lanes: Lanes, x: Register) -> Register:
    if lanes.width == 1:
        return lanes.code.call("expm1", "double", ("double", x))
    q, a, b = _reduced_exp(lanes, x)
    scale = lanes.multiply(a, b)
    near = lanes.multiply_add(q, scale, lanes.subtract(scale, 1.0))
    return lanes.select(lanes.compare("ogt", x, 40.0), lanes.multiply(lanes.multiply_add(q, a, a), b), near)


def log(lanes: Lanes, x: Register) -> Register:
    """With x = 2^k (1 + f) and s = f / (2 + f): log(x) = k log(2) + 2 atanh(s)."""
    if lanes.width == 1:
        return lanes.intrinsic("log", x)
    subnormal = lanes.compare("olt", x, sys.float_info.min)
    bits = lanes.to_bits(lanes.select(subnormal, lanes.multiply(x, 2.0**54), x))
    shifted = lanes.bitwise("add", bits, (1023 << 52) - _SQRT_HALF_BITS)
    biased = lanes.from_bits(lanes.bitwise("or", lanes.bitwise("lshr", shifted, 52), _ROUNDER_BITS))
    k = lanes.subtract(biased, lanes.select(subnormal, _ROUNDER + 1023 + 54, _ROUNDER + 1023))
    mantissa = lanes.from_bits(lanes.bitwise("add", lanes.bitwise("and", shifted, (1 << 52) - 1), _SQRT_HALF_BITS))
    f = lanes.subtract(mantissa, 1.0)
    s = lanes.binary("fdiv", f, lanes.add(mantissa, 1.0))
    z = lanes.multiply(s, s)
    series = _polynomial(lanes, z, lanes.multiply(z, z), _LOG_SERIES)
    # 2 s = f - s f, so the leading term is exact.
    correction = lanes.multiply_add(s, lanes.subtract(lanes.multiply(z, series), f), lanes.multiply(k, _LOG_2_LOW))
    result = lanes.multiply_add(k, _LOG_2_HIGH, lanes.add(f, correction))
    result = lanes.select(lanes.compare("olt", x, math.inf), result, x)
    return lanes.select(
        lanes.compare("ole", x, 0.0), lanes.select(lanes.compare("oeq", x, 0.0), -math.inf, math.nan), result
    )


def log1p(lanes: Lanes, x: Register) -> Register:
    """log(1 + x), corrected for what that sum rounds away."""
    if lanes.width == 1:
        return lanes.code.call("log1p", "double", ("double", x))
    rounded = lanes.add(x, 1.0)
    correction = lanes.multiply(lanes.subtract(x, lanes.subtract(rounded, 1.0)), lanes.binary("fdiv", 1.0, rounded))
    return lanes.add(log(lanes, rounded), lanes.select(lanes.compare("ord", correction, 0.0), correction, 0.0))
