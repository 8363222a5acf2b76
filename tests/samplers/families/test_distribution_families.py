import numpy as np
import pytest
from scipy import stats

import drawbridge
from drawbridge.samplers.compiler.graph import evaluate
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job


def parameter_of(family, size=None, **params):
    return check_job(parse_job({"target": {"family": family, "params": params, "size": size}})).model.parameters[0]


def log_density(parameter, x):
    return evaluate([parameter.prior.log_density], {parameter.node: np.array(x, float)})[0]


@pytest.mark.parametrize("name", FAMILIES)
def test_each_familys_example_converges(name):
    result = drawbridge.sample({**FAMILIES[name].example, "seed": 1}).result
    assert result.converged, result.warnings


@pytest.mark.parametrize(
    ("family", "params", "shape"),
    [
        ("normal", {"mean": [0], "sd": "1"}, ()),
        ("normal", {"mean": [0, 5], "sd": 1}, (2,)),
        ("normal", {"mean": [0] * 500, "sd": 1, "size": 3}, (3, 500)),
        ("Dirichlet", {"alpha": [1, 2], "size": 3}, (3, 2)),
        ("lkj_cholesky", {"dim": 3, "eta": 1, "size": 2}, (2, 3, 3)),
    ],
)
def test_shapes(family, params, shape):
    assert parameter_of(family, **params).node.shape == shape


def test_params_keep_every_digit():
    x = parameter_of("normal", mean=1 / 3, precision=1e-7 / 3, lower=-1e-300)
    assert [node.value for node in x.distribution.inner.given.values()] == [1 / 3, 1e-7 / 3]
    assert x.domain.low.value == -1e-300


COV = [[1, 0.5], [0.5, 2]]


@pytest.mark.parametrize(
    ("means", "spread", "covariances"),
    [
        ([-1, 2], {"sds": [1, 2]}, [1, 4]),
        ([-1, 2], {"variances": 3}, [3, 3]),
        ([-1, 2], {"covs": [1, 2]}, [1, 2]),
        ([[0, 1], [2, 3]], {"sds": [1, 2]}, [1, 4]),
        ([[0, 1], [2, 3]], {"variances": [[1, 2], [3, 4]]}, [[1, 2], [3, 4]]),
        ([[0, 1], [2, 3]], {"covs": COV}, [COV, COV]),
        ([[0, 1], [2, 3]], {"covs": [COV, np.eye(2).tolist()]}, [COV, 1]),
    ],
)
def test_gaussian_mixture(means, spread, covariances):
    x = np.full(np.shape(means)[1:], 0.7)
    truth = [stats.multivariate_normal(mean, cov).pdf(x) for mean, cov in zip(means, covariances, strict=True)]
    found = log_density(parameter_of("gaussian_mixture", weights=[0.3, 0.7], means=means, **spread), x)
    assert found == pytest.approx(np.log(np.dot([0.3, 0.7], truth)))


@pytest.mark.parametrize(
    ("family", "params", "pointer", "words"),
    [
        ("normal", {"mean": 0, "sd": -1}, "/sd", "above 0"),
        ("normal", {"mean": 0, "sd": [1] * 199 + [-1]}, "/sd/199", "row 199"),
        ("normal", {"mean": 0, "sd": 1, "variance": 1}, "/variance", "only one of"),
        ("normal", {"mean": 0}, "", "needs 'sd'"),
        ("normal", {"mean": 0, "sd": 1, "lower": 2, "upper": 1}, "/upper", "leave room"),
        ("multivariate_normal", {"mean": [0, 0], "cov": [[1, 2], [2, 1]]}, "/cov", "positive definite"),
        ("hurdle", {"p_zero": 0.5, "dist": "poisson(1); q = 1"}, "/dist", "One distribution"),
        ("gaussian_mixture", {"weights": [3, 7], "means": [0, 1], "sds": 1}, "/weights", "sum is 10"),
        ("gaussian_mixture", {"weights": [0.5, 0.5], "means": [0, 1, 2], "sds": 1}, "/means", "[3]"),
        ("gaussian_mixture", {"weights": [0.5, 0.5], "means": [0, 1], "variances": [1, 0]}, "/variances", "above 0"),
        ("gaussian_mixture", {"weights": 1, "means": [[0, 1]], "variances": [[1, -2]]}, "/variances", "-2"),
        ("gaussian_mixture", {"weights": [0.5, 0.5], "means": [0, 1]}, "", "exactly one"),
    ],
)
def test_a_refusal_points_at_the_param(family, params, pointer, words):
    with pytest.raises(InvalidJob) as caught:
        parameter_of(family, **params)
    (problem,) = caught.value.problems
    assert problem.pointer == f"/target/params{pointer}"
    assert words in problem.detail
