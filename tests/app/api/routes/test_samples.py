import csv
import io
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from tests.app.harness import ENDLESS, problem

JOB = {
    "target": {
        "family": "custom",
        "model": ["a[site] ~ normal(0, 1)", "P[2, 3] ~ normal(0, 1)", "s ~ half_normal(1)", "y ~ normal(a[site], s)"],
        "data": {"site": ["north, upper", "south", "south"], "y": [0.1, 0.5, 0.9]},
    },
    "sampler": {"chains": 2, "draws": 50},
    "keep": ["a", "P"],
}


@pytest.fixture(scope="module")
def job(service):
    return service.run(JOB, include="samples")


def test_json_is_the_inline_samples(service, job):
    samples = service.download(job["id"]).json()
    assert samples == job["result"]["samples"]
    assert {name: np.shape(draws) for name, draws in samples.items()} == {"a": (2, 50, 2), "P": (2, 50, 2, 3)}


def test_csv_has_the_summarys_names_and_the_same_doubles(service, job):
    response = service.download(job["id"], format="CSV")
    header, *rows = csv.reader(io.StringIO(response.text))
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert header == ["chain", "draw", *(row["name"] for row in job["result"]["summary"])]
    assert [row[:2] for row in rows] == [[str(chain), str(draw)] for chain in range(2) for draw in range(50)]
    column = header.index("P[1,0]")
    assert [float(row[column]) for row in rows] == np.array(job["result"]["samples"]["P"])[:, :, 1, 0].ravel().tolist()


def test_variables_and_thin_select(service, job):
    samples = service.download(job["id"], variables="s, a", thin=7).json()
    assert list(samples) == ["s", "a"]
    assert samples["a"] == [chain[::7] for chain in job["result"]["samples"]["a"]]


def test_an_unknown_variable_gets_the_nearest(service, job):
    (error,) = problem(service.client.get(f"/v1/jobs/{job['id']}/samples?variables=p"), 422)["errors"]
    assert error == {"pointer": "/query/variables", "detail": "The job has no variable 'p'. Did you mean 'P'?"}


def test_an_unfinished_job_has_none(service):
    job_id = service.submit(ENDLESS)
    problem(service.client.get(f"/v1/jobs/{job_id}/samples"), 409)
    service.cancel(job_id)


def test_arrow_has_the_columns_and_values_of_csv(service, job):
    response = service.download(job["id"], format="arrow", thin=3)
    assert response.headers["content-type"] == "application/vnd.apache.arrow.stream"
    text = service.download(job["id"], format="csv", thin=3).content
    assert pa.ipc.open_stream(response.content).read_all().equals(pyarrow.csv.read_csv(io.BytesIO(text)))


def open_in_arviz(service, job_id, folder):
    import arviz

    path = folder / f"{job_id}.nc"
    path.write_bytes(service.download(job_id, format="netcdf").content)
    return arviz, arviz.from_netcdf(path)


def test_arviz_opens_netcdf_and_finds_our_diagnostics(service, job, tmp_path):
    arviz, data = open_in_arviz(service, job["id"], tmp_path)
    result, south = job["result"], data.posterior["a"].sel(a_dim_0="south")
    assert list(data.posterior.data_vars) == ["a", "P"]
    assert south.values.tolist() == np.array(result["samples"]["a"])[..., 1].tolist()
    assert data.observed_data["y"].values.tolist() == JOB["target"]["data"]["y"]
    assert data.sample_stats["diverging"].dtype == bool
    assert data.sample_stats["diverging"].sum() == result["divergences"]
    assert {"lp", "energy", "tree_depth"} <= set(data.sample_stats.data_vars)
    ours = {row["name"]: row for row in result["summary"]}
    assert float(arviz.rhat(data)["a"].sel(a_dim_0="south")) == pytest.approx(ours["a[south]"]["r_hat"])


def test_a_predictions_netcdf_is_the_posterior_predictive(service, job, tmp_path):
    asked = {"data": {"site": ["south"] * 5}}
    prediction = service.client.post(f"/v1/jobs/{job['id']}/predict?wait=60&include=samples", json=asked).json()
    _, data = open_in_arviz(service, prediction["id"], tmp_path)
    assert data.posterior_predictive["y"].values.tolist() == prediction["result"]["samples"]["y"]


def test_the_libraries_of_a_format_load_only_when_it_is_asked_for():
    check = (
        "import sys, drawbridge.app.api.application; sys.exit(str({'h5py', 'pyarrow'} & set(sys.modules) or '') or 0)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
