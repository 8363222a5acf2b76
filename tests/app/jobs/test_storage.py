"""Files that are damaged, deleted or out of reach, as a client sees them."""

import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from drawbridge.app.jobs.storage import FolderStorage
from tests.app.harness import ENDLESS, NORMAL, SMALL, eventually, problem, zeroed

FIT = {
    "target": {"family": "custom", "model": "m ~ normal(0, 1); y ~ normal(m, 1)", "data": {"y": [0.1, 0.5, 0.9]}},
    "sampler": {"draws": 500},
    "loo": True,
    "seed": 1,
}
DAMAGES = {
    "zeroed": zeroed,
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "header": lambda content: b"\xff" * 40 + content[40:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_is_named_and_a_restored_file_serves_again(service, damage):
    job_id = service.run(FIT)["id"]
    draws, whole = service.download(job_id).content, service.damage(job_id, DAMAGES[damage])
    for route in ("/samples", "/samples?format=csv", "/samples?format=netcdf", "?include=samples"):
        response = service.client.get(f"/v1/jobs/{job_id}{route}")
        if damage == "zeroed" and response.is_success:  # The read missed the damaged block.
            assert "netcdf" not in route
            continue
        assert problem(response, 410)["type"] == "urn:drawbridge:draws_damaged"
        assert "retry-after" not in response.headers
    service.damage(job_id, lambda _: whole)
    assert service.download(job_id).content == draws


def test_a_prediction_from_damaged_draws_gives_no_numbers(service):
    job_id = service.run(FIT)["id"]
    service.damage(job_id, lambda content: content[:100] + bytes(4096) + content[4196:])
    response = service.predict(job_id, wait=60)
    assert response.status_code == 410 or response.json()["error"]["code"] == "draws_damaged"


def test_a_long_download_breaks_off_at_damage_and_the_next_names_it(service):
    job_id = service.run({"target": NORMAL | {"size": 50}, "sampler": {"draws": 3000}})["id"]
    service.damage(job_id, zeroed)
    with pytest.raises(httpx.RemoteProtocolError):
        service.download(job_id, format="csv")
    problem(service.client.get(f"/v1/jobs/{job_id}/samples?format=csv"), 410)


def test_a_read_that_races_a_delete_is_answered_or_not_found(service):
    rng, rival = random.Random(1), service.run(FIT)["id"]
    routes = ["?include=samples", "/samples", "/plots/element?name=m", "/summary", "/request"]
    with ThreadPoolExecutor(8) as threads:
        for _ in range(8):
            job_id = service.run(FIT)["id"]
            paths = [f"/v1/jobs/{job_id}{route}" for route in routes] + [f"/v1/compare?jobs={job_id},{rival}"]
            reads = [threads.submit(service.client.get, path) for path in paths]
            reads.append(threads.submit(service.predict, job_id, wait=60))
            time.sleep(rng.uniform(0, 0.02))
            service.client.delete(f"/v1/jobs/{job_id}").raise_for_status()
            assert {read.result().status_code for read in reads} <= {200, 404}
    assert not [record for record in service.records("Attempt ended") if record.get("code") == "internal_error"]


@pytest.mark.usefixtures("embedded_only")
def test_a_missing_folder_is_an_outage_that_jobs_wait_out(service):
    kept, blocker, waiting = service.run(SMALL)["id"], service.submit(ENDLESS), service.submit(ENDLESS | {"timeout": 2})
    with service.storage_outage():
        assert "storage" in problem(service.client.get("/readyz"), 503)["detail"]
        problem(service.post(SMALL), 503)
        problem(service.client.get(f"/v1/jobs/{kept}/samples"), 503)
        assert service.client.get("/metrics").is_success
        service.cancel(blocker)
        eventually(lambda: service.records("The storage for draws is out of reach; trying again"))
    assert service.finish(waiting)["status"] == "succeeded"
    assert service.client.get("/readyz").is_success


def test_a_file_whose_folder_was_replaced_is_written_again(tmp_path):
    folder = tmp_path / "draws"
    storage = FolderStorage(folder, pause=folder.mkdir)
    with storage.create("key") as file:
        file.write(b"draws")
        shutil.rmtree(folder)
    assert (folder / "key").read_bytes() == b"draws"


@pytest.mark.parametrize("seed", range(3))
def test_a_folder_that_comes_and_goes_costs_no_file_its_content(tmp_path, seed):
    """It moves at random between any two calls, as a volume may."""
    places, rng = [tmp_path / "draws", tmp_path / "away"], random.Random(seed)
    places[0].mkdir()
    storage = FolderStorage(places[0], pause=lambda: None)

    def move(*_):
        if rng.random() < 0.05:
            places[0].rename(places[1])
            places.reverse()

    for key in map(str, range(50)):
        try:
            with storage.create(key) as file:
                file.write(b"draws")
                sys.setprofile(move)
        finally:
            sys.setprofile(None)
        assert (places[0] / key).read_bytes() == b"draws"
        places[:] = [places[0].rename(tmp_path / "draws"), tmp_path / "away"]
