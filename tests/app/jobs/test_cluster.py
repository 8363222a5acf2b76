import signal

import pytest

from tests.app.harness import BRIEF, ENDLESS, SMALL, Service, eventually, problem
from tests.app.relay import Relay, free_port


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, cluster):
    """An API process and two workers. Each test leaves both running."""
    if not cluster:
        pytest.skip("needs --cluster")
    with Service(tmp_path_factory.mktemp("fleet"), cluster, drain_seconds=0) as service:
        service.start().add_worker()
        await_workers(service, 2)
        yield service


@pytest.fixture(scope="module")
def draws(fleet):
    return fleet.download(fleet.run(BRIEF)["id"]).content


def await_workers(fleet, count):
    eventually(lambda: fleet.client.get("/readyz").json().get("workers", 0) >= count)


def worker_of(fleet, job_id, attempt=1):
    parent = fleet.slot_of(job_id, attempt).ppid()
    return next(daemon for daemon in fleet.daemons if daemon.process.pid == parent)


def test_a_killed_workers_job_finishes_on_another(fleet, draws):
    job_id = fleet.submit(BRIEF)
    killed = worker_of(fleet, job_id)
    killed.kill()
    assert fleet.finish(job_id)["status"] == "succeeded"
    assert worker_of(fleet, job_id, 2) is not killed
    assert fleet.download(job_id).content == draws
    killed.start()
    await_workers(fleet, 2)


def test_a_paused_worker_cannot_overwrite_its_replacements_result(fleet, draws):
    job_id = fleet.submit(BRIEF)
    paused = worker_of(fleet, job_id)
    slot = fleet.slot_of(job_id)
    idle = slot.cpu_times().user
    eventually(lambda: slot.cpu_times().user > idle)  # An attempt is logged before its slot has the job.
    paused.process.suspend()  # Its slot goes on, and uploads a file of its own.
    finished = fleet.finish(job_id)
    eventually(lambda: len(fleet.files(job_id)) == 2)
    paused.process.resume()
    assert fleet.outcome_of(job_id, attempt=1) == "withdrawn"
    assert fleet.get(job_id) == finished
    assert fleet.files(job_id) == [f"{job_id}.2.draws"]
    assert fleet.download(job_id).content == draws
    await_workers(fleet, 2)


def test_a_terminated_worker_hands_its_job_over(fleet):
    job_id = fleet.submit(ENDLESS)
    stopped = worker_of(fleet, job_id)
    assert stopped.terminate() == 0
    assert fleet.outcome_of(job_id) == "shut_down"
    assert worker_of(fleet, job_id, 2) is not stopped
    fleet.cancel(job_id)
    stopped.start()
    await_workers(fleet, 2)


def test_jobs_go_on_while_the_api_is_down(fleet, draws):
    job_id = fleet.submit(BRIEF)
    fleet.api.kill()
    assert fleet.outcome_of(job_id) == "succeeded"
    fleet.api.environment["DRAWBRIDGE_DATA_DIR"] += "-elsewhere"
    assert fleet.start().download(job_id).content == draws


def test_a_database_restart_loses_nothing(fleet, draws):
    job_ids = [fleet.submit(BRIEF) for _ in range(4)]
    fleet.slot_of(job_ids[0])
    fleet.cluster.postgres.crash()
    try:
        problem(fleet.client.get("/readyz"), 503)
        problem(fleet.post(SMALL), 503)
        assert fleet.client.get("/healthz").is_success
        eventually(lambda: fleet.records("The database cannot be written; trying again"))
    finally:
        fleet.cluster.postgres.start()
    for job_id in [*job_ids, fleet.submit(BRIEF)]:
        assert fleet.finish(job_id)["status"] == "succeeded"
        assert fleet.download(job_id).content == draws


def test_the_api_is_ready_and_takes_jobs_with_no_worker(fleet):
    for worker in fleet.daemons[1:]:
        worker.signal_all(signal.SIGSTOP)
    eventually(lambda: fleet.client.get("/readyz").raise_for_status().json()["workers"] == 0)
    job_id = fleet.submit(SMALL)
    for worker in fleet.daemons[1:]:
        worker.signal_all(signal.SIGCONT)
    assert fleet.finish(job_id)["status"] == "succeeded"
    await_workers(fleet, 2)


def test_a_read_only_database_is_an_outage(fleet, draws):
    kept, running = fleet.run(SMALL)["id"], fleet.submit(BRIEF)
    with fleet.cluster.postgres.read_only():
        eventually(lambda: fleet.client.get("/readyz").status_code == 503)
        problem(fleet.post(SMALL), 503)
        problem(fleet.client.delete(f"/v1/jobs/{kept}"), 503)
        assert fleet.download(kept).json()["x"]
    assert fleet.finish(running)["status"] == "succeeded"
    assert fleet.download(running).content == draws


def test_an_upload_waits_for_the_bucket(fleet, draws):
    kept = fleet.run(SMALL)["id"]
    with fleet.cluster.s3.closed():
        job_id = fleet.submit(BRIEF)
        eventually(lambda: fleet.records("The storage for draws is out of reach; trying again"))
        problem(fleet.client.get("/readyz"), 503)
        problem(fleet.client.get(f"/v1/jobs/{kept}/samples"), 503)
        problem(fleet.predict(kept), 503)
    assert fleet.finish(job_id)["status"] == "succeeded"
    assert fleet.download(job_id).content == draws


def test_jobs_go_on_when_the_first_of_two_hosts_falls_silent(fleet, new_service):
    with Relay(fleet.cluster.postgres.port) as first:
        service = new_service(metrics_port=(port := free_port()))
        for environment in (service.environment, service.api.environment):
            url = environment["DRAWBRIDGE_DATABASE_URL"]
            environment["DRAWBRIDGE_DATABASE_URL"] = (
                url.replace("@", f"@127.0.0.1:{first.port},") + "?connect_timeout=2"
            )
        service.start().run(SMALL)
        for path in ("/healthz", "/readyz", "/metrics"):
            assert service.client.get(f"http://127.0.0.1:{port}{path}").is_success
        first.fall_silent()
        accepted = eventually(lambda: (response := service.post(SMALL)).status_code != 503 and response)
        assert service.finish(accepted.raise_for_status().json()["id"])["status"] == "succeeded"
