import pytest

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.job import parse_job

TARGET = {"family": "normal", "params": {"mean": 0, "sd": 1}}


def refusal(document):
    with pytest.raises(InvalidJob) as caught:
        parse_job(document)
    (problem,) = caught.value.problems
    return problem


def test_a_job_as_r_writes_it_equals_the_clean_one():
    clean = {
        "target": {"family": "custom", "model": ["x ~ flat()", "target += -x^2"]},
        "sampler": {"method": "metropolis_hastings", "chains": 2, "init": "random", "proposal": {"x": "normal(x, 1)"}},
        "seed": 1,
        "keep": ["x"],
        "loo": False,
        "label": "a",
    }
    from_r = {
        "target": {"family": ["Custom"], "model": [["x ~ flat()"], ["target += -x^2"]], "params": [], "size": {}},
        "sampler": {
            "method": ["Metropolis_Hastings"],
            "chains": [2.0],
            "init": ["Random"],
            "proposal": {"x": ["normal(x, 1)"]},
            "thin": None,
        },
        "seed": ["1"],
        "keep": "x",
        "loo": [False],
        "label": ["a"],
    }
    assert parse_job(from_r) == parse_job(clean)


def test_data_is_passed_on_untouched():
    rows = [{"y": [1]}]
    assert parse_job({"target": {"family": "custom", "data": rows}}).target.data is rows


@pytest.mark.parametrize(
    ("extra", "pointer", "words"),
    [
        ({"sampler": {"chians": 4}}, "/sampler/chians", "Did you mean 'chains'?"),
        ({"Seed": 1}, "/Seed", "Did you mean 'seed'?"),
        ({"draws": 10}, "/draws", "belongs at /sampler/draws"),
        ({"a/b": 1}, "/a~1b", "The keys here are target, sampler"),
        ({"sampler": {"method": "nut"}}, "/sampler/method", "Did you mean 'nuts'?"),
        ({"sampler": {"chains": True}}, "/sampler/chains", "not true or false"),
        ({"sampler": {"chains": 0}}, "/sampler/chains", "greater than or equal to 1 (got 0)"),
        ({"sampler": {"draws": 2.5}}, "/sampler/draws", "integer"),
        ({"sampler": {"draws": [1, 2]}}, "/sampler/draws", "integer"),
        ({"sampler": {"step_size": 1}}, "/sampler/step_size", "set method to 'random_walk'"),
        ({"sampler": {"init": [{"x": 0}] * 3}}, "/sampler/init", "length 3, but chains is 4"),
        ({"sampler": {"init": 0}}, "/sampler/init", "'optimize', 'random', an object"),
        ({"sampler": "nuts"}, "/sampler", "should be an object"),
        ({"timeout": "NaN"}, "/timeout", "finite"),
        ({"timeout": float("inf")}, "/timeout", "finite"),
        ({"seed": 2**53}, "/seed", "9007199254740991"),
        ({"keep": ["x", 1]}, "/keep/1", "keep should be a valid string"),
        ({"target": {"family": "custom", "model": [1]}}, "/target/model", "array of strings"),
        ({"target": {"family": "custom", "data": [1, 2]}}, "/target/data", "row objects"),
        ({"target": {}}, "/target/family", "'family' is required"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(extra, pointer, words):
    problem = refusal({"target": TARGET} | extra)
    assert problem.pointer == pointer
    assert words in problem.detail


def test_a_job_is_an_object():
    assert refusal([]).detail == "the body should be an object."
