"""Where chains begin: at any scale, from any rule, and with a plain error where they cannot."""

import numpy as np
import pytest

from drawbridge.samplers.errors import SamplingFailed
from tests.samplers.jobs import assert_right, custom, family, run

NOISE = np.random.default_rng(0).normal(size=20)
STAND_STILL = {"method": "random_walk", "step_size": 1e-12, "warmup": 0, "draws": 1}


@pytest.mark.parametrize("method", ["auto", "random_walk", "gibbs", "tempering"])
@pytest.mark.parametrize(("location", "scale"), [(1e-19, 1e-20), (1e10, 1e9), (1e9, 1e-3)])
def test_any_scale_works_without_help(method, location, scale):
    fit = run(custom("m ~ flat(); s ~ flat(lower=0); y ~ normal(m, s)", y=location + scale * NOISE), method=method)
    assert_right(fit, "m", location + scale * NOISE.mean(), scale * NOISE.std() / 4)


def test_very_different_scales_work_together():
    fit = run(custom("x ~ normal([1e-20, 1, 1e9], [1e-21, 1, 1e8])"), method="nuts")
    assert_right(fit, "x[0]", 1e-20, 1e-21)
    assert_right(fit, "x[2]", 1e9, 1e8)


def test_chains_start_in_the_bulk_and_apart():
    starts = run(family("normal", mean=500, sd=2), **STAND_STILL).samples["x"].ravel()
    assert np.abs(starts - 500).max() < 10
    assert np.diff(np.sort(starts)).min() > 1e-6


def test_no_chain_starts_down_the_neck_of_a_funnel():
    assert run(family("funnel", dim=10, sd=3), **STAND_STILL).samples["x"][..., 0].min() > -12


def test_given_values_are_the_start():
    init = [{"x": value} for value in (0.1, 1, 10, 100)]
    starts = run(family("gamma", shape=2, rate=1), init=init, **STAND_STILL).samples["x"]
    np.testing.assert_allclose(starts.ravel(), [0.1, 1, 10, 100])


def test_a_random_start_does_not_climb():
    fit = run(custom("m ~ normal(0, 1); y ~ normal(m, 1)", y=1000), init="random", **STAND_STILL)
    assert np.abs(fit.samples["m"]).max() <= 2


def test_a_count_far_above_its_prior_is_found():
    assert_right(run(custom("n ~ poisson(10); y ~ binomial(n, 0.5)", y=500)), "n", 505, 5**0.5)


def test_many_separate_demands_on_discrete_values_are_met():
    seen = np.arange(200) % 2
    fit = run(custom("z[200] ~ bernoulli(0.2); y ~ bernoulli(0.5 * z)", y=seen))
    assert_right(fit, "z[0]", 0.1 / 0.9)
    assert fit.samples["z"][..., seen == 1].all()


def test_with_no_finite_start_the_error_names_the_statement_and_row():
    with pytest.raises(SamplingFailed, match=r"statement 2 .*y ~ uniform.*row 1"):
        run(custom("a ~ uniform(0, 1); y ~ uniform(0, 1 + a^2)", y=[0.5, 3]))


def test_a_given_start_outside_the_support_is_an_error():
    with pytest.raises(SamplingFailed, match=r"sampler\.init"):
        run(custom("x ~ normal(0, 1); target += log(x)"), init={"x": -1})
