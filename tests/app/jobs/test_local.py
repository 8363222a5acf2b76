import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.app.harness import BRIEF, ENDLESS, SMALL, eventually, problem, refused_start

pytestmark = pytest.mark.usefixtures("embedded_only")


def test_kill_and_terminate_lose_nothing(new_service):
    service = new_service(drain_seconds=0.5).start()
    finished = service.run(BRIEF)
    draws = service.download(finished["id"]).content

    running = service.submit(BRIEF)
    eventually(lambda: service.files(running))
    service.api.kill()
    service.start(ready=False)
    queued = service.submit(BRIEF)
    service.api.kill()

    service.start()
    assert service.get(finished["id"]) == finished
    for job_id in (finished["id"], running, queued):
        assert service.finish(job_id)["status"] == "succeeded"
        assert service.download(job_id).content == draws
    assert len(service.files()) == 3

    endless = service.submit(ENDLESS)
    service.slot_of(endless)
    with ThreadPoolExecutor() as threads:
        waiter = threads.submit(service.finish, endless)
        eventually(lambda: service.get(endless)["progress"]["fraction"])
        assert service.api.terminate() == 0
        assert waiter.result()["status"] == "queued"
    assert service.files(endless) == []
    with closing(sqlite3.connect(service.api.data_dir / "jobs.sqlite3")) as database:
        query = "SELECT status, crashes, losses FROM jobs WHERE id = ?"
        assert database.execute(query, [endless]).fetchone() == ("queued", 0, 0)


def test_terminate_lets_a_short_job_finish_and_retention_is_opt_in(new_service):
    service = new_service(drain_seconds=60).start()
    oldest, job_id = service.run(SMALL)["id"], service.submit(BRIEF)
    service.slot_of(job_id)
    assert service.api.terminate() == 0
    assert service.outcome_of(job_id) == "succeeded"

    (newest_file,) = service.files(job_id)
    megabytes = (service.api.data_dir / "draws" / newest_file).stat().st_size / 1e6
    service.api.environment["DRAWBRIDGE_RETAIN_MB"] = str(megabytes + 0.01)
    service.start(ready=False)
    eventually(lambda: service.files() == [newest_file])
    problem(service.client.get(f"/v1/jobs/{oldest}"), 404)
    assert service.get(job_id)["status"] == "succeeded"


def test_a_second_server_on_the_same_folder_is_refused(service, tmp_path):
    assert "Another server is using" in refused_start(tmp_path, DRAWBRIDGE_DATA_DIR=str(service.api.data_dir))
    assert service.run(SMALL)["converged"]
