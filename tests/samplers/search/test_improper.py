"""A posterior with infinite mass is named as such at once, and one with finite mass is not."""

import pytest

from tests.samplers.jobs import codes, custom, run

IMPROPER = {
    "no data": custom("x ~ flat(lower=0)"),
    "only a sum": custom("a ~ flat(); b ~ flat(); y ~ normal(a + b, 1)", y=[1, 2]),
    "separation": custom("a ~ flat(); b ~ flat(); y ~ bernoulli(logit=a + b * x)", x=[1, 2, 3, 4], y=[0, 0, 1, 1]),
    "slow tail": custom("x ~ flat(); target += -0.5 * log1p(x^2)"),
    "slow tail in two dimensions": custom("x[2] ~ flat(); target += -log1p(sum(x^2))"),
    "low plateau": custom("x ~ flat(); target += logaddexp(-x^2 / 2, -25)"),
    "only a product": custom("a ~ flat(); b ~ flat(); y ~ normal(a * b, 1)", y=[10, 11]),
    "too few rows": custom("m ~ flat(); s ~ flat(lower=0); y ~ normal(m, s)", y=[1, 2]),
    "growth": custom("x ~ normal(0, 1); target += x^2"),
    "vanishing scale": custom("l ~ flat(); m ~ flat(); a[4] ~ normal(m, exp(l)); y ~ normal(a, 1)", y=[-10, 0, 10, 25]),
}
PROPER = {
    "heavy tail": custom("x ~ flat(); target += -log1p(x^2)"),
    "just enough rows": custom("m ~ flat(); s ~ flat(lower=0); y ~ normal(m, s)", y=[1, 2, 4]),
    "walls": custom("x ~ flat(); target += where(abs(x) < 1000, 0, -inf)"),
    "vague prior": custom("t ~ gamma(0.001, 0.001); m ~ normal(0, 1); target += -t * m^2"),
    "wide prior on a plateau": custom("x ~ normal(0, 1e9); target += logaddexp(-x^2 * 1e6, -60)"),
    "random walk with noise": custom(
        "s ~ half_normal(1); x[6] ~ flat(); target += -(x[1:] - x[:-1])^2; y ~ normal(x, s)", y=[1, 2, 2, 4, 3, 5]
    ),
}


@pytest.mark.parametrize("method", ["auto", "gibbs", "random_walk", "tempering"])
@pytest.mark.parametrize("name", IMPROPER)
def test_it_ends_at_the_first_look_and_is_not_converged(name, method):
    fit = run(IMPROPER[name], method=method)
    assert not fit.result.converged
    assert "improper_posterior" in codes(fit)
    assert fit.result.draws == 1000


@pytest.mark.parametrize("name", PROPER)
def test_a_proper_posterior_is_not_accused(name):
    assert "improper_posterior" not in codes(run(PROPER[name], method="nuts", draws=50))
