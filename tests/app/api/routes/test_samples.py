import csv
import io

import numpy as np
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
