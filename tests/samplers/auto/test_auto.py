"""Hard targets with known answers: `auto` gets them right with no settings, and says what it did."""

import numpy as np
import pytest
from scipy import special, stats

from tests.samplers.jobs import (
    assert_right,
    codes,
    custom,
    family,
    mixture,
    mixture_moments,
    moments,
    row,
    run,
    updates,
)

RNG = np.random.default_rng(0)
TWO_CLUSTERS = np.concatenate([RNG.normal(-3, 1, 15), RNG.normal(3, 1, 35)])
THREE_CLUSTERS = np.concatenate([RNG.normal(-4, 1, 30), RNG.normal(3, 1, 70), RNG.normal(11, 1, 50)])
SCHOOLS = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "sigma": [15, 10, 16, 11, 9, 11, 10, 18]}


@pytest.mark.parametrize(
    "components",
    [
        pytest.param(([0.97, 0.03], [0, 100], [1, 1]), id="unequal"),
        pytest.param(([0.2, 0.8], [-1e6, 1e6], [1, 1e-3]), id="far-apart"),
        pytest.param(([0.1] * 10, list(range(0, 200, 20)), [1] * 10), id="many"),
    ],
)
def test_separate_modes_get_their_weights(components):
    fit = run(mixture(*components))
    assert_right(fit, "x", *mixture_moments(*components))
    assert fit.result.method == "tempering"
    assert "multimodal" in codes(fit)
    assert f"found {len(components[0])} modes" in fit.result.explanation


@pytest.mark.parametrize("sds", [(0.001, 5), (1, 3000)])
def test_a_spike_on_a_slab_is_not_taken_for_either(sds):
    parts = ", ".join(f"logpdf(normal(0, {sd}), x)" for sd in sds)
    fit = run(custom(f"x ~ flat(); target += logaddexp({parts}); inner = abs(x) < {5 * sds[0]}"))
    assert_right(fit, "inner", stats.norm.cdf(5 * sds[0] / sds[1]))
    assert "multimodal" not in codes(fit)


def test_a_far_mode_is_found_under_a_flat_prior():
    fit = run(custom("x ~ flat(); target += logaddexp(log(0.3) - x^2 / 2, log(0.7) - (x - 2000)^2 / 2)"))
    assert_right(fit, "x", *mixture_moments([0.3, 0.7], [0, 2000], [1, 1]))


@pytest.mark.parametrize("seed", range(10, 20))
def test_a_prior_and_data_that_conflict_each_keep_their_mode(seed):
    assert_right(run(custom("m ~ student_t(3, 0, 1); y ~ student_t(3, m, 1)", y=3000), seed), "m", 1500)


def test_a_needle_is_found_by_screening():
    grid = np.linspace(-20, 20, 200_001)
    likelihood = np.logaddexp(stats.norm(0, 2).logpdf(grid), stats.norm(9, 0.02).logpdf(grid))
    fit = run(custom("x ~ normal(0, 10); target += logaddexp(logpdf(normal(0, 2), x), logpdf(normal(9, 0.02), x))"))
    assert_right(fit, "x", *moments(grid, likelihood + stats.norm(0, 10).logpdf(grid)))


