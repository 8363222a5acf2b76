import pytest

from tests.graphs import assert_refused, plan_of

MODEL = "u ~ half_normal(1); x[2] ~ uniform(0, u); a[g] ~ flat(); w ~ dirichlet([1, 1]); k ~ poisson(2); q = u"
DATA = {"g": ["b", "a"]}


def starts(init):
    plan = plan_of(MODEL, DATA, sampler={"init": init, "chains": 2})
    return [{node.operation.name: value.tolist() for node, value in start.items()} for start in plan.starts]


def test_one_object_serves_every_chain():
    given = {"u": ["2"], "x": 0.5, "a": {"b": 1, "a": [2]}, "k": 0}
    assert starts(given) == [{"u": 2, "x": [0.5, 0.5], "a": [2, 1], "k": 0}] * 2


def test_one_object_for_each_chain():
    assert starts([{"u": 1}, {"u": 2}]) == [{"u": 1}, {"u": 2}]


@pytest.mark.parametrize(
    ("init", "words"),
    [
        ({"U": 1}, ["/sampler/init/U", "Did you mean 'u'?"]),
        ({"q": 1}, ["not a parameter"]),
        ({"u": 0}, ["/sampler/init/u", "above", "it is 0"]),
        ({"u": None}, ["not null"]),
        ({"u": 1, "x": [0.5, 2]}, ["/sampler/init/x", "below", "row 1 it is 2"]),
        ({"x": [1, 2, 3]}, ["[2]", "[3]"]),
        ({"w": [0.5, 0.6]}, ["sum to 1"]),
        ({"k": 1.5}, ["whole number"]),
        ({"a": [1, 2]}, ["goes by label"]),
        ({"a": {"a": 1}}, ["'b' differs"]),
    ],
)
def test_refusals(init, words):
    assert_refused(MODEL, DATA, *words, sampler={"init": init})
