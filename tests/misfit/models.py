"""Generated jobs whose model is true, or wrong in one gross way. Sizes, units, predictors and effects all vary."""

import numpy as np
from scipy import special

from tests.fits import plain


def job(family, data, **params):
    own = {"model": params["model"]} if family == "custom" else {"params": params}
    return {"target": {"family": family, "data": plain(data), **own}}


def rows(rng, least, most=5000):
    return int(np.exp(rng.uniform(np.log(least), np.log(most))))


def predictor(rng, n):
    """Standardised: even, bell-shaped, skewed or in a few steps, and sometimes in order."""
    x = [rng.random(n), rng.normal(size=n), rng.gamma(3, size=n), rng.permutation(n) % 6.0][rng.integers(4)]
    x = np.sort(x) if rng.random() < 0.3 else x
    return (x - x.mean()) / x.std()


def design(rng, n):
    """Columns in any units, the right side of a formula, a linear predictor, and the standardised `x`."""
    x, z, g = predictor(rng, n), rng.normal(size=n), rng.permutation(n) % 3
    data, right, eta = {"x": (x + rng.normal()) * 10 ** rng.uniform(-2, 3)}, "x", rng.normal(0, 0.4) * x
    if rng.random() < 0.5:
        data["z"], right, eta = z, f"{right} + z", eta + rng.normal(0, 0.3) * z
    if rng.random() < 0.4:
        data["g"], right, eta = np.array(list("abc"))[g], f"{right} + g", eta + rng.normal(0, 0.4, 3)[g]
    return data, right, eta, x


def regression(data, right, y, likelihood="normal"):
    return job("regression", data | {"y": y}, formula=f"y ~ {right}", likelihood=likelihood)


def outcome(rng, likelihood, eta):
    n, level = len(eta), np.exp(rng.uniform(0, 4))
    match likelihood:
        case "normal":
            return (eta + rng.normal(size=n)) * level
        case "student_t":
            return eta + rng.standard_t(4, n)
        case "lognormal":
            return level * np.exp(eta + rng.normal(0, 0.7, n))
        case "gamma":
            return rng.gamma(3, level * np.exp(eta))
        case "poisson":
            return rng.poisson(level * np.exp(eta))
        case "negative_binomial":
            return rng.poisson(rng.gamma(2, level * np.exp(eta) / 2))
        case "bernoulli":
            return (rng.random(n) < special.expit(eta + rng.uniform(-1, 1))).astype(int)
        case "ordinal":
            return np.digitize(eta + rng.logistic(size=n), [-1, 0, 1.2])


def sound_regression(rng):
    likelihood = rng.choice(
        ["normal", "student_t", "lognormal", "gamma", "poisson", "negative_binomial", "bernoulli", "ordinal"]
    ).item()
    data, right, eta, _ = design(rng, rows(rng, 20))
    return regression(data, right, outcome(rng, likelihood, eta), likelihood)


def sound_sorted(rng):
    """The table is sorted by its outcome, overall or within groups."""
    likelihood = rng.choice(["normal", "poisson", "bernoulli"]).item()
    data, right, eta, _ = design(rng, rows(rng, 40))
    y = outcome(rng, likelihood, eta)
    order = np.lexsort((y, data.get("g", y)))
    return regression({name: each[order] for name, each in data.items()}, right, y[order], likelihood)


def sound_multilevel(rng):
    likelihood, groups = rng.choice(["normal", "poisson", "bernoulli"]).item(), rng.integers(8, 60)
    group = np.sort(rng.integers(groups, size=groups * rng.integers(3, 12)))
    data, right, eta, _ = design(rng, len(group))
    y = outcome(rng, likelihood, eta + rng.normal(0, 0.7, groups)[group])
    return regression(data | {"site": group}, f"{right} + (1 | site)", y, likelihood)


def sound_custom(rng):
    """Zero inflation, hurdles, censoring, frequencies, categories, truncation, nulls, mixtures and series."""
    n = rows(rng, 30, 1500)
    x, kept = predictor(rng, n), rng.random(n) < 0.7
    eta, noise = 1 + 0.5 * x, rng.normal(size=n)
    values, counts = np.unique(rng.poisson(3, 20 * n), return_counts=True)
    series = np.array(list(np.frompyfunc(lambda last, step: 0.7 * last + step, 2, 1).accumulate(noise)))
    categories = np.argmax(np.stack([0 * x, eta, -x], 1) + rng.gumbel(size=(n, 3)), 1)
    likelihood, data = [
        ("y ~ zero_inflated(p, poisson(exp(a + b * x)))", {"y": kept * rng.poisson(np.exp(eta))}),
        ("y ~ hurdle(p, lognormal(a + b * x, s))", {"y": kept * np.exp(eta + noise)}),
        ("y ~ normal(a + b * x, s, right_censored=c)", {"y": np.minimum(eta + noise, 1.3), "c": eta + noise > 1.3}),
        ("y ~ normal(a + b * x, s, left_censored=c)", {"y": np.maximum(eta + noise, 0.5), "c": eta + noise < 0.5}),
        ("y ~ poisson(exp(a), frequency=f)", {"y": values, "f": counts}),
        ("y ~ categorical(logits=a * [0, 1, 0] + x[:, None] * [0, b, -s])", {"y": categories}),
        ("y ~ normal(a, s, lower=0)", {"y": (1 + noise)[noise > -1]}),
        ("y ~ normal(a + b * x, s)", {"y": np.where(np.arange(n) % 23 == 5, None, eta + noise)}),
        ("y ~ mixture([p, 1 - p], normal([0, 5 + a], s))", {"y": 5 * kept + noise}),
        ("y[1:] ~ normal(a + b * y[:-1], s)", {"y": series}),
        ("y ~ binomial(20, logit=a + b * x)", {"y": rng.binomial(20, special.expit(eta))}),
    ][rng.integers(11)]
    model = ["a ~ normal(0, 2)", "b ~ normal(0, 2)", "s ~ lognormal(0, 1)", "p ~ beta(2, 2)", likelihood]
    return job("custom", data | {"x": x}, model=model)


