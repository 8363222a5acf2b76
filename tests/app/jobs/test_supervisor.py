from tests.app.harness import BRIEF, ENDLESS, SMALL, eventually


def test_a_job_whose_slot_is_killed_runs_again_to_the_same_draws(service):
    undisturbed, job_id = service.download(service.run(BRIEF)["id"]).content, service.submit(BRIEF)
    service.slot_of(job_id).kill()
    assert service.finish(job_id)["status"] == "succeeded"
    assert service.outcome_of(job_id) == "crashed"
    assert service.download(job_id).content == undisturbed
    assert len(service.files(job_id)) == 1


def test_a_job_that_keeps_crashing_fails_after_three_attempts_and_harms_no_other(service):
    job_id, others = service.submit(ENDLESS), []
    for attempt in (1, 2, 3):
        slot = service.slot_of(job_id, attempt)
        others.append(service.submit(SMALL))
        slot.kill()
    assert service.finish(job_id)["error"]["code"] == "worker_crashed"
    assert [service.finish(other)["status"] for other in others] == ["succeeded"] * 3
    assert service.records("Attempt started", job_id=job_id, attempt=4) == []
    assert service.files(job_id) == []


def test_cancel_stops_a_slot_that_does_not_listen(service):
    job_id = service.submit(ENDLESS)
    slot = service.slot_of(job_id)
    slot.suspend()
    service.cancel(job_id)
    slot.wait(10)
    assert service.outcome_of(job_id) == "withdrawn"


def test_an_idle_child_that_dies_is_replaced_and_costs_no_job_an_attempt(service):
    ended = service.slot_of(service.run(SMALL)["id"])
    ended.kill()
    eventually(lambda: service.records("A child process ended", pid=ended.pid))
    assert service.outcome_of(service.run(SMALL)["id"]) == "succeeded"


def test_a_small_job_passes_a_queue_of_long_ones(service):
    long_jobs = [service.submit(ENDLESS) for _ in range(12)]
    assert service.run(SMALL)["converged"]
    tried = {record["job_id"] for record in service.records("Attempt started")} & set(long_jobs)
    assert len(tried) < 6
    eventually(
        lambda: any(r["job_id"] in long_jobs for r in service.records("Attempt ended", outcome="outran_express"))
    )
    assert {service.cancel(job_id)["status"] for job_id in reversed(long_jobs)} == {"cancelled"}


def test_a_slot_has_one_blas_thread(service):
    slot = service.slot_of(service.run(SMALL)["id"])
    assert slot.environ()["OPENBLAS_NUM_THREADS"] == "1"
