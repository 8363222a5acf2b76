"""Latent Gaussian series, however they are written, against dense linear algebra on the model as written."""

import numpy as np
import pytest
from scipy import stats

from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.latent.marginal import integrate_series
from drawbridge.samplers.posterior.space import Space
from tests.samplers.jobs import assert_right, codes, custom, moments, row, run, updates

T = 24
RNG = np.random.default_rng(1)
EDGES = np.array([(i, j) for i in range(T) for j in (i + 1, i + 4) if j < T and (j == i + 4 or j % 4)])
DATA = {
    "T": T,
    "y": np.cumsum(RNG.normal(size=T)) + 3,
    "x": RNG.normal(size=T),
    "Y": RNG.normal(size=(T, 2)),
    "gaps": RNG.gamma(2, size=T),
    "when": RNG.integers(T - 5, size=T),
    "left": EDGES[:, 0],
    "right": EDGES[:, 1],
}
SCALES = "q ~ half_normal(1); s ~ half_normal(1); "
SHOCKS = SCALES + "z[T] ~ normal(0, 1); "
FLAT = SCALES + "m[T] ~ flat(); "
SERIES = {
    "centred": FLAT + "target += logpdf(normal(m[:-1], q), m[1:]); y ~ normal(m, s)",
    "squares by hand": FLAT + "target += -sum((m[1:] - m[:-1])^2) / (2 * q^2) - (T - 1) * log(q); y ~ normal(m, s)",
    "second differences": FLAT + "target += logpdf(normal(0, q), m[2:] - 2 * m[1:-1] + m[:-2]); y ~ normal(m, s)",
    "cumsum": SHOCKS + "a ~ normal(0, 5); y ~ normal(a + q * cumsum(z), s)",
    "a vague start": SHOCKS + "a ~ normal(0, 1e4); y ~ normal(a + q * cumsum(z), s)",
    "cumsum twice": SHOCKS + "a ~ flat(); b ~ flat(); y ~ normal(a + cumsum(b + q * cumsum(z)), s)",
    "uneven steps": SCALES + "z[T] ~ normal(0, q * sqrt(gaps)); y ~ normal(cumsum(z), s / gaps)",
    "autoregression": SHOCKS + "r ~ uniform(-1, 1); mu ~ normal(0, 3); h[0] = q * z[0] / sqrt(1 - r^2); "
    "h[t] = r * h[t - 1] + q * z[t] for t in range(1, T); y ~ normal(mu + h, s)",
    "level and season": SHOCKS + "w[T] ~ normal(0, 0.3); c0[3] ~ normal(0, 1); c[0:3] = c0; "
    "c[t] = -sum(c[t - 3:t]) + w[t] for t in range(3, T); y ~ normal(q * cumsum(z) + c, s)",
    "a changing slope": SHOCKS + "b ~ normal(0, 2); y ~ normal((b + q * cumsum(z)) * x, s)",
    "a coefficient that is left": SHOCKS + "b ~ laplace(0, 2); y ~ normal(b * x + q * cumsum(z), s)",
    "repeated and absent times": SHOCKS + "m = q * cumsum(z); y ~ normal(m[when], s)",
    "two series": SCALES + "z[T, 2] ~ normal(0, 1); Y ~ normal(q * cumsum(z, axis=0), s)",
    "a vector recurrence": SCALES + "z[T, 2] ~ normal(0, 1); A = [[0.5, 0.2], [-0.3, 0.9]]; h[0] = z[0]; "
    "h[t] = A @ h[t - 1] + q * z[t] for t in range(1, T); Y ~ normal(h, s)",
    "a shared factor": SHOCKS + "f = cumsum(z); y ~ normal(f, s); x ~ normal(q * f, 1)",
    "a field": FLAT + "target += logpdf(normal(0, q), m[left] - m[right]); y ~ normal(m, s)",
    "a field that sums to zero": FLAT + "a ~ normal(0, 5); target += logpdf(normal(0, q), m[left] - m[right]); "
    "target += logpdf(normal(0, 0.01), sum(m)); y ~ normal(a + m, s)",
}


def model_of(text):
    return check_job(parse_job({"target": custom(text, **DATA)})).model


def compiled(model):
    space = Space(model)
    value = space.log_prior + space.log_likelihood
    return space, compile_function(space.inputs, value, gradient(value, space.inputs), calls=1)


def dense(model, latents, rest):
    """The log marginal density, and the latents' mean and covariance. Differences of a linear gradient are exact."""
    space, density = compiled(model)
    spans = {block.parameter: np.arange(space.size)[block.span] for block in space.blocks}
    inner = np.concatenate([spans[each] for each in latents])
    point = np.zeros(space.size)
    point[np.setdiff1d(np.arange(space.size), inner)] = rest
    slope = density(point)[1][inner].copy()
    precision = np.array([slope - density(point + step)[1][inner] for step in np.eye(space.size)[inner]])
    point[inner] = np.linalg.solve(precision, slope)
    return density(point)[0] - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2, point[inner], np.linalg.inv(precision)


