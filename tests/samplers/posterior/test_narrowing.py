import numpy as np
import pytest
from scipy import integrate

import drawbridge
from drawbridge.samplers.compiler.graph import evaluator
from drawbridge.samplers.errors import SamplingFailed
from drawbridge.samplers.posterior.space import Space
from tests.graphs import Compiled, plan_of, position_of


def space_of(model, data):
    return Space(plan_of(model, data).model)


def test_data_that_bounds_a_parameter_narrows_its_domain_and_keeps_the_evidence():
    space = space_of("t ~ uniform(0, 1000); y ~ uniform(0, t)", {"y": [480, 950]})
    at = evaluator([space.blocks[0].value, space.log_prior + space.log_likelihood])
    assert at({space.inputs[0]: np.array(-50.0)})[0] == 950
    evidence, _ = integrate.quad(lambda u: np.exp(at({space.inputs[0]: np.array(u)})[1]), -40, 40, epsabs=0)
    assert evidence == pytest.approx((1 / 950 - 1 / 1000) / 1000, rel=1e-6)


@pytest.mark.parametrize("modifier", ["frequency=[1, 0]", "left_censored=[0, 1]"])
def test_a_row_that_does_not_bind_narrows_nothing(modifier):
    space = space_of(f"t ~ uniform(0, 1000); y ~ uniform(0, t, {modifier})", {"y": [480, 950]})
    assert np.isfinite(Compiled(space.inputs, space.log_likelihood, position_of(space, {"t": 500})).value)


def test_each_element_gets_the_bound_of_its_own_rows():
    model = "m[3] ~ gamma(2, 1); y ~ pareto(m[k], 2)"
    transform = space_of(model, {"y": [3, 5, 2], "k": [0, 2, 0]}).blocks[0].transform
    assert transform.high.value.tolist() == [2, np.inf, 5]


def test_the_posterior_of_group_maxima():
    """A Pareto prior is conjugate: the posterior is Pareto, with the largest value as its minimum."""
    target = {"model": "t[g] ~ pareto(1, 4); y ~ uniform(0, t[g])", "data": {"y": [1, 5, 30], "g": ["a", "b", "a"]}}
    result = drawbridge.sample({"target": {"family": "custom", **target}, "seed": 1}).result
    assert result.converged
    for row, mean in zip(result.summary, (30 * 6 / 5, 5 * 5 / 4), strict=True):
        assert row.mean == pytest.approx(mean, abs=4 * row.mcse_mean)


def test_data_that_no_parameter_allows_is_named():
    target = {"family": "custom", "model": "t ~ uniform(99, 100); y ~ uniform(0, t)", "data": {"y": [1, 950]}}
    with pytest.raises(SamplingFailed, match=r"row 1: 'y' must be at most 99\.\d+, but it is 950"):
        drawbridge.sample({"target": target, "seed": 1})
