"""Differential equations, whose data come from SciPy's integrator."""

import numpy as np
from scipy.integrate import solve_ivp

from tests.coverage.regime import Simulated, regime
from tests.fits import plain


def _fit(model, data, truths):
    return Simulated({"target": {"family": "custom", "model": model, "data": plain(data)}}, truths)


def _solved(slope, start, times):
    return solve_ivp(slope, (0, times[-1]), start, t_eval=times, rtol=1e-9, atol=1e-12).y


@regime
def an_epidemic_seen_until_its_peak(rng):
    contact, recovery, days = rng.uniform(0.7, 1), rng.uniform(0.2, 0.3), np.arange(1.0, 16)
    ill = _solved(lambda t, z: [-contact * z[0] * z[1], (contact * z[0] - recovery) * z[1]], [0.999, 0.001], days)[1]
    model = """contact ~ lognormal(0, 1); recovery ~ lognormal(-1, 1)
        z = ode([-contact * z[0] * z[1], (contact * z[0] - recovery) * z[1]], start=[0.999, 0.001]) for t in days
        ill ~ poisson(2000 * z[:, 1])"""
    return _fit(model, {"days": days, "ill": rng.poisson(2000 * ill)}, {"contact": contact, "recovery": recovery})


@regime
def a_drug_whose_clearance_saturates(rng):
    most, half, hours = rng.uniform(1, 2), rng.uniform(2, 5), np.array([0.5, 1, 2, 3, 4, 6, 8, 10, 12, 16])
    level = _solved(lambda t, z: -most * z / (half + z), [10], hours)[0] * rng.lognormal(0, 0.1, 10)
    model = """most ~ lognormal(0, 1); half ~ lognormal(1, 1); noise ~ half_normal(0.5)
        z = ode(-most * z / (half + z), start=10) for t in hours
        level ~ lognormal(log(z), noise)"""
    return _fit(model, {"hours": hours, "level": level}, {"most": most, "half": half, "noise": 0.1})