@pytest.mark.parametrize("text", SERIES.values(), ids=SERIES)
def test_the_marginal_its_gradient_and_the_draws_are_exact(text):
    model = model_of(text)
    marginal = integrate_series(model)
    space, density = compiled(marginal.model)
    rng = np.random.default_rng(2)
    rest, direction = rng.normal(size=(2, space.size)) / 2
    expected, mean, covariance = dense(model, marginal.latents, rest)
    assert density(rest)[0] == pytest.approx(expected, abs=1e-6)
    rise = density(rest + 1e-5 * direction)[0] - density(rest - 1e-5 * direction)[0]
    assert density(rest)[1] @ direction == pytest.approx(rise / 2e-5, rel=1e-5)

    draw = compile_function(space.inputs, None, space.lower(list(marginal.draws.values())), calls=1)
    draws = np.array([draw(rest, rng)[1].copy() for _ in range(1000)])
    standard = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    assert stats.kstest(standard, "norm", axis=1).pvalue.min() > 1e-4 / len(mean)
    assert stats.kstest(np.square(standard).sum(axis=0), stats.chi2(len(mean)).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    "text",
    [
        SHOCKS + "y ~ student_t(4, q * cumsum(z), s)",
        SHOCKS + "y ~ normal(0, s * exp(q * cumsum(z)))",
        SHOCKS + "y ~ normal(q * cumsum(z)^2, s)",
        SHOCKS + "y ~ normal(q * cumsum(z), s, lower=-50)",
        SHOCKS + "y ~ normal(q * cumsum(z), s, right_censored=x > 0)",
        SHOCKS + "h[0] = z[0]; h[t] = tanh(h[t - 1]) + q * z[t] for t in range(1, T); y ~ normal(h, s)",
        SCALES + "z[T] ~ laplace(0, 1); y ~ normal(q * cumsum(z), s)",
        SCALES + "z[T] ~ normal(0, 1, lower=0); y ~ normal(q * cumsum(z), s)",
        FLAT + "target += logpdf(normal(m[:-1], q), m[1:]); y[1:] ~ normal(m[1:] - m[:-1], s)",
    ],
)
def test_what_is_not_gaussian_or_has_no_finite_mass_is_left_alone(text):
    assert integrate_series(model_of(text)) is None


def walk(length, noise):
    rng = np.random.default_rng(3)
    return np.cumsum(rng.normal(size=length)) + noise * rng.normal(size=length)


def step_moments(y, noise):
    """A walk's differences are a moving average, whose covariance has known eigenvectors."""
    values, vectors = np.linalg.eigh(2 * np.eye(len(y) - 1) - np.eye(len(y) - 1, k=1) - np.eye(len(y) - 1, k=-1))
    grid = np.linspace(0.5, 1.6, 400)
    spreads = np.sqrt(grid[:, None] ** 2 + noise**2 * values)
    return moments(grid, stats.norm.logpdf(np.diff(y) @ vectors, 0, spreads).sum(axis=1) - grid**2 / 8)


@pytest.mark.parametrize("origin", [0, 1e9])
def test_a_walk_with_next_to_no_noise_converges_wherever_it_lies(origin):
    y = walk(150, 1e-4) + origin
    model = "q ~ half_normal(2); a ~ flat(); z[150] ~ normal(0, 1); y ~ normal(a + q * cumsum(z), 1e-4)"
    fit = run(custom(model, y=y))
    assert updates(fit)["z"] == "kalman_draw"
    assert_right(fit, "q", *step_moments(y, 1e-4))


@pytest.mark.parametrize("prior", ["flat()", "normal(0, 1e9)"])
def test_a_steep_trend_costs_the_filter_no_digits(prior):
    y = walk(150, 0.01)
    model = (
        f"q ~ half_normal(2); a ~ {prior}; d ~ {prior}; z[150] ~ normal(0, 1); y ~ normal(a + cumsum(d + q * z), 0.01)"
    )
    level, steep = (run(custom(model, y=y + trend * np.arange(150))) for trend in (0, 1e6))
    assert updates(steep)["z"] == "kalman_draw"
    assert row(steep, "q").mean == pytest.approx(row(level, "q").mean, abs=0.01)


def test_a_filter_that_rounding_spoils_gives_way_to_the_model_as_written():
    """The prior's variance is 1e18 times the noise's."""
    model = "q ~ half_normal(2e-9); a ~ normal(0, 1); z[30] ~ normal(0, 1); y ~ normal(a + q * cumsum(z), 1e-9)"
    fit = run(custom(model, y=1e-9 * walk(30, 1)))
    assert fit.result.converged
    assert "Kalman" not in fit.result.explanation


def test_missing_rows_are_filled_and_a_series_with_known_scales_is_drawn_exactly():
    model = "m[9] ~ flat(); target += logpdf(normal(m[:-1], 1), m[1:]); y ~ normal(m, 1e-6)"
    fit = run({"family": "custom", "model": model, "data": {"y": [0, *[None] * 7, 8]}})
    assert_right(fit, "m[4]", 4, np.sqrt(2))
    assert not codes(fit) - {"missing_data"}
