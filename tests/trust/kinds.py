"""Hard targets whose answers are known exactly, each drawn at random from its kind.

A kind writes its model about `u`, which has no statement of its own: `prior` gives it one, in whatever units.
Letters in braces stand for names.
"""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
from scipy import special, stats

LEVELS = np.array([0.03, 0.2, 0.5, 0.8, 0.97])


@dataclass
class Target:
    prior: tuple
    """Of `u`: a distribution with a place for its location and one for its scale, then those two. Or empty."""
    model: list
    cuts: np.ndarray
    chances: np.ndarray
    """The exact probability that the judged quantity is at most each cut."""
    data: dict = field(default_factory=dict)
    judged: str = "u"
    has_mean: bool = True


def quantiles(grid, log_density):
    """Cuts and their chances, by the trapezoid rule."""
    density = np.exp(log_density - log_density.max())
    total = np.append(0, np.cumsum(np.diff(grid) * (density[1:] + density[:-1])))
    at = np.searchsorted(total, LEVELS * total[-1])
    return grid[at], total[at] / total[-1]


def grid_around(*places):
    """Fine near each (centre, width), and reaching far out."""
    return np.unique([centre + width * np.sinh(np.linspace(-11, 11, 8001)) for centre, width in places])


def between(random, low, high):
    """Evenly on a logarithmic scale, to three digits."""
    return float(f"{np.exp(random.uniform(np.log(low), np.log(high))):.3g}")


def two_branches(random, weight, first, second):
    """The logarithm of a mixture of two log densities, in one of its spellings."""
    return random.choice(
        [
            f"logaddexp(log({weight}) + {first}, log(1 - {weight}) + {second})",
            f"logsumexp([log(1 - {weight}) + {second}, log({weight}) + {first}])",
            f"log({weight} * exp({first}) + (1 - {weight}) * exp({second}))",
        ]
    )


def normal_mixture(random, prior, weight, first, second):
    grid = grid_around(first, second)
    mixed = np.logaddexp(
        np.log(weight) + stats.norm.logpdf(grid, *first), np.log1p(-weight) + stats.norm.logpdf(grid, *second)
    )
    term = two_branches(random, weight, f"logpdf(normal{first}, u)", f"logpdf(normal{second}, u)")
    log_prior = stats.norm.logpdf(grid, 0, prior) if prior else 0
    written = ("normal({}, {})" if prior else "flat()", 0, prior)
    return Target(written, [f"target += {term}"], *quantiles(grid, mixed + log_prior))


def spike_on_a_slab(random):
    spike, prior = (0, between(random, 1e-4, 0.1)), int(random.choice([0, 20]))
    return normal_mixture(random, prior, between(random, 0.15, 0.85), spike, (0, 5))


def needle(random):
    far = (between(random, 6, 15) * int(random.choice([-1, 1])), between(random, 1e-3, 0.1))
    return normal_mixture(random, 10, between(random, 0.15, 0.85), far, (0, 2))


def far_peak(random):
    y, width, df = between(random, 10, 300), between(random, 1e-3, 0.3), int(random.integers(2, 7))
    grid = grid_around((0, 1), (y, width))
    density = stats.t.logpdf(grid, df) + stats.t.logpdf(y, df, grid, width)
    model = [f"{{y}} ~ student_t({df}, u, {width})"]
    return Target((f"student_t({df}, {{}}, {{}})", 0, 1), model, *quantiles(grid, density), {"y": [y]})


def clustered_data(random):
    """A heavy-tailed likelihood has a peak at each cluster."""
    centres = np.cumsum(random.uniform(8, 30, random.integers(2, 4))) - 30
    y = (centres[:, None] + random.normal(0, 0.3, (len(centres), random.integers(2, 6)))).ravel().round(2)
    grid = grid_around(*((centre, 0.1) for centre in centres))
    density = stats.norm.logpdf(grid, 0, 50) + stats.cauchy.logpdf(y, grid[:, None], 0.3).sum(axis=1)
    return Target(("normal({}, {})", 0, 50), ["{y} ~ cauchy(u, 0.3)"], *quantiles(grid, density), {"y": y})


def lost_sign(random):
    root, lean, noise = between(random, 1, 5), between(random, 0.1, 1), between(random, 0.003, 0.3)
    grid = grid_around((-root, noise / 10), (root, noise / 10))
    folded, written = [(grid**2, "u ^ 2"), (grid**2, "u * u"), (root * abs(grid), f"{root} * abs(u)")][
        random.integers(3)
    ]
    density = stats.norm.logpdf(grid, lean, 3) + stats.norm.logpdf(root**2, folded, noise)
    model = [f"{{y}} ~ normal({written}, {noise})"]
    return Target(("normal({}, {})", lean, 3), model, *quantiles(grid, density), {"y": [root**2]})


