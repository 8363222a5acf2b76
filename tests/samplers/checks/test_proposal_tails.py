"""A proposal that starves the tails is never called converged, and one that is merely inefficient is."""

import pytest

from tests.samplers.jobs import assert_right, codes, custom, family, run

NORMAL, STUDENT = family("normal", mean=0, sd=1), family("student_t", df=5, loc=0, scale=1)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(("target", "proposal"), [(NORMAL, "normal(0, 0.55)"), (STUDENT, "normal(0, 1)")])
def test_a_narrow_proposal_is_not_trusted(target, proposal, seed):
    fit = run(target, seed, method="metropolis_hastings", proposal={"x": proposal}, draws=64_000)
    assert not fit.result.converged
    assert "narrow_proposal" in codes(fit)


@pytest.mark.parametrize(
    "proposal", ["normal(x, 100)", "normal(x, 0.1)", "normal(x + 1, 1)", "normal(0, 0.9)", "cauchy(5, 20)"]
)
def test_an_inefficient_proposal_is(proposal):
    assert_right(run(NORMAL, method="metropolis_hastings", proposal={"x": proposal}), "x", 0, 1)


def test_a_narrow_conditional_is_no_alarm():
    target = custom("a ~ normal(0, 1); b ~ normal(a, 0.3); y ~ normal(b, 100)", y=0)
    fit = run(target, method="metropolis_hastings", proposal={"a": "normal(0, 2)", "b": "normal(a, 0.3)"})
    assert_right(fit, "a", 0, 1)
