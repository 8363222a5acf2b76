"""Models to calibrate on. Each is written twice: in the model language, and as a NumPy simulation of the same thing."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special, stats

X = np.linspace(-1, 2, 8)
LONG_X = np.linspace(-1, 1, 3000)
"""Enough rows for `auto` to use independent proposals. Only six of them bear on `rare`, which is therefore skewed."""
GROUP = np.array([0, 0, 0, 0, 1, 1, 2, 3])
RATER, ITEM = np.arange(480) % 120, np.random.default_rng(0).permutation(480) % 90
"""Enough crossed levels for `auto` to draw them in blocks, and two blocks of them."""
CROSSED = (
    "s ~ half_normal(1); t ~ half_normal(1); m ~ student_t(4, 0, 1); u[120] ~ normal(0, s); v[90] ~ normal(0, t); "
)
CONTINUOUS = ("auto", "nuts", "random_walk", "metropolis_hastings", "gibbs", "tempering")
DISCRETE = ("auto", "metropolis_hastings", "gibbs", "tempering")


@dataclass(frozen=True)
class Model:
    text: str
    draw_prior: Callable
    """From a generator to each parameter's value."""
    likelihood: Callable
    """From the parameters, which may have a leading axis of draws, to the SciPy distribution of `y`."""
    methods: tuple[str, ...]
    proposal: dict[str, str]
    data: dict = field(default_factory=dict)
    missing: tuple[int, ...] = ()
    """The rows of `y` that are sent as null."""


def column(value):
    return np.asarray(value)[..., None]


def draw_hierarchy(rng):
    mu, tau = rng.normal(0, 2), abs(rng.normal())
    return {"mu": mu, "tau": tau, "a": rng.normal(mu, tau, 4)}


def draw_crossed(rng):
    s, t = np.abs(rng.normal(size=2))
    return {"s": s, "t": t, "m": rng.standard_t(4), "u": rng.normal(0, s, 120), "v": rng.normal(0, t, 90)}


def draw_classes(rng):
    p = rng.beta(3, 3)
    return {"p": p, "m": rng.normal([-1, 1], 0.7), "z": rng.binomial(1, p, 6)}


