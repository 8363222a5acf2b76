"""The workloads in PyMC, for nutpie. Each function takes the data as keyword arguments, inside a model."""

from typing import Any

import numpy as np
import pymc as pm


def _ordered_normals(name: str, sd: float, size: int) -> Any:
    ordered = pm.distributions.transforms.ordered
    return pm.Normal(name, 0, sd, shape=size, transform=ordered, initval=np.linspace(-1, 1, size))


def _bernoulli(y: Any, logit: Any) -> None:
    """Nearly twice as fast as `pm.Bernoulli`."""
    pm.Potential("y", y * logit - pm.math.log1pexp(logit))


def _multilevel(J: int, K: int, group: Any, X: Any, **_: Any) -> Any:
    a = pm.Normal("mu", 0, 5) + pm.HalfNormal("tau", 1) * pm.Normal("z", shape=J)
    return a[group] + X @ pm.Normal("b", 0, 2, shape=K)


def eight_schools(J: int, y: Any, sigma: Any) -> None:
    pm.Normal("y", pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=J), sigma, observed=y)


def kidiq(N: int, x: Any, y: Any) -> None:
    b = pm.Flat("b", shape=2)
    pm.Normal("y", b[0] + b[1] * x, pm.HalfCauchy("sigma", 2.5), observed=y)


def diamonds(N: int, K: int, X: Any, y: Any) -> None:
    mean = pm.StudentT("a", nu=3, mu=8, sigma=10) + X @ pm.Normal("b", shape=K)
    pm.Normal("y", mean, pm.HalfStudentT("sigma", nu=3, sigma=10), observed=y)


def radon(y: Any, **data: Any) -> None:
    pm.Normal("y", _multilevel(**data), pm.HalfNormal("sigma", 1), observed=y)


def logistic(N: int, K: int, X: Any, y: Any) -> None:
    _bernoulli(y, X @ pm.Normal("b", 0, 2, shape=K))


def normal_100(K: int) -> None:
    pm.Normal("x", shape=K)


def poisson_multilevel(y: Any, **data: Any) -> None:
    log_rate = _multilevel(**data)
    pm.Potential("y", y * log_rate - pm.math.exp(log_rate))


def logistic_multilevel(y: Any, **data: Any) -> None:
    _bernoulli(y, _multilevel(**data))


def robust(N: int, K: int, X: Any, y: Any) -> None:
    mean = pm.Normal("a", 0, 5) + X @ pm.Normal("b", 0, 2, shape=K)
    pm.StudentT("y", nu=pm.Gamma("nu", 2, 0.1), mu=mean, sigma=pm.HalfNormal("sigma", 2), observed=y)


def mixture(N: int, y: Any) -> None:
    mu, sigma, p = _ordered_normals("mu", 2, 2), pm.HalfNormal("sigma", 2, shape=2), pm.Beta("p", 5, 5)
    first, second = (-0.5 * ((y - mu[k]) / sigma[k]) ** 2 - pm.math.log(sigma[k]) for k in range(2))
    pm.Potential("y", pm.math.logaddexp(pm.math.log(p) + first, pm.math.log(1 - p) + second))


def item_response(N: int, J: int, K: int, person: Any, item: Any, y: Any) -> None:
    gap = pm.Normal("ability", shape=J)[person] - pm.Normal("difficulty", 0, 2, shape=K)[item]
    _bernoulli(y, pm.LogNormal("slope", 0, 0.5, shape=K)[item] * gap)


def survival(N: int, K: int, X: Any, y: Any, censored: Any) -> None:
    shape = pm.LogNormal("shape", 0, 1)
    log_hazard = shape * (np.log(y) - pm.Normal("a", 0, 5) - X @ pm.Normal("b", 0, 2, shape=K))
    pm.Potential("y", (1 - censored) * (pm.math.log(shape) + log_hazard) - pm.math.exp(log_hazard))


def ordinal(N: int, K: int, X: Any, y: Any) -> None:
    linear = X @ pm.Normal("b", 0, 2, shape=K)
    pm.OrderedLogistic("y", linear, _ordered_normals("cuts", 3, 4), compute_p=False, observed=y)


def growth_curve(N: int, x: Any, y: Any) -> None:
    mean = pm.LogNormal("top", 1, 1) * pm.math.sigmoid(pm.LogNormal("rate", 0, 1) * (x - pm.Normal("middle", 5, 3)))
    pm.Normal("y", mean, pm.HalfNormal("sigma", 1), observed=y)
