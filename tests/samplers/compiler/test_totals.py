"""Each rewrite of a sum over rows leaves the density and its gradient as the plain sum has them."""

import numpy as np
import pytest

from drawbridge.samplers.compiler import rows
from drawbridge.samplers.compiler.elementwise import weighted
from drawbridge.samplers.compiler.graph import constant, evaluate
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.compiler.totals import total
from tests.graphs import Compiled, flatten, plan_of

RNG = np.random.default_rng(0)
ROWS = 5003
DATA = {
    "x": RNG.normal(size=ROWS),
    "X": RNG.normal(size=(ROWS, 3)),
    "flag": RNG.integers(2, size=ROWS),
    "group": RNG.integers(7, size=ROWS),
    "count": RNG.poisson(3, ROWS),
    "times": RNG.integers(3, size=ROWS),
    "y": RNG.gamma(3, size=ROWS),
}
VALUES = {"a": 0.3, "s": 1.7, "b": [0.2, -0.4, 0.1], "u": np.linspace(-1, 1, 7)}
DECLARED = ["a ~ flat()", "s ~ flat(lower=0)", "b[3] ~ flat()", "u[7] ~ flat()"]


def both_ways(statement, data=DATA, values=VALUES):
    model = plan_of([*DECLARED, statement], {name: column.tolist() for name, column in data.items()}).model
    (term,) = model.likelihood
    weights = constant(1) if term.frequency is None else term.frequency
    plain = reduce_sum(broadcast_to(weighted(weights, term.log_density), term.shape))
    inputs, point = [model.names[name].node for name in values], flatten(*values.values())
    (by_numpy,) = evaluate([plain], dict(zip(inputs, map(np.asarray, values.values()), strict=True)))
    rewritten = total(term.log_density, term.shape, term.frequency)
    return Compiled(inputs, rewritten, point), Compiled(inputs, plain, point), by_numpy


@pytest.mark.parametrize(
    ("statement", "saving"),
    [
        pytest.param("y ~ normal(a + X @ b, s)", 50, id="least squares"),
        pytest.param("y ~ normal(a * x - s * flag / 3, 2)", 30, id="least squares by columns"),
        pytest.param("y ~ normal(u[group] + X @ b, s)", 50, id="least squares within groups"),
        pytest.param("y ~ normal(a + X @ b, s * exp(x), frequency=times)", 50, id="weighted least squares"),
        pytest.param("y ~ normal(X @ b + u[group] + tanh(u)[group] * x, s)", 30, id="slopes by group"),
        pytest.param("y ~ normal(a + u[group] * flag * (group > 2), s)", 30, id="slopes that some groups lack"),
        pytest.param("y ~ normal(u[group] + a * x, exp(u[group]))", 30, id="a spread by group"),
        pytest.param("y ~ normal(X @ b, s + flag, frequency=times * (flag < 1))", 10, id="a group of no weight"),
        pytest.param("y ~ normal(u[group] * (1 + group) + b[flag] + a * x, s)", 30, id="crossed groups"),
        pytest.param("x ~ normal(a, s / sqrt(count + 1))", 30, id="means of several"),
        pytest.param("y ~ lognormal(tanh(u[group]) + a * x, s)", 50, id="a nonlinear group effect"),
        pytest.param("count ~ poisson(exp(u[group] + a * flag))", 30, id="repeated rows"),
        pytest.param("flag ~ bernoulli(logit=u[group], frequency=times)", 30, id="repeated rows with weights"),
        pytest.param("count ~ negative_binomial(exp(a * x), s)", 2, id="a repeated part of each row"),
        pytest.param("y ~ gamma(s, 2)", 10, id="constants out of the loop"),
        pytest.param("y ~ normal(a * x, s, right_censored=count > 5)", 5, id="a branch on its own rows"),
        pytest.param("count ~ zero_inflated(0.2, poisson(exp(a * x)))", 1.5, id="zero inflation"),
    ],
)
def test_a_rewrite_changes_only_the_cost(statement, saving):
    rewritten, plain, by_numpy = both_ways(statement)
    assert rewritten.value == pytest.approx(by_numpy, rel=1e-12)
    np.testing.assert_allclose(rewritten.gradient, plain.gradient, rtol=1e-10, atol=1e-9)
    assert rewritten.function.cost * saving < plain.function.cost


def test_least_squares_stays_exact_on_ill_conditioned_data():
    """The normal equations would square the condition number of 1e9, and keep no digit."""
    year = 1e9 + DATA["x"]
    data = {"year": year, "y": 2 * DATA["x"] + 0.01 * DATA["y"]}
    rewritten, _, _ = both_ways("y ~ normal(a + s * year, 0.01)", data, {**VALUES, "a": -2e9, "s": 2.0})
    residuals = data["y"] - 2 * (year - 1e9)
    expected = -0.5 * np.sum((residuals / 0.01) ** 2) - ROWS * np.log(0.01 * np.sqrt(2 * np.pi))
    assert rewritten.value == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("spread", ["s", "exp(u[group])"])
def test_least_squares_takes_groups_with_fewer_rows_than_columns(spread):
    group = np.concatenate([[0, 1, 1, 2, 2, 2], np.full(ROWS - 6, 5)])
    data = {**DATA, "group": group, "x": np.where(group == 2, 0.1, DATA["x"])}
    rewritten, plain, by_numpy = both_ways(f"y ~ normal(X @ b + u[group] + sin(u)[group] * x, {spread})", data)
    assert rewritten.value == pytest.approx(by_numpy, rel=1e-12)
    np.testing.assert_allclose(rewritten.gradient, plain.gradient, rtol=1e-10, atol=1e-9)
    assert rewritten.function.cost * 10 < plain.function.cost


def test_sorting_rows_by_their_group_changes_nothing(monkeypatch):
    statement = "y ~ student_t(3, u[group] + X @ b, s, frequency=times, right_censored=flag)"
    unsorted, _, _ = both_ways(statement)
    monkeypatch.setattr(rows, "_CACHED_ELEMENTS", 5)
    rewritten, plain, by_numpy = both_ways(statement)
    assert not np.array_equal(rewritten.function.pool, unsorted.function.pool)
    assert rewritten.value == pytest.approx(by_numpy, rel=1e-12)
    np.testing.assert_allclose(rewritten.gradient, plain.gradient, rtol=1e-8)
