"""Exact draws stay exact under every kernel, and do not under a broken one."""

import numpy as np
import pytest
from scipy import stats

from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.compiler.batch import compile_batch
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.graph import placeholder
from drawbridge.samplers.compiler.native import compile_function
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.kernels.adaptation import History, StepSize
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.hops import Hop
from drawbridge.samplers.kernels.independence import KNOTS
from drawbridge.samplers.kernels.jumps import Jumps
from drawbridge.samplers.kernels.metric import Metric
from drawbridge.samplers.kernels.nuts import Nuts
from drawbridge.samplers.kernels.random_walk import RandomWalk
from drawbridge.samplers.kernels.sweep import Sweep
from drawbridge.samplers.kernels.tempering import Ladder
from drawbridge.samplers.methods.jumps import region
from drawbridge.samplers.search.approximation import place
from drawbridge.samplers.search.proposals.proposal import Proposal, WarpedGaussian
from tests.samplers.kernels.targets import Bent, TwoModes, compiled_density, new_chain, walker_on

REPLICATES = 10_000
FALSE_ALARM = 1e-3


def after_steps(update, walker, starts, steps, prepare=lambda replicate: None):
    block = StepBlock(update, walker.density, hamiltonian=False, size=walker.size)
    block.draws, block.thin = 1, steps
    ends = np.empty_like(starts)
    for replicate, start in enumerate(starts):
        prepare(replicate)
        place(walker, start)
        advance(block, walker)
        ends[replicate] = walker.position[: walker.size]
    assert (ends != starts).any(axis=1).mean() > 0.5, "a kernel that stands still is invariant too"
    return ends


def is_exact(uniforms):
    return stats.kstest(uniforms, "uniform").pvalue.min() > FALSE_ALARM / uniforms.shape[1]


def keeps(target, make_update, steps, log_density=None):
    walker = walker_on(compiled_density(log_density or target.log_density, target.size), target.size)
    starts = target.draw(np.random.default_rng(1), REPLICATES)
    return is_exact(target.uniforms(after_steps(make_update(walker), walker, starts, steps)))


def metric(size, rank):
    rng = np.random.default_rng(2)
    directions = np.linalg.qr(rng.normal(size=(size, size)))[0][:rank]
    return Metric(rng.uniform(0.6, 1.2, size), directions, rng.uniform(0.6, 2, rank))


def nuts(walker, rank=0, step=0.35, max_depth=10, halvings=0):
    return Nuts(walker, metric(walker.size, rank), StepSize(step), History(1, walker.size), max_depth, halvings)


def walk(walker, rank=0, step=0.3):
    return RandomWalk(metric(walker.size, rank), StepSize(step), History(1, walker.size))


def jumps(walker, volume_error=0.0):
    """With Gaussians that fit the modes only roughly."""
    narrow = Gaussian(np.array([-1.1, -0.9]), np.array([0.3, 0.4]))
    wide = Gaussian(np.array([2.2, 2.0]), np.ones(2), np.array([[0.6, 0.8]]), np.array([1.3]))
    regions = [region(narrow, 0.0, 0.4, nuts(walker, step=0.2)), region(wide, 0.0, 0.6, nuts(walker, step=0.8))]
    regions[0].log_volume += volume_error
    return Jumps(walker, regions)


def hops(walker):
    """From a histogram that fits badly, and does not cover the tails."""
    edges, chances = np.array([-1.5, -1, 0, 0.2, 3]), np.array([0, 0.4, 0.5, 0.8, 1])
    return Sweep([Hop(coordinate, edges, chances) for coordinate in range(walker.size)])