def many_lost_signs(random):
    """Each element has two peaks, so the whole has too many to list."""
    roots = random.uniform(1, 3, random.integers(3, 40)).round(2)
    grid = grid_around((-roots[0], 0.01), (roots[0], 0.01))
    density = stats.norm.logpdf(grid, 0.5, 2) + stats.norm.logpdf(roots[0] ** 2, grid**2, 0.1)
    model = [f"{{v}}[{len(roots)}] ~ normal(0.5, 2)", "{y} ~ normal({v} ^ 2, 0.1)", "u = {v}[0]"]
    return Target((), model, *quantiles(grid, density), {"y": roots**2})


def modes_in_many_dimensions(random):
    """They differ in width, or one is a spike on the other."""
    size, weight, width = int(random.integers(2, 25)), between(random, 0.2, 0.8), between(random, 0.02, 0.7)
    place = between(random, 3, 8) * int(random.integers(2))
    parts = (f"sum(logpdf(normal({place}, {width}), {{v}}))", "sum(logpdf(normal(0, 1), {v}))")
    model = [f"{{v}}[{size}] ~ flat()", f"target += {two_branches(random, weight, *parts)}", "u = {v}[0]"]
    grid = grid_around((place, width), (0, 1))
    density = weight * stats.norm.pdf(grid, place, width) + (1 - weight) * stats.norm.pdf(grid)
    return Target((), model, *quantiles(grid, np.log(density + 1e-300)))


def log_evidence(x, y, spread):
    return stats.multivariate_normal.logpdf(y, cov=np.eye(len(y)) + spread**2 * x @ x.T)


def indicator(random):
    """It switches on several coefficients with wide priors. The signal is scaled so that both values have mass."""
    x, spread = random.normal(size=(30, random.integers(1, 9))).round(1), between(random, 3, 300)
    signal, noise, odds = x @ random.normal(size=x.shape[1]), random.normal(size=30), random.uniform(-3, 3)
    series = [(strength * signal + noise).round(2) for strength in np.linspace(0, 3, 60) / signal.std()]
    gaps = np.array([log_evidence(x, y, spread) - log_evidence(x, y, 0) for y in series])
    best = np.abs(gaps - odds).argmin()
    model = ["{z} ~ bernoulli(0.5)", f"{{b}}[{x.shape[1]}] ~ normal(0, {spread})"]
    model += [random.choice(["{y} ~ normal({z} * ({x} @ {b}), 1)", "{y} ~ normal(where({z}, {x} @ {b}, 0), 1)"])]
    chance = special.expit(-gaps[[best]])
    return Target((), [*model, "u = {z}"], np.zeros(1), chance, {"x": x, "y": series[best]})


def variable_selection(random):
    x, spread = random.normal(size=(40, random.integers(3, 9))).round(1), between(random, 1, 30)
    y = (x @ (random.integers(2, size=x.shape[1]) * 0.6) + random.normal(size=40)).round(2)
    states = np.array(list(product((0, 1), repeat=x.shape[1])))
    chances = special.softmax([log_evidence(x * state, y, spread) for state in states])
    model = [f"{{z}}[{x.shape[1]}] ~ bernoulli(0.5)", f"{{b}}[{x.shape[1]}] ~ normal(0, {spread})"]
    model += ["{y} ~ normal({x} @ ({z} * {b}), 1)", "u = sum({z})"]
    cuts = np.arange(x.shape[1])
    return Target((), model, cuts, (states.sum(axis=1) <= cuts[:, None]) @ chances, {"x": x, "y": y})


def two_change_points(random):
    """A model with one change, on counts that rise and fall back."""
    length, high = int(random.integers(12, 40)), between(random, 8, 20)
    y = random.poisson(np.repeat([4, high, 4], length))
    at, before = np.arange(1, len(y)), np.cumsum(y)[:-1]
    halves = ((before, at), (y.sum() - before, len(y) - at))
    chances = special.softmax(sum(special.gammaln(1 + k) - (1 + k) * np.log(0.1 + n) for k, n in halves)).cumsum()
    model = [f"{{z}} ~ discrete_uniform(1, {len(y) - 1})", "{b}[2] ~ gamma(1, 0.1)", "u = {z}"]
    model += ["{y} ~ poisson(where({x} < {z}, {b}[0], {b}[1]))"]
    chosen = np.searchsorted(chances, LEVELS)
    return Target((), model, at[chosen], chances[chosen], {"x": np.arange(len(y)), "y": y})


