import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drawbridge.samplers.draws import Variable
from tests.app.exports.stored import DRAWS, export, scalars


def header_of(variables, **dialect):
    text = export("csv", np.zeros((1, 1, sum(each.size for each in variables))), variables).decode()
    return [cell for row in csv.reader(io.StringIO(text, newline=""), **dialect) for cell in row]


@given(DRAWS, st.integers(1, 7))
def test_every_double_round_trips(draws, thin):
    header, *rows = csv.reader(io.StringIO(export("csv", draws, names="m,s", thin=thin).decode()))
    assert header == ["chain", "draw", "m[0,0]", "m[1,0]", "s"]
    assert [[int(row[0]), int(row[1]), *(float(cell).hex() for cell in row[2:])] for row in rows] == [
        [chain, draw, *(value.hex() for value in draws[chain, draw, [1, 2, 0]])]
        for chain in range(len(draws))
        for draw in range(0, draws.shape[1], thin)
    ]


def test_whole_numbers_have_no_point():
    assert export("csv", np.array([[[1.0, 20.0, -3.0]]])).endswith(b"\n0,0,1,20,-3\n")


def test_names_survive_and_no_two_columns_share_one():
    labelled = Variable("a", (3,), "parameter", (('say "x", twice', "-1", "東京\nnorth"),))
    names = ["chain", "draw", "draw_", "y/n", 'a[say "x", twice]', "a[-1]", "a[東京\nnorth]"]
    assert header_of([*scalars("draw", "y/n"), labelled])[:7] == names


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(delimiter):
    labels = ('x",=1', "y\r=2", "a;=3;", "b\t@4\t", 'c;"=5";', "d\n+6")
    cells = header_of([*scalars("=1+1", " -2", "@x"), Variable("a", (6,), "parameter", (labels,))], delimiter=delimiter)
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
    assert "'=1+1" in ",".join(cells)
