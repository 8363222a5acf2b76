"""Code that was written for one job's skeleton must give the next job its own answer."""

import numpy as np
import pytest

from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.compiler import native
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.plan import check_job
from tests.graphs import expression
from tests.samplers.compiler.test_random_expressions import Generator
from tests.samplers.jobs import run

FORMULAS = ["y ~ x", "y ~ x * z + g", "y ~ x + (1 | g)", "y ~ x + offset(z)"]
OUTCOMES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "student_t": lambda rng, rows: rng.standard_t(3, rows),
    "poisson": lambda rng, rows: rng.poisson(3, rows),
    "negative_binomial": lambda rng, rows: rng.geometric(0.3, rows) - 1,
    "bernoulli": lambda rng, rows: rng.integers(2, size=rows),
    "gamma": lambda rng, rows: rng.gamma(2, size=rows),
}


def regression(rng, rows, likelihood="poisson", formula="y ~ x"):
    data = {"x": rng.normal(rng.normal(), size=rows), "z": rng.normal(size=rows), "y": OUTCOMES[likelihood](rng, rows)}
    data = {name: column.tolist() for name, column in data.items()} | {"g": rng.choice(list("abc"), rows).tolist()}
    return {"family": "regression", "params": {"formula": formula, "likelihood": likelihood}, "data": data}


def density(target):
    return Posterior(check_job(parse_job({"target": target}))).density


def directly(monkeypatch, build):
    with monkeypatch.context() as patch:
        patch.setattr(native, "skeleton_of", lambda inputs, roots: None)
        return build()


@pytest.mark.parametrize("likelihood", OUTCOMES)
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_density_from_another_tables_skeleton_is_that_of_its_own_table(monkeypatch, likelihood, formula):
    rng = np.random.default_rng([FORMULAS.index(formula), list(OUTCOMES).index(likelihood)])
    rows = int(rng.integers(20, 300))
    targets = [regression(rng, count, likelihood, formula) for count in (rows, rows, rows + 3)]
    functions = [density(target) for target in targets]  # All are alive at once, as in a scorer.
    for target, function in list(zip(targets, functions, strict=True))[1:]:
        point = rng.uniform(0, 1, function.input_size)
        expected = directly(monkeypatch, lambda target=target: density(target))(point)
        np.testing.assert_allclose(np.append(*function(point)), np.append(*expected), rtol=1e-10, atol=1e-10)


def test_generated_expressions_follow_their_data_through_values_that_rewrites_look_for(monkeypatch):
    hits = native._write_skeleton.cache_info().hits
    for seed in range(30):
        generator = Generator(seed)
        text, _ = generator.piece(generator.choose([(), (37,), (5, 37)]), depth=2)
        for change in (lambda x: x, lambda x: 0.9 * x[..., ::-1] if x.ndim else 0.9 * x, np.round):
            data = {
                name: change(each).tolist() if each.dtype == float else each.tolist()
                for name, each in generator.data.items()
            }

            def build(text=text, data=data, generator=generator):
                return expression(text, data, generator.statements, **generator.parameters)

            shared, direct = build(), directly(monkeypatch, build)
            np.testing.assert_allclose(shared.value, direct.value, rtol=1e-10, atol=1e-12, err_msg=text)
            np.testing.assert_allclose(shared.gradient, direct.gradient, rtol=1e-9, atol=1e-10, err_msg=text)
    assert native._write_skeleton.cache_info().hits > hits + 30


def test_tables_of_many_lengths_share_a_few_pieces_of_machine_code():
    rng = np.random.default_rng(0)
    functions = [density(regression(rng, rows)) for rows in range(30, 121)]
    assert len({function.address for function in functions}) <= 6


def test_a_seeds_draws_do_not_depend_on_the_jobs_that_came_before():
    rng = np.random.default_rng(0)
    target = regression(rng, 50)
    native._write_skeleton.cache_clear()
    alone = run(target).samples["x"]
    native._write_skeleton.cache_clear()
    for _ in range(3):
        run(regression(rng, 50))
    hits = native._write_skeleton.cache_info().hits
    np.testing.assert_array_equal(run(target).samples["x"], alone)
    assert native._write_skeleton.cache_info().hits > hits
