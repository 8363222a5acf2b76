"""Runs that look sound from their draws alone, and must not be called converged."""

import numpy as np
import pytest
from scipy import special

from tests.samplers.jobs import codes, custom, family, run
from tests.trust.trial import run_trial

FAR_ROW = {"x": [-2, -1, 1, 2, 40], "n": [200, 200, 200, 200, 1], "k": [1, 10, 190, 199, 0]}


def message(fit, code):
    return next(each.message for each in fit.result.warnings if each.code == code)


@pytest.mark.parametrize("method", ["auto", "random_walk", "gibbs"])
@pytest.mark.parametrize(
    "likelihood",
    [
        "k ~ binomial(n, 1 / (1 + 3 ^ (-b * x)))",
        "target += k * b * x - n * log(1 + 3 ^ (b * x)) * 0.9 + log(1e9 ^ (-b * x)) * 1e-6",
    ],
)
def test_a_wall_made_by_rounding_is_named(likelihood, method):
    fit = run(custom(["b ~ normal(0, 5)", likelihood], **FAR_ROW), method=method, draws=1000)
    assert not fit.result.converged
    assert "statement 2" in message(fit, "rounding")


@pytest.mark.parametrize(
    "wall", ["y ~ uniform(0, b)", "target += log(b > y)", "target += 0.01 * log(b - y)", "y ~ normal(sqrt(b - 1), 1)"]
)
def test_a_wall_of_the_model_is_not_put_down_to_rounding(wall):
    fit = run(custom(["b ~ normal(0, 1)", wall], y=[0.3, 1.0]), method="random_walk")
    assert fit.result.converged


def test_terms_that_cancel_to_noise_are_refused():
    model = ["m ~ normal(1e8, 10)", "target += (y + m) * (y - m) / 2 - y * (y - m)"]
    fit = run(custom([*model[:1], "target += y * m - sqrt(y ^ 4) / 2 - sqrt(m ^ 4) / 2"], y=[1e8 + 1]), draws=1000)
    assert not fit.result.converged
    assert "rounding" in codes(fit)
    assert run(custom(model, y=[1e8 + 1])).result.converged


def test_an_indicator_that_never_moves_needs_evidence():
    """Seven more indicators make too many states to list. The first alone is cut off from its other value."""
    random = np.random.default_rng(3)
    x = random.normal(size=(40, 8))
    model = ["z[8] ~ bernoulli(0.5)", "b[8] ~ normal(0, 1000)", "y ~ normal(z[0] * (x @ b) + 1e-9 * sum(z), 1)"]
    start = {"z": [1] * 8, "b": [0.5] * 8}
    unneeded = run(custom(model, x=x, y=x @ start["b"] + random.normal(size=40)), method="gibbs", init=start)
    assert not unneeded.result.converged
    assert "`z`" in message(unneeded, "stuck_discrete")
    assert run(custom(model, x=x, y=x @ np.full(8, 3) + random.normal(size=40)), method="gibbs").result.converged


def test_a_far_peak_of_a_wide_integer_is_not_left_out():
    term = "target += logaddexp(logpdf(normal(100, 30), k), logpdf(normal(7e8, 3000), k))"
    fit = run(custom(["k ~ discrete_uniform(0, 1e9)", term]), method="gibbs", init={"k": 100}, draws=1000)
    assert not fit.result.converged
    assert "`k`" in message(fit, "stuck_discrete")


def test_a_small_second_change_point_gets_its_share():
    """Its 2% of the mass is cut off from the rest, since both rates must change with it."""
    trial = run_trial(403014367)
    assert (trial.kind, trial.converged, trial.fault) == ("two_change_points", True, None)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_two_change_points_are_shared_among_three_changes(seed):
    y = np.random.default_rng(seed).poisson(np.repeat([4, 15, 4, 15], 15))
    model = """first ~ discrete_uniform(1, 29); second ~ discrete_uniform(30, 59); rate[3] ~ gamma(1, 0.1)
               y ~ poisson(where(t < first, rate[0], where(t < second, rate[1], rate[2])))"""
    result = run(custom(model, t=np.arange(60), y=y), seed, timeout=20)
    first, second, sums = np.arange(1, 30)[:, None], np.arange(30, 60), np.append(0, y.cumsum())
    stretches = [(sums[b] - sums[a], b - a) for a, b in ((0, first), (first, second), (second, 60))]
    exact = special.softmax(sum(special.gammaln(1 + k) - (1 + k) * np.log(0.1 + n) for k, n in stretches))
    assert result.result.converged
    assert (result.samples["second"] < 38).mean() == pytest.approx(exact[:, :8].sum(), abs=0.06)


def test_more_peaks_than_can_be_searched_are_refused():
    random = np.random.default_rng(1)
    t = random.uniform(0, 1e7, 30)
    model = ["f ~ uniform(0, 2)", "y ~ normal(2 * sin(2 * pi * f * t), 0.7)"]
    fit = run(custom(model, t=t, y=2 * np.sin(2 * np.pi * 0.73 * t) + random.normal(0, 0.7, 30)))
    assert not fit.result.converged
    assert "`f`" in message(fit, "incomplete_search")


def factor_model(random):
    y = np.outer(random.normal(size=60), [2, -1, 1.5, 1]) + random.normal(0, 0.5, (60, 4))
    return custom(["f[60] ~ normal(0, 1)", "w[4] ~ normal(0, 2)", "y ~ normal(f[:, None] * w, 0.5)"], y=y)


def latent_classes(random):
    y = random.normal(np.repeat([-4, 0, 4], 30))
    return custom(["m[3] ~ normal(0, 5)", "z[90] ~ categorical(ones(3) / 3)", "y ~ normal(m[z], 1)"], y=y)


@pytest.mark.parametrize(("model", "remedy"), [(factor_model, "half_normal"), (latent_classes, "ordered=true")])
def test_a_symmetry_is_named_with_its_remedy_after_one_short_run(model, remedy):
    fit = run(model(np.random.default_rng(1)))
    assert remedy in message(fit, "symmetry")
    assert fit.result.draws <= 2000


def test_one_chain_gets_a_warning():
    assert codes(run(family("normal", mean=0, sd=1), chains=1)) == {"single_chain"}
