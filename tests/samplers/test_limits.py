import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from drawbridge.samplers import limits
from drawbridge.samplers.compiler.backend.function import write_function
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.posterior.space import Space
from tests.graphs import assert_refused, plan_of

PAST = {
    "MAX_MODEL_CHARACTERS": {"model": "#" * 200_001},
    "MAX_STATEMENTS": {"model": "target += m;" * 1000},
    "MAX_NESTING": {"model": "q = " + "exp(" * 2000 + "m" + ")" * 2000},
    "MAX_DATA_NAMES": {"model": "", "data": dict.fromkeys(map(str, range(10_001)), 1)},
    "MAX_AXES": {"model": f"q = m[{', '.join(['None'] * 9)}]"},
    "MAX_ARRAY_ELEMENTS": {"model": "q = arange(1e5)[:, None] * arange(1e5)"},
    "MAX_DATA_ELEMENTS": {"model": "q = m * x", "data": {"x": [1] * 200}, "lowered": 100},
    "MAX_OPERATIONS": {"model": "q = m" + "^2 - m" * 300, "lowered": 200},
    "MAX_TOTAL_ELEMENTS": {"model": "z[5000] ~ flat(); q = z[:, None] * z" + " + m" * 50},
    "MAX_FOLDED_ELEMENTS": {"model": "q = exp(sin(arange(200)))", "lowered": 500},
    "MAX_FOLDED_MULTIPLICATIONS": {"model": "A = eye(4000); B = A @ A"},
    "MAX_FOLDED_STEPS": {"model": "h[0] = 1; h[t] = 1" + " + h[t - 1] * t" * 20 + " for t in range(1, 1e5)"},
    "MAX_RECURRENCE_STEPS": {"model": "h[0] = m; h[t] = m * h[t - 1] for t in range(1, 2e7)"},
    "MAX_PARAMETER_ELEMENTS": {"model": "a[600000] ~ flat(); b[600000] ~ flat()"},
    "MAX_COLUMNS": {"model": "q = m * ones(3e6)", "sampler": {"draws": 1}},
    "MAX_TOTAL_DRAWS": {"model": "", "sampler": {"draws": 1_000_001}},
    "MAX_OUTPUT_BYTES": {"model": "a[500000] ~ flat()"},
}
GUIDE = Path(__file__).parents[2] / "docs" / "language.md"


def stated(name):
    value = getattr(limits, name)
    return f"{value // 2**30} GiB" if name.endswith("BYTES") else f"{value:,}"


@pytest.mark.parametrize("name", [name for name in vars(limits) if name.startswith("MAX_")])
def test_each_limit_is_enforced_and_documented(name, monkeypatch):
    assert f"| {stated(name)} |" in GUIDE.read_text()
    job = {"data": None, **PAST[name]}
    if "lowered" in job:  # Reaching the real one takes a second, or a gigabyte.
        monkeypatch.setattr(limits, name, job.pop("lowered"))
    assert_refused(["m ~ flat()", job.pop("model")], job.pop("data"), "limit", stated(name), **job)


@pytest.mark.parametrize(
    "statement",
    [
        "q = zeros(1e5, 1e5)",
        "q = eye(1e5)",
        "q = arange(1e12)",
        "q = arange(2e4)[:, None] @ arange(2e4)[None, :]",
        "q = eye(2)[zeros(2e4, 1), zeros(2e4)]",
        "p[1e5, 1e5] ~ flat()",
        "p[2e7] ~ normal(arange(2e7), 1)",
        "L ~ lkj_cholesky(1e5, 1)",
        "x ~ funnel(1e9, 1)",
        "h[t] = m for t in range(1e9)",
        "h[t] = 0.5 * h[t - 1] + 1 for t in range(1, 1e7); h[0] = 1",
        "h[t] = 0.5 * h[t - 1] + 1 for t in range(1, 1.9e6); h[0] = 1",
        "h[t] = m * h[t - 1] + 1 for t in range(1, 2e7); h[0] = 1",
        "h[1e9] = m",
        "h[:1e9] = m",
        "h[t] = m * ones(2e4) for t in range(2e4)",
    ],
)
def test_a_refusal_comes_before_the_allocation(statement):
    tracemalloc.start()
    try:
        assert_refused(["m ~ flat()", statement], None, "statement 2", "past the limit")
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "model",
    [
        "b ~ normal(0, 1); y > 0 ~ bernoulli(logit=b * x)",
        "s ~ half_normal(1); a[g] ~ normal(0, s); y ~ student_t(4, a[g], 1)",
        "b ~ beta(2, 2); v[0] = 1; v[t] = x[t]^2 + b * v[t - 1] for t in range(1, len(y)); y ~ normal(0, sqrt(v))",
    ],
)
def test_the_code_does_not_grow_with_the_rows(model):
    def instructions(rows):
        x, y = np.random.default_rng(0).normal(size=(2, rows))
        space = Space(plan_of(model, {"x": x, "y": y, "g": np.arange(rows) // 5}).model)
        density = space.log_prior + space.log_likelihood
        return write_function(space.inputs, density, gradient(density, space.inputs), 4)[0].count("\n")

    assert instructions(100_000) <= 1.2 * instructions(2000)
