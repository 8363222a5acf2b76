import numpy as np
import pytest
from scipy import integrate, stats

import drawbridge
from tests.graphs import assert_density, assert_refused, log_prior, plan_of


@pytest.mark.parametrize(
    ("statement", "shape"),
    [
        ("p ~ normal(0, 1)", ()),
        ("p ~ normal([[0], [1]], [1, 2, 3])", (2, 3)),
        ("p[1] ~ normal(0, 1)", (1,)),
        ("p[N, K - 1] ~ normal([0, 1], 1)", (4, 2)),
        ("p[max(concat(N, K)) * len([1, 2])] ~ flat()", (8,)),
        ("p ~ dirichlet(ones(N, K))", (4, 3)),
        ("p[N, K] ~ multivariate_normal(0, eye(K))", (4, 3)),
        ("p[N, K, K] ~ lkj_cholesky(K, 1)", (4, 3, 3)),
    ],
)
def test_shapes(statement, shape):
    assert plan_of(statement, {"N": 4, "K": "3"}).variables[0].shape == shape


def test_an_array_of_one_integer_is_a_label_only_if_it_indexes():
    assert_refused("a[n] ~ flat()", {"n": [3]}, "/target/data/n", "size or a label")
    assert plan_of("a[n] ~ flat(); q = a[n]", {"n": [3]}).variables[0].labels == (("3",),)


@pytest.mark.parametrize(
    ("model", "values", "truth"),
    [
        (
            "m ~ flat(); s ~ flat(lower=0); x[2] ~ normal(m, s, lower=-1, upper=2)",
            {"m": 0.5, "s": 2, "x": [0, 1.5]},
            stats.truncnorm(-0.75, 0.75, 0.5, 2).logpdf([0, 1.5]),
        ),
        ("a ~ flat(); x ~ normal(0, 1, lower=a)", {"a": 0.5, "x": 1}, stats.truncnorm(0.5, np.inf).logpdf(1)),
        ("u ~ flat(lower=0); x[3] ~ uniform(0, u)", {"u": 4, "x": [1, 2, 3]}, -3 * np.log(4)),
        ("u ~ flat(lower=0); x ~ flat(lower=0, upper=u)", {"u": 4, "x": 1}, 0),
        ("x[3] ~ normal(0, 1, ordered=true)", {"x": [-1, 0, 2]}, stats.norm.logpdf([-1, 0, 2]).sum() + np.log(6)),
        (
            "x ~ normal(0, 1, lower=[0, -inf], upper=[inf, 1])",
            {"x": [1, 0]},
            stats.truncnorm([0, -np.inf], [np.inf, 1]).logpdf([1, 0]),
        ),
    ],
)
def test_priors_keep_their_normalisers(model, values, truth):
    assert_density(log_prior(model, **values), truth)


def means_and_errors(model):
    result = drawbridge.sample({"target": {"family": "custom", "model": model}, "seed": 1}).result
    assert result.converged
    return {row.name: (row.mean, row.mcse_mean) for row in result.summary}


LARGEST_OF_THREE = integrate.quad(lambda x: 3 * x * stats.norm.pdf(x) * stats.norm.cdf(x) ** 2, -9, 9)[0]


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("u ~ uniform(0, 1); x ~ uniform(0, u)", {"u": 1 / 2, "x": 1 / 4}),
        ("m ~ normal(2, 1); x ~ normal(m, 0.5, lower=-2, upper=2)", {"m": 2}),
        ("x[3] ~ normal(0, 1, ordered=true)", {"x[1]": 0, "x[2]": LARGEST_OF_THREE}),
        ("x[3] ~ uniform(0, 4, ordered=true)", {"x[0]": 1, "x[1]": 2, "x[2]": 3}),
        ("x[2] ~ exponential(1, ordered=true)", {"x[0]": 1 / 2, "x[1]": 3 / 2}),
        ("x ~ multivariate_normal(0, [[1, 0.5], [0.5, 1]], ordered=true)", {"x[1]": np.sqrt(0.5 / np.pi)}),
        ("w ~ dirichlet([1, 2, 5])", {"w[0]": 1 / 8, "w[2]": 5 / 8}),
        ("L ~ lkj_cholesky(3, 2); r = (L @ transpose(L))^2", {"r[0,1]": 1 / 6, "r[0,2]": 1 / 6, "r[1,2]": 1 / 6}),
        ("w ~ dirichlet(ones(1)); m[1] ~ normal(0, 1); 2 ~ mixture(w, normal(m, 1))", {"m[0]": 1}),
    ],
)
def test_constrained_parameters_have_their_known_means(model, truth):
    found = means_and_errors(model)
    for name, mean in truth.items():
        assert found[name][0] == pytest.approx(mean, abs=4 * found[name][1])


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("p[0] ~ flat()", ["column 3", "1 or more", "it is 0"]),
        ("p[2.5] ~ flat()", ["whole number", "2.5"]),
        ("p[1:3] ~ flat()", ["sizes"]),
        ("m ~ flat(); p[m] ~ flat()", ["comes from data"]),
        ("p ~ normal([], 1)", ["no elements"]),
        ("p[2] ~ normal([0, 1, 2], 1)", ["[2]", "[3]"]),
        ("p[2] ~ normal(zeros(2, 2), 1)", ["[2]", "[2, 2]"]),
        ("p[5] ~ dirichlet([1, 1])", ["One draw has shape [2]"]),
        ("p[5] ~ dirichlet(1)", ["ones(K)"]),
        ("p ~ normal(0, 1, ordered=true)", ["only a vector"]),
        ("p[2] ~ poisson(1, ordered=true)", ["continuous"]),
        ("p ~ uniform([0, 1], 2, ordered=true)", ["share their bounds"]),
        ("p ~ dirichlet([1, 1], ordered=true)", ["cannot also be ordered"]),
        ("p ~ hurdle(0.5, gamma(1, 1))", ["cannot be sampled"]),
    ],
)
def test_refusals(statement, words):
    assert_refused(statement, None, *words)
