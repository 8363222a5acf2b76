import itertools

import numpy as np
import pytest
from scipy import special, stats

from tests.graphs import assert_refused, draws, expression, folded

INITIAL, TRANSITION = np.array([0.2, 0.5, 0.3]), np.array([[0.8, 0.2, 0], [0.1, 0.6, 0.3], [0.25, 0.25, 0.5]])
CHAIN = {"initial": INITIAL, "transition": TRANSITION}


@pytest.mark.parametrize("function", ["logpdf", "logcdf", "logsf"])
def test_densities_and_tails_broadcast(function):
    x, mean = np.array([-1, 0.5, 3]), np.array([0.0, 1])
    found = expression(f"{function}(normal(mean, 2), x[:, None])", {"x": x}, mean=mean)
    np.testing.assert_allclose(found.value, getattr(stats.norm(mean, 2), function)(x[:, None]), strict=True)
    found.assert_gradient()


def test_each_call_and_each_element_draws_afresh():
    first, second = draws("[random(normal(zeros(4000), 1)), random(normal(zeros(4000), 1))]")
    assert stats.kstest((first - second) / np.sqrt(2), "norm").pvalue > 0.001


def test_hmm_marginal_sums_over_every_path():
    emissions = np.random.default_rng(0).normal(size=(5, 3))
    emissions[2, 1] = -np.inf
    truth = np.log(
        sum(
            INITIAL[path[0]] * TRANSITION[path[:-1], path[1:]].prod() * np.exp(emissions[range(5), path].sum())
            for path in itertools.product(range(3), repeat=5)
        )
    )
    data = {**CHAIN, "e": emissions}
    assert folded("hmm_marginal(initial, transition, e)", data) == pytest.approx(truth)
    assert expression("hmm_marginal(initial, transition, e + m)", data, m=0.0).value == pytest.approx(truth)


def test_hmm_marginal_has_a_gradient_in_every_argument():
    rng = np.random.default_rng(0)
    values = {"a": rng.normal(size=3), "b": rng.normal(size=(3, 3)), "e": rng.normal(size=(11, 3))}
    expression("hmm_marginal(softmax(a), softmax(b, axis=1), e)", **values).assert_gradient()


def test_hmm_marginal_over_100_000_steps_with_outliers():
    """With equal rows in the transition matrix the states are independent, so the likelihood is a mixture's."""
    y, means = np.random.default_rng(0).normal(size=100_000), np.array([-1.0, 0, 2])
    y[::1000] = 500
    joint = np.log(INITIAL) + stats.norm(means).logpdf(y[:, None])
    text = "hmm_marginal(w, ones(3, 1) * w, logpdf(normal(means, 1), y[:, None]))"
    found = expression(text, {"w": INITIAL, "y": y}, means=means)
    assert found.value == pytest.approx(special.logsumexp(joint, axis=1).sum(), rel=1e-12)
    np.testing.assert_allclose(
        found.gradient, (special.softmax(joint, axis=1) * (y[:, None] - means)).sum(0), rtol=1e-9
    )


def test_hmm_marginal_keeps_a_state_that_was_long_unlikely():
    """No state is ever left, and the one that trails by thousands wins in the end."""
    y = np.repeat([0.0, 3], [49_000, 51_000])
    found = expression("hmm_marginal([0.5, 0.5], eye(2), logpdf(normal([0, m], 1), y[:, None]))", {"y": y}, m=3.0)
    assert found.value == pytest.approx(np.log(0.5) + stats.norm(3).logpdf(y).sum(), rel=1e-10)
    assert found.gradient == pytest.approx([(y - 3).sum()], rel=1e-5)


def test_an_unknown_transition_must_sum_to_one():
    assert np.isnan(expression("hmm_marginal([0.5, 0.5], p * eye(2), zeros(3, 2))", p=0.9).value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("logpdf(m, normal(0, 1))", ["a distribution is needed"]),
        ("logpdf(normal([0, 1], 1), initial)", ["[2]", "[3]"]),
        ("logpdf(dirichlet([1, 1]), 1)", ["one draw has shape [2]"]),
        ("logcdf(dirichlet(ones(3)), initial)", ["no distribution function"]),
        ("random(flat())", ["cannot be drawn"]),
        ("hmm_marginal(initial, transition, zeros(3, 7))", ["[time, states]", "[3, 7]"]),
        ("hmm_marginal(initial, transpose(transition), zeros(7, 3))", ["sum to 1", "row 0 the sum is 1.15"]),
        ("hmm_marginal([1, 1, 1], transition, zeros(7, 3))", ["the sum is 3"]),
        ("hmm_marginal(initial, m, zeros(7, 3))", ["'transition'", "dirichlet"]),
    ],
)
def test_refusals(text, words):
    assert_refused(["m[3, 3] ~ beta(1, 1)", f"q = {text}"], CHAIN, *words)
