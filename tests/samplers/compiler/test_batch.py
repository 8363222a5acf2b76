"""One pass over the rows gives each point the density that it has alone."""

import numpy as np
import pytest

from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.search.proposals.proposal import evaluate_many
from tests.samplers.jobs import custom
from tests.samplers.kernels.targets import new_chain

ROWS = 2500
RNG = np.random.default_rng(1)
DATA = {
    "x": RNG.normal(size=ROWS),
    "X": RNG.normal(size=(ROWS, 7)),
    "D": np.column_stack([RNG.random((ROWS, 8)) < 0.3, RNG.normal(size=ROWS)]),
    "g": RNG.integers(5, size=ROWS),
    "flag": RNG.integers(2, size=ROWS),
    "y": RNG.gamma(2, size=ROWS),
}
MODELS = {
    "matrix": "b[7] ~ normal(0, 1); flag ~ bernoulli(logit=X @ b)",
    "indicators": "b[9] ~ normal(0, 1); g ~ poisson(log_rate=D @ b)",
    "look-ups": "a[5] ~ normal(0, 1); b[5] ~ normal(0, 1); y ~ student_t(3, a[g] + b[g] * x, 1)",
    "a table": "a[5, 2] ~ normal(0, 1); y ~ laplace(a[g, flag] * x, 1)",
    "censored": "a ~ normal(0, 1); k ~ gamma(2, 2); y ~ weibull(k, exp(a * x), right_censored=flag)",
    "ordinal": "c[4] ~ normal(0, 2, ordered=true); b ~ normal(0, 1); g ~ ordered_logistic(b * x, c)",
    "categorical": "b[5] ~ normal(0, 1); g ~ categorical(logits=x[:, None] * b)",
    "mixture": "m[2] ~ normal(0, 1); p ~ beta(2, 2); y ~ mixture([p, 1 - p], normal(m, 1))",
    "branches": "a ~ normal(0, 1); y ~ logistic(where(x > a, a, 2 * x), 1)",
    "two outcomes": "a ~ normal(0, 1); flag ~ bernoulli(logit=a * x); y[:900] ~ exponential(exp(a * x[:900]))",
    "a wall": "a ~ normal(0, 1); y ~ exponential(1 + a * x / 2)",
    "neighbours": "a ~ normal(0, 1); y[1:] ~ logistic(a * y[:-1], 1); flag ~ bernoulli(logit=a * x)",
}


def both_ways(model):
    posterior, chain = Posterior(check_job(parse_job({"target": custom(model, **DATA)}))), new_chain()
    walker = posterior.walker(chain, posterior.plain_density)
    points = np.random.default_rng(2).normal(size=(37, posterior.size)) * np.geomspace(0.01, 5, 37)[:, None]
    batched = posterior.batched_density
    return batched, evaluate_many(batched, chain, walker, points), evaluate_at(walker, points)[0]


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_rows_are_shared_and_each_point_keeps_its_density(model):
    batched, together, alone = both_ways(model)
    assert batched.rows is not None
    assert np.isfinite(alone).any()
    np.testing.assert_allclose(together, alone, rtol=1e-11)


@pytest.mark.parametrize(
    "model",
    [
        "a ~ beta(2, 2); h[0] = 1; h[t] = a * h[t - 1] + y[t - 1] for t in range(1, 2500); x ~ normal(0, h)",
        "a ~ normal(0, 1); m = exp(a * x); y ~ exponential(m / mean(m))",
    ],
)
def test_rows_that_depend_on_one_another_are_evaluated_point_by_point(model):
    _, together, alone = both_ways(model)
    np.testing.assert_allclose(together, alone, rtol=1e-11)