def far_bin(random):
    low = np.array([0, 1, 2, 3, between(random, 9, 40) * random.choice([-1, 1])])
    people = np.array([200, 600, 190, 9, 0]) * random.integers(1, 20) + [0, 0, 0, 0, 1]
    mean, sd = np.meshgrid(np.linspace(1.2, 1.8, 300), np.linspace(0.4, 1.8, 1400))
    ends = np.sort(np.abs([(low + side - mean[..., None]) / sd[..., None] for side in (0, 1)]), axis=0)
    near, far = special.log_ndtr(-ends)
    inner = (low <= mean[..., None]) & (mean[..., None] <= low + 1)
    masses = np.where(inner, np.log1p(-np.minimum(np.exp(near) + np.exp(far), 1)), near + np.log1p(-np.exp(far - near)))
    density = special.logsumexp(masses @ people - (mean**2 + sd**2) / 800, axis=1)
    a, b = "({x} + 1 - u) / {s}", "({x} - u) / {s}"
    gap = random.choice([f"normal_cdf({a}) - normal_cdf({b})", f"(1 - normal_cdf({b})) - (1 - normal_cdf({a}))"])
    model = ["{s} ~ half_normal(20)", f"{{b}} = {gap}", "target += {y} * log({b})"]
    return Target(("normal({}, {})", 0, 20), model, *quantiles(sd[:, 0], density), {"x": low, "y": people}, "{s}")


def logistic_with_a_far_row(random, spelling):
    x, trials = np.array([-2, -1, 1, 2, between(random, 25, 60)]), np.array([200, 200, 200, 200, 1]) * [3, 3, 3, 3, 1]
    y = np.append(random.binomial(trials[:4], special.expit(3 * x[:4])), 0)
    grid = np.linspace(0.01, 6, 6000)
    logits = grid[:, None] * x
    density = special.log_expit(logits) @ y + special.log_expit(-logits) @ (trials - y) - grid**2 / 50
    model = [f"{{y}} ~ binomial({{n}}, {spelling.replace('E', '(u * {x})')})"]
    return Target(("normal({}, {})", 0, 5), model, *quantiles(grid, density), {"x": x, "y": y, "n": trials})


def inverse_logit(random):
    spellings = ["1 / (1 + exp(-E))", "exp(E) / (exp(E) + 1)", "1 - 1 / (1 + exp(E))", "(1 + exp(-E)) ^ -1"]
    spellings += ["(1 + tanh(E / 2)) / 2", "0.5 + 0.5 * tanh(0.5 * E)", "exp(E / 2) / (exp(E / 2) + exp(-E / 2))"]
    spellings += ["1 / (1 + 2.718281828459045 ^ -E)"]  # No rewrite knows this one, so it may only be refused.
    return logistic_with_a_far_row(random, random.choice(spellings))


def unknown_frequency(random):
    span, frequency = between(random, 30, 2000), random.uniform(0.1, 1.9)
    x = np.sort(random.uniform(0, span, random.integers(20, 50))).round(2)
    y = (2 * np.sin(2 * np.pi * frequency * x) + random.normal(0, 0.7, len(x))).round(2)
    grid = np.union1d(np.linspace(0, 2, int(300 * span)), frequency + np.linspace(-0.3, 0.3, 4000) / span)
    waves = np.sin(2 * np.pi * grid[:, None] * x)
    precision = 1 / 4 + np.square(waves).sum(axis=1) / 0.49
    density = 0.5 * (waves @ y / 0.49) ** 2 / precision - 0.5 * np.log(precision)
    data, model = {"x": x, "y": y}, ["{b} ~ normal(0, 2)", "{y} ~ normal({b} * sin(2 * pi * u * {x}), 0.7)"]
    if random.random() < 0.5:
        return Target(("uniform({0}, {0} + {1})", 0, 2), model, *quantiles(grid, density), data)
    kept = grid > 0.02  # With a flat prior on the period, nearly all the peaks lie in a corner of it.
    model += ["{s} ~ uniform(0.5, 50)", "u = 1 / {s}"]
    return Target((), model, *quantiles(grid[kept], density[kept] - 2 * np.log(grid[kept])), data)


