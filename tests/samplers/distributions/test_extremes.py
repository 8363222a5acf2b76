"""Far tails and extreme arguments, against mpmath."""

import mpmath as mp
import numpy as np
import pytest

from tests.graphs import expression, folded


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(60):
        yield


def beta_below(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


def gamma_below(a, x):
    return mp.gammainc(a, 0, x, regularized=True)


def gamma_above(a, x):
    return mp.gammainc(a, x, mp.inf, regularized=True)


def falling_integral(density, start, direction, length):
    """Of a density that falls away from `start` within about `length`."""
    edges = [length * mp.mpf(2) ** k for k in range(-3, 9)]
    return density(start) * mp.quad(lambda d: density(start + direction * d) / density(start), [0, *edges])


def skew(shape):
    return lambda x: 2 * mp.npdf(x) * mp.ncdf(shape * x)


def von_mises(kappa):
    return lambda x: mp.exp(kappa * mp.cos(x)) / (2 * mp.pi * mp.besseli(0, kappa))


def beta_binomial(n, a, b, k):
    return mp.binomial(n, k) * mp.beta(k + a, n - k + b) / mp.beta(a, b)


def negative_binomial(mean, size, k):
    return mp.binomial(k + size - 1, k) * (size / (size + mean)) ** size * (mean / (size + mean)) ** k


# In each, `a` is a parameter with the given value, and the function gives the probability or the density.
FAR = [
    ("logsf(normal(a, 1), 40)", 0, lambda a: mp.ncdf(a - 40)),
    ("logcdf(normal(0, a), -4e5)", 2, lambda a: mp.ncdf(-4e5 / a)),
    ("logpdf(normal(a, 1, lower=40), 40.1)", 0, lambda a: mp.npdf(40.1 - a) / mp.ncdf(a - 40)),
    (
        "logpdf(normal(a, 1, lower=-41, upper=-40), -40.5)",
        0,
        lambda a: mp.npdf(40.5 + a) / (mp.ncdf(-40 - a) - mp.ncdf(-41 - a)),
    ),
    ("logsf(student_t(a, 0, 1), 1e100)", 5, lambda a: beta_below(a / 2, 0.5, a / (a + mp.mpf(1e100) ** 2)) / 2),
    ("logcdf(student_t(a, 0, 1), -60)", 3000, lambda a: beta_below(a / 2, 0.5, a / (a + 3600)) / 2),
    ("logpdf(student_t(a, 0, 1), 2)", 1e16, lambda a: (1 + 4 / a) ** (-(a + 1) / 2) / mp.sqrt(a) / mp.beta(a / 2, 0.5)),
    ("logcdf(cauchy(a, 1), -1e30)", 0, lambda a: mp.atan(1 / (1e30 + a)) / mp.pi),
    ("logsf(laplace(0, a), 2000)", 2, lambda a: mp.exp(-2000 / a) / 2),
    ("logcdf(logistic(a, 1), -800)", 1, lambda a: 1 / (1 + mp.exp(800 + a))),
    ("logsf(gumbel(a, 1), 800)", 1, lambda a: -mp.expm1(-mp.exp(a - 800))),
    ("logcdf(skew_normal(0, 1, a), -12)", 3, lambda a: falling_integral(skew(a), -12, -1, 0.01)),
    ("logsf(skew_normal(0, 1, a), 40)", 3, lambda a: falling_integral(skew(a), 40, 1, 0.03)),
    ("logsf(skew_normal(0, 1, a), 40)", -0.01, lambda a: falling_integral(skew(a), 40, 1, 0.03)),
    ("logcdf(half_normal(a), 1e-30)", 2, lambda a: mp.erf(1e-30 / a / mp.sqrt(2))),
    ("logsf(half_normal(a), 80)", 2, lambda a: 2 * mp.ncdf(-80 / a)),
    ("logsf(half_cauchy(a), 1e30)", 2, lambda a: 2 * mp.atan(a / 1e30) / mp.pi),
    ("logcdf(half_student_t(a, 1), 1e-20)", 4, lambda a: beta_below(0.5, a / 2, 1e-40 / (a + 1e-40))),
    ("logsf(lognormal(a, 1), exp(40))", 0, lambda a: mp.ncdf(a - 40)),
    ("logcdf(exponential(a), 1e-30)", 2, lambda a: -mp.expm1(-a * 1e-30)),
    ("logsf(gamma(a, 1), 2000)", 3.5, lambda a: gamma_above(a, 2000)),
    ("logsf(gamma(a, 1), 14000)", 1e4, lambda a: gamma_above(a, 14000)),
    ("logcdf(gamma(a, 1), 6000)", 1e4, lambda a: gamma_below(a, 6000)),
    ("logcdf(gamma(3, a), 1e-120)", 2, lambda a: gamma_below(3, a * 1e-120)),
    ("logcdf(inverse_gamma(3, a), 0.001)", 2, lambda a: gamma_above(3, a / 0.001)),
    ("logsf(chi_squared(a), 3000)", 5, lambda a: gamma_above(a / 2, 1500)),
    ("logcdf(weibull(a, 1), 1e-200)", 3, lambda a: -mp.expm1(-(mp.mpf(1e-200) ** a))),
    ("logsf(pareto(1, a), 1e200)", 3, lambda a: mp.mpf(1e200) ** -a),
    ("logcdf(uniform(0, a), 1e-300)", 3, lambda a: 1e-300 / a),
    ("logcdf(beta(a, 3), 1e-9)", 60, lambda a: beta_below(a, 3, 1e-9)),
    ("logsf(beta(2000, a), 0.8)", 3000, lambda a: beta_below(a, 2000, 1 - mp.mpf(0.8))),
    ("logsf(von_mises(0, a), 2)", 900, lambda a: falling_integral(von_mises(a), 2, 1, 0.001)),
    ("logpdf(bernoulli(logit=a), 0)", 800, lambda a: 1 / (1 + mp.exp(a))),
    ("logpdf(bernoulli(inv_logit(a)), 0)", 800, lambda a: 1 / (1 + mp.exp(a))),
    ("logpdf(bernoulli(1 - inv_logit(a)), 1)", 800, lambda a: 1 / (1 + mp.exp(a))),
    ("logpdf(bernoulli(normal_cdf(a)), 0)", 40, lambda a: mp.ncdf(-a)),
    ("logpdf(binomial(5, inv_logit(a)), 2)", -800, lambda a: 10 * mp.exp(2 * a) / (1 + mp.exp(a)) ** 5),
    ("logsf(binomial(1000, a), 900)", 0.1, lambda a: beta_below(901, 100, a)),
    ("logsf(beta_binomial(400, a, 900), 398)", 2, lambda a: sum(beta_binomial(400, a, 900, k) for k in (399, 400))),
    ("logpdf(beta_binomial(9, a, 3e16), 2)", 1e16, lambda a: beta_binomial(9, a, mp.mpf(3e16), 2)),
    ("logsf(poisson(a), 400)", 2, lambda a: gamma_below(401, a)),
    ("logcdf(poisson(a), 3)", 2000, lambda a: gamma_above(4, a)),
    ("logpdf(poisson(log_rate=a), 2)", -800, lambda a: mp.exp(2 * a - mp.exp(a)) / 2),
    ("logpdf(negative_binomial(2, a), 3)", 1e16, lambda a: negative_binomial(2, a, 3)),
    ("logpdf(negative_binomial(a, 1e16), 3)", 2, lambda a: negative_binomial(a, mp.mpf(1e16), 3)),
    (
        "logcdf(negative_binomial(a, 1e16), 3)",
        2,
        lambda a: sum(negative_binomial(a, mp.mpf(1e16), k) for k in range(4)),
    ),
    ("logpdf(negative_binomial(log_mean=a, dispersion=2), 3)", 800, lambda a: negative_binomial(mp.exp(a), 2, 3)),
    ("logsf(negative_binomial(2, a), 3000)", 3, lambda a: beta_below(3001, a, 2 / (2 + a))),
    ("logsf(geometric(a), 5000)", 0.3, lambda a: (1 - a) ** 5001),
    ("logpdf(categorical(logits=[0, a]), 0)", 800, lambda a: 1 / (1 + mp.exp(a))),
    ("logpdf(ordered_logistic(a, [800, 801]), 1)", 0, lambda a: 1 / (1 + mp.exp(800 - a)) - 1 / (1 + mp.exp(801 - a))),
    ("logpdf(mixture([0.5, 0.5], normal([a, 1], 1)), 45)", 0.9, lambda a: (mp.npdf(45 - a) + mp.npdf(44)) / 2),
    ("logpdf(zero_inflated(0, poisson(a)), 0)", 900, lambda a: mp.exp(-a)),
    ("logpdf(hurdle(0.5, poisson(a)), 1)", 1e-20, lambda a: a / mp.expm1(a) / 2),
]


@pytest.mark.parametrize(("text", "at", "truth"), FAR, ids=[case[0] for case in FAR])
def test_value_and_slope(text, at, truth):
    at = mp.mpf(at)
    step = mp.mpf(10) ** -12 * (abs(at) or 1)
    value, slope = mp.log(truth(at)), (mp.log(truth(at + step)) - mp.log(truth(at - step))) / (2 * step)
    result = expression(text, a=float(at))
    assert result.value == pytest.approx(float(value), rel=1e-10)
    assert result.gradient[0] == pytest.approx(float(slope), rel=1e-6, abs=1e-12 / float(abs(at) or 1))
    assert folded(text, {"a": float(at)}) == pytest.approx(float(value), rel=1e-10)


def test_long_arrays_agree_at_a_huge_dispersion():
    counts = np.arange(37)
    result = expression("logpdf(negative_binomial(2, size), k)", {"k": counts.tolist()}, size=np.logspace(-3, 16, 37))
    expected = [
        float(mp.log(negative_binomial(2, mp.mpf(size), int(k)))) for size, k in zip(result.point, counts, strict=True)
    ]
    np.testing.assert_allclose(result.value, expected, rtol=1e-12)
    result.assert_gradient()


@pytest.mark.parametrize("length", [1, 13])
@pytest.mark.parametrize(
    ("text", "value", "slopes"),
    [
        ("(c * zero)^h", 0, [0, 0]),
        ("sqrt(c * zero) + h", 0.5, [0, 1]),
        ("(c - 2 + zero)^0 + h", 1.5, [0, 1]),
        ("(c - 2 + zero)^(2 * h)", 0, [1, 0]),
        ("h / (1 + (c / zero)^h)", 0, [0, 0]),
        ("c * exp(h * log(zero))", 0, [0, 0]),
        ("where(zero > 0, log(zero - c), c * h)", 1, [0.5, 2]),
        ("where(c + zero > 0, c * h, sqrt(-c) * h)", 1, [0.5, 2]),
        ("logaddexp(c * log(zero), h * log(zero)) > 0", 0, [0, 0]),
    ],
)
def test_zeros_and_unused_branches_leave_the_gradient_finite(text, value, slopes, length):
    result = expression(f"mean({text})", {"zero": [0] * length}, c=2, h=0.5)
    assert result.value == pytest.approx(value)
    np.testing.assert_allclose(result.gradient, slopes)
