"""Each recurrence against the same loop in Python."""

import numpy as np
import pytest
from scipy import stats

from tests.graphs import assert_refused, expression, folded, plan_of

T, a, b = 13, 0.6, -0.3
x = np.random.default_rng(0).normal(size=T)
DATA = {"T": T, "x": x, "g": ["u", "v"] * 6 + ["u"]}


def loop(initial, step):
    rows = list(initial)
    for t in range(len(rows), T):
        rows.append(step(rows, t))
    return np.array(rows)


errors = loop([x[0]], lambda e, t: x[t] - a * x[t - 1] - b * e[t - 1])
two_lags = loop([a, 1], lambda h, t: a * h[t - 1] + b * h[t - 2] + x[t])
TRUTHS = {
    "h[0] = 1; h[t] = 0.1 + a * x[t - 1]^2 + b^2 * h[t - 1] for t in range(1, T)": loop(
        [1], lambda h, t: 0.1 + a * x[t - 1] ** 2 + b**2 * h[t - 1]
    ),
    "h[t] = a * h[t - 1] + b * h[t - 2] + x[t] for t in range(2, T); h[1] = 1; h[0] = a": two_lags,
    "h[:2] = [a, 1]; h[t] = h[t - 2:t] @ [b, a] + x[t] for t in range(2, T)": two_lags,
    "h[0:4] = b; h[t] = tanh(a * h[t - 4] + x[t]) for t in range(4, T)": loop(
        [b] * 4, lambda h, t: np.tanh(a * h[t - 4] + x[t])
    ),
    "h[0] = b; h[t + 1] = a * h[t] + x[t] for t in range(T - 1)": loop([b], lambda h, t: a * h[t - 1] + x[t - 1]),
    "h[T - 1] = b; h[t] = a * h[t + 1] + x[t] for t in range(T - 2, -1, -1)": loop(
        [b], lambda h, t: a * h[t - 1] + x[T - 1 - t]
    )[::-1],
    "h[t] = a * x[t] + t for t in range(T)": a * x + np.arange(T),
    "h[0] = a; h[1] = h[0] * b; h[2] = h[0] + h[1]": np.array([a, a * b, a + a * b]),
    "h[0] = a; h[t] = h[t - 1] for t in range(1, 1)": np.array([a]),
    "h[0] = 1; h[t] = a * h[t - 1] for t in range(1, 5); h[t] = h[t - 1] + b * h[2] for t in range(5, T)": loop(
        [1], lambda h, t: a * h[t - 1] if t < 5 else h[t - 1] + b * h[2]
    ),
    "h[0] = 0; h[t] = where(h[t - 1] > 0, a, b) * h[t - 1] + x[t] + (g[t] == 'u') for t in range(1, T)": loop(
        [0], lambda h, t: (a if h[t - 1] > 0 else b) * h[t - 1] + x[t] + (t % 2 == 0)
    ),
    # Two arrays that read one another, within a step and across steps
    "h[0] = x[0]; m[0] = 0; h[t] = x[t] - m[t] for t in range(1, T)\n"
    "m[t] = a * x[t - 1] + b * h[t - 1] for t in range(1, T)": errors,
    # Vector and matrix rows
    "h[0] = 0; h[t] = [a, b] * h[t - 1] + x[t] for t in range(1, T)": loop(
        [np.zeros(2)], lambda h, t: np.array([a, b]) * h[t - 1] + x[t]
    ),
    "h[0, :] = [1, b]; h[t, :] = [[a, 1], [0, b]] @ h[t - 1, :] + x[t] for t in range(1, T)": loop(
        [np.array([1, b])], lambda h, t: np.array([[a, 1], [0, b]]) @ h[t - 1] + x[t]
    ),
    "h[0] = [a, b]; h[t] = [h[t - 1, 1], a * sum(h[t - 1])] for t in range(1, T)": loop(
        [[a, b]], lambda h, t: [h[t - 1][1], a * sum(h[t - 1])]
    ),
    "h[:2] = [[1, a], [b, 2]]; h[t] = [a, b] * h[t - 2] + h[t - 1] for t in range(2, T)": loop(
        np.array([[1, a], [b, 2]]), lambda h, t: np.array([a, b]) * h[t - 2] + h[t - 1]
    ),
    "h[0] = eye(2); h[t] = cholesky(h[t - 1] @ transpose(h[t - 1]) + [[1, b], [b, a]]) for t in range(1, T)": np.array(
        [np.linalg.cholesky(np.eye(2) + t * np.array([[1, b], [b, a]])) for t in range(T)]
    ),
    "s[0] = by(g, g == 'u'); s[t] = a * s[t - 1] + b for t in range(1, T); h = s[:, 'v']": loop(
        [0], lambda h, t: a * h[t - 1] + b
    ),
}


