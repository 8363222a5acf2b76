import pytest

from tests.graphs import assert_refused, folded, plan_of

CLEAN = ["m ~ normal(0, 1)", "d = m - 1"]


@pytest.mark.parametrize(
    "model",
    [
        "m ~ normal(0, 1)\nd = m - 1",
        "m ~ normal(0, 1); d = m - 1;",
        "\ufeffm ~ normal(0, 1)\r\n\r\n\td = m - 1\r\n",
        "m ~ normal(0, 1)\rd = m - 1",
        "# it's a prior; (\nm ~ normal(0, 1)  # d = 2\nd = m - 1",
        "m ~ normal(0,\n1)\nd = m -\n1",
        "m \u223c normal(0, 1)\nd\u200b = m \u2212 1",
        ["m ~ normal(0, 1); d = m - 1", "", "# nothing"],
        [["m ~ normal(0, 1)"], ["d = m - 1"]],
    ],
)
def test_text_as_people_type_it(model):
    assert plan_of(model).statements == CLEAN


def test_quoted_text_is_left_as_it_is():
    data = {"a;b # c": 2, "size": ["2\u00d74; #1", "other"]}
    assert folded('`a;b # c` * (size == "2\u00d74; #1")', data).tolist() == [2, 0]


def test_accents_match_in_either_form():
    assert folded("caf\u00e9", {"cafe\u0301": 3}) == 3


def test_a_refusal_gives_the_pointer_the_statement_and_the_column():
    model = ["m ~ normal(0, 1)", "a = 1; b = m + nope"]
    assert_refused(model, None, "/target/model/1: In statement 3 (b = m + nope), column 9: 'nope'")
