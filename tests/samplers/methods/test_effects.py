"""Group effects that are drawn in blocks: which models qualify, and that their draws are exact."""

import numpy as np
import pytest
from scipy import special, stats

from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.methods import effects as method
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.posterior.effects import reading
from drawbridge.samplers.search.approximation import place
from drawbridge.samplers.search.effects import patterns
from drawbridge.samplers.search.effects.pilot import run_pilot
from drawbridge.samplers.search.effects.sweeps import Spread, Sweeps
from tests.samplers.jobs import assert_right, custom, run, updates
from tests.samplers.kernels.targets import new_chain

RNG = np.random.default_rng(0)
ROWS = 900
G, H, X = np.arange(ROWS) % 150, RNG.permutation(ROWS) % 120, RNG.normal(size=ROWS)
Y = 3 + 0.5 * X + RNG.normal(0, 0.8, 150)[G] + RNG.normal(0, 0.4, 120)[H] + RNG.normal(size=ROWS)
DATA = {"g": G, "h": H, "x": X, "y": Y, "top": np.arange(150) // 10, "count": RNG.poisson(np.exp(Y / 4))}
SCALES = "s ~ half_normal(1); t ~ half_normal(1); m ~ normal(0, 5); b ~ normal(0, 2); "
CROSSED = SCALES + "u[150] ~ normal(0, s); v[120] ~ normal(0, t); "
NORMAL = "y ~ normal(m + b * x + u[g] + v[h], 1)"


def target(model, data=DATA):
    return custom(model, **{name: column for name, column in data.items() if name in model})


def read(model, data=DATA):
    plan = check_job(parse_job({"target": target(model, data), "seed": 1}))
    return plan, reading.read_effects(plan.model)


@pytest.fixture(autouse=True)
def _small_models_qualify(monkeypatch):
    monkeypatch.setattr(reading, "LEAST_EFFECTS", 1)


@pytest.fixture
def _crossed_factors_stay_apart(monkeypatch):
    monkeypatch.setattr(patterns, "JOINT_WORK", 0)
    monkeypatch.setattr(patterns, "GROWTH", 1)


@pytest.mark.parametrize(
    "model",
    [
        CROSSED + "y ~ student_t(4, m + b * x + u[g] + v[h], 1)",
        CROSSED + "y ~ normal(m + b * u[g] + v[h], 1)",
        CROSSED + "y ~ normal(m + exp(u[g]) + b * x + v[h], 1)",
        CROSSED + "y ~ normal(m + b * x + u[g], exp(v[h]))",
        CROSSED.replace("normal(0, 5)", "flat()") + "count ~ poisson(exp(m + b * x + u[g] + v[h]))",
        CROSSED + NORMAL + "; x ~ normal(u[g], 1)",
        CROSSED.replace("s ~ half_normal(1)", "s ~ half_flat()") + NORMAL,
        CROSSED.replace("normal(0, s)", "student_t(3, 0, s)") + NORMAL,
        "s ~ uniform(-2, 2); u[150] ~ normal(0, 1); y ~ normal(s * u[g], 1)",
        "s[150] ~ half_cauchy(1); u[150] ~ normal(0, s); y ~ normal(u[g], 1)",
    ],
)
def test_other_models_are_left_alone(model):
    assert read(model.replace("half_flat()", "flat(lower=0)"))[1] is None


@pytest.mark.parametrize("rows", ["bernoulli(inv_logit({}))", "binomial(3, normal_cdf({}))", "poisson(2 * exp({}))"])
def test_a_link_may_be_written_out(rows):
    model = CROSSED + "high ~ " + rows.format("m + b * x + u[g] + v[h]")
    assert updates(run(target(model, DATA | {"high": (Y > 3) * 1})))["u"] == "block"


def test_nested_factors_share_a_block_and_large_crossed_ones_do_not():
    model = CROSSED + "r ~ half_normal(1); w[15] ~ normal(0, r); " + NORMAL.replace("m +", "m + w[top[g]] +")
    plan, effects = read(model)
    blocks = Sweeps(Posterior(plan, effects.model), effects, new_chain()).blocks
    assert (len(blocks), len(blocks[0].effects)) == (2, 150 + 15 + 2)


@pytest.fixture(scope="module")
def exact():
    """The means and standard deviations of s, t and b in the crossed model, with the effects integrated out densely."""
    design = np.column_stack((np.eye(150)[G], np.eye(120)[H], np.ones(ROWS), X))
    grid, found = [(s, t) for s in np.linspace(0.5, 1.2, 14) for t in np.linspace(0.1, 0.75, 14)], []
    gram, pull = design.T @ design, design.T @ Y
    for s, t in grid:
        variances = np.repeat([s, t, 5, 2], [150, 120, 1, 1]) ** 2
        root = np.linalg.cholesky(gram + np.diag(1 / variances))
        white = np.linalg.solve(root, pull)
        log_density = (white @ white - np.log(variances).sum() - s**2 - t**2) / 2 - np.log(np.diag(root)).sum()
        found.append((log_density, s, t, white[-1] / root[-1, -1], root[-1, -1] ** -2))
    log_density, *values, variance = np.transpose(found)
    weights = special.softmax(log_density)
    spreads = np.cov(values, aweights=weights, ddof=0).diagonal() + np.array([0, 0, weights @ variance])
    return dict(zip("stb", zip(values @ weights, np.sqrt(spreads), strict=True), strict=True))


@pytest.mark.parametrize(
    "model",
    [
        CROSSED + NORMAL,
        SCALES + "u[150] ~ normal(m, s); v[120] ~ normal(0, 1); y ~ normal(b * x + u[g] + t * v[h], 1)",
        CROSSED.replace("b ~ normal(0, 2)", "b ~ half_normal(2)") + NORMAL,
        CROSSED.replace("b ~ normal(0, 2)", "b ~ student_t(50, 0, 2)") + NORMAL,
    ],
    ids=["plain", "centred and not", "positive coefficient", "prior that is not normal"],
)
def test_however_it_is_written_the_posterior_is_the_exact_one(model, exact):
    fit = run(target(model))
    assert updates(fit)["u"] == "block"
    for name, (mean, sd) in exact.items():
        assert_right(fit, name, mean, sd)


@pytest.mark.parametrize(
    ("likelihood", "groups", "y"),
    [
        ("normal", "(1 + x | g) + (1 | h)", Y + X * np.sin(G)),
        ("bernoulli", "(1 | g) + (1 | h)", (Y > 3).astype(int)),
        ("gamma", "(1 | g)", 1e4 * np.exp(Y / 3)),
    ],
    ids=["correlated slopes", "binary", "with a shape"],
)
def test_a_formula_agrees_with_nuts(likelihood, groups, y):
    params = {"formula": f"y ~ x + {groups}", "likelihood": likelihood}
    data = {"y": y.tolist(), "x": X.tolist(), "g": G.tolist(), "h": H.tolist()}
    ours, theirs = (run({"family": "regression", "params": params, "data": data}, method=m) for m in ("auto", "nuts"))
    assert (ours.result.method, ours.result.converged) == ("gibbs", True)
    for a, b in zip(ours.result.summary, theirs.result.summary, strict=True):
        assert abs(a.mean - b.mean) < 5 * np.hypot(a.mcse_mean, b.mcse_mean), a.name


def test_a_seed_gives_the_same_draws_and_warmup_is_obeyed():
    first, second = (run(target(CROSSED + NORMAL), draws=200, warmup=50) for _ in range(2))
    assert (first.result.method, first.result.warmup) == ("gibbs", 50)
    np.testing.assert_array_equal(first.samples["u"], second.samples["u"])


def test_nuts_takes_over_where_cross_products_lose_their_digits():
    fit = run(target(CROSSED.replace("normal(0, 5)", "flat()") + NORMAL, DATA | {"y": Y + 1e8}), draws=200)
    assert fit.result.method == "nuts"


def test_nuts_takes_over_from_draws_that_fail_a_check(monkeypatch, exact):
    monkeypatch.setattr(method, "agrees_with_the_model", lambda _: False)
    fit = run(target(CROSSED + NORMAL))
    assert fit.result.method == "nuts"
    assert "NUTS took over" in fit.result.explanation
    assert_right(fit, "s", *exact["s"])


FEW = {"g": np.arange(6) % 3, "h": np.arange(6) // 3, "x": np.linspace(-1, 1, 6), "y": np.array([0, 2, 1, 0, 3, 1])}
LIKELIHOODS = {
    "normal({}, 1.2)": lambda predictor: stats.norm.logpdf(FEW["y"], predictor, 1.2),
    "poisson(exp({}))": lambda predictor: stats.poisson.logpmf(FEW["y"], np.exp(np.minimum(predictor, 50))),
}


def exact_draws(likelihood, seed):
    """By rejection from the prior, in the sampler's coordinates: log s, log t, b, and the standardised effects."""
    rng, count = np.random.default_rng(seed), 300_000
    scales, b, z = (
        np.abs(rng.normal(size=(count, 2))),
        0.3 + 0.3 * rng.standard_cauchy((count, 1)),
        rng.normal(size=(count, 5)),
    )
    predictor = b * FEW["x"] + scales[:, :1] * z[:, FEW["g"]] + scales[:, 1:] * z[:, 3 + FEW["h"]]
    fit = LIKELIHOODS[likelihood](predictor).sum(axis=1)
    return np.hstack((np.log(scales), b, z))[np.log(rng.random(count)) < fit - fit.max()][:5000]


def keeps_exact_draws(likelihood, steps, blocks):
    model = "s ~ half_normal(1); t ~ half_normal(1); b ~ cauchy(0.3, 0.3); u[3] ~ normal(0, s); v[2] ~ normal(0, t); "
    plan, effects = read(model + "y ~ " + likelihood.format("b * x + u[g] + v[h]"), FEW)
    posterior, chain = Posterior(plan, effects.model), new_chain()
    pilot, walker = run_pilot(posterior, effects, chain), posterior.walker(chain, posterior.density)
    assert len(pilot.sweeps.blocks) == blocks
    spread = Spread(np.array([0.5, 0]), np.array([0.9, -0.4]), np.array([[0.1, 0.05], [0.05, 0.8]]))
    block = StepBlock(pilot.sweeps.sweep(chain, spread, [steps] * blocks), walker.density, False, walker.size)
    block.draws, block.thin = 1, 4
    starts, ends = exact_draws(likelihood, 1), []
    for start in starts:
        place(walker, start)
        advance(block, walker)
        ends.append(walker.position[: walker.size].copy())
    assert (ends != starts).mean() > 0.9

    def features(draws):
        return np.hstack(
            (draws, np.abs(draws[:, 2:]), draws[:, :1] * draws[:, 3:4] ** 2, draws[:, 3:4] * draws[:, 6:7])
        )

    return stats.ks_2samp(features(np.array(ends)), features(exact_draws(likelihood, 2))).pvalue.min() > 1e-4


@pytest.mark.parametrize("likelihood", LIKELIHOODS)
def test_one_block_leaves_exact_draws_exact_unless_every_turn_is_accepted(likelihood):
    assert keeps_exact_draws(likelihood, steps=1, blocks=1)
    assert not keeps_exact_draws(likelihood, steps=0, blocks=1)


@pytest.mark.usefixtures("_crossed_factors_stay_apart")
@pytest.mark.parametrize("likelihood", LIKELIHOODS)
def test_two_blocks_leave_exact_draws_exact(likelihood):
    assert keeps_exact_draws(likelihood, steps=2, blocks=2)