@pytest.mark.parametrize("statements", TRUTHS)
def test_values_and_gradient(statements):
    found = expression("h + 0 * x[0]", DATA, [statements], a=a, b=b)
    np.testing.assert_allclose(found.value, TRUTHS[statements], atol=1e-12, strict=True)
    found.assert_gradient()
    on_data = folded("h + 0 * x[0]", {**DATA, "a": a, "b": b}, [statements])
    np.testing.assert_allclose(on_data, TRUTHS[statements], atol=1e-12, strict=True)


def test_a_long_series_with_a_shock_for_each_step():
    shocks = np.random.default_rng(0).normal(size=100_000)
    found = expression(
        "sum(h)", None, ["h[0] = z[0]; h[t] = a * h[t - 1] + z[t] for t in range(1, len(z))"], z=shocks, a=a
    )
    reach = (1 - a ** np.arange(len(shocks), 0, -1)) / (1 - a)
    assert found.value == pytest.approx(reach @ shocks)
    np.testing.assert_allclose(found.gradient[:-1], reach)


def test_a_forecast_draws_afresh_at_each_step():
    walk = expression("h", None, ["h[0] = a; h[t] = h[t - 1] + random(normal(0, 1)) for t in range(1, 3000)"], a=0.0)
    path = walk.function(walk.point, np.random.default_rng(0))[1][-3000:]
    assert stats.kstest(np.diff(path), "norm").pvalue > 0.001


def test_rows_keep_their_labels():
    plan = plan_of("a[g] ~ flat(); h[0] = 0; h[t] = h[t - 1] + a for t in range(1, 3)", DATA)
    assert plan.variables[1].labels == (None, ("u", "v"))


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("h[t] = h[t - 1] for t in range(1, T)", ["h[0] is never defined"]),
        ("h[0] = a; h[t] = h[t - 1] for t in range(2, T)", ["h[1] is never defined"]),
        ("h[0] = a; h[t] = h[t - 1] for t in range(T)", ["h[0] is defined twice"]),
        ("h[0] = a; h[t] = h[t] for t in range(1, T)", ["column 8", "h[1] is read (when t is 1) before it is defined"]),
        ("h[0] = a; h[t] = h[5] for t in range(1, T)", ["h[5] is read (when t is 1)"]),
        ("h[0] = h[1]; h[1] = h[0]", ["h[1] is read before it is defined"]),
        ("h[0] = a; h[t] = h[t - 2] for t in range(1, T)", ["'t - 2' is -1 (when t is 1)", "no h[-1]"]),
        ("h[0] = a; h[t] = h[t + 1] for t in range(1, T)", ["(when t is 12)", "no h[13]"]),
        ("h[0] = a; h[t] = x[t] for t in range(1, T + 1)", ["no x[13]"]),
        ("h[t] = m[t] for t in range(T); m[t] = h[t] for t in range(T)", ["[0] is read", "before it is defined"]),
        ("h[0] = a; h[t] = sum(h) for t in range(1, T)", ["row by row"]),
        ("h[0] = a; h[t] = sum(h[:t]) for t in range(1, T)", ["same length at every step"]),
        ("h[0] = a; h[t] = h[a > 0] for t in range(1, T)", ["picked by a parameter"]),
        ("h[0] = a; s = sqrt(h); h[t] = s[t - 1] for t in range(1, T)", ["cycle", "row by row"]),
        ("h[0] = [a, a]; h[t] = x for t in range(1, T)", ["[2]", "[13]"]),
        ("h[0] = a; h[t] = h[t - 1]", ["for t in range(1, T)"]),
        ("h[:2] = [1, a]; h[t] = [a, 1] * h[t - 2] for t in range(2, T)", ["could be one row", "[2, 2]"]),
        ("h[0, 0] = a", ["whole rows"]),
        ("h[-1] = a", ["0 or more", "-1"]),
        ("h[t] = a for t in x", ["range(start, stop)"]),
        ("h[t] = a for t in range(0, T, 0)", ["step"]),
        ("h[a] = 1 for a in range(T)", ["counter 'a'"]),
        ("h[0] = a; h = 2", ["defined twice"]),
    ],
)
def test_refusals(statements, words):
    assert_refused(f"a ~ flat(); {statements}", DATA, *words)
