"""One entry per workload. Each peer's version of the model has the same name, under `peers/`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import cleandoc
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.data import Data

CHAINS = 4
PEERS = {
    "main": ("stanli", "numpyro", "nutpie"),
    "further": ("stanli", "numpyro", "nutpie"),
    "structured": ("stanli",),
    "gibbs": ("jags",),
}
"""The groups of workloads, and whom each is run against."""


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    parameters: str
    """Whose ESS is measured, and whose posterior must agree."""
    make_data: Callable[..., Data]
    model: str
    public: bool = False
    """Whether `make_data` reshapes the posteriordb data set that it is named after."""
    method: str = "auto"
    chains: int = CHAINS
    draws: int = 1000

    def load(self, folder: Path) -> tuple[Data, bool]:
        """The data, and whether it is simulated in place of a public file that is absent."""
        rng = np.random.default_rng(0)
        if self.public and (path := folder / f"{self.make_data.__name__}.json").exists():
            columns = json.loads(path.read_text())
            arrays = {name: np.array(value) if isinstance(value, list) else value for name, value in columns.items()}
            return self.make_data(rng, arrays), False
        return self.make_data(rng), self.public

    def job(self, columns: Data, seed: int, **sampler: Any) -> dict[str, Any]:
        listed = {name: np.asarray(values).tolist() for name, values in columns.items()}
        return {
            "target": {"family": "custom", "model": cleandoc(self.model), "data": listed},
            "sampler": {"method": self.method, "chains": self.chains, "draws": self.draws, **sampler},
            "seed": seed,
        }


_GROUP_EFFECTS = "mu ~ normal(0, 5); tau ~ half_normal(1); z[J] ~ normal(0, 1); b[K] ~ normal(0, 2); a = mu + tau * z"

# fmt: off
WORKLOADS = {workload.name: workload for workload in [
    Workload("eight_schools", "main", "mu tau z", data.eight_schools, """
        mu ~ normal(0, 5); tau ~ half_cauchy(5); z[J] ~ normal(0, 1)
        y ~ normal(mu + tau * z, sigma)""", public=True),
    Workload("kidiq", "main", "b sigma", data.kidiq, """
        b[2] ~ flat(); sigma ~ half_cauchy(2.5)
        y ~ normal(b[0] + b[1] * x, sigma)""", public=True),
    Workload("diamonds", "main", "a b sigma", data.diamonds, """
        a ~ student_t(3, 8, 10); b[K] ~ normal(0, 1); sigma ~ half_student_t(3, 10)
        y ~ normal(a + X @ b, sigma)""", public=True),
    Workload("radon", "main", "mu tau z b sigma", data.radon_mn, f"""
        {_GROUP_EFFECTS}; sigma ~ half_normal(1)
        y ~ normal(a[group] + X @ b, sigma)""", public=True),
    Workload("logistic", "main", "b", data.logistic, """
        b[K] ~ normal(0, 2)
        y ~ bernoulli(logit=X @ b)"""),
    Workload("normal_100", "main", "x", lambda rng: {"K": 100}, """
        x[K] ~ normal(0, 1)"""),

    Workload("poisson_multilevel", "further", "mu tau z b", data.poisson_multilevel, f"""
        {_GROUP_EFFECTS}
        y ~ poisson(log_rate=a[group] + X @ b)"""),
    Workload("logistic_multilevel", "further", "mu tau z b", data.logistic_multilevel, f"""
        {_GROUP_EFFECTS}
        y ~ bernoulli(logit=a[group] + X @ b)"""),
    Workload("robust", "further", "a b sigma nu", data.robust, """
        a ~ normal(0, 5); b[K] ~ normal(0, 2); sigma ~ half_normal(2); nu ~ gamma(2, 0.1)
        y ~ student_t(nu, a + X @ b, sigma)"""),
    Workload("mixture", "further", "mu sigma p", data.mixture, """
        mu[2] ~ normal(0, 2, ordered=true); sigma[2] ~ half_normal(2); p ~ beta(5, 5)
        y ~ mixture([p, 1 - p], normal(mu, sigma))"""),
    Workload("item_response", "further", "ability difficulty slope", data.item_response, """
        ability[J] ~ normal(0, 1); difficulty[K] ~ normal(0, 2); slope[K] ~ lognormal(0, 0.5)
        y ~ bernoulli(logit=slope[item] * (ability[person] - difficulty[item]))"""),
    Workload("survival", "further", "a b shape", data.survival, """
        a ~ normal(0, 5); b[K] ~ normal(0, 2); shape ~ lognormal(0, 1)
        y ~ weibull(shape, exp(a + X @ b), right_censored=censored)"""),
    Workload("ordinal", "further", "b cuts", data.ordinal, """
        b[K] ~ normal(0, 2); cuts[4] ~ normal(0, 3, ordered=true)
        y ~ ordered_logistic(X @ b, cuts)"""),
    Workload("growth_curve", "further", "top rate middle sigma", data.growth_curve, """
        top ~ lognormal(1, 1); rate ~ lognormal(0, 1); middle ~ normal(5, 3); sigma ~ half_normal(1)
        y ~ normal(top * inv_logit(rate * (x - middle)), sigma)"""),

    Workload("garch", "structured", "mu alpha0 alpha1 beta1", data.garch, """
        mu ~ flat(); alpha0 ~ flat(lower=0); alpha1 ~ flat(lower=0, upper=1); beta1 ~ flat(lower=0, upper=1 - alpha1)
        v[0] = sigma1^2
        v[t] = alpha0 + alpha1 * (y[t - 1] - mu)^2 + beta1 * v[t - 1] for t in range(1, T)
        y ~ normal(mu, sqrt(v))""", public=True),
    Workload("hidden_markov", "structured", "P mu", data.hmm_example, """
        P[K, K] ~ dirichlet(ones(K)); mu ~ normal([3, 10], 1, lower=0, ordered=true)
        target += hmm_marginal([0.5, 0.5], P, logpdf(normal(mu, 1), y[:, None]))""", public=True),
    Workload("volatility", "structured", "mu phi sigma z", data.volatility, """
        mu ~ normal(0, 5); phi ~ uniform(-1, 1); sigma ~ half_normal(1); z[T] ~ normal(0, 1)
        h[0] = sigma * z[0] / sqrt(1 - phi^2)
        h[t] = phi * h[t - 1] + sigma * z[t] for t in range(1, T)
        y ~ normal(0, exp((mu + h) / 2))"""),
    Workload("gaussian_process", "structured", "rho alpha sigma", data.gaussian_process, """
        rho ~ gamma(4, 2); alpha ~ half_normal(2); sigma ~ half_normal(1)
        C = alpha^2 * exp(-0.5 * ((x[:, None] - x) / rho)^2) + sigma^2 * eye(N)
        y ~ multivariate_normal(zeros(N), C)""", chains=2, draws=200),
    Workload("lotka_volterra", "structured", "theta z_init sigma", data.lynx_hare, """
        theta[4] ~ normal([1, 0.05, 1, 0.05], [0.5, 0.05, 0.5, 0.05], lower=0)
        z_init[2] ~ lognormal(log(10), 1); sigma[2] ~ lognormal(-1, 1)
        z = ode([(theta[0] - theta[1] * z[1]) * z[0], (theta[3] * z[0] - theta[2]) * z[1]],
                start=z_init, tolerance=1e-5) for t in ts
        y_init ~ lognormal(log(z_init), sigma); y ~ lognormal(log(z), sigma)"""),

    Workload("pumps", "gibbs", "alpha beta theta", data.pumps, """
        alpha ~ exponential(1); beta ~ gamma(0.1, 1); theta[N] ~ gamma(alpha, beta)
        y ~ poisson(theta * hours)""", method="gibbs", draws=5000),
    Workload("rats", "gibbs", "a b mu_a mu_b tau_a tau_b tau", data.rats, """
        mu_a ~ normal(0, 1000); tau_a ~ gamma(0.001, 0.001); a[J] ~ normal(mu_a, precision=tau_a)
        mu_b ~ normal(0, 1000); tau_b ~ gamma(0.001, 0.001); b[J] ~ normal(mu_b, precision=tau_b)
        tau ~ gamma(0.001, 0.001)
        y ~ normal(a[rat] + b[rat] * x, precision=tau)""", method="gibbs", draws=5000),
    Workload("latent_classes", "gibbs", "mu tau p", partial(data.mixture, rows=200), """
        mu ~ normal([-2, 2], 0.5); tau ~ gamma(2, 2); p[2] ~ dirichlet(ones(2)); z[N] ~ categorical(p)
        y ~ normal(mu[z], precision=tau)""", method="gibbs", draws=5000),
]}
# fmt: on
