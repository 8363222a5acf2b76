"""The workloads in NumPyro. Each function takes the data as keyword arguments."""

from typing import Any

import jax
import jax.numpy as jnp
from numpyro import distributions as dist
from numpyro import factor, sample


def _normals(name: str, sd: float, size: int) -> Any:
    return sample(name, dist.Normal(0, sd).expand([size]))


def _ordered_normals(name: str, sd: float, size: int) -> Any:
    values = sample(name, dist.ImproperUniform(dist.constraints.ordered_vector, (), (size,)))
    factor(f"{name}_prior", dist.Normal(0, sd).log_prob(values))
    return values


def _narrow_linear(X: Any) -> Any:
    """X @ b, column by column: with few columns, XLA's fused loop beats its matrix product."""
    return sum(column * b for column, b in zip(X.T, _normals("b", 2, X.shape[1]), strict=True))


def _multilevel(J: int, group: Any, X: Any, **_: Any) -> Any:
    a = sample("mu", dist.Normal(0, 5)) + sample("tau", dist.HalfNormal(1)) * _normals("z", 1, J)
    return a[group] + _narrow_linear(X)


def eight_schools(J: int, y: Any, sigma: Any) -> None:
    theta = sample("mu", dist.Normal(0, 5)) + sample("tau", dist.HalfCauchy(5)) * _normals("z", 1, J)
    sample("y", dist.Normal(theta, sigma), obs=y)


def kidiq(N: int, x: Any, y: Any) -> None:
    b = sample("b", dist.ImproperUniform(dist.constraints.real, (), (2,)))
    sample("y", dist.Normal(b[0] + b[1] * x, sample("sigma", dist.HalfCauchy(2.5))), obs=y)


def diamonds(N: int, K: int, X: Any, y: Any) -> None:
    sigma = sample("sigma", dist.FoldedDistribution(dist.StudentT(3, 0, 10)))
    sample("y", dist.Normal(sample("a", dist.StudentT(3, 8, 10)) + X @ _normals("b", 1, K), sigma), obs=y)


def radon(y: Any, **data: Any) -> None:
    sample("y", dist.Normal(_multilevel(**data), sample("sigma", dist.HalfNormal(1))), obs=y)


def logistic(N: int, K: int, X: Any, y: Any) -> None:
    sample("y", dist.BernoulliLogits(X @ _normals("b", 2, K)), obs=y)


def normal_100(K: int) -> None:
    _normals("x", 1, K)


def poisson_multilevel(y: Any, **data: Any) -> None:
    log_rate = _multilevel(**data)
    factor("y", y * log_rate - jnp.exp(log_rate))


def logistic_multilevel(y: Any, **data: Any) -> None:
    sample("y", dist.BernoulliLogits(_multilevel(**data)), obs=y)


def robust(N: int, K: int, X: Any, y: Any) -> None:
    mean = sample("a", dist.Normal(0, 5)) + _narrow_linear(X)
    sample("y", dist.StudentT(sample("nu", dist.Gamma(2, 0.1)), mean, sample("sigma", dist.HalfNormal(2))), obs=y)


def mixture(N: int, y: Any) -> None:
    mu, sigma = _ordered_normals("mu", 2, 2), sample("sigma", dist.HalfNormal(2).expand([2]))
    p = sample("p", dist.Beta(5, 5))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(y) for k in range(2))
    factor("y", jnp.logaddexp(jnp.log(p) + first, jnp.log1p(-p) + second))


def item_response(N: int, J: int, K: int, person: Any, item: Any, y: Any) -> None:
    gap = _normals("ability", 1, J)[person] - _normals("difficulty", 2, K)[item]
    sample("y", dist.BernoulliLogits(sample("slope", dist.LogNormal(0, 0.5).expand([K]))[item] * gap), obs=y)


def survival(N: int, K: int, X: Any, y: Any, censored: Any) -> None:
    shape = sample("shape", dist.LogNormal(0, 1))
    log_hazard = shape * (jnp.log(y) - sample("a", dist.Normal(0, 5)) - _narrow_linear(X))
    factor("y", (1 - censored) * (jnp.log(shape) + log_hazard) - jnp.exp(log_hazard))


def ordinal(N: int, K: int, X: Any, y: Any) -> None:
    sample("y", dist.OrderedLogistic(_narrow_linear(X), _ordered_normals("cuts", 3, 4)), obs=y)


def growth_curve(N: int, x: Any, y: Any) -> None:
    top, rate = sample("top", dist.LogNormal(1, 1)), sample("rate", dist.LogNormal(0, 1))
    mean = top * jax.nn.sigmoid(rate * (x - sample("middle", dist.Normal(5, 3))))
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfNormal(1))), obs=y)
