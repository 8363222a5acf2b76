"""Data folders and databases that earlier formats wrote. Each must open in every later release."""

import json
import shutil
from pathlib import Path

import numpy as np
import psycopg
import pytest

from drawbridge.schemas.jobs import JobState
from tests.app.jobs.record_stored import KEY, PREDICTION

FOLDERS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_finished_jobs_are_intact_and_unfinished_ones_run(new_service, cluster, folder, tmp_path):
    if folder.name.endswith("-cluster") != bool(cluster):
        pytest.skip("is about the other mode")
    expected = json.loads((folder / "expected.json").read_text())
    if cluster:
        service = new_service(storage_url=shutil.copytree(folder / "draws", tmp_path / "draws"))
        with psycopg.connect(service.environment["DRAWBRIDGE_DATABASE_URL"]) as connection:
            connection.execute("SET check_function_bodies = off")  # As pg_dump asks: functions come before tables.
            connection.execute((folder / "database.sql").read_text())
    else:
        service = new_service()
        shutil.copytree(folder / "data", service.api.data_dir)
    service.start()
    fit, prediction = expected["fit"], expected["prediction"]
    for recorded in (fit, prediction):
        job = service.get(recorded["id"], include="samples")
        assert job.items() >= recorded.items()
        JobState.model_validate(job)  # So a field that is added to the result needs a default.
    assert service.finish(expected["unfinished"])["status"] == "succeeded"

    ranking = service.client.get("/v1/compare", params={"jobs": [each["id"] for each in expected["ranking"]]}).json()
    for now, then in zip(ranking["fits"], expected["ranking"], strict=True):
        assert (now["elpd_diff"], now["se_diff"]) == pytest.approx((then["elpd_diff"], then["se_diff"]))

    assert service.predict(fit["id"], PREDICTION, KEY).json()["id"] == prediction["id"]
    scores = service.client.post(f"/v1/jobs/{fit['id']}/score", json=PREDICTION).json()
    assert service.client.get(f"/v1/jobs/{fit['id']}/plots/fit").json()["panels"]
    anew = service.predict(fit["id"], PREDICTION, wait=60, include="samples").json()
    assert anew["result"]["samples"]["twice"] == pytest.approx(2 * np.array(fit["result"]["samples"]["gap"]))
    assert scores == {key: anew["result"][key] for key in ("converged", "warnings", "summary")}
