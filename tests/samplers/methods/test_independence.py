"""Many rows and few parameters: when `auto` proposes from the peak, and that its answers are right."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.generalised_linear import is_generalised_linear
from drawbridge.samplers.posterior.structure import structure_of
from drawbridge.samplers.search.proposals import choice, proposal
from tests.samplers.jobs import assert_right, custom, moments, run

ROWS = 6000
RNG = np.random.default_rng(1)
X = RNG.normal(size=ROWS)
COUNTS = RNG.poisson(np.exp(0.3 * X))
RARE = np.arange(ROWS) < 3
POISSON = custom(
    "b ~ normal(0, 1); rare ~ normal(0, 3); y ~ poisson(log_rate=where(is_rare, rare, b * x))",
    x=X,
    y=np.where(RARE, [1] + [0] * (ROWS - 1), COUNTS),
    is_rare=RARE,
)


def assert_poisson_is_right(fit):
    slopes, levels = np.linspace(0.2, 0.4, 201), np.linspace(-20, 4, 2001)
    logs = np.outer(slopes, X[~RARE])
    assert_right(fit, "b", *moments(slopes, (COUNTS[~RARE] * logs - np.exp(logs)).sum(axis=1) - slopes**2 / 2))
    assert_right(fit, "rare", *moments(levels, levels - 3 * np.exp(levels) - levels**2 / 18))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_coefficient_that_rests_on_three_rows_keeps_its_skew(seed):
    fit = run(POISSON, seed)
    assert fit.result.method == "metropolis_hastings"
    assert fit.result.acceptance_rate > 0.85
    assert fit.result.density_evaluations < 5500
    assert_poisson_is_right(fit)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_two_scales_whose_squares_add_up_get_a_mixture(seed, monkeypatch):
    """The data tell only the sum of their squares, so in logarithms the posterior is a bent ridge with long tails."""
    monkeypatch.setattr(choice, "_PREPARATION", 0)
    monkeypatch.setattr(choice, "_MIXTURE_PREPARATION", 0)
    y = np.random.default_rng(3).normal(size=8)
    model = "a ~ gamma(2, rate=4); b ~ exponential(2); y ~ normal(0, sqrt(a^2 + b^2))"
    fit = run(custom(model, y=y), seed, timeout=10)
    a, b = np.meshgrid(*[np.arange(0.0025, 4, 0.005)] * 2, indexing="ij")
    log_density = np.log(a) - 4 * a - 2 * b - 4 * np.log(a**2 + b**2) - (y @ y) / (2 * (a**2 + b**2))
    assert fit.result.method == "metropolis_hastings"
    assert_right(fit, "a", *moments(a[:, 0], special.logsumexp(log_density, axis=1)))


def test_costly_draws_that_are_independent_stop_sooner():
    x = np.random.default_rng(4).normal(size=100_000)
    target = custom("b ~ normal(0, 1); y ~ bernoulli(logit=b * x)", x=x, y=np.roll(x, 1) < x)
    result = run(target).result
    assert result.converged
    assert result.draws in (250, 500)
    assert run(target, draws=600).result.draws == 600


def test_a_seed_gives_the_same_draws():
    first, second = (run(POISSON).samples["rare"] for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_a_proposal_that_is_too_narrow_gives_way_to_nuts(monkeypatch):
    def narrowed(*arguments):
        (fitted,) = choice.propose(*arguments).components
        return proposal.Proposal([replace(fitted, warps=fitted.warps / 8)])

    monkeypatch.setattr("drawbridge.samplers.search.survey.propose", narrowed)
    fit = run(POISSON)
    assert fit.result.method == "nuts"
    assert_poisson_is_right(fit)


@pytest.mark.parametrize("sampler", [{"method": "nuts"}, {"target_accept": 0.9}, {"init": "random"}])
def test_settings_that_ask_for_nuts_get_it(sampler):
    assert run(POISSON, draws=400, **sampler).result.method == "nuts"


def test_a_small_table_is_left_to_nuts():
    small = custom("b ~ normal(0, 1); y ~ poisson(log_rate=b * x)", x=X[:200], y=COUNTS[:200])
    assert run(small).result.method == "nuts"


def test_a_brief_search_finds_the_mode_that_a_contrary_prior_makes():
    """The data put `m` at 1,000. The prior holds it near zero, which a wide `s` can explain at a greater loss."""
    y = 1000 + RNG.logistic(size=ROWS)
    fit = run(custom("m ~ normal(0, 5); s ~ lognormal(0, 5); y ~ logistic(m, s)", y=y))
    assert fit.result.converged
    assert fit.samples["m"].mean() == pytest.approx(1000, abs=0.2)


def test_a_brief_search_does_not_miss_the_spike_of_a_narrow_heavy_tailed_prior():
    y = np.random.default_rng(2).logistic(size=2000)
    y += 0.145 - np.median(y)
    fit = run(custom("m ~ cauchy(0, 0.0003); y ~ logistic(m, 1)", y=y))
    grid = 0.0003 * np.sinh(np.linspace(-7, 7.5, 600))
    log_likelihood = stats.logistic.logpdf(y, grid[:, None]).sum(axis=1)
    assert_right(fit, "m", moments(grid, log_likelihood - np.log(np.hypot(grid, 0.0003)))[0])


def test_a_brief_search_does_not_miss_the_second_end_of_a_ridge():
    """Two equal columns share a slope of 8. Narrow heavy-tailed priors give nearly all of it to one or the other."""
    x = np.linspace(-0.5, 0.5, 400)
    y = np.random.default_rng(5).poisson(np.exp(3 + 8 * x))
    model = "a ~ student_t(3, 0, 0.2); b ~ student_t(3, 0, 0.2); y ~ poisson(log_rate=3 + a * x + b * z)"
    fit = run(custom(model, x=x, z=x.copy(), y=y), timeout=5)
    assert not fit.result.converged or (fit.samples["a"] > 4).mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("spread", "covers"), [(1.3, True), (1.0, True), (0.95, True), (0.35, False)])
def test_the_weights_show_a_narrow_proposal(spread, covers):
    for seed in range(10):
        points = np.random.default_rng(seed).normal(0, spread, (4000, 4))
        log_weights = (stats.norm.logpdf(points) - stats.norm.logpdf(points, 0, spread)).sum(axis=1)
        assert proposal.covers_the_target(log_weights) == covers


@pytest.mark.parametrize(
    ("likelihood", "is_proved"),
    [
        ("y ~ normal(a + b * x, s)", True),
        ("y ~ gamma(s, rate=s * exp(-a - b * x))", True),
        ("y ~ weibull(s, x * exp(a + b * x))", True),
        ("y ~ normal(exp(a + b * x), s)", False),
        ("y ~ normal(a * x, s * exp(b * x))", False),
        ("y ~ exponential(exp(a * x) + s * exp(b * x))", False),
        ("y ~ student_t(3, a + b * x, s)", False),
        ("y ~ normal(a + s * b * x, 1)", False),
        ("c ~ normal(a, s); y ~ normal(c + b * x, 1)", False),
        ("target += -sum((y - a - b * x)^4) * s", False),
    ],
)
def test_which_models_are_proved_to_be_generalised_linear(likelihood, is_proved):
    x = special.expit(X[:9])
    target = custom(f"a ~ student_t(3, 0, 1); b ~ flat(); s ~ lognormal(0, 1, upper=99); {likelihood}", x=x, y=x**2)
    model = check_job(parse_job({"target": target})).model
    assert is_generalised_linear(model, structure_of(model)) == is_proved
