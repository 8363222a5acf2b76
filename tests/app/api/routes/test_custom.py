import pytest

from drawbridge.app.client import Client
from drawbridge.samplers.families.registry import FAMILIES
from tests.app.harness import problem


def test_a_fit_comes_back_as_a_custom_job_with_its_settings_and_posterior(service):
    fit = service.run(FAMILIES["regression"].example | {"loo": True, "sampler": {"chains": 2}})
    with Client(service.url) as client:
        job = client.custom(fit["id"])
    assert job.keys() == {"target", "loo", "sampler", "seed"}
    assert (job["target"]["family"], job["target"]["model"]) == ("custom", fit["result"]["model"])
    assert (job["seed"], job["sampler"]) == (fit["seed"], {"chains": 2})
    rows = {row["name"]: row for row in service.run(job)["result"]["summary"]}
    for row in fit["result"]["summary"]:
        assert rows[row["name"]]["mean"] == pytest.approx(row["mean"], abs=6 * row["mcse_mean"])

    prediction = service.client.post(f"/v1/jobs/{fit['id']}/predict?wait=60").json()
    assert fit["id"] in problem(service.client.get(f"/v1/jobs/{prediction['id']}/custom"), 409)["detail"]
    problem(service.client.get(f"/v1/jobs/{'0' * 32}/custom"), 404)
