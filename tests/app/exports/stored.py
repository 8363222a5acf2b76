"""Small draws files for the tests of each format."""

import tempfile
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from drawbridge.app.exports import FORMATS, selection
from drawbridge.app.jobs import draws_file
from drawbridge.samplers.draws import Variable

VARIABLES = [Variable("s", (), "parameter", ()), Variable("m", (2, 1), "parameter", (None, None), discrete=True)]


def export(name, draws, variables=VARIABLES, observed=None, **options):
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
        writer.keep_observed(observed or {})
        writer.finish()
        file.seek(0)
        content = file.read()
        reader = draws_file.DrawsReader.open(lambda offset, length: content[offset : offset + length])
        with mock.patch.object(tempfile, "tempdir", "/nonexistent"):  # A server may have nowhere to write.
            return b"".join(FORMATS[name].write(selection.Selection.of(reader, **options)))


DRAWS = arrays(np.float64, st.tuples(st.integers(1, 2), st.integers(0, 14), st.just(3)))


def scalars(*names, role="parameter"):
    return [Variable(name, (), role, (), reported=role != "statistic") for name in names]
