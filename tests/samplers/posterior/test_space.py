import numpy as np
import pytest
from scipy import stats

from drawbridge.samplers.compiler.graph import constant, evaluate
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.posterior.explain import split_position
from drawbridge.samplers.posterior.space import Centring, Space
from tests.graphs import Compiled, assert_density, plan_of, position_of


def space_of(model, data=None):
    return Space(plan_of(model, data).model)


def test_continuous_coordinates_come_first():
    space = space_of("k ~ poisson(2); w ~ dirichlet([1, 1, k + 1]); L ~ lkj_cholesky(3, 1)")
    spans = {block.parameter.name: block.span for block in space.blocks}
    assert (space.continuous_size, space.size, spans["k"]) == (5, 6, slice(5, 6))


@pytest.mark.parametrize(
    "model",
    [
        "u ~ gamma(3, 1); x ~ uniform(0, u)",
        "m ~ normal(0, 1); x ~ normal(m, 2, lower=m - 1, upper=m + 3)",
        "x[2] ~ logistic(1, 1, ordered=true)",
        "x[2] ~ beta(2, 3, ordered=true)",
        "w ~ dirichlet([2, 3, 4])",
        "L[2, 2, 2] ~ lkj_cholesky(2, [1, 3])",
    ],
)
def test_a_prior_integrates_to_one_over_its_coordinates(model):
    space = space_of(model)
    density, grid = compile_function(space.inputs, space.log_prior, []), np.linspace(-16, 16, 81)
    rng = np.random.default_rng(0)
    total = sum(np.exp(density(np.array([a, b]), rng)[0]) for a in grid for b in grid) * 0.4**2
    assert total == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("prior", ["normal(m, s)", "lognormal(m, s)", "student_t(4, m, s)", "half_normal(s)"])
@pytest.mark.parametrize("precision", [0, 3, [0, 1e4]])
def test_centring_changes_only_the_coordinates(prior, precision):
    model = plan_of(f"m ~ normal(0, 1); s ~ half_normal(1); x[2] ~ {prior}").model
    written, centred = Space(model), Space(model, {model.parameters[2]: Centring(constant(precision), constant(0.2))})
    values = {"m": 0.4, "s": 0.3, "x": [0.7, 1.9]}
    position = position_of(centred, values)
    np.testing.assert_allclose(evaluate([centred.blocks[2].value], split_position(centred, position))[0], values["x"])
    stretch = -0.5 * np.log(np.ones(2) * precision + (1 if prior.startswith("half") else 0.3**-2)).sum()
    truth = Compiled(written.inputs, written.log_prior, position_of(written, values)).value + stretch
    assert_density(Compiled(centred.inputs, centred.log_prior, position), truth)


def test_a_tiny_scale_keeps_its_digits_when_non_centred():
    model = plan_of("m ~ flat(); s ~ flat(); x ~ normal(m, exp(s))").model
    space = Space(model, {model.parameters[2]: Centring(constant(0), constant(0))})
    assert Compiled(space.inputs, space.log_prior, np.array([1e6, -60, 0.5])).value == pytest.approx(
        stats.norm.logpdf(0.5)
    )


def test_prior_draws_follow_the_prior():
    space = space_of("x[3000] ~ gamma(2, 3, lower=0.5); free ~ flat(); sorted[2] ~ normal(0, 1, ordered=true)")
    x, *others = space.blocks
    coordinates = compile_function([], None, [space.prior_draw(x)])(np.empty(0), np.random.default_rng(0))[1]
    gamma = stats.gamma(2, scale=1 / 3)
    assert stats.kstest(0.5 + np.exp(coordinates), lambda v: 1 - gamma.sf(v) / gamma.sf(0.5)).pvalue > 0.001
    assert [space.prior_draw(block) for block in others] == [None, None]