def sound_family(rng):
    n = rows(rng, 20, 1000)
    match rng.integers(3):
        case 0:
            times, ends = rng.weibull(rng.uniform(0.7, 2.5), n) * 100, rng.uniform(30, 300, n)
            order = np.argsort(np.minimum(times, ends)) if rng.random() < 0.5 else np.arange(n)
            return job("survival", {"time": np.minimum(times, ends)[order], "event": (times < ends)[order]})
        case 1:
            dose = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30, 100], rng.integers(2, 7))
            response = 100 / (1 + dose / rng.uniform(1, 8)) + rng.normal(0, rng.uniform(1, 8), len(dose))
            return job("dose_response", {"dose": dose, "response": response})
    se = rng.uniform(0.05, 0.4, rng.integers(4, 60))
    return job("meta_analysis", {"effect": rng.normal(0.3, np.hypot(se, rng.uniform(0, 0.3))), "se": se})


def overdispersion(rng):
    """A variance of 4 to 10 times the model's."""
    data, right, eta, _ = design(rng, rows(rng, 50))
    mean, ratio = np.exp(eta + rng.uniform(1, 4)), rng.uniform(4, 10)
    return regression(data, right, rng.poisson(rng.gamma(mean / (ratio - 1), ratio - 1)), "poisson")


def extra_zeros(rng):
    """A quarter to a half of the counts, which average 4 or more, are made 0."""
    data, right, eta, _ = design(rng, rows(rng, 50))
    y = rng.poisson(np.exp(eta + rng.uniform(1.4, 3))) * (rng.random(len(eta)) > rng.uniform(0.25, 0.5))
    return regression(data, right, y, "poisson")


def curvature(rng):
    """A parabola, a wave or a hinge that varies as much as the noise, or up to three times that."""
    likelihood = rng.choice(["normal", "normal", "poisson", "bernoulli"]).item()
    data, right, eta, x = design(rng, rows(rng, 200 if likelihood == "bernoulli" else 50))
    curve = [x**2, np.cos(2 * x), np.abs(x)][rng.integers(3)]
    curve = curve - np.polyval(np.polyfit(x, curve, 1), x)
    noise = {"normal": 1, "poisson": 0.35, "bernoulli": 1.8}[likelihood]
    eta = eta + np.minimum(curve / curve.std(), 4) * noise * rng.uniform(1, 3)
    y = rng.poisson(8 * np.exp(eta)) if likelihood == "poisson" else outcome(rng, likelihood, eta)
    return regression(data, right, y, likelihood)


def unequal_spread(rng):
    """The spread changes 4 to 10 times, from one half of the rows to the other or from one tenth to the other."""
    data, right, eta, x = design(rng, rows(rng, 50))
    low, middle, high = np.quantile(x, [0.1, 0.5, 0.9])
    spread = rng.uniform(4, 10) ** ((x >= middle) if rng.random() < 0.5 else x / (high - low))
    return regression(data, right, eta + spread * rng.normal(size=len(x)))


def outliers(rng):
    """1% to 5% of the rows, and at least one, are 8 to 30 standard deviations out."""
    data, right, eta, _ = design(rng, n := rows(rng, 50))
    y, count = eta + rng.normal(size=n), max(1, int(n * rng.uniform(0.01, 0.05)))
    y[rng.choice(n, count, replace=False)] += rng.uniform(8, 30, count) * rng.choice([1, rng.choice([-1, 1])], count)
    return regression(data, right, y)


def serial_correlation(rng):
    """Autoregressive noise with a correlation of 0.7 to 0.95, sometimes around a trend."""
    data, right, eta, _ = design(rng, n := rows(rng, 50))
    noise, correlation = rng.normal(size=n), rng.uniform(0.7, 0.95)
    for row in range(1, n):
        noise[row] += correlation * noise[row - 1]
    if rng.random() < 0.5:
        data["t"], right, eta = np.arange(n), f"{right} + t", eta + np.arange(n) * rng.uniform(0, 1)
    return regression(data, right, eta + noise)


SOUND = (sound_regression, sound_sorted, sound_multilevel, sound_custom, sound_family)
WRONG = {
    overdispersion: "dispersion",
    extra_zeros: "extra_zeros",
    curvature: "curvature",
    unequal_spread: "unequal_spread",
    outliers: "outliers",
    serial_correlation: "serial_correlation",
}
"""Each with the check that should name it."""


def generated(kind, seed):
    return kind(np.random.default_rng([seed, *kind.__name__.encode()])) | {"seed": seed}
