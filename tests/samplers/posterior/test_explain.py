import numpy as np
import pytest

from drawbridge.samplers.posterior.explain import explain
from drawbridge.samplers.posterior.space import Space
from tests.graphs import plan_of

DATA = {"y": [1, 2], "x": [1, 0], "gaps": [None, 1, 2]}


def explained(statement):
    """At m = -1."""
    space = Space(plan_of(["m ~ flat()", statement], DATA).model)
    return explain(space, np.full(space.size, -1.0))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("y ~ normal(0, x + m + 0.5)", "at row 1: 'sd' must be above 0, but it is -0.5"),
        ("y ~ poisson(m^2 * x)", "at row 1: 'y' is 2, and 'rate' is 0"),
        ("y ~ uniform(0, 2.5 + m)", "at row 1: 'y' must be at most 1.5, but it is 2"),
        ("gaps ~ uniform(-5, 2.5 + m)", "at row 2: 'gaps' must be at most 1.5"),
        ("y ~ multivariate_normal(0, [[1, 2 * m], [2 * m, 1]])", "'cov' must be symmetric and positive definite"),
        ("y ~ mixture([0.5, 0.5], normal(0, [1, m]))", "'sd' must be above 0"),
        ("target += log(y + m)", "at row 0: its log density is -inf"),
    ],
)
def test_the_statement_the_row_and_the_cause_are_named(statement, words):
    assert explained(statement).startswith(f"statement 2 ({statement}) is impossible")
    assert words in explained(statement)


def test_a_row_that_never_occurred_is_not_blamed():
    assert explained("y ~ poisson(m^2 * x, frequency=x)") is None
