"""Writes the example jobs beside this file, each on data simulated from known values: python examples/simulate.py"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.integrate import solve_ivp


class Example(NamedTuple):
    label: str
    model: list[str]
    data: dict[str, Any]
    truth: dict[str, Any]
    """The values that the data was simulated from."""
    keep: list[str] | None = None


def garch(rng: np.random.Generator) -> Example:
    mu, omega, alpha, beta = 0.05, 0.1, 0.15, 0.75
    returns, variance = np.empty(1000), omega / (1 - alpha - beta)
    for t in range(len(returns)):
        returns[t] = rng.normal(mu, np.sqrt(variance))
        variance = omega + alpha * (returns[t] - mu) ** 2 + beta * variance
    return Example(
        "GARCH(1, 1) on 1,000 daily returns, with tomorrow's volatility",
        [
            "mu ~ normal(0, 1)",
            "omega ~ half_normal(1)",
            "alpha ~ uniform(0, 1)",
            "beta ~ uniform(0, 1 - alpha)",
            "v[0] = sd(returns)^2",
            "v[t] = omega + alpha * (returns[t - 1] - mu)^2 + beta * v[t - 1] for t in range(1, len(returns))",
            "returns ~ normal(mu, sqrt(v))",
            "tomorrow = sqrt(omega + alpha * (returns[-1] - mu)^2 + beta * v[-1])",
        ],
        {"returns": returns},
        {"mu": mu, "omega": omega, "alpha": alpha, "beta": beta, "tomorrow": np.sqrt(variance)},
    )


def stochastic_volatility(rng: np.random.Generator) -> Example:
    level, persistence, shock = -0.5, 0.95, 0.25
    h = np.full(2500, rng.normal(0, shock / np.sqrt(1 - persistence**2)))
    for t in range(1, len(h)):
        h[t] = rng.normal(persistence * h[t - 1], shock)
    return Example(
        "Stochastic volatility on 2,500 daily returns",
        [
            "level ~ normal(0, 5)",
            "persistence ~ uniform(-1, 1)",
            "shock ~ half_normal(1)",
            "z[len(returns)] ~ normal(0, 1)",
            "h[0] = shock * z[0] / sqrt(1 - persistence^2)",
            "h[t] = persistence * h[t - 1] + shock * z[t] for t in range(1, len(returns))",
            "returns ~ normal(0, exp((level + h) / 2))",
            "today = exp((level + h[-1]) / 2)",
        ],
        {"returns": rng.normal(0, np.exp((level + h) / 2))},
        {"level": level, "persistence": persistence, "shock": shock, "today": np.exp((level + h[-1]) / 2)},
        keep=["level", "persistence", "shock", "today"],
    )


def marketing_mix(rng: np.random.Generator) -> Example:
    base, season, noise = 10.0, 1.0, 0.3
    decay, half_point, ceiling = np.array([0.7, 0.4, 0.2]), np.array([3.0, 1.5, 1.0]), np.array([6.0, 4.0, 3.0])
    spend = np.round(rng.gamma(2, 1, (156, 3)) * (rng.random((156, 3)) < 0.5), 2)
    stock = spend.copy()
    for t in range(1, len(spend)):
        stock[t] += decay * stock[t - 1]
    week = np.arange(len(spend))
    mean = base + season * np.sin(2 * np.pi * week / 52) + (stock / (stock + half_point)) @ ceiling
    return Example(
        "Marketing mix: three channels with carry-over and saturation, over 156 weeks",
        [
            "base ~ normal(10, 5)",
            "season ~ normal(0, 2)",
            "decay[3] ~ beta(2, 2)",
            "half_point[3] ~ lognormal(0.5, 1)",
            "ceiling[3] ~ half_normal(10)",
            "noise ~ half_normal(1)",
            "stock[0] = spend[0]",
            "stock[t] = spend[t] + decay * stock[t - 1] for t in range(1, len(spend))",
            "effect = ceiling * stock / (stock + half_point)",
            "sales ~ normal(base + season * sin(2 * pi * week / 52) + sum(effect, axis=1), noise)",
            "return_on_spend = sum(effect, axis=0) / sum(spend, axis=0)",
        ],
        {"week": week, "spend": spend, "sales": rng.normal(mean, noise)},
        {"base": base, "season": season, "decay": decay, "half_point": half_point, "ceiling": ceiling, "noise": noise},
    )


def regime_switch(rng: np.random.Generator) -> Example:
    drift, volatility = np.array([0.1, -0.2]), np.array([0.6, 2.0])
    transition = np.array([[0.98, 0.02], [0.05, 0.95]])
    regime = np.zeros(1000, int)
    for t in range(1, len(regime)):
        regime[t] = rng.choice(2, p=transition[regime[t - 1]])
    return Example(
        "Calm and turbulent regimes in 1,000 daily returns, as a hidden Markov model",
        [
            "drift[2] ~ normal(0, 1)",
            "volatility[2] ~ half_normal(3, ordered=true)",
            "transition ~ dirichlet([[8, 1], [1, 8]])",
            "target += hmm_marginal([0.5, 0.5], transition, logpdf(normal(drift, volatility), returns[:, None]))",
            "days_of_turbulence = 1 / transition[1, 0]",
        ],
        {"returns": rng.normal(drift[regime], volatility[regime])},
        {"drift": drift, "volatility": volatility, "transition": transition},
    )


def gaussian_process(rng: np.random.Generator) -> Example:
    length, amplitude, noise = 1.0, 1.5, 0.3
    x = np.round(np.sort(rng.uniform(0, 20, 200)), 3)
    covariance = amplitude**2 * np.exp(-0.5 * ((x[:, None] - x) / length) ** 2) + noise**2 * np.eye(len(x))
    return Example(
        "Gaussian process regression on 200 points",
        [
            "length ~ inverse_gamma(5, 5)",
            "amplitude ~ half_normal(2)",
            "noise ~ half_normal(1)",
            "K = amplitude^2 * exp(-0.5 * (x[:, None] - x)^2 / length^2)",
            "y ~ multivariate_normal(0, K + noise^2 * eye(len(x)))",
        ],
        {"x": x, "y": np.linalg.cholesky(covariance) @ rng.normal(size=len(x))},
        {"length": length, "amplitude": amplitude, "noise": noise},
    )


def option_calibration(rng: np.random.Generator) -> Example:
    spot, rate, at_the_money, skew, smile, noise = 100.0, 0.03, 0.2, -0.15, 0.4, 0.05
    strike, years = (grid.ravel() for grid in np.meshgrid(np.arange(80.0, 121, 5), [0.25, 0.5, 1, 2]))
    moneyness = np.log(strike / spot) - rate * years
    spread = (at_the_money + skew * moneyness + smile * moneyness**2) * np.sqrt(years)
    d = spread / 2 - moneyness / spread
    price = spot * stats.norm.cdf(d) - strike * np.exp(-rate * years) * stats.norm.cdf(d - spread)
    return Example(
        "A Black-Scholes volatility smile, calibrated to 36 call prices",
        [
            "at_the_money ~ lognormal(-1.5, 0.5)",
            "skew ~ normal(0, 0.3)",
            "smile ~ half_normal(1)",
            "noise ~ half_normal(0.5)",
            "moneyness = log(strike / spot) - rate * years",
            "spread = (at_the_money + skew * moneyness + smile * moneyness^2) * sqrt(years)",
            "d = spread / 2 - moneyness / spread",
            "price ~ normal(spot * normal_cdf(d) - strike * exp(-rate * years) * normal_cdf(d - spread), noise)",
        ],
        {"spot": spot, "rate": rate, "strike": strike, "years": years, "price": rng.normal(price, noise)},
        {"at_the_money": at_the_money, "skew": skew, "smile": smile, "noise": noise},
        keep=["at_the_money", "skew", "smile", "noise"],
    )


def epidemic(rng: np.random.Generator) -> Example:
    people, r0, days_infectious, seeded, reported, cut = 100_000, 2.4, 5.0, 10.0, 0.4, 0.6
    day, lockdown = np.arange(91.0), 30

    def slope(t: float, z: np.ndarray) -> list[float]:
        infections = r0 / days_infectious * (1 - cut * (t > lockdown)) * (people - z[0]) * z[1] / people
        return [infections, infections - z[1] / days_infectious]

    ever_infected = solve_ivp(slope, (0, day[-1]), [seeded, seeded], t_eval=day, rtol=1e-9).y[0]
    expected = reported * np.diff(ever_infected)
    infections = "r0 / days * where(t > lockdown, 1 - cut, 1) * (1 - z[0] / people) * z[1]"
    return Example(
        "An SIR epidemic with a lockdown, from 90 days of reported cases",
        [
            "r0 ~ lognormal(log(2), 0.5)",
            "seeded ~ lognormal(log(10), 1)",
            "reported ~ beta(40, 60)",
            "cut ~ beta(2, 2)",
            "shape ~ lognormal(3, 1)",
            "# z[0] is how many were ever infected, and z[1] how many are infectious.",
            f"z = ode({infections} - [0, z[1] / days], start=[seeded, seeded]) for t in arange(len(cases) + 1)",
            "cases ~ negative_binomial(reported * (z[1:, 0] - z[:-1, 0]), shape)",
            "r_in_lockdown = r0 * (1 - cut)",
        ],
        {
            "people": people,
            "days": days_infectious,
            "lockdown": lockdown,
            "cases": rng.negative_binomial(30, 30 / (30 + expected)),
        },
        {"r0": r0, "seeded": seeded, "cut": cut, "r_in_lockdown": r0 * (1 - cut)},
    )


def pharmacokinetics(rng: np.random.Generator) -> Example:
    absorption, capacity, half_saturation, volume, noise = 1.2, 1.0, 3.0, 20.0, 0.1
    dose, hours = np.array([50.0, 150, 400]), np.array([0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 20, 24])

    def slope(t: float, level: np.ndarray) -> np.ndarray:
        return dose / volume * absorption * np.exp(-absorption * t) - capacity * level / (half_saturation + level)

    level = solve_ivp(slope, (0, hours[-1]), np.zeros(3), t_eval=hours, rtol=1e-9, atol=1e-12).y.T
    return Example(
        "An oral drug with saturating elimination, at three doses",
        [
            "absorption ~ lognormal(0, 1)",
            "capacity ~ lognormal(0, 1)",
            "half_saturation ~ lognormal(1, 1)",
            "volume ~ lognormal(3, 1)",
            "noise ~ half_normal(0.5)",
            "level = ode(dose / volume * absorption * exp(-absorption * t)"
            " - capacity * level / (half_saturation + level), start=0) for t in hours",
            "measured ~ lognormal(log(level), noise)",
        ],
        {"dose": dose, "hours": hours, "measured": rng.lognormal(np.log(level), noise)},
        {
            "absorption": absorption,
            "capacity": capacity,
            "half_saturation": half_saturation,
            "volume": volume,
            "noise": noise,
        },
        keep=["absorption", "capacity", "half_saturation", "volume", "noise"],
    )


EXAMPLES = {
    simulate.__name__: simulate(np.random.default_rng(1))
    for simulate in (
        garch,
        stochastic_volatility,
        marketing_mix,
        regime_switch,
        gaussian_process,
        option_calibration,
        epidemic,
        pharmacokinetics,
    )
}


def job_text(example: Example) -> str:
    """JSON with one line for each statement and each column."""
    target = {"family": "custom", "model": example.model, "data": {name: f"<{name}>" for name in example.data}}
    keep = {"keep": "<keep>"} if example.keep else {}
    text = json.dumps({"label": example.label, "seed": 1, **keep, "target": target}, indent=2)
    for name, values in example.data.items():
        text = text.replace(f'"<{name}>"', json.dumps(np.round(values, 3).tolist()))
    return text.replace('"<keep>"', json.dumps(example.keep)) + "\n"


if __name__ == "__main__":
    for name, example in EXAMPLES.items():
        Path(__file__).with_name(f"{name}.json").write_text(job_text(example))
