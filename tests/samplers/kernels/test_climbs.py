import numpy as np
import pytest

from drawbridge.samplers.compiler.elementwise import where
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.search.modes import Peaks
from tests.samplers.kernels.targets import TwoModes, compiled_density, walker_on


def modes_of(log_density, size, radius=2.0):
    survey = Peaks(walker_on(compiled_density(log_density, size), size))
    with np.errstate(all="ignore"):
        survey.climb(np.random.default_rng(1).uniform(-radius, radius, (32, size)), evaluations=50_000)
        return survey.modes()


@pytest.mark.parametrize(
    ("mean", "sd"),
    [
        ([0.0], [1e-20]),
        ([1e9], [1e-3]),
        ([-3e9], [1e9]),
        ([0.0, 5e9, 1e4], [1e-20, 1e9, 1e-4]),
        (np.zeros(40), np.logspace(-20, 9, 40)),
    ],
)
def test_a_peak_and_its_widths_are_found_at_any_scale(mean, sd):
    mean, sd = np.array(mean), np.array(sd)
    (mode,) = modes_of(lambda x: -0.5 * reduce_sum(((x - mean) / sd) * ((x - mean) / sd)), len(sd))
    gaussian = mode.approximation.gaussian
    assert np.abs((gaussian.centre - mean) / sd).max() < 0.3
    np.testing.assert_allclose(gaussian.deviations(), sd, rtol=0.05)
    assert mode.is_nearly_gaussian


def test_rosenbrocks_valley_has_one_peak():
    (mode,) = modes_of(lambda x: -100 * (x[1] - x[0] * x[0]) * (x[1] - x[0] * x[0]) - (1 - x[0]) * (1 - x[0]), 2)
    np.testing.assert_allclose(mode.approximation.gaussian.centre, 1, atol=0.1)
    assert not mode.is_nearly_gaussian


def test_a_peak_at_the_edge_of_a_cliff_is_one_peak():
    (mode,) = modes_of(lambda x: where(x[0] > -1, -3 * x[0], -np.inf), 1)
    assert mode.approximation.gaussian.centre[0] == pytest.approx(-1, abs=0.05)


def test_modes_are_weighed_by_mass_and_not_by_height():
    wide, narrow = sorted(modes_of(TwoModes.log_density, 2, radius=3), key=lambda mode: -mode.log_mass)
    np.testing.assert_allclose(wide.approximation.gaussian.centre, 2, atol=0.05)
    assert np.exp(narrow.log_mass - wide.log_mass) == pytest.approx(3 / 7, rel=0.05)
