"""A reading must reproduce the expression that it was read from, at random values of every parameter."""

import numpy as np
import pytest

from drawbridge.samplers.compiler.graph import evaluate
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.affine import NotAffine, product, read_affine, standardised

RANDOM = np.random.default_rng(0)
DATA = {"g": RANDOM.integers(0, 9, 30), "x": RANDOM.normal(size=30), "X": RANDOM.normal(size=(30, 3))}
PARAMETERS = "a[9] ~ flat(); b[3] ~ flat(); c[9, 3] ~ flat(); s ~ flat(); t[3] ~ flat(); L[3, 3] ~ flat()"


def checked(model, **data):
    data = {name: value.tolist() for name, value in data.items()}
    return check_job(parse_job({"target": {"family": "custom", "model": model, "data": data}})).model


def expression(text):
    model = checked(f"{PARAMETERS}; m = {text}", **DATA)
    return model.names["m"].node, [each.node for each in model.parameters]


@pytest.mark.parametrize(
    "text",
    [
        "1 + a[g] + X @ b",
        "s * a[g] - x * b[1] / exp(s)",
        "(a - mean(a))[g] * (s * x)",
        "sum((c * t)[g] * X, axis=1)",
        "(c @ L)[g, 0] + (c @ L)[g, 2] * x",
        "where(x > 0, a[g], -concat(0, b, a)[g + 2])",
        "a[g] / (s / x) + t[[0, 1, 2, 0, 1, 2, 0, 1, 2]][g] * c[g, 1]",
        "X @ (t * b) + (L @ b)[0]",
    ],
)
def test_a_reading_reproduces_the_expression(text):
    root, nodes = expression(text)
    values = {node: RANDOM.normal(size=node.shape) for node in nodes}
    reading, flat = read_affine(root, nodes[:3]), np.concatenate([values[node].ravel() for node in nodes[:3]])
    (read,) = evaluate([root], values | {node: np.zeros(node.shape) for node in nodes[:3]})
    for monomial, matrix in reading.terms.items():
        read = read + evaluate([product(monomial)], values)[0] * (matrix @ flat)
    np.testing.assert_allclose(read, evaluate([root], values)[0], atol=1e-12)


def test_entries_that_cancel_are_dropped():
    root, nodes = expression("s * ((a + b[0]) - b[0])[g]")
    (matrix,) = read_affine(root, nodes[:3]).terms.values()
    assert matrix.nnz == 30


@pytest.mark.parametrize(("text", "blamed"), [("a[g] + exp(b[0])", [1]), ("a[g] * b[0] + c[g, 0]", [0, 1])])
def test_a_refusal_names_the_sources_at_fault(text, blamed):
    root, nodes = expression(text)
    with pytest.raises(NotAffine) as refusal:
        read_affine(root, nodes[:3])
    assert refusal.value.sources == [nodes[place] for place in blamed]


@pytest.mark.parametrize(
    ("prior", "covariance"),
    [
        ("normal([1, 2], variance=[4, 9])", [[4, 0], [0, 9]]),
        ("multivariate_normal([1, 2], sd=[2, 3])", [[4, 0], [0, 9]]),
        ("multivariate_normal([1, 2], [[4, 1], [1, 2]])", [[4, 1], [1, 2]]),
        ("multivariate_normal([1, 2], cholesky=[[2, 0], [1, 1]])", [[4, 2], [2, 2]]),
        ("multivariate_normal([1, 2], precision=[[2, 1], [1, 1]])", [[1, -1], [-1, 2]]),
    ],
)
def test_a_standardised_prior_has_the_mean_and_covariance_as_written(prior, covariance):
    standard, value = standardised(checked(f"u[2, 2] ~ {prior}").parameters[0])
    root = evaluate([value], {standard: np.eye(2)})[0] - [1, 2]
    np.testing.assert_allclose(root.T @ root, covariance, atol=1e-12)
