"""The inlined functions against mpmath, in units in the last place."""

import mpmath as mp
import numpy as np
import pytest

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.special import log_gamma, log_normal_cdf, normal_cdf
from tests.graphs import compiled

RNG = np.random.default_rng(0)
NEAR_ZERO = RNG.choice([-1, 1], 300) * 10 ** RNG.uniform(-20, 0, 300)
MODERATE = np.concatenate([NEAR_ZERO, RNG.uniform(-5, 5, 500), RNG.uniform(-700, 709.7, 501)])
POSITIVE = np.concatenate([1 + NEAR_ZERO, RNG.uniform(0.5, 2, 500), 10 ** RNG.uniform(-323, 308, 501)])
SPECIAL = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 5e-324, 1e308, -1e308, 709.9, -744.4, -746, 800, -800])


@pytest.mark.parametrize(
    ("function", "truth", "points", "ulps"),
    [
        (ew.exp, mp.exp, MODERATE, 1.5),
        (ew.log, mp.log, POSITIVE, 1.5),
        (ew.expm1, mp.expm1, MODERATE, 3),
        (ew.log1p, mp.log1p, np.concatenate([NEAR_ZERO, POSITIVE]), 3),
        (ew.tanh, mp.tanh, MODERATE, 4),
        (ew.softplus, lambda x: mp.log1p(mp.exp(x)), MODERATE, 4),
        (ew.inv_logit, lambda x: 1 / (1 + mp.exp(-x)), MODERATE, 4),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_accuracy(function, truth, points, ulps):
    values = compiled(function, points).value
    with mp.workdps(40):
        errors = [abs(got - truth(mp.mpf(x))) / np.spacing(abs(got)) for x, got in zip(points, values, strict=True)]
    assert max(errors) <= ulps


@pytest.mark.parametrize(
    "function",
    [ew.exp, ew.log, ew.expm1, ew.log1p, ew.tanh, ew.softplus, ew.inv_logit, ew.sqrt, normal_cdf, log_normal_cdf],
    ids=lambda f: f.name,
)
def test_infinities_and_nan_keep_their_meaning(function):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(compiled(function, SPECIAL).value, function.twin(SPECIAL), rtol=1e-14, atol=1e-320)


@pytest.mark.parametrize("function", [ew.power, ew.maximum, ew.minimum, ew.logaddexp], ids=lambda f: f.name)
def test_special_values_of_two_arguments(function):
    values = np.array([0, 1, -1, 2, -2, 0.5, 3, np.inf, -np.inf, np.nan])
    with np.errstate(all="ignore"):
        expected = function.twin(values[:, None], values)
    np.testing.assert_allclose(compiled(function, values[:, None], values).value, expected, rtol=1e-14)


def test_log_gamma():
    points = 10 ** np.linspace(-30, 30, 241)
    result = compiled(log_gamma, points)
    np.testing.assert_allclose(result.value, [float(mp.loggamma(x)) for x in points], rtol=1e-14, atol=2e-14)
    slopes = np.cos(np.arange(241)) * [float(mp.digamma(x)) for x in points]
    np.testing.assert_allclose(result.gradient, slopes, rtol=1e-13)


def test_the_normal_distribution_function_and_its_logarithm():
    points = np.concatenate([NEAR_ZERO[:20], np.linspace(-37, 37, 371), -np.logspace(2, 100, 30)])
    with mp.workdps(400):
        cdf = [mp.ncdf(x) if x > -1e9 else mp.npdf(x) / -x for x in points]
        logs = np.array([float(mp.log(each)) for each in cdf])
        slopes = np.array([float(mp.npdf(x) / each) for x, each in zip(points, cdf, strict=True)])
    # Rounding x^2 / 2 costs that many ulps of its exponential.
    tolerance = 2e-14 + 2e-16 * np.minimum(points**2, 1e3)
    result = compiled(log_normal_cdf, points)
    assert (np.abs(result.value - logs) <= tolerance * -logs).all()
    assert (np.abs(result.gradient / np.cos(np.arange(len(points))) - slopes) <= tolerance * slopes).all()
    cdf = np.array(cdf, float)
    assert (np.abs(compiled(normal_cdf, points).value - cdf) <= tolerance * cdf).all()
