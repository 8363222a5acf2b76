"""Every entry of the registry, in every form of its arguments, against SciPy."""

import json

import numpy as np
import pytest
from scipy import special, stats

from drawbridge.samplers.distributions.distribution import DISTRIBUTIONS
from tests.graphs import draws, expression, folded


def finite(masses):
    return stats.rv_discrete(values=(np.arange(len(masses)), masses))


def zero_mass(p_zero, masses):
    return finite((np.arange(len(masses)) == 0) * p_zero + (1 - p_zero) * masses / masses.sum())


class HalfT(stats.rv_continuous):
    def _pdf(self, x, df):
        return 2 * stats.t.pdf(x, df)

    def _cdf(self, x, df):
        return 2 * stats.t.cdf(x, df) - 1


class TwoNormals(stats.rv_continuous):
    def _pdf(self, x):
        return 0.3 * stats.norm.pdf(x, -1, 0.7) + 0.7 * stats.norm.pdf(x, 2, 1)

    def _cdf(self, x):
        return 0.3 * stats.norm.cdf(x, -1, 0.7) + 0.7 * stats.norm.cdf(x, 2, 1)


class JoinedHazards(stats.rv_continuous):
    def _hazard(self, x):
        return np.exp(0.4) * np.interp(x, [1, 3, 6], [0.5, 0.1, 0.3])

    def _sf(self, x):
        grid = np.sort(np.minimum([0, 1, 3, 6, np.inf], np.asarray(x)[..., None]))  # Trapezoids are exact on it.
        return np.exp(-np.trapezoid(self._hazard(grid), grid))

    def _cdf(self, x):
        return 1 - self._sf(x)

    def _pdf(self, x):
        return self._hazard(x) * self._sf(x)


POISSON = stats.poisson(4).pmf(np.arange(60))
COV = np.array([[1, 0.6, 0.1], [0.6, 2, -0.3], [0.1, -0.3, 0.8]])
MEAN = np.array([1, -1, 0.5])

