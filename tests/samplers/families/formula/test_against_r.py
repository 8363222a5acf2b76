"""The design matrix of generated formulas, against R's model.matrix."""

from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.families.formula.frame import Frame
from drawbridge.samplers.families.formula.parser import parse_formula
from drawbridge.samplers.families.formula.predictor import Predictor
from drawbridge.samplers.language.data import Table
from tests.fits import plain
from tests.r import run_r

pytestmark = pytest.mark.needs("Rscript")

RNG, ROWS = np.random.default_rng(0), 150
DATA = {
    "y": RNG.normal(size=ROWS),
    "x": RNG.normal(size=ROWS),
    "z": RNG.uniform(1, 5, ROWS),
    "g": RNG.choice(list("abc"), ROWS),
    "h": RNG.choice(list("pq"), ROWS),
    "t": RNG.random(ROWS) < 0.5,
    "k": RNG.integers(3, size=ROWS),
}
ATOMS = [
    *("x", "z", "g", "h", "t") * 3,
    *("factor(k)", "log(z)", "I(z > 3)", "I(!t)", "(k == 1)", 'I(g == "a" | t)', "as.numeric(t)", "scale(z)"),
    *("poly(x, 2)", "ns(z, 3)", "bs(x, 4)", "bs(z, degree = 2, knots = c(2, 3.5))", "ns(x, df = 1)"),
]


def expression(rng, depth):
    if not depth or rng.random() < 0.25:
        return str(rng.choice(ATOMS))
    left, right = expression(rng, depth - 1), expression(rng, depth - 1)
    if rng.random() < 0.1:
        return f"({left} + {right} + {rng.choice(ATOMS)})^2"
    return f"({left} {rng.choice(['+', '*', ':', ':', '/'])} {right})"


def formula_of(seed):
    rng = np.random.default_rng(seed)
    parts = [expression(rng, rng.integers(3)) for _ in range(rng.integers(1, 4))]
    parts += rng.choice(["offset(z)", "offset( z )", "offset(log(z))"], rng.choice([0, 0, 1, 3])).tolist()
    return f"y ~ {rng.choice(['', '', '', '0 + '])}{' + '.join(parts)}{rng.choice(['', '', '', ' - 1'])}"


def ours(text):
    formula = parse_formula(text)
    predictor = Predictor(Frame(formula, [formula.left], Table(plain(DATA))).main, np.ones(ROWS))
    return np.c_[
        np.ones((ROWS, int(predictor.fixed.has_intercept))), predictor.fixed.matrix_rows(np.arange(ROWS))
    ], predictor.offset


def test_generated_formulas_give_rs_columns():
    made = {}
    for text in map(formula_of, range(400)):
        with suppress(InvalidJob):  # Such as (x + x)^2, which R reads as x.
            made[text] = ours(text)
    assert len(made) > 380
    made = {text: each for text, each in made.items() if each[0].shape[1] <= 40}
    code = """
        lapply(given$formulas, function(text) {
            frame <- model.frame(as.formula(text), as.data.frame(given$data))
            list(model.matrix(terms(frame), frame), c(model.offset(frame), 0))
        })
    """
    theirs, identical = run_r(code, {"formulas": list(made), "data": DATA}, ["splines"]), 0
    for (text, (matrix, offset)), (expected, expected_offset) in zip(made.items(), theirs, strict=True):
        expected = np.array(expected, float)
        assert_allclose(offset, np.atleast_1d(expected_offset)[:ROWS] + np.zeros(ROWS), err_msg=text)
        ranks = [np.linalg.matrix_rank(each, 1e-8) for each in (matrix, expected, np.c_[matrix, expected])]
        assert len(set(ranks)) == 1, text
        if ranks[1] == expected.shape[1]:  # Where R has a redundant column, this product may leave it out.
            assert matrix.shape == expected.shape, text
            distances = np.abs(matrix[:, :, None] - expected[:, None]).max(0)
            assert distances.min(0).max() < 1e-9, text
            identical += 1
    assert identical > 150
