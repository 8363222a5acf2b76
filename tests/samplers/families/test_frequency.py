import numpy as np
import pytest

from drawbridge.samplers.compiler.graph import evaluate
from tests.fits import checked, refusal

RNG = np.random.default_rng(1)
TIMES = RNG.integers(0, 5, 24)
VARIANT, DOSE = np.array(["A", "B"] * 12), np.repeat([0, 1, 3, 10], 6)
TALLY = {"variant": list("AABB"), "converted": [0, 1, 0, 1]}


def log_density(plan):
    """At a point that every family allows."""
    point = {each.node: np.full(each.node.shape, 1 if each.is_discrete else 0.4) for each in plan.model.parameters}
    terms = [each.by_row * (1 if each.frequency is None else each.frequency) for each in plan.model.terms]
    return sum(each.sum() for each in evaluate(terms, point))


@pytest.mark.parametrize(
    ("family", "data", "params"),
    [
        ("ab_test", {"variant": VARIANT, "converted": RNG.integers(0, 2, 24)}, {}),
        ("ab_test", {"variant": VARIANT, "value": RNG.poisson(3, 24)}, {"metric": "count"}),
        ("ab_test", {"variant": VARIANT, "value": RNG.normal(size=24)}, {"metric": "continuous"}),
        ("ab_test", {"variant": VARIANT, "value": RNG.poisson(1, 24) * 9.5}, {"metric": "revenue"}),
        ("dose_response", {"dose": DOSE, "response": RNG.normal(DOSE)}, {}),
        ("dose_response", {"dose": DOSE, "response": RNG.integers(0, 2, 24)}, {"likelihood": "binomial"}),
        ("change_point", {"time": np.arange(24) // 2, "value": RNG.normal(size=24)}, {}),
        ("change_point", {"time": DOSE, "value": RNG.poisson(3, 24)}, {"likelihood": "poisson"}),
        ("meta_analysis", {"effect": RNG.normal(size=24), "se": RNG.uniform(1, 2, 24)}, {}),
    ],
)
def test_a_counted_row_is_that_many_rows(family, data, params):
    counted = checked(family, data | {"times": TIMES}, columns={"frequency": "times"}, **params)
    repeated = checked(family, {name: np.repeat(each, TIMES) for name, each in data.items()}, **params)
    assert log_density(counted) == pytest.approx(log_density(repeated))


@pytest.mark.parametrize("likelihood", ["weibull", "cox"])
def test_a_counted_spell_is_that_many_spells(likelihood):
    data, form = {"time": RNG.exponential(size=24), "event": RNG.random(24) < 0.7}, "Surv(time, event){} ~ 1"
    counted = checked("survival", data | {"n": TIMES}, formula=form.format(" | frequency(n)"), likelihood=likelihood)
    repeated = {name: np.repeat(each, TIMES) for name, each in data.items()}
    expected = log_density(checked("survival", repeated, formula=form.format(""), likelihood=likelihood))
    assert log_density(counted) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["users", "N", "count", "Anzahl"])
def test_a_tally_whose_counts_would_be_ignored_is_refused(name):
    problem = refusal("ab_test", TALLY | {name: [950, 50, 900, 100]})
    assert (problem.pointer, f'"frequency": "{name}"' in problem.detail) == (f"/target/data/{name}", True)


def test_a_column_of_whole_numbers_beside_users_is_no_tally():
    data = {"variant": VARIANT, "converted": RNG.integers(0, 2, 24), "age": RNG.integers(18, 80, 24)}
    assert "unused_data" in [each.code for each in checked("ab_test", data).notices]
