import csv
import io
import json
import tempfile
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.exports import FORMATS, selection
from app.jobs import draws_file
from samplers.draws import Variable

VARIABLES = [Variable("s", (), "parameter", ()), Variable("m", (2, 1), "parameter", (None, None), discrete=True)]


def export(name, draws, variables=VARIABLES, **options):
    """`draws` is shaped (chain, draw, column), and is cut into many tiles and blocks."""
    with (
        tempfile.TemporaryFile() as file,
        mock.patch.object(draws_file, "MAX_TILE_BYTES", 120),
        mock.patch.object(selection, "VALUES_PER_BLOCK", 6),
    ):
        writer = draws_file.DrawsWriter(file)
        writer.begin(variables, len(draws))
        for chain, block in enumerate(draws):
            writer.append(chain, block)
        writer.finish()
        file.seek(0)
        content = file.read()
        reader = draws_file.DrawsReader.open(lambda offset, length: content[offset : offset + length])
        return b"".join(FORMATS[name].write(selection.Selection.of(reader, **options))).decode()


DRAWS = arrays(np.float64, st.tuples(st.integers(1, 2), st.integers(0, 14), st.just(3)))


@given(DRAWS, st.integers(1, 7))
def test_csv_round_trips_every_double(draws, thin):
    header, *rows = csv.reader(io.StringIO(export("csv", draws, names="m,s", thin=thin)))
    assert header == ["chain", "draw", "m[0,0]", "m[1,0]", "s"]
    assert [[int(row[0]), int(row[1]), *(float(cell).hex() for cell in row[2:])] for row in rows] == [
        [chain, draw, *(value.hex() for value in draws[chain, draw, [1, 2, 0]])]
        for chain in range(len(draws))
        for draw in range(0, draws.shape[1], thin)
    ]


@given(DRAWS, st.integers(1, 7))
def test_json_round_trips_finite_doubles_and_has_null_for_the_rest(draws, thin):
    expected = np.where(np.isfinite(draws), draws, None)[:, ::thin]
    samples = json.loads(export("json", draws, thin=thin))
    assert samples == {"s": expected[..., 0].tolist(), "m": expected[..., 1:, None].tolist()}


def test_discrete_draws_are_written_as_integers():
    draws = np.array([[[1.0, 20.0, -3.0]]])
    assert export("json", draws) == '{"s":[[1.0]],"m":[[[[20],[-3]]]]}'
    assert export("csv", draws).endswith("\n0,0,1,20,-3\n")


def test_a_name_never_becomes_a_formula():
    variables = [Variable("=1+1", (), "parameter", ()), Variable("a", (2,), "parameter", (('x",=1', "y\r=2"),))]
    header = next(csv.reader(io.StringIO(export("csv", np.zeros((1, 1, 3)), variables), newline="")))
    assert header == ["chain", "draw", "'=1+1", 'a[x",=1]', "a[y\r=2]"]
