import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.graphs import assert_refused, folded, log_likelihood, plan_of

MODEL = "a[g] ~ normal(0, 1); y ~ normal(a[g] + x, 1)"
CLEAN = {"g": [10, 9, 10], "x": [1, 0, 1], "y": [0.5, -2, 1000]}


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        [dict(zip(CLEAN, row, strict=True)) for row in zip(*CLEAN.values(), strict=True)],
        [{key: [cell] for key, cell in zip(CLEAN, row, strict=True)} for row in zip(*CLEAN.values(), strict=True)],
        json.loads(pd.DataFrame(CLEAN, index=[2, 9, 10]).to_json()),
        {key: np.array(column) for key, column in CLEAN.items()},
        {"g": ["10", " 9", "10 "], "x": ["1", "0", "1.0"], "y": [" .5 ", "\u22122", "1E3"]},
        {**CLEAN, "g": [10.0, 9.0, "10"], "x": [True, False, True]},
        {**CLEAN, "x": ["TRUE", "false", "True"]},
        {"\ufeffg": CLEAN["g"], " x ": CLEAN["x"], "y\u200b": CLEAN["y"]},
        {**CLEAN, "note": [{"any": "thing"}, None, [1]]},
    ],
)
def test_data_as_a_backend_holds_it(data):
    truth = stats.norm([3, -1, 3]).logpdf(CLEAN["y"]).sum()
    assert log_likelihood(MODEL, data, a=[-1, 2]).value == pytest.approx(truth)


@pytest.mark.parametrize("null", [None, "", "NA", "NaN", "null", "n/a"])
def test_each_spelling_of_a_null_is_imputed(null):
    assert plan_of("y ~ normal(0, 1)", {"y": [1, null, 2]}).variables[0].labels == (("1",),)


def test_a_key_that_a_row_lacks_is_a_null():
    assert plan_of("y ~ normal(x, 1)", [{"x": 1}, {"x": 1, "y": 2}]).variables[0].labels == (("0",),)


@pytest.mark.parametrize("x", [2, [2]])
def test_a_number_and_an_array_of_one_are_alike(x):
    assert folded("[x * 2, x[0], len(x), sum(x), x @ [3], sum(ones(x))]", {"x": x}).tolist() == [4, 2, 1, 2, 6, 2]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ([10, 9, -1, 9], ("-1", "9", "10")),
        (["10", "9", "b"], ("10", "9", "b")),
        (["北京", "Zürich", "a, b"], ("Zürich", "a, b", "北京")),
        ([2**63 + 2, 2**63 + 1], (str(2**63 + 1), str(2**63 + 2))),
        (["007", "7"], ("007", "7")),
        (["NA", "EU"], ("EU", "NA")),
        ("only", ("only",)),
    ],
)
def test_labels_are_sorted_and_kept_exactly(cells, labels):
    assert plan_of("a[g] ~ normal(0, 1)", {"g": cells}).variables[0].labels == (labels,)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x": [1, "1,5", 2]}, ["/target/data/x/1", "row 1", "'1,5'", "decimal point"]),
        ({"x": ["no", "yes", "no"]}, ["/target/data/x/0", 'x == "no"']),
        ({"x": [1, 2, None]}, ["/target/data/x/2", "statement 2", "column 19", "'x' is null at row 2"]),
        ({"x": [1, 2, 10**400]}, ["/target/data/x/2"]),
        ({"x": {"0": 1, "1": 2, "2": 3}}, ["/target/data/x:", "an object", "pandas"]),
        ({"x": [[1, 2], [3, 4], [5]]}, ["/target/data/x/2", "ragged", "row 2"]),
        ({"y": [1, "Infinity", 2]}, ["/target/data/y/1", "finite", "row 1 it is inf"]),
        ({"g": ["a", None, "b"]}, ["/target/data/g/1", "row 1 it holds null"]),
        ({"g": [1, 2, "NA"]}, ["/target/data/g/2", "missing", "row 2"]),
        ({"g": [1, 2.5, 3]}, ["/target/data/g/1", "strings or integers", "2.5"]),
        ({"y ": [1, 2, 3]}, ["both named 'y'"]),
    ],
)
def test_a_bad_cell_is_named(change, words):
    assert_refused(MODEL, CLEAN | change, *words)


def test_the_pointer_follows_the_rows():
    assert_refused("r ~ gamma(1, 1); `a/b` ~ poisson(r)", [{"a/b": 1}, {"a/b": -1}], "/target/data/1/a~1b")


@pytest.mark.parametrize(
    ("index", "orient"), [([2, 0, 1], "columns"), (None, "index"), (None, "split"), (None, "table")]
)
def test_a_layout_of_pandas_that_cannot_be_read_is_named(index, orient):
    data = json.loads(pd.DataFrame(CLEAN, index=index).to_json(orient=orient))
    assert_refused(MODEL, data, "/target/data:", "orient='records'")


def test_the_pointer_follows_a_data_frames_index():
    assert_refused("r ~ gamma(1, 1); y ~ poisson(r)", {"y": {"4": 1, "7": -1}}, "/target/data/y/7")