UNIVARIATE = [
    ("normal", {"mean": 1, "sd": 2}, stats.norm(1, 2)),
    ("normal", {"mean": 1, "variance": 4}, stats.norm(1, 2)),
    ("normal", {"mean": 1, "precision": 0.25}, stats.norm(1, 2)),
    ("normal", {"mean": 1, "sd": 2, "lower": -0.5, "upper": 2}, stats.truncnorm(-0.75, 0.5, 1, 2)),
    ("normal", {"mean": -20, "sd": 2, "lower": 0}, stats.truncnorm(10, np.inf, -20, 2)),
    ("student_t", {"df": 3.5, "loc": 1, "scale": 2}, stats.t(3.5, 1, 2)),
    ("cauchy", {"loc": 1, "scale": 2}, stats.cauchy(1, 2)),
    ("asymmetric_laplace", {"loc": 1, "scale": 2, "p": 0.8}, stats.laplace_asymmetric(2, 1, 5)),
    ("laplace", {"loc": 1, "scale": 2}, stats.laplace(1, 2)),
    ("logistic", {"loc": 1, "scale": 2}, stats.logistic(1, 2)),
    ("gumbel", {"loc": 1, "scale": 2}, stats.gumbel_r(1, 2)),
    ("skew_normal", {"loc": 1, "scale": 2, "shape": 3}, stats.skewnorm(3, 1, 2)),
    ("skew_normal", {"loc": 1, "scale": 2, "shape": -0.4}, stats.skewnorm(-0.4, 1, 2)),
    ("half_normal", {"sd": 2}, stats.halfnorm(0, 2)),
    ("half_cauchy", {"scale": 2}, stats.halfcauchy(0, 2)),
    ("half_student_t", {"df": 4, "scale": 2}, HalfT(a=0)(4, 0, 2)),
    ("lognormal", {"meanlog": 1, "sdlog": 0.5}, stats.lognorm(0.5, 0, np.e)),
    ("exponential", {"rate": 2}, stats.expon(0, 0.5)),
    ("exponential", {"scale": 2}, stats.expon(0, 2)),
    ("exponential", {"rate": 2, "upper": 1}, stats.truncexpon(2, 0, 0.5)),
    ("gamma", {"shape": 0.7, "rate": 2}, stats.gamma(0.7, 0, 0.5)),
    ("gamma", {"shape": 30, "scale": 2}, stats.gamma(30, 0, 2)),
    ("inverse_gamma", {"shape": 3, "scale": 2}, stats.invgamma(3, 0, 2)),
    ("chi_squared", {"df": 5}, stats.chi2(5)),
    ("weibull", {"shape": 1.5, "scale": 3}, stats.weibull_min(1.5, 0, 3)),
    ("piecewise_hazard", {"times": [1, 3, 6], "hazards": [0.5, 0.1, 0.3], "log_ratio": 0.4}, JoinedHazards(a=0)()),
    ("pareto", {"minimum": 2, "shape": 3}, stats.pareto(3, 0, 2)),
    ("uniform", {"lower": -1, "upper": 3}, stats.uniform(-1, 4)),
    ("beta", {"alpha": 1, "beta": 0.8}, stats.beta(1, 0.8)),
    ("beta", {"alpha": 20, "beta": 50}, stats.beta(20, 50)),
    ("von_mises", {"loc": 0.5, "concentration": 4}, stats.vonmises(4, 0.5)),
    ("bernoulli", {"p": 0.3}, stats.bernoulli(0.3)),
    ("bernoulli", {"logit": 0.3}, stats.bernoulli(special.expit(0.3))),
    ("binomial", {"n": 20, "p": 0.3}, stats.binom(20, 0.3)),
    ("binomial", {"n": 20, "logit": 0.3}, stats.binom(20, special.expit(0.3))),
    ("beta_binomial", {"n": 20, "alpha": 2, "beta": 15}, stats.betabinom(20, 2, 15)),
    ("poisson", {"rate": 4}, stats.poisson(4)),
    ("poisson", {"log_rate": 4}, stats.poisson(np.exp(4))),
    ("poisson", {"rate": 4, "lower": 1.5, "upper": 6}, zero_mass(0, POISSON[:7] * (np.arange(7) > 1))),
    ("negative_binomial", {"mean": 4, "dispersion": 3}, stats.nbinom(3, 3 / 7)),
    ("negative_binomial", {"log_mean": 2, "dispersion": 0.5}, stats.nbinom(0.5, 0.5 / (0.5 + np.exp(2)))),
    ("geometric", {"p": 0.3}, stats.geom(0.3, -1)),
    ("discrete_uniform", {"lower": -2, "upper": 6}, stats.randint(-2, 7)),
    ("categorical", {"probs": [0.2, 0.5, 0.3]}, finite([0.2, 0.5, 0.3])),
    ("categorical", {"logits": [0.2, -1, 2]}, finite(special.softmax([0.2, -1, 2]))),
    (
        "ordered_logistic",
        {"eta": 0.5, "cutpoints": [-1, 0.7, 2]},
        finite(np.diff(stats.logistic(0.5).cdf([-np.inf, -1, 0.7, 2, np.inf]))),
    ),
    ("mixture", {"weights": [0.3, 0.7], "dist": "normal([-1, 2], [0.7, 1])"}, TwoNormals()()),
    ("zero_inflated", {"p_zero": 0.3, "dist": "poisson(4)"}, zero_mass(0.3, POISSON)),
    ("hurdle", {"p_zero": 0.3, "dist": "poisson(4)"}, zero_mass(0.3, POISSON * (np.arange(60) > 0))),
]
MULTIVARIATE = [
    ("multivariate_normal", {"mean": MEAN, "cov": COV}, stats.multivariate_normal(MEAN, COV)),
    ("multivariate_normal", {"mean": MEAN, "cholesky": np.linalg.cholesky(COV)}, stats.multivariate_normal(MEAN, COV)),
    ("multivariate_normal", {"mean": MEAN, "precision": np.linalg.inv(COV)}, stats.multivariate_normal(MEAN, COV)),
    ("multivariate_normal", {"mean": MEAN, "sd": [1, 2, 3]}, stats.multivariate_normal(MEAN, [1, 4, 9])),
    ("multivariate_student_t", {"df": 9, "loc": MEAN, "scale": COV}, stats.multivariate_t(MEAN, COV, 9)),
    ("dirichlet", {"alpha": [0.5, 1, 3]}, stats.dirichlet([0.5, 1, 3])),
    ("multinomial", {"n": 10, "probs": [0.2, 0.5, 0.3]}, stats.multinomial(10, [0.2, 0.5, 0.3])),
]
TESTED_ALONE = {"flat", "lkj_cholesky", "banana", "funnel"}


