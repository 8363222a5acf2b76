import io
import os
import tempfile
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drawbridge.app.errors import DamagedDraws
from drawbridge.app.jobs import checksums, draws_file
from drawbridge.app.jobs.draws_file import DrawsReader, DrawsWriter
from drawbridge.samplers.draws import MemoryStore, Pointwise, Variable

VARIABLES = [
    Variable("a", (2, 2), "parameter", (("x", "σ"), None)),
    Variable("none", (0,), "derived", (None,)),
    Variable("k", (), "derived", (), discrete=True, reported=False),
]
APPEND = st.tuples(st.integers(0, 2), st.integers(0, 30))


def assert_same(source, expected):
    for start, stop in ((0, 5), (1, 3), (4, 4)):
        np.testing.assert_array_equal(source.read_columns(start, stop), expected.read_columns(start, stop))
    for chain in range(3):
        assert [row for block in source.read_blocks(chain) for row in block.tolist()] == [
            row for block in expected.read_blocks(chain) for row in block.tolist()
        ]


@given(st.lists(APPEND | st.sampled_from(["read", "begin"]), max_size=30), st.integers(1, 2000))
def test_a_file_behaves_as_the_store_in_memory(steps, tile_bytes):
    rng, expected = np.random.default_rng(0), MemoryStore()
    with tempfile.TemporaryFile() as file, mock.patch.object(draws_file, "MAX_TILE_BYTES", tile_bytes):
        writer = DrawsWriter(file)
        for step in ["begin", *steps]:
            if step == "begin":
                writer.begin(VARIABLES, 3)
                expected.begin(VARIABLES, 3)
            elif step == "read":
                assert_same(writer, expected)
            else:
                chain, block = step[0], rng.normal(size=(step[1], 5))
                writer.append(chain, block)
                expected.append(chain, block)
                block.fill(0)
        size = writer.finish()
        file.seek(0)
        content = file.read()
    reader = DrawsReader.open(lambda offset, length: content[offset : offset + length])
    assert (len(content), reader.variables, reader.draws) == (size, VARIABLES, expected.draws)
    assert_same(reader, expected)


def test_observed_data_and_pointwise_densities_come_back_beside_the_draws():
    matrix = Variable("y", (2, 3), "observed", (None, None))
    observed = {Variable("k", (), "observed", ()): np.array(7), matrix: np.arange(6.0).reshape(3, 2).T}
    with tempfile.TemporaryFile() as file:
        writer = DrawsWriter(file)
        writer.begin(VARIABLES, 1)
        writer.append(0, np.ones((2, 5)))
        writer.keep_pointwise(Pointwise(["y"], "digest", np.array([-1.0, -2.0]), np.broadcast_to(3.0, 2)))
        writer.keep_observed(observed)
        writer.finish()
        reader = DrawsReader.open(lambda offset, length: os.pread(file.fileno(), length, offset))
        assert reader.observed == list(observed)
        assert reader.read_observed(reader.observed[0], 0, 1).tolist() == [7]
        assert reader.read_observed(matrix, 1, 5).tolist() == [2, 4, 1, 3]
        rows = reader.read_pointwise()
        assert (rows.sides, rows.digest, *rows.elpd, *rows.frequencies) == (["y"], "digest", -1, -2, 3, 3)
        assert (reader.read_columns(0, 5) == 1).all()


def written():
    file = io.BytesIO()
    writer = DrawsWriter(file)
    writer.begin(VARIABLES, 2)
    for chain in range(2):
        writer.append(chain, np.random.default_rng(chain).normal(size=(4, 5)))
    writer.keep_part("odd", b"seven b")
    writer.keep_part("empty", b"")
    writer.keep_observed({Variable("k", (), "observed", ()): np.array(7)})
    writer.finish()
    return file.getvalue()


def opened(content):
    return DrawsReader.open(lambda offset, length: content[offset : offset + length])


def everything(content):
    reader = opened(content)
    observed = reader.read_observed(reader.observed[0], 0, 1)
    return reader.variables, reader.read_columns(0, 5).tolist(), reader.read_part("odd"), observed.tolist()


def test_parts_come_back_whole_or_sliced():
    reader = opened(written())
    slices = [reader.read_part("odd", *ends) for ends in ((), (2,), (1, 3), (5, 99), (9, 12))]
    assert slices == [b"seven b", b"ven b", b"ev", b" b", b""]
    assert (reader.read_part("empty"), reader.read_part("absent")) == (b"", None)


@pytest.mark.parametrize("block_bytes", [24, 64, 2**15])
def test_every_changed_byte_and_every_cut_is_found(block_bytes):
    with mock.patch.object(checksums, "BLOCK_BYTES", block_bytes):
        content = written()
        assert everything(content)[2:] == (b"seven b", [7])
        for position, byte in enumerate(content):
            for damaged in (content[:position], content[:position] + bytes([byte ^ 16]) + content[position + 1 :]):
                with pytest.raises(DamagedDraws):
                    everything(damaged)


def test_a_damaged_version_number_does_not_switch_the_checksums_off():
    content = bytearray(written())
    content[8], content[40] = 1, content[40] ^ 1
    with pytest.raises(DamagedDraws, match="checksum"):
        everything(content)
