import io

import numpy as np
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from drawbridge.samplers.draws import Variable
from tests.app.exports.stored import DRAWS, VARIABLES, export, scalars


def read(*arguments, **options):
    with xr.open_datatree(io.BytesIO(export("netcdf", *arguments, **options)), engine="h5netcdf") as tree:
        return tree.load()


@settings(max_examples=20)
@given(DRAWS, st.integers(1, 7))
def test_xarray_reads_every_double_back(draws, thin):
    posterior, kept = read(draws, thin=thin).posterior, draws[:, ::thin]
    assert posterior["m"].dims == ("chain", "draw", "m_dim_0", "m_dim_1")
    assert posterior["draw"].values.tolist() == list(range(0, draws.shape[1], thin))
    assert posterior["s"].values.tobytes() == kept[..., 0].tobytes()
    np.testing.assert_array_equal(posterior["m"], kept[..., 1:, None])


def test_each_role_has_its_group_and_type():
    variables = [*scalars("lp"), *scalars("y", role="predicted"), *scalars("lp", "diverging", role="statistic")]
    observed = {
        Variable("k", (2, 2), "observed", (None, ("u", "v")), discrete=True): np.array([[1.0, 2.0], [3.0, 4.0]]),
        Variable("gaps", (2,), "observed", (None,), discrete=True): np.array([1.0, np.nan]),
        Variable("one", (), "observed", ()): np.array(0.5),
        Variable("none", (0,), "observed", (None,)): np.zeros(0),
        Variable("long", (300_000,), "observed", (None,)): np.arange(300_000) / 7,
    }
    tree = read(np.array([[[1.0, 2.0, 3.0, 0.0], [4.0, 5.0, 6.0, 1.0]]]), variables, observed)
    assert tree.posterior["lp"].values.tolist() == [[1, 4]]
    assert tree.posterior_predictive["y"].values.tolist() == [[2, 5]]
    assert tree.sample_stats["lp"].values.tolist() == [[3, 6]]
    np.testing.assert_array_equal(tree.sample_stats["diverging"].values, np.array([[False, True]]), strict=True)
    np.testing.assert_array_equal(tree.observed_data["k"].sel(k_dim_1="v").values, np.array([2, 4]), strict=True)
    for variable, values in observed.items():
        np.testing.assert_array_equal(tree.observed_data[variable.name], values)


def test_labels_survive_and_a_name_that_netcdf_forbids_is_kept_beside_its_stand_in():
    labels = ("", "a/b", "=1", "東京", " x ", "nul\0")
    names = ["y/n", "y_n", "draw", ".", "x:z", "log(y)", "σ", "a_dim_0", "é" * 300]
    variables = [Variable("a", (6,), "parameter", (labels,)), *scalars(*names)]
    posterior = read(np.arange(15.0).reshape(1, 1, -1), variables).posterior
    found = {each.attrs.get("long_name", name): each for name, each in posterior.data_vars.items()}
    assert list(found) == ["a", *names]
    assert [found[name].item() for name in names] == list(range(6, 15))
    assert posterior[found["a"].dims[2]].values.tolist() == [*labels[:-1], "nul␀"]
    assert {"x:z", "log(y)", "σ", "draw_"} <= set(posterior.data_vars)


def test_the_same_draws_give_the_same_file():
    draws = np.ones((2, 3, 3))
    assert export("netcdf", draws, VARIABLES) == export("netcdf", draws, VARIABLES)
