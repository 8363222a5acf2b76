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


@pytest.mark.parametrize("seed", range(4))
def test_one_rare_level_among_many_rows_decides_whether_they_separate(seed):
    rng = np.random.default_rng(seed)
    x, rare = rng.normal(size=30_000), rng.choice(30_000, 3, replace=False)
    matrix = np.column_stack([x, np.isin(np.arange(30_000), rare)])
    geometry, y = Geometry(matrix, True), 1.0 * (rng.logistic(size=30_000) < x)
    y[rare] = 1
    assert geometry.separates(y)
    y[rare[0]] = 0
    assert not geometry.separates(y)
    assert geometry.separates(1.0 * (x > 0))


@pytest.mark.parametrize("gap", [1, 1e-5])
def test_residuals_over_many_blocks_of_rows_are_those_of_least_squares(gap):
    rng = np.random.default_rng(1)
    x, z, y = rng.normal(size=(3, 70_000))
    matrix, weights = np.column_stack([x + 50, x + gap * z]), rng.integers(1, 4, 70_000) * 1.0
    design = np.column_stack([np.ones(70_000), matrix])
    slopes = np.linalg.lstsq(design * np.sqrt(weights)[:, None], y * np.sqrt(weights))[0]
    np.testing.assert_allclose(Geometry(matrix, True, weights).residuals(y), y - design @ slopes, atol=1e-7)
