"""Short ways to run a job, and to hold its draws to a known answer."""

import numpy as np
import pytest

import drawbridge

STANDARD_ERRORS = 4.5


def custom(model, **data):
    return {"family": "custom", "model": model, "data": {key: np.asarray(each).tolist() for key, each in data.items()}}


def family(name, **params):
    return {"family": name, "params": params}


def mixture(weights, means, sds):
    return family("gaussian_mixture", weights=weights, means=means, sds=sds)


def run(target, seed=1, timeout=None, monitor=None, **sampler):
    job = {"target": target, "sampler": sampler, "seed": seed}
    return drawbridge.sample(job | ({"timeout": timeout} if timeout else {}), monitor)


def row(fit, name):
    return next(each for each in fit.result.summary if each.name == name)


def codes(fit):
    return {warning.code for warning in fit.result.warnings}


def updates(fit):
    return {each.variable: each.update for each in fit.result.updates}


def assert_right(fit, name, mean, sd=None):
    """Converged, with the mean within Monte Carlo error and the standard deviation within a tenth."""
    found = row(fit, name)
    assert fit.result.converged, fit.result.warnings
    assert abs(found.mean - mean) <= STANDARD_ERRORS * found.mcse_mean
    if sd is not None:
        assert found.sd == pytest.approx(sd, rel=0.1, abs=0)


def moments(grid, log_density):
    """The mean and standard deviation, by quadrature."""
    weights = np.exp(log_density - log_density.max())
    mean = np.average(grid, weights=weights)
    return mean, np.sqrt(np.average((grid - mean) ** 2, weights=weights))


def mixture_moments(weights, means, sds):
    mean = np.dot(weights, means)
    return mean, np.sqrt(np.dot(weights, np.square(sds) + np.square(np.subtract(means, mean))))
