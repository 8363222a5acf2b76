import numpy as np
import pytest


def ridge_warning(diagnosis):
    return next((warning.message for warning in diagnosis.warnings if warning.code == "correlated_parameters"), None)


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_a_slow_correlated_pair_is_named(run, chains, scale):
    along = chains(0.995)
    diagnosis = run(a=along * scale, other=chains(0.995, (20, 4, 1000)), b=5 - along + 0.05 * chains())
    assert ridge_warning(diagnosis).startswith("a and b move together (correlation -0.99")


def test_correlation_that_costs_nothing_is_not_mentioned(run, chains):
    along = chains()
    assert ridge_warning(run(a=along, b=along + 0.01 * chains())) is None


def test_separate_modes_are_no_ridge(run, chains):
    modes = np.array([-30, -30, 30, 30])[:, None]
    assert ridge_warning(run(a=modes + chains(), b=modes + chains())) is None


def test_shares_of_a_whole_are_no_ridge(run, chains):
    share = 1 / (1 + np.exp(chains(0.995)))
    assert ridge_warning(run(p=np.array([share, 1 - share]))) is None