@pytest.mark.parametrize(
    ("target", "make_update", "steps"),
    [
        pytest.param(Bent, nuts, 3, id="nuts-diagonal"),
        pytest.param(Bent, lambda walker: nuts(walker, rank=1), 3, id="nuts-low-rank"),
        pytest.param(Bent, lambda walker: nuts(walker, rank=11, step=0.25), 3, id="nuts-dense"),
        pytest.param(Bent, lambda walker: nuts(walker, step=0.55), 6, id="nuts-often-diverging"),
        pytest.param(Bent, lambda walker: nuts(walker, step=0.05), 2, id="nuts-deep-trees"),
        pytest.param(Bent, lambda walker: nuts(walker, max_depth=2), 6, id="nuts-cut-short"),
        pytest.param(Bent, lambda walker: nuts(walker, step=0.9, halvings=5), 6, id="nuts-splitting-most-steps"),
        pytest.param(Bent, lambda walker: nuts(walker, 11, step=0.8, halvings=1), 10, id="nuts-splitting-in-vain"),
        pytest.param(TwoModes, lambda walker: nuts(walker, step=1.2, halvings=4), 20, id="nuts-splitting-in-one-mode"),
        pytest.param(Bent, walk, 30, id="random-walk"),
        pytest.param(Bent, lambda walker: walk(walker, rank=11), 30, id="random-walk-dense"),
        pytest.param(Bent, lambda walker: Sweep([walk(walker), nuts(walker)]), 3, id="sweep"),
        pytest.param(TwoModes, jumps, 5, id="jumps"),
        pytest.param(TwoModes, hops, 10, id="hops"),
    ],
)
def test_exact_draws_stay_exact(target, make_update, steps):
    assert keeps(target, make_update, steps)


@pytest.mark.parametrize(("make_update", "steps"), [(nuts, 3), (walk, 30)])
def test_a_kernel_with_a_wrong_acceptance_ratio_fails(make_update, steps):
    assert not keeps(Bent, make_update, steps, log_density=lambda x: 0.8 * Bent.log_density(x))


def independence(walker, slope_error=0.0):
    """With a proposal that fits only roughly, and a skew on each axis of its main component."""
    x = placeholder("x", (2,))
    walker.batched = compile_batch([x], TwoModes.log_density(x), REPLICATES)
    rough = Gaussian(np.array([0.5, 0.2]), np.array([1.2, 0.9]), np.array([[0.6, 0.8]]), np.array([1.8]))
    warps = np.array([KNOTS + 0.1 * KNOTS**2, np.sinh(KNOTS / 2) * 2])
    narrow = Gaussian(np.array([-1.0, 0.5]), np.array([0.5, 0.7]))
    proposal = Proposal([WarpedGaussian(rough, warps, 0.7), WarpedGaussian(narrow, np.array([KNOTS, KNOTS]), 0.3)])
    update = proposal.update(walker.batched, new_chain(), 1)
    update.proposers[0].log_slopes *= 1 - slope_error
    return update


def test_independent_proposals_keep_exact_draws_exact():
    assert keeps(TwoModes, independence, 12)


def test_independent_proposals_with_a_wrong_density_fail():
    assert not keeps(TwoModes, lambda walker: independence(walker, slope_error=1.0), 12)


def test_a_jump_with_a_wrong_jacobian_fails():
    assert not keeps(TwoModes, lambda walker: jumps(walker, volume_error=0.3), 5)


def tempering_keeps(reference_sd):
    """Prior normal(0, 1), and a likelihood that makes rung beta normal with precision 1 + 8 beta."""
    x, beta = placeholder("x", (2,)), placeholder("beta", ())
    likelihood = -4 * reduce_sum((x - 1) * (x - 1))
    value = -0.5 * reduce_sum(x * x) + beta * likelihood
    density = compile_function([x, beta], value, [*gradient(value, [x]), likelihood])
    draw = compile_function([x, beta], None, [reference_sd * Noise((2,)).normal()])

    chain, betas = new_chain(), np.array([0, 0.1, 0.4, 1])
    walkers = [walker_on(density, 2, chain) for _ in betas]
    ladder = Ladder(walkers, [walk(each, step=0.2) for each in walkers[1:]], chain.bind(draw, random=True), 2)
    precisions = 1 + 8 * betas[:, None, None]
    means, noise = 1 - 1 / precisions, np.random.default_rng(1).normal(size=(4, REPLICATES, 2))
    exact = means + noise / np.sqrt(precisions)
    for each, value in zip(walkers, betas, strict=True):
        each.position[2] = value

    def place_hot_rungs(replicate):
        for rung in (1, 2):
            place(walkers[rung], exact[rung, replicate])

    ends = after_steps(ladder, walkers[-1], exact[-1], 12, place_hot_rungs)
    return is_exact(stats.norm(8 / 9, 1 / 3).cdf(ends))


def test_tempering_keeps_exact_draws_exact():
    assert tempering_keeps(reference_sd=1.0)


def test_tempering_from_a_wrong_reference_fails():
    assert not tempering_keeps(reference_sd=0.6)
