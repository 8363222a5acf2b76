"""Expected columns are those of R's model.matrix, under this product's names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from drawbridge.samplers.families.formula.design import Design
from drawbridge.samplers.families.formula.frame import Frame
from drawbridge.samplers.families.formula.parser import parse_formula
from drawbridge.samplers.language.data import Table
from tests.fits import plain, refusal

X, Z = np.array([1.0, 2, 3, 5, 8, 13]), np.array([2.0, 0, 1, 7, 4, 3])
G, H = np.array(list("abcabc")), np.array(list("ppqqpq"))
DATA = {"y": X + Z, "x": X, "z": Z, "g": G, "h": H}
A, B, C, P, Q = G == "a", G == "b", G == "c", H == "p", H == "q"


def columns(right, data=DATA):
    formula = parse_formula(f"y ~ {right}")
    side = Frame(formula, [formula.left], Table(plain(data))).main
    design = Design(side.terms, side.reader)
    names = [
        f"{block.name}[{label}]" if label else block.name for block in design.blocks for label in block.labels or [""]
    ]
    return dict(zip(names, design.matrix(side.reader).T, strict=True))


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("x * z", {"x": X, "z": Z, "x:z": X * Z}),
        ("x * z - x:z + x", {"x": X, "z": Z}),
        ("(x + z + h)^2 - z:h", {"x": X, "z": Z, "h[q]": Q, "x:z": X * Z, "x:h[q]": X * Q}),
        ("g", {"g[b]": B, "g[c]": C}),
        ("0 + g + h", {"g[a]": A, "g[b]": B, "g[c]": C, "h[q]": Q}),
        ("g * h", {"g[b]": B, "g[c]": C, "h[q]": Q, "g:h[b:q]": B * Q, "g:h[c:q]": C * Q}),
        ("h / x", {"h[q]": Q, "h:x[p]": P * X, "h:x[q]": Q * X}),
        ("x:h - 1", {"x:h[p]": P * X, "x:h[q]": Q * X}),
        ('factor(g, ref="b")', {"g[a]": A, "g[c]": C}),
        ("I(z > 2) * x", {"I(z>2)": Z > 2, "x": X, "I(z>2):x": X * (Z > 2)}),
        ("I(z > 2) / x", {"I(z>2)": Z > 2, "I(z>2):x[false]": X * (Z <= 2), "I(z>2):x[true]": X * (Z > 2)}),
        ("C(z > 2)", {"C(z>2)[1]": Z > 2}),
        (". - g - h", {"x": X, "z": Z}),
        ("log(x) + I(x^2 / 2) + np.sqrt(z)", {"log(x)": np.log(X), "I(x^2/2)": X**2 / 2, "np.sqrt(z)": np.sqrt(Z)}),
        ("scale(x) + center(z)", {"scale(x)": (X - X.mean()) / X.std(ddof=1), "center(z)": Z - Z.mean()}),
        ('I(g == "b" | x > 8) + pmax(x, 3)', {'I(g=="b"|x>8)': B | (X > 8), "pmax(x,3)": np.maximum(X, 3)}),
        ("poly(x, 2, raw=TRUE) + offset(z)", {"poly(x,2,raw=TRUE)[1]": X, "poly(x,2,raw=TRUE)[2]": X**2}),
    ],
)
def test_columns(right, expected):
    found = columns(right)
    assert list(found) == list(expected)
    assert_allclose(list(found.values()), np.array(list(expected.values()), float))


def test_polynomials_are_orthonormal():
    basis, triangle = np.linalg.qr(np.vander(X, 4, increasing=True))
    assert_allclose(
        list(columns("poly(x, 3)", DATA | {"x": X + 2000}).values()), (basis * np.sign(np.diag(triangle))).T[1:]
    )


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ I(x.sum())", "cannot be called"),
        ("y ~ __import__('os')", "cannot be called"),
        ("y ~ x; z", "not expected"),
        ("y ~ xx + (1 | g)", "Did you mean 'x'"),
        ("y ~ x + (z", "ends too soon"),
        ("x + z", "needs an outcome"),
        ("y ~ x^2", "I(x^2)"),
        ("y ~ 2 * x", "I(...)"),
        ("y ~ x - z", "I(a - b)"),
        ("y ~ x | g", "brackets"),
        ("y ~ 0", "no term"),
        ("y ~ y + x", "is the outcome"),
        ("y ~ (1 | g) + (x | g)", "twice"),
        ("y ~ (1 | x)", "one row"),
        ('y ~ factor(g, ref="d")', "no row has the level"),
        ("y ~ factor()", "factor(column)"),
        ("y ~ poly(x)", "poly(x, degree)"),
        ("y ~ poly(x, 9)", "distinct values"),
        ("y | trials(x) ~ z", "binomial"),
        ("y + x ~ z", "I(...)"),
        ("1 ~ z", "outcome"),
        ("y ~ " + "*".join(f"I(x + {k})" for k in range(12)), "500 terms"),
        ("y ~ " + "log(" * 99 + "x" + ")" * 99, "nested"),
    ],
)
def test_a_faulty_formula_is_refused_in_its_own_terms(formula, words):
    problem = refusal("regression", DATA, formula=formula)
    assert problem.pointer == "/target/params/formula"
    assert words in problem.detail
