"""The evidence against closed forms, and the targets that tempering takes."""

import numpy as np
import pytest
from scipy import special, stats

from tests.samplers.jobs import assert_right, custom, family, run

Y = np.array([4, 5, 3, 6, 5, 4])
COUNTS = np.arange(200)


def joint_normal(covariance):
    return stats.multivariate_normal(np.zeros(len(Y)), covariance + np.eye(len(Y))).logpdf(Y)


@pytest.mark.parametrize(
    ("model", "exact"),
    [
        ("m ~ normal(0, 10); y ~ normal(m, 1)", joint_normal(100)),
        ("m ~ normal(0, 1e5); y ~ normal(m, 1)", -0.5 * (5.5 + np.log(6e10) + 6 * np.log(2 * np.pi))),
        ("m ~ normal(0, 3); a[6] ~ normal(m, 2); y ~ normal(a, 1)", joint_normal(9 + 4 * np.eye(6))),
        ("p ~ beta(2, 3); y ~ binomial(9, p)", np.log(special.comb(9, Y).prod() * special.beta(29, 30) * 12)),
        ("m ~ normal(0, 1); target += where(m > 1, 0, -inf) + 0 * sum(y)", stats.norm.logsf(1)),
        ("m[2] ~ normal(2, 1, ordered=true); y ~ normal(sum(m) - 4, 1)", joint_normal(2)),
        (
            "n ~ poisson(7); y ~ binomial(n, 0.5)",
            special.logsumexp(stats.poisson(7).logpmf(COUNTS) + stats.binom(COUNTS[:, None], 0.5).logpmf(Y).sum(1)),
        ),
    ],
)
def test_the_evidence_is_right_within_its_error(model, exact):
    result = run(custom(model, y=Y), method="tempering", draws=3000).result
    assert 0 < result.log_evidence_error < 0.1
    assert abs(result.log_evidence - exact) < 4.5 * result.log_evidence_error


def test_a_bare_distribution_has_an_evidence_of_one():
    fit = run(family("gamma", shape=3, rate=1), method="tempering")
    assert_right(fit, "x", 3, 3**0.5)
    assert fit.result.log_evidence == pytest.approx(0, abs=1e-12)
    assert fit.result.round_trips > 100


def test_a_density_with_no_proper_prior_is_sampled_and_has_no_evidence():
    fit = run(custom("x ~ flat(); target += -20 * (x^2 - 1)^2; right = x > 0"), method="tempering")
    assert_right(fit, "right", 0.5)
    assert fit.result.log_evidence is None
