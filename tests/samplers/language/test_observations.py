import numpy as np
import pytest
from scipy import stats

from tests.graphs import assert_density, assert_refused, log_likelihood

y, k, n = np.array([0.5, 2, 1.2, 3.5, 0.9]), np.array([0, 3, 1, 0, 6]), np.array([2, 0, 1, 5, 1])
late, early = np.array([0, 1, 0, 1, 0], bool), np.array([1, 0, 0, 0, 0], bool)
Y = np.random.default_rng(0).normal(size=(21, 2))
DATA = {"y": y, "k": k, "n": n, "late": late, "early": early, "Y": Y}
a, p = 1.3, 0.3

normal, weibull, poisson = stats.norm(a, p), stats.weibull_min(a, scale=2), stats.poisson(a)
covariance = [[1, p], [p, a]]
two_normals = p * stats.norm(0, 1).pdf(y) + (1 - p) * stats.norm(a, 2).pdf(y)
two_tails = p * stats.norm(0, 1).sf(y) + (1 - p) * stats.norm(a, 2).sf(y)
TRUTHS = {
    "y ~ normal(a, p)": normal.logpdf(y),
    "log(y) ~ normal(a, p)": normal.logpdf(np.log(y)),
    "z = y - mean(y); z ~ normal(a, p)": normal.logpdf(y - y.mean()),
    "y[1:] ~ normal(a * y[:-1], p); y[0] ~ normal(a, p)": stats.norm(a * np.r_[1, y[:-1]], p).logpdf(y),
    "Y ~ normal([0, a], p)": stats.norm([0, a], p).logpdf(Y),
    "2 ~ poisson(a)": poisson.logpmf(2),
    "y > 1 ~ bernoulli(p)": stats.bernoulli(p).logpmf(y > 1),
    "k ~ binomial(k + n, p)": stats.binom(k + n, p).logpmf(k),
    # Truncation
    "y ~ normal(a, p, lower=0.5, upper=3.5)": normal.logpdf(y) - np.log(normal.cdf(3.5) - normal.cdf(0.5)),
    "y ~ weibull(a, 2, lower=p * y)": weibull.logpdf(y) - weibull.logsf(p * y),
    "k + 1 ~ poisson(a, lower=1, upper=7)": poisson.logpmf(k + 1) - np.log(poisson.cdf(7) - poisson.cdf(0)),
    "y ~ uniform(p, 3 * a)": stats.uniform(p, 3 * a - p).logpdf(y),
    # Censoring and frequency
    "y ~ weibull(a, 2, right_censored=late)": np.where(late, weibull.logsf(y), weibull.logpdf(y)),
    "y ~ weibull(a, 2, right_censored=true)": weibull.logsf(y),
    "y ~ normal(a, p, left_censored=early, right_censored=late)": np.select(
        [early, late], [normal.logcdf(y), normal.logsf(y)], normal.logpdf(y)
    ),
    "k ~ poisson(a, left_censored=k == 1, right_censored=late)": np.select(
        [k == 1, late], [poisson.logcdf(k), poisson.logsf(k)], poisson.logpmf(k)
    ),
    "y ~ weibull(a, 2, lower=0.4, right_censored=late)": np.where(late, weibull.logsf(y), weibull.logpdf(y))
    - weibull.logsf(0.4),
    "k ~ weibull(a, 2, right_censored=k == 0)": weibull.logpdf(k[k > 0]),
    "y ~ weibull(a, 2, right_censored=late, at_most=where(y > 3, inf, 2 * y))": np.select(
        [y > 3, late], [weibull.logsf(y), np.log(weibull.sf(y) - weibull.sf(2 * y))], weibull.logpdf(y)
    ),
    "h = [[a, p], [p, p]]; y ~ piecewise_hazard([4, 5], h[late], 0)": stats.expon(0, 1 / np.where(late, p, a)).logpdf(
        y
    ),
    "k ~ poisson(a, frequency=n)": poisson.logpmf(np.repeat(k, n)),
    "y ~ normal(a, p, frequency=3)": 3 * normal.logpdf(y),
    "y ~ weibull(a, 2, frequency=n, right_censored=late)": n * np.where(late, weibull.logsf(y), weibull.logpdf(y)),
    "k ~ poisson(a * n, frequency=n)": stats.poisson(np.repeat(a * n, n)).logpmf(np.repeat(k, n)),
    # Composites
    "y ~ mixture([p, 1 - p], normal([0, a], [1, 2]))": np.log(two_normals),
    "y ~ mixture([p, 1 - p], normal([0, a], [1, 2]), right_censored=late)": np.log(
        np.where(late, two_tails, two_normals)
    ),
    "y ~ mixture([p, 1 - p], normal(k[:, None] * [0, a], 1))": np.log(
        p * stats.norm.pdf(y) + (1 - p) * stats.norm(a * k).pdf(y)
    ),
    "y ~ mixture([p, 1 - p], uniform(0, [a, 4]))": np.log(p * (y < a) / a + (1 - p) / 4),
    "Y ~ mixture([p, 1 - p], multivariate_normal([[0, 0], [a, 1]], eye(2)))": np.log(
        p * stats.multivariate_normal([0, 0]).pdf(Y) + (1 - p) * stats.multivariate_normal([a, 1]).pdf(Y)
    ),
    "k ~ zero_inflated(p, poisson(a))": np.log(p * (k == 0) + (1 - p) * poisson.pmf(k)),
    "k ~ zero_inflated(p / (1 + n), binomial(6, 0.5))": np.log(
        p / (1 + n) * (k == 0) + (1 - p / (1 + n)) * stats.binom(6, 0.5).pmf(k)
    ),
    "k ~ hurdle(p, poisson(a))": np.log(np.where(k == 0, p, (1 - p) * poisson.pmf(k) / poisson.sf(0))),
    "k ~ hurdle(p, gamma(0.5, a))": np.log(np.where(k == 0, p, (1 - p) * stats.gamma(0.5, scale=1 / a).pdf(k))),
    # An unknown covariance, over one row or many
    "Y[0] ~ multivariate_normal(0, [[1, p], [p, a]])": stats.multivariate_normal(None, covariance).logpdf(Y[0]),
    "Y ~ multivariate_normal([a, 0], [[1, p], [p, a]])": stats.multivariate_normal([a, 0], covariance).logpdf(Y),
    "Y ~ multivariate_student_t(4, 0, [[1, p], [p, a]])": stats.multivariate_t(None, covariance, 4).logpdf(Y),
    "Y[:5] ~ multivariate_normal(a * y[:, None], cholesky=cholesky([[1, p], [p, a]]), frequency=n)": n
    * stats.multivariate_normal(None, covariance).logpdf(Y[:5] - a * y[:, None]),
}
PARAMETERS = "a ~ flat(lower=0); p ~ uniform(0, 1)"