MODELS = {
    "regression": Model(
        "a ~ normal(0, 2); b ~ normal(1, 1); t ~ gamma(3, 2); y ~ normal(a + b * x, precision=t)",
        lambda rng: {"a": rng.normal(0, 2), "b": rng.normal(1, 1), "t": rng.gamma(3, 1 / 2)},
        lambda a, b, t: stats.norm(column(a) + column(b) * X, column(t) ** -0.5),
        CONTINUOUS,
        {"t": "lognormal(log(t), 0.7)", "a": "student_t(4, a + 0.1, 0.6)"},
        {"x": X.tolist()},
    ),
    "logistic": Model(
        "a ~ student_t(5, 0, 1); b ~ exponential(1); y ~ binomial(4, logit=a + b * x)",
        lambda rng: {"a": rng.standard_t(5), "b": rng.exponential()},
        lambda a, b: stats.binom(4, special.expit(column(a) + column(b) * X)),
        CONTINUOUS,
        {"b": "exponential(0.7)"},
        {"x": X.tolist()},
    ),
    "many rows": Model(
        "a ~ normal(0, 1); b ~ normal(0, 1); rare ~ normal(0, 2); y ~ bernoulli(logit=a + b * x + rare * (x > 0.996))",
        lambda rng: {"a": rng.normal(), "b": rng.normal(), "rare": rng.normal(0, 2)},
        lambda a, b, rare: stats.bernoulli(
            special.expit(column(a) + column(b) * LONG_X + column(rare) * (LONG_X > 0.996))
        ),
        ("auto",),
        {},
        {"x": LONG_X.tolist()},
    ),
    "hierarchy": Model(
        "mu ~ normal(0, 2); tau ~ half_normal(1); a[4] ~ normal(mu, tau); y ~ normal(a[group], 1)",
        draw_hierarchy,
        lambda mu, tau, a: stats.norm(a[..., GROUP], 1),
        ("auto", "nuts", "gibbs", "tempering"),
        {},
        {"group": GROUP.tolist()},
    ),
    "crossed effects": Model(
        CROSSED + "noise ~ gamma(4, 4); y ~ normal(m + u[rater] + v[item], noise)",
        lambda rng: draw_crossed(rng) | {"noise": rng.gamma(4, 1 / 4)},
        lambda s, t, m, u, v, noise: stats.norm(column(m) + u[..., RATER] + v[..., ITEM], column(noise)),
        ("auto",),
        {},
        {"rater": RATER.tolist(), "item": ITEM.tolist()},
    ),
    "crossed binary": Model(
        CROSSED + "y ~ bernoulli(logit=m + u[rater] + v[item])",
        draw_crossed,
        lambda s, t, m, u, v: stats.bernoulli(special.expit(column(m) + u[..., RATER] + v[..., ITEM])),
        ("auto",),
        {},
        {"rater": RATER.tolist(), "item": ITEM.tolist()},
    ),
    "latent walk": Model(
        "q ~ half_normal(1); s ~ half_normal(1); z[8] ~ normal(0, 1); y ~ normal(q * cumsum(z), s)",
        lambda rng: {"q": abs(rng.normal()), "s": abs(rng.normal()), "z": rng.normal(size=8)},
        lambda q, s, z: stats.norm(column(q) * np.cumsum(z, axis=-1), column(s)),
        ("auto",),
        {},
    ),
    "long walk": Model(
        "q ~ half_normal(1); s ~ half_normal(0.4); z[200] ~ normal(0, 1); y ~ normal(q * cumsum(z), s)",
        lambda rng: {"q": abs(rng.normal()), "s": abs(rng.normal(0, 0.4)), "z": rng.normal(size=200)},
        lambda q, s, z: stats.norm(column(q) * np.cumsum(z, axis=-1), column(s)),
        ("auto",),
        {},
    ),
    "own scales": Model(
        "s[8] ~ lognormal(0, 1); z[8] ~ normal(0, 1); y ~ normal(z * s, 0.5)",
        lambda rng: {"s": rng.lognormal(size=8), "z": rng.normal(size=8)},
        lambda s, z: stats.norm(z * s, 0.5),
        ("auto",),
        {},
    ),
    "shares": Model(
        "p ~ dirichlet([2, 1, 3]); r ~ gamma(6, 0.5); y ~ poisson(r * p)",
        lambda rng: {"p": rng.dirichlet([2, 1, 3]), "r": rng.gamma(6, 2)},
        lambda p, r: stats.poisson(column(r) * p),
        CONTINUOUS,
        {"p": "dirichlet(1 + 8 * p)"},
    ),
    "mirror modes": Model(
        "m ~ normal(0.7, 2); y ~ normal(m^2, [0.3, 0.3])",
        lambda rng: {"m": rng.normal(0.7, 2)},
        lambda m: stats.norm(column(m) ** 2, [0.3, 0.3]),
        ("auto", "metropolis_hastings", "tempering"),
        {"m": "normal(0, 3)"},
    ),
    "change point": Model(
        "k ~ discrete_uniform(1, 7); a ~ gamma(2, 1); b ~ gamma(5, 1); y ~ poisson(where(arange(8) < k, a, b))",
        lambda rng: {"k": rng.integers(1, 8), "a": rng.gamma(2), "b": rng.gamma(5)},
        lambda k, a, b: stats.poisson(np.where(np.arange(8) < column(k), column(a), column(b))),
        DISCRETE,
        {"k": "discrete_uniform(1, 7)"},
        missing=(2,),
    ),
    "latent classes": Model(
        "p ~ beta(3, 3); m ~ normal([-1, 1], 0.7); z[6] ~ bernoulli(p); y ~ normal(m[z], 1)",
        draw_classes,
        lambda p, m, z: stats.norm(np.take_along_axis(m, z.astype(int), -1), 1),
        DISCRETE,
        {"p": "beta(2, 2)"},
    ),
    "unknown count": Model(
        "n ~ poisson(20); p ~ beta(6, 6); y ~ binomial(n, p * ones(3))",
        lambda rng: {"n": rng.poisson(20), "p": rng.beta(6, 6)},
        lambda n, p: stats.binom(column(n).astype(int), column(p) * np.ones(3)),
        DISCRETE,
        {"n": "poisson(n + 0.5)"},
    ),
}
