"""The three ways to tune a random walk."""

import numpy as np
import pytest

from tests.samplers.jobs import assert_right, codes, family, run

NORMAL = family("normal", mean=0, sd=1)


@pytest.mark.parametrize("step", [0.5, 2.4, 10])
def test_a_fixed_step_is_accepted_at_the_known_rate(step):
    fit = run(NORMAL, method="random_walk", step_size=step, draws=20_000)
    assert fit.result.acceptance_rate == pytest.approx(2 / np.pi * np.arctan(2 / step), abs=0.01)
    assert (np.diff(fit.samples["x"]) == 0).mean() == pytest.approx(1 - fit.result.acceptance_rate, abs=1e-3)


@pytest.mark.parametrize("step", [0.01, 1000])
def test_the_acceptance_band_is_reached_from_either_side(step):
    fit = run(NORMAL, method="random_walk", step_size=step, adapt="acceptance_band", draws=10_000)
    assert all(0.17 < rate < 0.53 for rate in fit.result.acceptance_rate_per_chain)
    assert fit.result.warmup % 500 == 0
    assert_right(fit, "x", 0, 1)


def test_the_covariance_of_a_narrow_ridge_is_learnt():
    target = family("multivariate_student_t", df=8, loc=[0, 0], scale=[[1e4, 99.99], [99.99, 1]])
    fit = run(target, method="random_walk", init="random")
    assert_right(fit, "x[0]", 0, 100 * (8 / 6) ** 0.5)
    assert fit.result.draws <= 8000


def test_a_step_that_is_never_accepted_is_named():
    fit = run(NORMAL, method="random_walk", step_size=1e12, draws=1000)
    assert not fit.result.converged
    assert {"stuck_chain", "low_acceptance"} <= codes(fit)
