import signal

import pytest

from tests.app.harness import BRIEF, ENDLESS, SMALL, Service, eventually, problem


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


def test_readiness_follows_the_workers(fleet):
    for worker in fleet.daemons[1:]:
        worker.signal_all(signal.SIGSTOP)
    eventually(lambda: fleet.client.get("/readyz").status_code == 503)
    for worker in fleet.daemons[1:]:
        worker.signal_all(signal.SIGCONT)
    await_workers(fleet, 2)
