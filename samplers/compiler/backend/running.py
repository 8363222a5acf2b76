"""Reductions along a row, held in registers while its loop runs."""

import math
from collections.abc import Callable

from drawbridge.samplers.compiler.backend.code import CountedLoop, Lanes, Register

IDENTITY = {"sum": 0.0, "max": -math.inf, "log": 1.0, "log1p": 0.0}
"""The element that changes nothing."""
_SAFE_PRODUCT = 1e290


def combined(lanes: Lanes, combine: str, a: Register, b: Register) -> Register:
    return lanes.intrinsic("maximum", a, b) if combine == "max" else lanes.add(a, b)


def accumulate(lanes: Lanes, row: CountedLoop, combine: str, value: Register) -> Callable[[], Register]:
    """Take in one vector. What is returned writes the code for the whole row's result, after the loop."""
    if combine in ("log", "log1p"):
        return _logarithms(lanes, row, combine, value)
    total = row.carry(lanes.real, lanes.literal(IDENTITY[combine]))
    total.value = value if row.counter == "0" else combined(lanes, combine, total.value, value)
    return lambda: lanes.across(combine, total.value)


def grown_product(lanes: Lanes, function: str, product: Register, value: Register) -> tuple[Register, Register]:
    """A running product with one more factor, and the lanes in which it is in range or is NaN, which it will stay."""
    if function == "log1p":
        grown = lanes.multiply_add(product, lanes.add(value, 1.0), value)
        return grown, lanes.compare("ult", grown, _SAFE_PRODUCT)
    grown = lanes.multiply(product, value)
    below, above = lanes.compare("ult", grown, _SAFE_PRODUCT), lanes.compare("ugt", grown, 1 / _SAFE_PRODUCT)
    return grown, lanes.code.emit(f"and {lanes.truth} {below}, {above}")


def _logarithms(lanes: Lanes, row: CountedLoop, function: str, value: Register) -> Callable[[], Register]:
    """A product, which is moved into a sum of logarithms whenever it is about to leave the range of doubles.

    For log1p it is held less 1, so that tiny terms keep their digits.
    """
    code, single, neutral = lanes.code, Lanes(lanes.code, 1), lanes.literal(IDENTITY[function])
    spilled, product = row.carry("double", single.literal(0.0)), row.carry(lanes.real, neutral)

    def plus_logarithms(total: Register, *vectors: Register) -> Register:
        stash = code.stack_space(lanes.width * len(vectors))
        for number, vector in enumerate(vectors):
            code.store(lanes.real, vector, code.advance(stash, number * lanes.width))
        with code.loop(lanes.width * len(vectors)) as each:
            running = each.carry("double", total)
            element = code.load("double", code.advance(stash, each.counter))
            running.value = single.add(running.value, code.call(function, "double", ("double", element)))
        return running.value

    grown, safe = grown_product(lanes, function, product.value, value)
    spilled.value, product.value = code.unless(
        lanes.all(safe),
        [("double", spilled.value), (lanes.real, grown)],
        lambda: [plus_logarithms(spilled.value, product.value, value), neutral],
    )
    return lambda: plus_logarithms(spilled.value, product.value)