@pytest.mark.parametrize("statement", TRUTHS)
def test_the_likelihood_and_its_gradient(statement):
    data = {name: column for name, column in DATA.items() if statement[0] != "2"}
    assert_density(log_likelihood([PARAMETERS, statement], data, a=a, p=p), TRUTHS[statement])


@pytest.mark.parametrize(
    "statement",
    [
        "y ~ normal(0, p - a)",
        "y ~ uniform(0, 2 * a)",
        "y ~ normal(0, 1, lower=a - p)",
        "late ~ bernoulli(a + p)",
        "late ~ categorical([p, p])",
        "late ~ ordered_logistic(0, [a, p])",
        "Y ~ multivariate_normal(0, [[p, a], [a, p]])",
        "Y ~ multivariate_student_t(4, 0, [[p, a], [a, p]])",
        "Y ~ multivariate_normal(0, precision=[[p, a], [a, p]])",
    ],
)
def test_parameters_that_cannot_give_the_data_are_rejected(statement):
    assert not log_likelihood([PARAMETERS, statement], DATA, a=a, p=p).value > -np.inf


def test_a_large_unknown_covariance():
    points, values = np.linspace(0, 20, 200), np.random.default_rng(0).normal(size=200)
    statement = "v ~ multivariate_normal(0, exp(-((x[:, None] - x) / a)^2) + p * eye(200))"
    truth = stats.multivariate_normal(None, np.exp(-(((points[:, None] - points) / a) ** 2)) + p * np.eye(200))
    assert_density(log_likelihood([PARAMETERS, statement], {"x": points, "v": values}, a=a, p=p), truth.logpdf(values))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("y ~ poisson(a)", ["/target/data/y/0", "column 1", "'y' must be a whole number", "row 0 it is 0.5"]),
        ("k ~ lognormal(0, a)", ["/target/data/k/0", "above 0", "row 0 it is 0"]),
        ("y ~ beta(a, a)", ["/target/data/y/1", "below 1", "row 1 it is 2"]),
        ("k ~ binomial(n, p)", ["/target/data/k/1", "at most 0", "row 1 it is 3"]),
        ("k ~ categorical([p, 1 - p])", ["at most 1", "row 1 it is 3"]),
        ("k ~ multinomial(9, ones(5) / 5)", ["sum to 'n'", "the sum is 10"]),
        ("y ~ dirichlet(a * ones(5))", ["the sum is 8.1"]),
        ("y ~ normal(a, 1, upper=3)", ["/target/data/y/3", "at most 3", "row 3 it is 3.5"]),
        ("y ~ normal(a, 1, ordered=true)", ["ascend", "1.2"]),
        ("Y ~ exponential(a)", ["/target/data/Y/0/1", "element [0, 1]"]),
        ("log(k) ~ normal(a, 1)", ["/target/data/k/0", "row 0 it is -inf, where 'k' is 0"]),
        ("k ~ poisson(n)", ["impossible at row 1"]),
        ("y ~ normal(a * [1, 2], 1)", ["[5]", "[2]"]),
        ("y[0] ~ normal(a * y, 1)", ["[] (one number)", "[5]"]),
        ("y[:, None] ~ normal(a * y, 1)", ["[5, 1]", "[5]", "flat array"]),
        ("y ~ normal(a, 1, frequency=y)", ["/target/data/y/0", "'frequency' (y)", "whole number"]),
        ("y ~ normal(a, 1, frequency=-1)", ["at least 0"]),
        ("y ~ normal(a, 1, frequency=a)", ["from data alone"]),
        ("y ~ normal(a, 1, frequency=n[:, None])", ["[5, 1]", "[5]"]),
        ("y ~ normal(a, 1, right_censored=k)", ["/target/data/k/1", "row 1 it is 3"]),
        ("y ~ normal(a, 1, right_censored=late, left_censored=late)", ["both left and right", "row 1"]),
        ("k ~ exponential(a, left_censored=early)", ["allow a lower value", "row 0"]),
        ("k ~ binomial(6, p, right_censored=true)", ["allow a higher value", "row 4 it is 6"]),
        ("Y ~ multivariate_normal([a, a], eye(2), right_censored=true)", ["cannot be truncated or censored"]),
        ("y ~ normal(a, 1); y ~ normal(p, 1)", ["distribution twice", "statement 3"]),
        ("y[:3] ~ normal(a, 1); y[2:] ~ normal(p, 1)", ["distribution twice at row 2"]),
    ],
)
def test_refusals(statement, words):
    assert_refused([PARAMETERS, statement], DATA, *words)
