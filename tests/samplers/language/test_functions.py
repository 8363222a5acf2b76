"""Each function and operator against NumPy or SciPy: folded on data, and compiled on parameters."""

import numpy as np
import pytest
from scipy import special

from drawbridge.samplers.language import probability
from drawbridge.samplers.language.functions import FUNCTIONS
from tests.graphs import assert_refused, expression, folded

rng = np.random.default_rng(0)
x, y, M = rng.uniform(0.1, 0.9, 5), rng.uniform(0.1, 0.9, 5), rng.normal(size=(3, 5))

TRUTHS = {
    **{f"{name}(x)": getattr(np, name)(x) for name in ("exp", "log", "log10", "log1p", "expm1", "sqrt", "sin", "cos")},
    "tanh(M)": np.tanh(M),
    "atan(M)": np.arctan(M),
    "abs(M)": np.abs(M),
    "floor(M)": np.floor(M),
    "lgamma(x)": special.gammaln(x),
    "logit(x)": special.logit(x),
    "inv_logit(M)": special.expit(M),
    "softplus(M)": np.logaddexp(0, M),
    "normal_cdf(M)": special.ndtr(M),
    "logaddexp(M, x)": np.logaddexp(M, x),
    "minimum(x, y)": np.minimum(x, y),
    "maximum(M, 0)": np.maximum(M, 0),
    "where(M > 0, log(M), y)": np.where(M > 0, np.log(np.abs(M)), y),
    "x^y - M / y": x**y - M / y,
    "(x <= y) + 2 * (x >= 0.5 and not y > 0.5 or x != x)": (x <= y) + 2 * ((x >= 0.5) & (y <= 0.5)),
    "pi * x * true + false + (x < inf)": np.pi * x + 1,
    **{
        f"{name}(M{'' if axis is None else f', axis={axis}'})": truth(M, axis=axis)
        for name, truth in {
            "sum": np.sum,
            "mean": np.mean,
            "sd": lambda array, axis: np.std(array, axis, ddof=1),
            "min": np.min,
            "max": np.max,
            "argmax": np.argmax,
            "logsumexp": special.logsumexp,
            "softmax": special.softmax,
            "cumsum": np.cumsum,
        }.items()
        for axis in (None, 0, -1)
    },
    "len(M) * x": 3 * x,
    "arange(5) * x + arange(1, 2, 0.2) + arange(2, 7)": np.arange(5) * x + np.arange(1, 2, 0.2) + np.arange(2, 7),
    "zeros(3, 5) + ones([3, 1]) * x": np.ones((3, 1)) * x,
    "eye(5) * x": np.diag(x),
    "concat(0, x, y)": np.r_[0, x, y],
    "concat([M, M[:, :1]], axis=1)": np.c_[M, M[:, :1]],
    "[[x[0], 1], [2, y[1]]]": np.array([[x[0], 1], [2, y[1]]]),
    "transpose(M)": M.T,
    "x @ y": x @ y,
    "M @ x @ M": M @ x @ M,
    "[M, 2 * M] @ transpose(M)": np.array([M, 2 * M]) @ M.T,
    "cholesky(M @ transpose(M))": np.linalg.cholesky(M @ M.T),
}


def test_every_function_is_covered():
    covered = {text.partition("(")[0] for text in TRUTHS} | {"ones", "by", "ode", *probability.FUNCTIONS}
    assert covered >= FUNCTIONS.keys()


@pytest.mark.parametrize("text", TRUTHS)
def test_it_means_what_it_means_in_numpy(text):
    truth = np.asarray(TRUTHS[text], float)
    on_data = folded(text, {"x": x, "y": y, "M": M})
    np.testing.assert_allclose(on_data, truth, rtol=1e-12, strict=True)
    on_parameters = expression(text, x=x, y=y, M=M)
    np.testing.assert_allclose(on_parameters.value, truth, rtol=1e-12, strict=True)
    on_parameters.assert_gradient()


def test_a_large_cholesky_factor():
    points = np.linspace(0, 30, 70)
    factor = expression("cholesky(exp(-abs(p[:, None] - p) / scale))", {"p": points}, scale=1.5)
    truth = np.linalg.cholesky(np.exp(-np.abs(points[:, None] - points) / 1.5))
    np.testing.assert_allclose(factor.value, truth, atol=1e-12)
    factor.assert_gradient()


@pytest.mark.parametrize("matrix", ["[[1, r], [r, 1]]", "[[9, r], [0, 9]]"])
def test_an_unknown_matrix_that_is_not_a_covariance_has_no_factor(matrix):
    assert np.isnan(expression(f"cholesky({matrix})", r=2.0).value[1]).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sqr(x)", ["column 5", "'sqr' is not a function", "'sqrt'"]),
        ("normal(0, 1)", ["'normal' is a distribution"]),
        ("exp(x, x)", ["exp takes 1 argument(s), not 2"]),
        ("max(x, 0)", ["axis=0", "maximum"]),
        ("sum(x, axis=1)", ["no axis 1"]),
        ("sum(x, dim=0)", ["'dim'"]),
        ("x + M[:, 0]", ["'x' has shape [5]", "'M[:, 0]' has shape [3]"]),
        ("x @ M", ["[5]", "[3, 5]"]),
        ("[x, M[:, 0]]", ["[5]", "[3]"]),
        ("concat(x, M)", ["[5]", "[3, 5]"]),
        ("zeros(2.5)", ["whole number", "2.5"]),
        ("zeros(m)", ["'m' must be one whole number that comes from data"]),
        ("arange(0, 1, 0)", ["step that is not 0"]),
        ("cholesky(M)", ["square", "[3, 5]"]),
        ("cholesky([[1, 2], [2, 1]])", ["column 14", "positive definite"]),
        ("'a' + 1", ["text can only pick a label"]),
        ("xx + 1", ["'xx' is neither defined", "Did you mean 'x'?"]),
    ],
)
def test_refusals(text, words):
    assert_refused(["m ~ flat()", f"q = {text}"], {"x": x, "M": M}, "statement 2", *words)
