import numpy as np
import pytest
from scipy.optimize import linprog

from drawbridge.samplers.families.formula.geometry import Geometry


def test_separation_agrees_with_a_linear_program():
    rng, outcomes = np.random.default_rng(1), []
    for _ in range(150):
        count = rng.integers(5, 40)
        matrix = np.c_[rng.normal(size=(count, 2)), rng.random(count) < 0.2]
        y = rng.logistic(size=count) < matrix @ rng.normal(0, 2, 3)
        signed = np.c_[np.ones(count), matrix] * (2 * y - 1)[:, None]
        outcomes.append(linprog(-signed.sum(axis=0), -signed, np.zeros(count), bounds=(-1, 1)).fun < -1e-7)
        assert Geometry(matrix * [1e9, 1, 1e-9], True).separates(y.astype(float)) == outcomes[-1]
    assert 30 < sum(outcomes) < 120


def test_inflation_is_the_root_of_the_variance_inflation_factor():
    matrix = np.random.default_rng(1).normal(size=(50, 3)).cumsum(axis=1)
    geometry = Geometry(matrix + 2000, True)
    assert geometry.inflation**2 == pytest.approx(np.diag(np.linalg.inv(np.corrcoef(matrix.T))))
    assert geometry.collinear == []
    assert Geometry(np.c_[matrix, matrix[:, 0] - matrix[:, 2], np.full(50, 0.1)], True).collinear == [0, 2, 3, 4]
