import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from tests.app.exports.stored import DRAWS, export, scalars


def read(*arguments, **options):
    table = pa.ipc.open_stream(export("arrow", *arguments, **options)).read_all()
    table.validate(full=True)
    return table


@given(DRAWS, st.integers(1, 7))
def test_pyarrow_reads_every_double_back(draws, thin):
    table, kept = read(draws, names="m,s", thin=thin), draws[:, ::thin]
    assert table.column_names == ["chain", "draw", "m[0,0]", "m[1,0]", "s"]
    assert table["chain"].to_pylist() == [chain for chain in range(len(kept)) for _ in kept[chain]]
    assert table["draw"].to_pylist() == len(draws) * list(range(0, draws.shape[1], thin))
    assert table["s"].to_numpy().tobytes() == kept[..., 0].tobytes()
    np.testing.assert_array_equal(table["m[1,0]"], kept[..., 2].ravel())


def test_a_discrete_variable_is_integers_unless_one_would_not_fit():
    table = read(np.array([[[1.0, 20.0, -3.0]]]))
    assert table.schema.types == [pa.int64(), pa.int64(), pa.float64(), pa.int64(), pa.int64()]
    assert table.to_pylist() == [{"chain": 0, "draw": 0, "s": 1, "m[0,0]": 20, "m[1,0]": -3}]
    assert read(np.array([[[1.0, 2.0**63, -3.0]]]))["m[0,0]"].to_pylist() == [2.0**63]


def test_names_are_kept_as_they_are():
    table = read(np.zeros((1, 1, 4)), scalars("=1+1", "σ/2", "chain", "chain_"))
    assert table.column_names == ["chain", "draw", "=1+1", "σ/2", "chain_", "chain__"]
