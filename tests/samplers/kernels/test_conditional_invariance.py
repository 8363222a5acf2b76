"""Exact draws of a joint model stay exact under Gibbs updates and proposals, and do not under broken ones.

Each model has no data, so it can be drawn from exactly. The last variable stands in for data, and is never updated.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from drawbridge.samplers.chains import conditionals
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.methods import metropolis_hastings
from drawbridge.samplers.methods.kernel import Setup
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.conditionals import conjugate, scheme
from drawbridge.samplers.posterior.conditionals.proposals import Move, hastings_move
from tests.samplers.kernels.targets import new_chain

REPLICATES, STEPS, FALSE_ALARM = 3000, 3, 1e-3
GROUPS = "[0, 0, 1, 2, 2, 1]"


class Joint:
    def __init__(self, model, **sampler):
        job = parse_job({"target": {"family": "custom", "model": model}, "sampler": sampler})
        self.posterior, self.chain = Posterior(check_job(job)), new_chain()
        self.walker = self.posterior.walker(self.chain, self.posterior.plain_density)
        self.parents = [block for block in self.posterior.space.blocks if block.parameter.name != "y"]
        self._draw = self.posterior._ancestral(
            {each: self.posterior.space.prior_draw(each) for each in self.posterior.space.blocks}
        )

    def exact(self, count):
        return evaluate_at(self.walker, np.empty((count, 0)), self.chain.bind(self._draw, random=True))[1]

    def statistics(self, points):
        moved = points[:, conditionals.coordinates_of(self.parents)]
        return np.column_stack([moved, moved.sum(axis=1), evaluate_at(self.walker, points)[0]]).round(9)

    def is_kept_by(self, update):
        walker, starts = self.walker, self.exact(REPLICATES)
        block, ends = StepBlock(update, walker.density, False, walker.size), np.empty_like(starts)
        block.draws, block.thin = 1, STEPS
        for start, end in zip(starts, ends, strict=True):
            walker.position[: len(start)] = start
            walker.refresh()
            advance(block, walker)
            end[:] = walker.position[: len(start)]
        moved = (ends != starts)[:, conditionals.coordinates_of(self.parents)].mean(axis=0)
        assert moved.min() > 0.05, "a kernel that stands still is invariant too"
        chances = stats.ks_2samp(self.statistics(ends), self.statistics(self.exact(5 * REPLICATES)), method="asymp")
        return chances.pvalue.min() > FALSE_ALARM / len(chances.pvalue)


def gibbs_keeps(model, moves=None):
    joint = Joint(model, method="gibbs")
    compiled = joint.posterior.conditionals(joint.parents)
    if moves:
        found = [compiled.moves[block.parameter.name].removeprefix("conjugate_") for block in joint.parents]
        assert " ".join(found) == moves
    return joint.is_kept_by(compiled.sweep(joint.chain, np.full(joint.posterior.size, 0.5)))


NORMAL_GAMMA = "m ~ normal(1, 2); t ~ gamma(2, 1); y[4] ~ normal(m, precision=t)"
SLICED = "a[3] ~ student_t(3, 0, 1); s ~ half_normal(1); y[6] ~ logistic(a[" + GROUPS + "], s)"


@pytest.mark.parametrize(
    ("model", "moves"),
    [
        (NORMAL_GAMMA, "normal gamma"),
        (
            "a ~ normal(0, 1); b[2] ~ normal([1, 2], 3); v ~ inverse_gamma(3, 2);"
            "y ~ normal(a + [[1, 2], [1, 3], [0, -1]] @ b, variance=v * [1, 2, 3])",
            "normal normal inverse_gamma",
        ),
        (f"m ~ normal(0, 1); a[20] ~ normal(m, 2); y ~ lognormal(2 * a[{GROUPS}] - 1, 1)", "normal normal"),
        (
            "m ~ multivariate_normal([0, 1], [[1, 0.5], [0.5, 2]]);"
            "y[3, 2] ~ multivariate_normal(m, [[2, -1], [-1, 1]])",
            "normal",
        ),
        (f"b ~ gamma(3, 1); r[3] ~ gamma(2, b); y ~ poisson(r[{GROUPS}] * [1, 2, 3, 1, 2, 3])", "gamma gamma"),
        ("r ~ exponential(2); y[3] ~ exponential(3 * r)", "gamma"),
        (f"p[3] ~ beta(0.5, 2); y ~ binomial([3, 1, 4, 1, 5, 9], p[{GROUPS}])", "beta"),
        ("p ~ uniform(0, 1); y[3] ~ geometric(1 - p)", "beta"),
        ("p[2, 3] ~ dirichlet([1, 2, 0.5]); y ~ multinomial([4, 2, 7], p[[0, 1, 1]])", "dirichlet"),
        (
            "p ~ dirichlet([1, 2, 1]); z[4] ~ categorical(p); m ~ normal([-1, 0, 2], 1); t[3] ~ gamma(3, 2);"
            "y ~ normal(m[z], precision=t[z])",
            "dirichlet normal gamma enumeration",
        ),
        (
            "k ~ discrete_uniform(1, 5); a ~ gamma(2, 1); b ~ gamma(3, 1); y ~ poisson(where(arange(6) < k, a, b))",
            "enumeration gamma gamma",
        ),
        ("z[5] ~ bernoulli(0.4); y ~ normal(z[1:] - 2 * z[:-1], 0.7)", "enumeration"),
        ("z[3] ~ binomial([2, 3, 5], 0.4); y ~ normal(sum(z)^2, 6)", "enumeration"),
        ("n[3] ~ poisson([2, 30, 400]); y ~ binomial(n, 0.6)", "slice"),
        ("n ~ zero_inflated(0.3, poisson(20)); y ~ normal(n, 15)", "slice"),
        ("c[2, 3] ~ multinomial([6, 20], [0.2, 0.3, 0.5]); y ~ normal(c, 2)", "slice"),
        (SLICED, "slice slice"),
        ("s ~ gamma(2, 1); x ~ uniform(-s, s); y ~ normal(x, s)", "slice slice"),
        ("m ~ normal(0, 1); y[3] ~ normal(m, 1, lower=0)", "slice"),
        ("m ~ normal(0, 1); y[2] ~ normal(m, exp(m))", "slice"),
        ("p ~ dirichlet([2, 1, 3]); y ~ normal(p, 0.3)", "slice"),
    ],
)
def test_gibbs_keeps_exact_draws_exact(model, moves):
    assert gibbs_keeps(model, moves)


def test_a_long_chain_of_normals_is_drawn_colour_by_colour(monkeypatch):
    monkeypatch.setattr(scheme, "LARGE_BLOCK", 4)
    assert gibbs_keeps("x[6] ~ normal(0, 2); y ~ normal(x[1:] - x[:-1], 0.7)", "normal")


def test_a_costly_enumeration_takes_turns_with_slices(monkeypatch):
    monkeypatch.setattr(conditionals, "CHEAP_ENUMERATION", 1)
    assert gibbs_keeps("k ~ discrete_uniform(-60, 60); y ~ normal(abs(k), 4)", "slice")


def test_a_wrong_conjugate_draw_fails(monkeypatch):
    draw = conjugate._log_gamma_draw
    monkeypatch.setattr(conjugate, "_log_gamma_draw", lambda shape, noise: draw(shape + 0.5, noise))
    assert not gibbs_keeps(NORMAL_GAMMA)


@pytest.mark.parametrize("model", [SLICED, "z[4] ~ bernoulli(0.2); y ~ normal(z, 1)"])
def test_a_wrong_conditional_fails(monkeypatch, model):
    right = scheme.conditional
    monkeypatch.setattr(scheme, "conditional", lambda *given: replace(found := right(*given), own=0.6 * found.own))
    assert not gibbs_keeps(model)


def proposal_keeps(prior, text):
    joint = Joint(f"x ~ {prior}; y ~ normal(x, 2)", method="metropolis_hastings", proposal={"x": text})
    setup = Setup(joint.posterior, joint.posterior.plan.job.sampler, [joint.chain], [joint.walker], [])
    kernel = metropolis_hastings.ProposalKernel(setup, joint.parents[0])
    return joint.is_kept_by(kernel.updates[0])


@pytest.mark.parametrize(
    ("prior", "text"),
    [
        ("gamma(3, 1)", "lognormal(log(x), 0.8)"),
        ("gamma([1, 2], 1)", "normal(x + 0.3, 1)"),
        ("normal(0, 1)", "student_t(4, 1, 2)"),
        ("beta(2, 5)", "uniform(x - 0.2, x + 0.4)"),
        ("exponential(1)", "normal(x, 1, lower=0)"),
        ("dirichlet([2, 3, 4])", "dirichlet(1 + 10 * x)"),
        ("normal([0, 1], 1)", "multivariate_normal(0.5 * x, [[1, 0.5], [0.5, 1]])"),
        ("poisson(3)", "poisson(x + 0.5)"),
        ("binomial(4, 0.3)", "discrete_uniform(x - 1, x + 2)"),
        ("bernoulli(0.3)", "bernoulli(1 - x)"),
    ],
)
def test_proposals_keep_exact_draws_exact(prior, text):
    assert proposal_keeps(prior, text)


def test_a_proposal_without_its_hastings_term_fails(monkeypatch):
    def uncorrected(*given):
        coordinates, correction = hastings_move(*given)
        return Move(coordinates, 0 * correction)

    monkeypatch.setattr(metropolis_hastings, "hastings_move", uncorrected)
    assert not proposal_keeps("normal(0, 1)", "student_t(4, 1, 2)")
