"""A prior with a scale for each element, written non-centred, is sampled as a hierarchy and keeps its posterior."""

import numpy as np
import pytest
from scipy import special, stats

from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.shrinkage import centre_shrunken
from tests.samplers.jobs import assert_right, custom, run

Y = np.array([0.1, 6.0, -0.4])
PRIORS = "s[3] ~ lognormal(0, 1); t ~ lognormal(0, 1); z[3] ~ normal(0, 1)"


@pytest.mark.parametrize(
    ("rest", "is_centred"),
    [
        ("y ~ normal(z * s, 1)", True),
        ("y ~ poisson(log_rate=t * z * s / sqrt(1 + s^2))", True),
        ("y ~ normal(z * t, s)", False),
        ("y ~ normal(z * (s - t), 1)", False),
        ("y ~ normal(z * (s * y), 1)", False),
        ("y ~ normal(z * s * exp(z), 1)", False),
        ("y ~ normal(z * s + z, 1)", False),
        ("w ~ normal(z[0], 1); y ~ normal(w + z * s, 1)", False),
        ("on[3] ~ bernoulli(0.5); y ~ normal(z * (s * on), 1)", False),
    ],
)
def test_only_a_product_with_positive_scales_is_centred(rest, is_centred):
    model = check_job(parse_job({"target": custom(f"{PRIORS}; {rest}", y=[0, 2, 1])})).model
    centred, values = centre_shrunken(model, ())
    assert bool(values) == is_centred
    assert (centred is model) != is_centred
    assert not centre_shrunken(model, {each.node for each in model.parameters})[1]


@pytest.mark.parametrize("seed", [1, 2])
def test_both_forms_are_reported_with_their_exact_means(seed):
    model = "s[3] ~ lognormal(0, 1); z[3] ~ normal(0, 1); b = z * s; y ~ normal(b, 0.2)"
    fit = run(custom(model, y=Y), seed)
    logs = np.linspace(-7, 7, 2001)
    scales = np.exp(logs)
    weights = special.softmax(stats.norm.logpdf(logs) + stats.norm.logpdf(Y[:, None], 0, np.hypot(scales, 0.2)), axis=1)
    z = Y[:, None] * scales / (scales**2 + 0.2**2)
    assert "`z` was sampled" in fit.result.explanation
    for name, exact in {"z": z, "b": z * scales}.items():
        for element, mean in enumerate((weights * exact).sum(axis=1)):
            assert_right(fit, f"{name}[{element}]", mean)