def cases(table):
    ids = ["-".join([name, *arguments]) for name, arguments, _ in table]
    return pytest.mark.parametrize(("name", "arguments", "truth"), table, ids=ids)


def literal(value):
    return value if isinstance(value, str) else json.dumps(np.asarray(value).tolist())


def call(name, arguments):
    return f"{name}({', '.join(f'{key}={literal(value)}' for key, value in arguments.items())})"


def with_parameters(name, arguments, is_discrete):
    """The call with each real argument as a parameter, written so that it stays in its domain when nudged."""
    texts, values = {}, {}
    for key, value in arguments.items():
        domain = DISTRIBUTIONS[name].domains.get(key)
        if isinstance(value, str) or (domain.whole if domain else is_discrete):
            texts[key] = value
            continue
        values[key] = np.asarray(value, float)
        texts[key] = {
            "simplex": f"{key} / sum({key})",
            "positive_definite": f"({key} + transpose({key})) / 2",
            "cholesky": f"{key} * (arange(3)[:, None] >= arange(3))",
        }.get(domain and domain.structure, key)
    return call(name, texts), values


def test_every_distribution_and_form_is_covered():
    covered = {(name, key) for name, arguments, _ in UNIVARIATE + MULTIVARIATE for key in arguments}
    listed = {(name, key) for name, entry in DISTRIBUTIONS.items() for key in entry.domains if name not in TESTED_ALONE}
    assert listed <= covered


@cases(UNIVARIATE)
def test_density_tails_and_gradients(name, arguments, truth):
    is_discrete = hasattr(truth, "pmf")
    points = truth.ppf(np.linspace(0.002, 0.998, 11) ** 1.1)
    text, values = with_parameters(name, arguments, is_discrete)
    x = literal(points) if is_discrete else "x"
    result = expression(f"[logpdf({text}, {x}), logcdf({text}, {x}), exp(logsf({text}, {x}))]", **values, x=points)
    density = truth.logpmf(points) if is_discrete else truth.logpdf(points)
    expected = [density, truth.logcdf(points), truth.sf(points)]
    np.testing.assert_allclose(result.value, expected, rtol=1e-9, atol=1e-11)
    result.assert_gradient()
    text = call(name, arguments)
    by_numpy = folded(f"[logpdf({text}, x), logcdf({text}, x), exp(logsf({text}, x))]", {"x": points.tolist()})
    np.testing.assert_allclose(by_numpy, expected, rtol=1e-9, atol=1e-11)


@cases(UNIVARIATE[::4] + [each for each in UNIVARIATE if each[0] == "piecewise_hazard"])
def test_quantiles(name, arguments, truth):
    shares = [0.011, 0.52, 0.93]
    result = folded(f"quantile({call(name, arguments)}, {[*shares, 1.5]})")
    np.testing.assert_allclose(result, [*truth.ppf(shares), np.nan], rtol=1e-7, atol=1e-300)


@cases(UNIVARIATE)
def test_beyond_the_support(name, arguments, truth):
    text = call(name, arguments)
    tails = folded(f"[logcdf({text}, [-inf, inf]), logsf({text}, [-inf, inf])]")
    np.testing.assert_allclose(tails, [[-np.inf, 0], [0, -np.inf]], atol=1e-15)
    outside = [truth.support()[0] - 0.5, *([2.5] if hasattr(truth, "pmf") else [])]
    if np.isfinite(outside[0]):
        assert (folded(f"logpdf({text}, {literal(outside)})") == -np.inf).all()


