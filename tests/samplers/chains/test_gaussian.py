import numpy as np
import pytest

from drawbridge.samplers.chains.gaussian import Gaussian, from_covariance, from_curvature, from_scores

COSTLY_STEP = 10**9


def covariance(size, seed=1):
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=(size, size)) * np.logspace(-3, 3, size)[:, None]
    return factor @ factor.T


def test_curvature_and_covariance_give_the_same_gaussian():
    true = covariance(6)
    for gaussian in (from_covariance(np.zeros(6), true), from_curvature(np.zeros(6), np.linalg.inv(true))):
        np.testing.assert_allclose(gaussian.covariance(), true, rtol=1e-6)
        np.testing.assert_allclose(gaussian.deviations() ** 2, true.diagonal(), rtol=1e-6)
        assert gaussian.log_volume == pytest.approx(np.linalg.slogdet(true)[1] / 2)


def test_a_saddle_has_no_gaussian():
    assert from_curvature(np.zeros(2), np.array([[1.0, 2.0], [2.0, 1.0]])) is None


def test_scores_recover_a_gaussian_from_draws_that_have_not_mixed():
    true = covariance(6)
    positions = np.random.default_rng(2).normal(size=(100_000, 6)) * np.sqrt(true.diagonal()) * np.arange(1, 7)
    fitted = from_scores(Gaussian(np.zeros(6), np.ones(6)), positions, -positions @ np.linalg.inv(true), COSTLY_STEP)
    whitened = np.linalg.eigvals(np.linalg.solve(fitted.covariance(), true))
    np.testing.assert_allclose(whitened, 1, atol=0.02)


def test_scores_find_a_long_direction_among_more_coordinates_than_draws():
    size, rng = 600, np.random.default_rng(3)
    direction = np.full(size, size**-0.5)
    noise = rng.normal(size=(100, size))
    along = np.outer(noise @ direction, direction)
    fitted = from_scores(Gaussian(np.zeros(size), np.ones(size)), noise + 29 * along, 29 / 30 * along - noise, 10**5)
    assert fitted.rank < 20
    assert abs(fitted.directions[0] @ direction) > 0.95
    assert fitted.stretches[0] > 5


def test_directions_are_kept_only_where_they_save_more_than_they_cost():
    directions = np.linalg.qr(np.random.default_rng(4).normal(size=(200, 200)))[0]
    stretches = np.concatenate(([30.0], np.exp(np.linspace(-0.3, 0.3, 199))))
    gaussian = Gaussian(np.zeros(200), np.ones(200), directions, stretches)
    assert gaussian.pruned(step_cost=5000).stretches.tolist() == [30.0]
    assert gaussian.pruned(step_cost=COSTLY_STEP).rank > 100


def test_noise_in_a_few_draws_of_many_coordinates_is_not_taken_for_correlation():
    positions = np.random.default_rng(0).logistic(size=(200, 1500))
    assert from_scores(Gaussian(np.zeros(1500), np.ones(1500)), positions, -np.tanh(positions / 2), 10**7).rank == 0


def test_one_tight_constraint_does_not_shrink_every_scale():
    noise, across = np.random.default_rng(0).normal(size=(200, 500)), np.full(500, 500**-0.5)
    along = np.outer(noise @ across, across)
    positions, gradients = noise - along + along / 1000, along - noise - 1000 * along
    fitted = from_scores(Gaussian(np.zeros(500), np.ones(500)), positions, gradients, 10**4)
    np.testing.assert_allclose(fitted.scale, 1, rtol=0.1)
    assert fitted.stretches.min() < 0.01
