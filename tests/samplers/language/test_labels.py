import numpy as np
import pytest

from tests.graphs import assert_refused, expression, folded, plan_of

DATA = {
    "shop": ["b", "a", "c", "b"],
    "rival": ["a", "d", "c", "a"],
    "city": ["x", "y", "x", "x"],
    "year": [10, 2, 2, 10],
    "code": ["02", "10"],
    "area": [5, 7, 9, 5],
}
ARRAYS = ["a = by(shop, area) * m", "b = by(year, year) * m", "c = by(city, city == 'y')"]
SHOPS, YEARS = ("a", "b", "c"), ("2", "10")


@pytest.mark.parametrize(
    ("text", "truth", "labels"),
    [
        ("a", [7, 5, 9], (SHOPS,)),
        ("a[shop]", [5, 7, 9, 5], (None,)),
        ("a['c'] - a[\"a\"]", 2, ()),
        ("a[['c', 'a']]", [9, 7], (None,)),
        ("a[shop[1:3]]", [7, 9], (None,)),
        ("a[[shop[:2], shop[2:]]]", [[5, 7], [9, 5]], (None, None)),
        ("a[concat([shop[:1], 'c'])]", [5, 9], (None,)),
        ("b[10] - b['2']", 8, ()),
        ("b[year]", [10, 2, 2, 10], (None,)),
        ("2 * a - mean(a) + (a == max(a))", [7, 3, 12], (SHOPS,)),
        ("a + c[by(shop, city)]", [8, 5, 9], (SHOPS,)),
        ("a[:, None] * b", np.outer([7, 5, 9], [2, 10]), (SHOPS, YEARS)),
        ("(a[:, None] * b)[shop, year]", [50, 14, 18, 50], (None,)),
        ("(a[:, None] * b)[:, 2]", [14, 10, 18], (SHOPS,)),
        ("sum(a[:, None] * b, axis=0)", [42, 210], (YEARS,)),
        ("transpose([a, 2 * a]) @ [1, 1]", [21, 15, 27], (SHOPS,)),
        ("a @ a", 155, ()),
    ],
)
def test_labels_pick_elements_and_are_kept(text, truth, labels):
    np.testing.assert_allclose(expression(text, DATA, ARRAYS, m=1.0).value, np.array(truth, float), strict=True)
    assert plan_of(["m ~ flat()", *ARRAYS, f"q = {text}"], DATA).model.names["q"].labels == labels


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("shop == 'b'", [1, 0, 0, 1]),
        ("'b' != shop", [0, 1, 1, 0]),
        ("shop == rival", [0, 0, 1, 0]),
        ("rival[1:] != shop[:-1]", [1, 1, 1]),
        ("year == '10'", [1, 0, 0, 1]),
    ],
)
def test_text_is_compared(text, truth):
    assert folded(text, DATA).tolist() == truth


@pytest.mark.parametrize(
    ("axes", "labels"),
    [
        ("shop, 2", (SHOPS, None)),
        ("year, shop", (YEARS, SHOPS)),
        ("concat(shop, rival)", ((*SHOPS, "d"),)),
        ("concat(year, year + 1)", (("2", "3", "10", "11"),)),
        ("concat(shop, 'new')", ((*SHOPS, "new"),)),
        ("concat(code, year)", (("02", "2", "10"),)),
        ("shop[:2]", (("a", "b"),)),
    ],
)
def test_a_parameter_has_one_element_for_each_label(axes, labels):
    assert plan_of(f"p[{axes}] ~ normal(0, 1)", DATA).variables[0].labels == labels


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("q = a + [1, 2, 3]", ["'a' goes by label", "by position", "by(column, values)"]),
        ("q = a @ [1, 2, 3]", ["goes by label"]),
        ("q = b + c", ["different labels"]),
        ("p[shop] ~ normal([1, 2, 3], 1)", ["goes by label"]),
        ("p[3] ~ normal(a, 1)", ["goes by label"]),
        ("area[:3] ~ normal(a, 1)", ["goes by label"]),
        ("q = hmm_marginal([0.5, 0.5], eye(2), ones(4, 1) * b)", ["goes by label"]),
        ("q = a[0]", ["no label '0'", "a, b, c"]),
        ("q = b[0]", ["no label '0'", "2, 10"]),
        ("q = a['A']", ["Did you mean 'a'?"]),
        ("q = a[rival]", ["no label 'd'", "'rival' at row 1"]),
        ("q = a[1:]", ["cannot be sliced"]),
        ("q = a[argmax(a)]", ["from data alone"]),
        ("q = concat(a, 1)", ["cannot be joined"]),
        ("q = by(city, area)", ["constant within each group", "'x' at row 2", "row 0"]),
        ("q = by(city, [1, 2])", ["[4]", "[2]"]),
        ("q = by(city, m)", ["from data"]),
        ("q = shop == 'B'", ["never holds 'B'", "'b'"]),
        ("q = shop < 'b'", ["only by '==' and '!='"]),
    ],
)
def test_nothing_aligns_with_a_label_by_position(statement, words):
    assert_refused(["m ~ flat()", *ARRAYS, statement], DATA, "statement 5", *words)


def test_a_lone_label_is_not_broadcast_to_others():
    assert_refused("a[g] ~ flat(); y ~ normal(a, 1)", {"g": ["u", "u"], "y": [1, 2]}, "goes by label")
