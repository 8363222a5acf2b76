"""The workloads' data, the same for every engine. Indices count from 0.

A function named after a posteriordb data set reshapes it. Given none, it simulates one of the same size.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.integrate import solve_ivp
from scipy.signal import lfilter
from scipy.special import expit

Data = dict[str, Any]


def eight_schools(rng: Generator, public: Data | None = None) -> Data:
    sigma = rng.uniform(9, 18, 8)
    return public or {"J": 8, "sigma": sigma, "y": rng.normal(8, sigma)}


def kidiq(rng: Generator, public: Data | None = None) -> Data:
    x = rng.normal(100, 15, 434)
    x, y = (public["mom_iq"], public["kid_score"]) if public else (x, rng.normal(26 + 0.6 * x, 18))
    return {"N": len(y), "x": x, "y": y}


def diamonds(rng: Generator, public: Data | None = None) -> Data:
    x = rng.normal(size=(5000, 1)) + rng.normal(size=(5000, 24)) * np.geomspace(0.02, 1, 24)
    x, y = (public["X"][:, 1:], public["Y"]) if public else (x, rng.normal(8 + x.mean(axis=1), 0.12))
    return {"N": len(y), "K": 24, "X": x - x.mean(axis=0), "y": y}


def radon_mn(rng: Generator, public: Data | None = None) -> Data:
    if public:
        group, y = public["county_idx"] - 1, public["log_radon"]
        x = np.column_stack([public["floor_measure"], public["log_uppm"]])
    else:
        group = np.sort(rng.choice(85, 919, p=rng.dirichlet(np.ones(85))))
        x = np.column_stack([rng.random(919) < 0.17, rng.normal(0, 0.4, 85)[group]])
        y = rng.normal(rng.normal(1.5, 0.15, 85)[group] + x @ [-0.7, 0.7], 0.73)
    return {"N": len(y), "J": 85, "K": 2, "group": group, "X": x, "y": y}


def garch(rng: Generator, public: Data | None = None) -> Data:
    y, variance = [], 0.25
    for shock in rng.normal(size=200):
        y.append(5 + shock * variance**0.5)
        variance = 1.5 + 0.55 * (y[-1] - 5) ** 2 + 0.3 * variance
    return public or {"T": 200, "y": np.array(y), "sigma1": 0.5}


def hmm_example(rng: Generator, public: Data | None = None) -> Data:
    state = np.cumsum(rng.random(100) < 0.15) % 2
    return public or {"N": 100, "K": 2, "y": rng.normal(3 + 6 * state, 1)}


def lynx_hare(rng: Generator) -> Data:
    """Simulated at the posterior mean for the Hudson's Bay Company's pelts, which posteriordb has, and as long."""
    years = np.arange(21.0)

    def slope(year: float, z: Any) -> list[float]:
        return [(0.55 - 0.028 * z[1]) * z[0], (0.024 * z[0] - 0.8) * z[1]]

    pelts = rng.lognormal(np.log(solve_ivp(slope, (0, 20), [34, 5.9], t_eval=years, rtol=1e-9).y.T), 0.25)
    return {"N": 20, "ts": years[1:], "y_init": pelts[0], "y": pelts[1:]}


def _predictors(rng: Generator, rows: int, columns: int) -> tuple[Data, Any]:
    x = rng.normal(size=(rows, columns))
    return {"N": rows, "K": columns, "X": x}, x @ rng.normal(0, columns**-0.5, columns)


def _grouped(rng: Generator, rows: int, groups: int) -> tuple[Data, Any]:
    data, linear = _predictors(rng, rows, 3)
    group = rng.integers(groups, size=rows)
    return {**data, "J": groups, "group": group}, linear / 2 + rng.normal(0, 0.4, groups)[group]


def logistic(rng: Generator, rows: int = 10_000) -> Data:
    data, linear = _predictors(rng, rows, 25)
    return {**data, "y": rng.binomial(1, expit(linear))}


def poisson_multilevel(rng: Generator, rows: int = 500, groups: int = 50) -> Data:
    data, linear = _grouped(rng, rows, groups)
    return {**data, "y": rng.poisson(np.exp(linear))}


def logistic_multilevel(rng: Generator) -> Data:
    data, linear = _grouped(rng, 1000, 40)
    return {**data, "y": rng.binomial(1, expit(2 * linear))}


def robust(rng: Generator, rows: int = 500) -> Data:
    data, linear = _predictors(rng, rows, 5)
    return {**data, "y": 1 + linear + 0.5 * rng.standard_t(4, rows)}


def mixture(rng: Generator, rows: int = 500) -> Data:
    return {"N": rows, "y": rng.normal(np.where(rng.random(rows) < 0.6, -2, 2), 1)}


def item_response(rng: Generator) -> Data:
    person, item = np.divmod(np.arange(1000), 10)
    logit = rng.lognormal(0, 0.3, 10)[item] * (rng.normal(size=100)[person] - rng.normal(size=10)[item])
    return {"N": 1000, "J": 100, "K": 10, "person": person, "item": item, "y": rng.binomial(1, expit(logit))}


def survival(rng: Generator) -> Data:
    data, linear = _predictors(rng, 500, 3)
    event, follow_up = np.exp(1 + linear / 2) * rng.weibull(1.5, 500), rng.exponential(8, 500)
    return {**data, "y": np.minimum(event, follow_up), "censored": (event > follow_up).astype(int)}


def ordinal(rng: Generator) -> Data:
    data, linear = _predictors(rng, 500, 4)
    return {**data, "y": np.digitize(rng.logistic(linear), [-1.5, -0.5, 0.5, 1.5])}


def growth_curve(rng: Generator) -> Data:
    x = rng.uniform(0, 10, 200)
    return {"N": 200, "x": x, "y": rng.normal(5 * expit(1.2 * (x - 4)), 0.4)}


def volatility(rng: Generator) -> Data:
    return {"T": 500, "y": rng.normal(0, np.exp((lfilter([0.3], [1, -0.9], rng.normal(size=500)) - 1) / 2))}


def gaussian_process(rng: Generator) -> Data:
    x = np.sort(rng.uniform(-10, 10, 200))
    return {"N": 200, "x": x, "y": rng.normal(np.sin(x) + np.cos(x / 3), 0.4)}


def pumps(rng: Generator) -> Data:
    hours = np.geomspace(1, 125, 10)
    return {"N": 10, "hours": hours, "y": rng.poisson(rng.gamma(0.7, 1, 10) * hours)}


def rats(rng: Generator) -> Data:
    rat, x = np.arange(150) // 5, np.tile([-14.0, -7, 0, 7, 14], 30)
    y = rng.normal(rng.normal(240, 14, 30)[rat] + rng.normal(6, 0.5, 30)[rat] * x, 6)
    return {"N": 150, "J": 30, "rat": rat, "x": x, "y": y}