def bump_on_a_plain(random):
    """It is narrow in every direction, and far from the prior's middle."""
    centre, width, share = random.uniform(-5, 5, random.integers(2, 5)).round(2), between(random, 1e-3, 0.1), 0.4
    volume = (2 * np.pi * width**2) ** (len(centre) / 2) * stats.norm.pdf(centre, 0, np.hypot(3, width)).prod()
    squares = " + ".join(f"({{v}}[{index}] - {each}) ^ 2" for index, each in enumerate(centre))
    exponent = f"({random.choice([squares, 'sum(({v} - {x}) ^ 2)'])}) / {-2 * width**2}"
    height = share / (1 - share) / volume
    term = random.choice([f"log(1 + {height} * exp({exponent}))", f"softplus(log({height}) + {exponent})"])
    model = [f"{{v}}[{len(centre)}] ~ normal(0, 3)", f"target += {term}", "u = {v}[0] - {x}[0]"]
    grid = grid_around((0, width), (-centre[0], 3))
    bump = stats.norm.pdf(grid, -centre[0] * width**2 / (9 + width**2), 3 * width / np.hypot(3, width))
    density = share * bump + (1 - share) * stats.norm.pdf(grid, -centre[0], 3)
    return Target((), model, *quantiles(grid, np.log(density + 1e-300)), {"x": centre})


def huge_counts(random):
    size, rows = between(random, 1e9, 1e14), int(random.integers(1, 40))
    y = np.round(size + np.sqrt(size) * random.normal(size=rows))
    if random.random() < 0.5:
        model = [f"{{b}} ~ gamma(1, {1 / size})", "{y} ~ poisson({b})"]
        mean, sd = (1 + y.sum()) / (1 / size + rows), np.sqrt(1 + y.sum()) / rows
    else:
        model = ["{b} ~ beta(1, 1)", f"{{y}} ~ binomial({3 * size:.0f}, {{b}})"]
        mean = (1 + y.sum()) / (2 + round(3 * size) * rows)
        sd = np.sqrt(mean * (1 - mean) / (3 * size * rows))
    return Target((), [*model, f"u = ({{b}} - {mean}) / {sd}"], stats.norm.ppf(LEVELS), LEVELS, {"y": y})


def funnel(random):
    """Group effects whose scale the data leave open, down to zero."""
    errors = random.uniform(0.5, 2, random.integers(4, 30)).round(2)
    y = random.normal(0, np.hypot(errors, between(random, 0.1, 2))).round(2)
    grid = np.linspace(0, 25, 5000)
    variances = errors**2 + grid[:, None] ** 2
    precision = 1 / 25 + (1 / variances).sum(axis=1)
    density = stats.norm.logpdf(y, 0, np.sqrt(variances)).sum(axis=1) + stats.halfnorm.logpdf(grid, 0, 3)
    density += 0.5 * (y / variances).sum(axis=1) ** 2 / precision - 0.5 * np.log(precision)
    centred = [f"{{b}}[{len(y)}] ~ normal(u, {{s}})", "{y} ~ normal({b}, {x})"]
    shifted = [f"{{b}}[{len(y)}] ~ normal(0, 1)", "{y} ~ normal(u + {s} * {b}, {x})"]
    model = ["{s} ~ half_normal(3)", *(centred if random.random() < 0.6 else shifted)]
    return Target(("normal({}, {})", 0, 5), model, *quantiles(grid, density), {"x": errors, "y": y}, "{s}")


def curved_ridge(random):
    """Only a product is observed."""
    y, noise = between(random, 0.5, 3), between(random, 0.1, 0.5)
    grid = np.linspace(-8, 10, 9000)
    density = stats.norm.logpdf(grid, 1) + stats.norm.logpdf(y, 0.5 * grid, np.hypot(grid, noise))
    model = ["{b} ~ normal(0.5, 1)", f"{{y}} ~ normal(u * {{b}}, {noise})"]
    return Target(("normal({}, {})", 1, 1), model, *quantiles(grid, density), {"y": [y]})


def real_wall(random):
    """The density is highest right at an edge that belongs to the model."""
    y = random.uniform(0, 2, random.integers(3, 30)).round(3)
    grid = y.max() + np.sinh(np.linspace(0, 10, 8000)) / 500
    density = stats.norm.logpdf(grid, 2, 2) - len(y) * np.log(grid)
    spellings = ["{y} ~ uniform(0, u)", "target += where(u > max({y}), -len({y}) * log(u), -inf)"]
    return Target(("normal({}, {})", 2, 2), [random.choice(spellings)], *quantiles(grid, density), {"y": y})


def no_mean(random):
    df = between(random, 0.7, 1)
    return Target((f"student_t({df}, {{}}, {{}})", 0, 1), [], stats.t.ppf(LEVELS, df), LEVELS, has_mean=False)


KINDS = (
    *(spike_on_a_slab, needle, far_peak, clustered_data, lost_sign, many_lost_signs, modes_in_many_dimensions),
    *(indicator, variable_selection, two_change_points, far_bin, inverse_logit, unknown_frequency, huge_counts),
    *(funnel, curved_ridge, real_wall, no_mean, bump_on_a_plain),
)
