"""`gibbs` against closed forms, and the update that each variable is given."""

import numpy as np
import pytest
from scipy import stats

from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from tests.samplers.jobs import assert_right, codes, custom, run, updates
from tests.samplers.kernels.targets import new_chain

Y = np.array([1, 0, 2, 2, 1])


@pytest.mark.parametrize(
    ("model", "update", "exact"),
    [
        ("x ~ normal(1, 2); y ~ normal(x, 1)", "normal", stats.norm(6.25 / 5.25, 5.25**-0.5)),
        ("x ~ flat(); y ~ normal(3 - 2 * x, 1)", "normal", stats.norm(0.9, 20**-0.5)),
        ("x ~ gamma(2, 1); y ~ normal(0, precision=x)", "gamma", stats.gamma(4.5, scale=1 / 6)),
        ("x ~ gamma(2, 1); y ~ normal(0, 1 / sqrt(x))", "gamma", stats.gamma(4.5, scale=1 / 6)),
        ("x ~ inverse_gamma(9, 1); y ~ normal(0, variance=x)", "inverse_gamma", stats.invgamma(11.5, scale=6)),
        ("x ~ gamma(2, 1); y ~ poisson(3 * x)", "gamma", stats.gamma(8, scale=1 / 16)),
        ("x ~ gamma(2, 1); y ~ poisson(x, frequency=y + 1)", "gamma", stats.gamma(18, scale=1 / 12)),
        ("x ~ exponential(1); y ~ exponential(x)", "gamma", stats.gamma(6, scale=1 / 7)),
        ("x ~ beta(2, 3); y ~ binomial(4, x)", "beta", stats.beta(8, 17)),
        ("p ~ dirichlet([1, 2, 3]); y ~ categorical(p); x = p[1]", "dirichlet", stats.beta(4, 7)),
    ],
)
def test_a_conjugate_pair_is_drawn_exactly(model, update, exact):
    fit = run(custom(model, y=Y), method="gibbs")
    assert list(updates(fit).values()) == [f"conjugate_{update}"]
    assert fit.result.acceptance_rate == fit.result.updates[0].acceptance_rate == 1
    assert stats.kstest(fit.samples["x"].ravel(), exact.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    "model",
    [
        "x ~ normal(0, 1); y ~ normal(x^2, 1)",
        "x ~ normal(0, 1); y ~ normal(x + 1e-30 * x^3, 1)",
        "x ~ normal(0, 1, lower=-50); y ~ normal(x, 1)",
        "x ~ normal(0, 1); y ~ normal(x, 1, right_censored=y > 1)",
        "x ~ normal(0, 1); y ~ normal(x, 1); target += -abs(x)",
        "x ~ gamma(2, 1); y ~ normal(0, x)",
        "x ~ gamma(2, 1); y ~ poisson(x + 1e-30)",
        "x ~ beta(2, 2); y ~ binomial(4, 0.999 * x)",
    ],
)
def test_a_pair_that_only_looks_conjugate_is_slice_sampled(model):
    assert updates(run(custom(model, y=Y), method="gibbs", draws=4, warmup=0)) == {"x": "slice"}


def test_collinear_coefficients_are_drawn_as_one_block():
    x = 1000 + np.arange(5.0)
    design = np.column_stack([np.ones(5), x])
    covariance = np.linalg.inv(design.T @ design)
    fit = run(custom("a ~ flat(); b ~ flat(); y ~ normal(a + b * x, 1)", x=x, y=Y), method="gibbs")
    assert_right(fit, "a", (covariance @ design.T @ Y)[0], covariance[0, 0] ** 0.5)
    assert fit.result.draws == 1000
    assert "`a`, `b` were drawn together" in fit.result.explanation


def test_a_ridge_is_named():
    model = "a ~ logistic(0, 10); b ~ logistic(0, 10); y ~ logistic(a + b, 0.01)"
    fit = run(custom(model, y=Y), method="gibbs", draws=1000)
    assert not fit.result.converged
    assert any(each.message.startswith("a and b move together") for each in fit.result.warnings)


def test_latent_classes_are_enumerated():
    fit = run(custom("z[5] ~ categorical([0.3, 0.7]); y ~ normal(m[z], 1)", m=[0, 2], y=Y), method="gibbs")
    odds = 0.7 / 0.3 * np.exp(2 * Y - 2)
    assert_right(fit, "z[1]", (odds / (1 + odds))[1])
    assert updates(fit) == {"z": "enumeration"}
    assert not codes(fit)


@pytest.mark.parametrize(
    "model",
    [
        "m[3] ~ normal(0, 5); p ~ dirichlet(ones(3)); z[len(y)] ~ categorical(p); y ~ normal(m[z], 1)",
        "z[len(y)] ~ bernoulli(0.5); target += where(z[1:] == z[:-1], 1, 0); y ~ normal(z, 1)",
        "s ~ half_normal(1); a[len(y)] ~ logistic(0, s); y ~ normal(a, 1)",
    ],
)
def test_a_sweep_costs_in_proportion_to_the_sites(model):
    def operations(rows):
        """Of one call to each conditional for each of its colours."""
        job = parse_job({"target": custom(model, y=np.sin(np.arange(rows))), "sampler": {"method": "gibbs"}})
        posterior = Posterior(check_job(job))
        sweep = posterior.conditionals(posterior.space.blocks).sweep(new_chain(), np.ones(posterior.size))
        return sum(
            part.sites.colours * part.sites.conditional.cost if hasattr(part, "sites") else part.draw.cost
            for part in sweep.parts
        )

    assert operations(2000) <= 11 * operations(200)


def test_no_chain_is_left_where_the_noise_explains_everything():
    """Vague priors on precisions give a far, flat region, which Gibbs takes hundreds of sweeps to leave."""
    rng = np.random.default_rng(0)
    rat, x = np.arange(150) // 5, np.tile([-14.0, -7, 0, 7, 14], 30)
    y = rng.normal(rng.normal(240, 14, 30)[rat] + rng.normal(6, 0.5, 30)[rat] * x, 6)
    model = """mu_a ~ normal(0, 1000); tau_a ~ gamma(0.001, 0.001); a[30] ~ normal(mu_a, precision=tau_a)
        mu_b ~ normal(0, 1000); tau_b ~ gamma(0.001, 0.001); b[30] ~ normal(mu_b, precision=tau_b)
        tau ~ gamma(0.001, 0.001); y ~ normal(a[rat] + b[rat] * x, precision=tau)"""
    for seed in range(25):
        fit = run(custom(model, rat=rat, x=x, y=y), seed, method="gibbs", draws=200)
        assert np.abs(fit.samples["mu_a"] - y.mean()).max() < 20
