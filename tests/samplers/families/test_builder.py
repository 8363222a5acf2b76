import operator
import random

import numpy as np
import pytest

from drawbridge.samplers.families.builder import Symbol, binary, call, code, total
from drawbridge.samplers.language.context import Namespace
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Place, Source

VALUES = {"a": 1.5, "b c": 0.25, "in": -2.0}
OPERATORS = (operator.add, operator.sub, operator.mul, operator.truediv, operator.pow, operator.lt)


def evaluated(expression):
    text = f"y = {expression}"
    statement = parse_statement(Place(text, 1, Source(text, "")))
    return Evaluator(Namespace(Table(VALUES)), statement).value(statement.right).node.value


def generated(rng, depth):
    """An expression, and its value in NumPy."""
    if not depth:
        name = rng.choice([*VALUES, -3, 2, 0.1])
        return (Symbol(name), np.float64(VALUES[name])) if name in VALUES else (code(name), np.float64(name))
    (left, a), (right, b) = generated(rng, depth - 1), generated(rng, rng.randrange(depth))
    apply = rng.choice(OPERATORS)
    built, value = apply(left, right), np.float64(apply(a, b))
    return (-built, -value) if rng.random() < 0.3 else (built, value)


def test_printed_text_means_what_was_built():
    rng = random.Random(1)
    for _ in range(300):
        with np.errstate(all="raise"):
            try:
                built, value = generated(rng, 4)
            except FloatingPointError:
                continue
        assert evaluated(built) == pytest.approx(value), built


def test_text_is_plain():
    a, b = Symbol("a"), Symbol("b c")
    assert str(call.normal(np.float64(2) * a + b**2 / 2, 1e-9, lower=0, upper=None)) == (
        "normal(2 * a + `b c`^2 / 2, 1e-09, lower=0)"
    )
    assert str((a + b)[:, None][1:, ::-1]) == "(a + `b c`)[:, None][1:, ::-1]"
    assert str(call.flat([a, -np.inf]).modified(ordered=True)) == "flat([a, -inf], ordered=true)"
    assert str(binary(binary(a, "==", 1), "and", b > 0)) == "a == 1 and `b c` > 0"
    assert (evaluated(total([a] * 200)), evaluated(total([]))) == (300, 0)
