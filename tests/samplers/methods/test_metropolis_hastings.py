"""The user's proposals: right whatever their asymmetry, and refused where they could not be."""

import pytest
from scipy import stats

from drawbridge.samplers.errors import InvalidJob
from tests.samplers.jobs import assert_right, codes, custom, run, updates


def propose(model, **proposal):
    return run(custom(model), method="metropolis_hastings", proposal=proposal, min_ess=2000)


@pytest.mark.parametrize(
    ("prior", "proposal", "exact"),
    [
        pytest.param("gamma(3, 1)", "lognormal(log(x), 0.8)", stats.gamma(3), id="multiplicative"),
        pytest.param("gamma(3, 1)", "normal(x, 4)", stats.gamma(3), id="often-outside"),
        pytest.param("gamma(3, 1)", "gamma(4, 4 / x)", stats.gamma(3), id="skewed"),
        pytest.param("normal(1, 2)", "student_t(4, 3, 3)", stats.norm(1, 2), id="independent"),
        pytest.param("normal(1, 2)", "normal(x + 1, 3)", stats.norm(1, 2), id="drifting"),
        pytest.param("poisson(6)", "poisson(x + 1)", stats.poisson(6), id="discrete"),
        pytest.param("binomial(9, 0.2)", "discrete_uniform(x - 2, x + 1)", stats.binom(9, 0.2), id="lopsided"),
    ],
)
def test_the_hastings_term_is_derived(prior, proposal, exact):
    assert_right(propose(f"x ~ {prior}", x=proposal), "x", exact.mean(), exact.std())


def test_the_target_as_its_own_proposal_is_always_accepted():
    assert propose("x ~ beta(2, 5)", x="beta(2, 5)").result.acceptance_rate == pytest.approx(1, abs=1e-3)


def test_a_proposal_may_use_other_variables_which_get_their_own_updates():
    fit = propose("s ~ gamma(9, 3); x ~ normal(1, s); k ~ binomial(3, inv_logit(x))", x="normal(x, 2 * s)")
    assert_right(fit, "x", 1, 10**0.5)
    assert updates(fit) == {"x": "proposal", "s": "random_walk", "k": "prior_draw"}
    rates = [each.acceptance_rate for each in fit.result.updates]
    assert fit.result.acceptance_rate == pytest.approx(sum(rates) / 3)


def test_a_proposal_moves_a_bound_that_others_depend_on():
    fit = propose("b ~ gamma(4, 1); x ~ uniform(0, b)", b="lognormal(log(b), 0.6)", x="uniform(0, b)")
    assert_right(fit, "b", 4, 2)
    assert_right(fit, "x", 2)


def test_a_proposal_that_is_never_accepted_is_no_answer():
    fit = run(custom("x ~ poisson(3)"), method="metropolis_hastings", proposal={"x": "poisson(500)"}, draws=1000)
    assert not fit.result.converged
    assert "low_acceptance" in codes(fit)


@pytest.mark.parametrize(
    ("prior", "proposal", "cause"),
    [
        ("gamma(3, 1)", "uniform(0, 5)", "never reach values above 5"),
        ("normal(0, 1)", "exponential(1)", "never reach values below 0"),
        ("normal(0, 1)", "normal(x, 1, lower=x)", "below the current one"),
        ("normal(0, 1)", "normal(x, x)", "undefined there"),
        ("poisson(3)", "poisson(x)", "never reach the value 0"),
        ("poisson(3)", "normal(x, 1)", "continuous, but 'x' is discrete"),
        ("gamma(3, 1)", "poisson(x)", "discrete, but 'x' is continuous"),
        ("normal(0, 1)", "flat()", "proper"),
        ("dirichlet([1, 1])", "normal(x, 1)", "must be dirichlet"),
        ("normal(0, 1)", "normol(x, 1)", "normal"),
    ],
)
def test_a_proposal_that_would_give_a_wrong_answer_is_refused(prior, proposal, cause):
    with pytest.raises(InvalidJob, match=cause) as refusal:
        propose(f"x ~ {prior}", x=proposal)
    assert refusal.value.problems[0].pointer == "/sampler/proposal/x"


def test_a_proposal_for_no_parameter_is_refused_with_the_nearest_name():
    with pytest.raises(InvalidJob, match="'sigma'"):
        propose("sigma ~ gamma(2, 1)", sigm="gamma(2, 1)")
