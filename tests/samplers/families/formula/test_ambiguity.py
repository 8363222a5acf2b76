import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.fits import refusal
from tests.samplers.families.formula.test_design import columns

Y = [1.5, 3, 2, 5, 4, 7]
DIET = ["1", "2", "4"] * 2
DAYS = ["1970-01-02", "2024-03-01", "2024-03-01T18:00:00.000", "2024-03-01 12:00+06:00", "1969-12-31", "2024-02-28"]


@pytest.mark.parametrize("right", ["x", ".", "(x | g)", "g:x"])
@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (DIET, "'1', '2', '4' as text"),
        (DAYS, "dates"),
        (["08654", "10001", "7", "8", "9", "12"], "'08654'"),
        (["94105", "10001"] * 3, "codes"),
    ],
)
def test_a_column_that_could_be_numbers_or_categories_is_refused(right, cells, words):
    problem = refusal("regression", {"y": Y, "x": cells, "g": list("aaabbb")}, formula=f"y ~ {right}")
    assert all(each in problem.detail for each in (words, "factor(x)", "as.numeric(x)"))


def test_either_reading_can_be_asked_for():
    assert list(columns("factor(x)", {"y": Y, "x": DIET})) == ["x[2]", "x[4]"]
    assert_allclose(columns("as.numeric(x)", {"y": Y, "x": DIET})["as.numeric(x)"], [1, 2, 4] * 2)
    days = columns("as.numeric(x)", {"y": Y, "x": DAYS})["as.numeric(x)"]
    assert_allclose(days, [1, 19783, 19783.75, 19783.25, -1, 19781])  # R's as.numeric(as.Date(...)).


@pytest.mark.parametrize(
    ("y", "x"),
    [
        (list(map(str, Y)), DIET),
        (Y, ["0", "1"] * 3),
        (Y, list("123456")),
        (Y, ["0.5", "1"] * 3),
        (Y, [1, "2"] * 3),
    ],
)
def test_other_numbers_as_text_are_numbers(y, x):
    assert_allclose(columns("x", {"y": y, "x": x})["x"], np.array(x, float))


def test_a_dot_leaves_out_rs_row_names():
    assert list(columns(".", [{"y": y, "x": y**2, "_row": f"car {y}"} for y in Y])) == ["x"]


@pytest.mark.parametrize("shown", ["({}.5)", "{}.5-", "-${}", "{}.5 kg", "{}%"])
def test_numbers_as_a_spreadsheet_shows_them_are_not_taken_for_categories(shown):
    data = {"y": Y * 4, "x": [shown.format(row % 12 + 1) for row in range(24)]}
    assert "at row 0" in refusal("regression", data, formula="y ~ x").detail