def test_switched_labels_are_visited_equally():
    model = "m[2] ~ normal(0, 10); w ~ dirichlet([2, 2]); y ~ mixture(w, normal(m, 1))"
    assert_right(run(custom(model, y=TWO_CLUSTERS)), "w[0]", 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_latent_classes_do_not_stay_in_a_mode_that_merges_clusters(seed):
    model = """m[3] ~ normal(0, 10, ordered=true); s[3] ~ lognormal(0, 1); w ~ dirichlet([2, 2, 2])
               z[150] ~ categorical(w); y ~ normal(m[z], s[z])"""
    fit = run(custom(model, y=THREE_CLUSTERS), seed)
    assert fit.result.converged
    assert [row(fit, f"w[{k}]").mean for k in range(3)] == pytest.approx(np.array([32, 72, 52]) / 156, abs=0.01)


def test_minor_modes_of_a_moving_average_strand_no_chain():
    shocks = np.random.default_rng(2).normal(size=201)
    model = """theta ~ normal(0, 2); s ~ half_normal(2); e[0] = y[0]
               e[t] = y[t] - theta * e[t - 1] for t in range(1, len(y)); target += logpdf(normal(0, s), e)"""
    fit = run(custom(model, y=shocks[1:] + 0.5 * shocks[:-1]))
    assert fit.result.converged
    assert row(fit, "theta").mean == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    ("prior", "log_prior"), [("half_cauchy(5)", stats.cauchy(0, 5).logpdf), ("flat(lower=0)", np.zeros_like)]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_centred_hierarchy_with_weak_data_is_non_centred(prior, log_prior, seed):
    tau = np.linspace(0.005, 300, 30_000)
    precisions = 1 / (tau[:, None] ** 2 + np.square(SCHOOLS["sigma"]))
    total = precisions.sum(axis=1)
    residuals = SCHOOLS["y"] - (precisions @ SCHOOLS["y"] / total)[:, None]
    marginal = 0.5 * ((np.log(precisions) - precisions * residuals**2).sum(axis=1) - np.log(total))
    fit = run(custom(f"mu ~ flat(); tau ~ {prior}; a[8] ~ normal(mu, tau); y ~ normal(a, sigma)", **SCHOOLS), seed)
    assert_right(fit, "tau", moments(tau, marginal + log_prior(tau))[0])
    assert "`a` was sampled" in fit.result.explanation


def test_a_hierarchy_that_the_data_pin_down_stays_centred_and_is_not_taken_for_many_modes():
    group = np.arange(120) % 12
    y = np.random.default_rng(1).normal(100 * np.random.default_rng(2).normal(size=12)[group])
    model = "mu ~ normal(0, 300); tau ~ half_normal(100); s ~ half_normal(100); a[g] ~ normal(mu, tau)"
    fit = run(custom(f"{model}; y ~ normal(a[g], s)", y=y, g=group))
    assert_right(fit, "a[0]", y[group == 0].mean())
    assert fit.result.method == "nuts"
    assert "`a` was sampled centred" in fit.result.explanation


@pytest.mark.parametrize("seed", range(3))
def test_a_hierarchy_with_a_funnel_at_each_end_needs_no_retry(seed):
    """With three well-measured groups the scale ranges from nothing to far above their errors."""
    group = np.arange(30) % 3
    model = "mu ~ normal(0, 5); tau ~ half_student_t(3, 2); a[g] ~ normal(mu, tau); y ~ normal(a[g], 1)"
    result = run(custom(model, y=np.random.default_rng(1).normal(0.4 * group), g=group), seed, method="nuts").result
    assert (result.converged, result.draws) == (True, 1000)


def test_a_funnel_that_cannot_be_rewritten_is_retried_with_care():
    fit = run(custom("v ~ normal(0, 3); x ~ flat(); target += -v / 2 - x^2 * exp(-v) / 2"))
    assert_right(fit, "v", 0, 3)
    assert "divergences, so it was repeated" in fit.result.explanation


def test_a_wall_is_left_to_a_random_walk():
    fit = run(custom("x[2] ~ normal(0, 1); target += where(x[0] > x[1], 0, -inf)"))
    assert_right(fit, "x[0]", np.pi**-0.5, (1 - 1 / np.pi) ** 0.5)
    assert fit.result.method == "random_walk"


def test_heavy_tails_without_data_end_in_exact_draws():
    fit = run(custom("x[60] ~ cauchy(0, 1); inner = abs(x[0]) < 1"), max_tree_depth=4)
    assert_right(fit, "inner", 0.5)
    assert updates(fit) == {"x": "prior_draw"}


@pytest.mark.parametrize("target", [family("gamma", shape=2, rate=4), family("normal", mean=0, sd=1, upper=1)])
def test_one_steep_side_raises_no_alarm(target):
    assert run(target, draws=10_000).result.warnings == []


def test_a_switch_between_priors_is_tempered():
    slab, spike = stats.norm(0, np.hypot(1, [10, 0.01])).pdf(2.5)
    fit = run(custom("z ~ bernoulli(0.5); b ~ normal(0, where(z, 10, 0.01)); y ~ normal(b, 1)", y=2.5))
    assert_right(fit, "z", slab / (slab + spike))


def test_discrete_values_that_can_only_change_together_are_tempered():
    fit = run(custom("a ~ bernoulli(0.3); b ~ bernoulli(0.5); y ~ normal(a + b, 0.01)", y=1))
    assert_right(fit, "a", 0.3)
    assert "settled in different places" in fit.result.explanation


def test_an_unbounded_count_is_updated_between_nuts_steps():
    y, n = np.array([40, 45, 38, 42]), np.arange(45, 1000)
    ways = (special.gammaln(n[:, None] + 1) - special.gammaln(n[:, None] - y + 1)).sum(axis=1)
    log_mass = stats.poisson(100).logpmf(n) + ways + special.betaln(2 + y.sum(), 2 + 4 * n - y.sum())
    fit = run(custom("n ~ poisson(100); p ~ beta(2, 2); y ~ binomial(n, p)", y=y))
    assert_right(fit, "n", *moments(n, log_mass))
    assert updates(fit) == {"n": "slice", "p": "nuts"}


def test_missing_counts_do_not_slow_their_rate():
    fit = run(custom("r ~ gamma(2, 0.001); y ~ poisson(r)", y=[990, 1010, *[None] * 200]))
    rate = stats.gamma(2002, scale=1 / 2.001)
    assert_right(fit, "r", rate.mean(), rate.std())
    assert_right(fit, "y[2]", rate.mean(), np.sqrt(rate.mean() + rate.var()))
    assert (fit.result.draws, updates(fit)) == (1000, {"r": "nuts", "y": "prior_draw"})


def test_a_prediction_still_demands_a_valid_argument():
    fit = run(custom("m ~ normal(0, 1); y ~ normal(m, 1); k ~ poisson(m); next ~ normal(k, 1)", y=0))
    assert_right(fit, "m", np.pi**-0.5)
    assert_right(fit, "next", np.pi**-0.5)


@pytest.mark.parametrize("method", ["nuts", "random_walk"])
@pytest.mark.parametrize("share", [0.3, 0.005])
def test_a_method_that_cannot_cross_between_modes_does_not_converge(method, share):
    target = mixture([1 - share, share], [0, 1000], [1, 1])
    assert not run(target, method=method, draws=2000).result.converged
    together = run(target, method=method, draws=2000, init={"x": 0})
    assert not together.result.converged
    assert "multimodal" in codes(together)


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_low_peaks_among_latent_effects_are_left_to_nuts(seed):
    """Abilities times slopes have a peak for each item that could lead, all far from the bulk of the posterior."""
    rng = np.random.default_rng(0)
    person, item = np.divmod(np.arange(1000), 10)
    logit = rng.lognormal(0, 0.3, 10)[item] * (rng.normal(size=100)[person] - rng.normal(size=10)[item])
    model = """ability[100] ~ normal(0, 1); difficulty[10] ~ normal(0, 2); slope[10] ~ lognormal(0, 0.5)
        y ~ bernoulli(logit=slope[item] * (ability[person] - difficulty[item]))"""
    result = run(custom(model, person=person, item=item, y=rng.binomial(1, special.expit(logit))), seed=seed).result
    assert (result.converged, result.method) == (True, "nuts")
