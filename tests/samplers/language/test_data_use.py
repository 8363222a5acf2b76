import pytest

from tests.graphs import assert_refused, plan_of

MODEL = "b ~ normal(0, 1); weight ~ normal(b * x, 1)"


def notices(model, data):
    return {notice.code: notice.message for notice in plan_of(model, data).notices}


@pytest.mark.parametrize("column", ["Weight", "WEIGHT", "wieght", "weigt", "weights", "weigkt"])
def test_a_misspelt_column_does_not_become_a_parameter(column):
    assert_refused(MODEL, {"x": [1, 2], column: [3, 4]}, "statement 2", "'weight'", f"'{column}'")


def test_a_key_misspelt_in_some_rows_is_not_imputed():
    assert_refused(MODEL, [{"x": 1, "weight": 2}, {"x": 1, "Weight": 3}], "missing in some rows", "'Weight'")


@pytest.mark.parametrize("data", [{"week1": [1, None], "week2": [1, 2]}, [{"week1": 1, "week2": 1}, {"week2": 2}]])
def test_a_column_with_nulls_may_have_a_sibling(data):
    assert notices("week1 ~ normal(0, 1)", data).keys() == {"missing_data", "unused_data"}


def test_short_names_differ_by_more_than_a_slip():
    found = notices("mu ~ normal(0, 1); y ~ normal(mu, 1)", {"y": [1, 2], "nu": [1, 2], "MU": 3})
    assert "'nu', 'MU'" in found["unused_data"]


@pytest.mark.parametrize("data", [{"x": 1, "mass": [1, 2]}, {"x": 1, "mass": {"weight": [1, 2]}}])
def test_some_array_must_be_used(data):
    assert_refused(MODEL, data, "/target/data", "none of the data arrays", "'mass'")


def test_a_model_that_observes_nothing_says_so():
    assert "draws from the prior" in notices(MODEL, {"x": [1, 2], "mass": [3, 4]})["unused_data"]


def test_a_parameter_that_a_column_shadows_is_reported():
    assert "'b' is data" in notices("b ~ normal(0, 1); m ~ normal(b, 1)", {"b": 1})["unused_data"]


def test_an_outcome_with_no_rows_is_reported():
    assert "no rows" in notices(MODEL, {"x": [], "weight": []})["missing_data"]


@pytest.mark.parametrize(
    ("cells", "words"), [(["Oslo", "oslo"], "'Oslo' and 'oslo'"), ([1, "1.0"], "'1' and '1.0'"), (["a", " "], "empty")]
)
def test_labels_that_look_like_slips_are_reported(cells, words):
    assert words in notices("a[g] ~ normal(0, 1)", {"g": cells})["doubtful_labels"]


def test_clean_data_gets_no_warning():
    assert not notices("a[g] ~ normal(0, 1); y ~ normal(a[g], 1)", {"g": ["a", "b"], "y": [1, 2]})