@cases(UNIVARIATE)
def test_draws_follow_the_distribution_function(name, arguments, truth):
    count = 4000
    key = next(iter(arguments))
    many = f"{literal(arguments[key])} + zeros({count}{', 1' * np.ndim(arguments[key])})"
    sample = draws(f"random({call(name, {**arguments, key: many})})")
    if hasattr(truth, "pmf"):
        spread = np.random.default_rng(1).uniform(truth.cdf(sample - 1), truth.cdf(sample))
    else:
        spread = truth.cdf(sample)
    assert stats.kstest(spread, "uniform").pvalue > 1e-4


@cases(MULTIVARIATE)
def test_multivariate_density_and_gradient(name, arguments, truth):
    points = truth.rvs(size=5, random_state=0)
    text, values = with_parameters(name, arguments, False)
    x = {"multinomial": literal(points), "dirichlet": "x / sum(x, axis=1)[:, None]"}.get(name, "x")
    result = expression(f"logpdf({text}, {x})", **values, x=points)
    expected = [(truth.logpmf if name == "multinomial" else truth.logpdf)(point) for point in points]
    np.testing.assert_allclose(result.value, expected, rtol=1e-10)
    result.assert_gradient()
    np.testing.assert_allclose(folded(f"logpdf({call(name, arguments)}, {literal(points)})"), expected, rtol=1e-10)


@cases(MULTIVARIATE)
def test_multivariate_draws(name, arguments, truth):
    key = next(iter(arguments))
    many = f"{literal(arguments[key])} + zeros(4000{', 1' * np.ndim(arguments[key])})"
    ours, theirs = draws(f"random({call(name, {**arguments, key: many})})"), truth.rvs(size=4000, random_state=1)
    for direction in [*np.eye(3), [1, 1, 0], [0, 1, -2]]:
        assert stats.ks_2samp(ours @ direction, theirs @ direction).pvalue > 1e-4


def test_lkj_correlations_are_beta_distributed():
    factors = draws("random(lkj_cholesky(4, 1.5 + zeros(4000)))")
    correlations = factors @ factors.mT
    np.testing.assert_allclose(np.diagonal(correlations, axis1=1, axis2=2), 1)
    for i, j in [(1, 0), (3, 0), (3, 2)]:
        assert stats.kstest(correlations[:, i, j], stats.beta(2.5, 2.5, -1, 2).cdf).pvalue > 1e-4


def test_lkj_density_of_one_correlation():
    result = expression("logpdf(lkj_cholesky(2, eta), [[1, 0], [r, sqrt(1 - r^2)]])", eta=2.5, r=0.4)
    assert result.value == pytest.approx(stats.beta(2.5, 2.5, -1, 2).logpdf(0.4))
    result.assert_gradient()


@pytest.mark.parametrize(
    ("text", "x", "rest"),
    [
        ("banana({}, 0.03)", [4.0, 1.0], lambda first: stats.norm(0.03 * (first**2 - 9), 1)),
        ("funnel(3, {})", [-1.0, 0.3, 0.9], lambda first: stats.norm(0, np.exp(first / 2))),
    ],
)
def test_test_targets(text, x, rest):
    result = expression(f"logpdf({text.format('s')}, x)", s=3, x=x)
    assert result.value == pytest.approx(stats.norm(0, 3).logpdf(x[0]) + rest(x[0]).logpdf(x[1:]).sum())
    result.assert_gradient()
    sample = draws(f"random({text.format('3 + zeros(4000)')})")
    assert stats.kstest(rest(sample[:, 0]).cdf(sample[:, 1]), "uniform").pvalue > 1e-4


def test_a_hurdle_over_a_continuous_distribution():
    result = expression("logpdf(hurdle(p, gamma(0.5, r)), [0, 3.5])", p=0.3, r=2)
    np.testing.assert_allclose(result.value, [np.log(0.3), np.log(0.7) + stats.gamma(0.5, 0, 0.5).logpdf(3.5)])
    result.assert_gradient()
    np.testing.assert_allclose(
        np.exp(folded("logcdf(hurdle(0.3, exponential(1)), [-1, 0, 1])")), [0, 0.3, 1 - 0.7 / np.e]
    )


def test_a_parameter_outside_its_domain_gives_no_density():
    assert np.isnan(expression("logpdf(poisson(rate), 0)", rate=-1).value)
    assert np.isnan(expression("random(gamma(shape, 1))", shape=-1).value)
