import sys
from pathlib import Path

import pytest

from tests.app.harness import ENDLESS, NORMAL, SMALL, can_run, problem


def test_output_size(strict):
    (error,) = problem(strict.post({"target": NORMAL | {"size": 100}, "sampler": {"draws": 10_000}}), 422)["errors"]
    assert error["pointer"] == "/sampler/draws"
    assert "limit of 20 MB" in error["detail"]


def test_output_size_bounds_the_extension_of_chains(strict):
    job = {"target": NORMAL | {"size": 500}, "sampler": {"chains": 1, "min_ess": 100_000}, "seed": 1}
    assert strict.run(job)["result"]["draws"] == 20e6 // (8 * 500)


def test_inline_samples(strict):
    job = {"target": NORMAL, "sampler": {"draws": 1000}}
    assert "4,000 numbers, and at most 3,000" in problem(strict.post(job, include="samples"), 422)["detail"]
    result = strict.get(strict.run(job)["id"], include="samples")["result"]
    assert "samples" not in result
    assert result["warnings"][0]["code"] == "samples_omitted"


def test_queue_depth(strict):
    key = {"Idempotency-Key": "first of many"}
    accepted = [strict.post(ENDLESS, key).json()["id"]]
    while (response := strict.post(ENDLESS)).is_success:
        accepted.append(response.json()["id"])
        assert len(accepted) < 10
    problem(response, 429)
    assert int(response.headers["retry-after"]) > 0
    assert strict.post(ENDLESS, key).json()["id"] == accepted[0]
    for job_id in reversed(accepted):
        strict.cancel(job_id)


def test_run_time_ends_a_job_with_the_draws_it_has(strict):
    result = strict.run(ENDLESS | {"timeout": 1000})["result"]
    assert "deadline" in [warning["code"] for warning in result["warnings"]]
    assert result["draws"] < ENDLESS["sampler"]["draws"]


def test_a_slot_that_ignores_the_deadline_is_killed(strict):
    job_id = strict.submit(ENDLESS)
    slot = strict.slot_of(job_id)
    slot.suspend()
    assert strict.finish(job_id)["error"]["code"] == "time_limit"
    slot.wait(10)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")
def test_memory_fails_the_job_and_not_the_server(strict):
    in_check = "x ~ normal(0, 1); a = arange(29000000); b = a + 1; c = a * b; target += x * sum(c - a)"
    assert "600 MB" in problem(strict.post({"target": {"family": "custom", "model": in_check}}), 422)["detail"]
    in_run = "x[5000] ~ normal(0, 1); target += sum(cumsum(cumsum(x[:, None] * x, axis=0), axis=1) ^ 2)"
    job = strict.finish(strict.submit({"target": {"family": "custom", "model": in_run}, "sampler": {"draws": 10}}))
    assert job["error"]["code"] == "out_of_memory"
    assert strict.run(SMALL)["converged"]


@pytest.mark.usefixtures("embedded_only")
@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")
def test_a_body_too_large_to_parse_is_refused_and_leaves_the_memory_to_the_next(new_service):
    service = new_service(max_memory_mb=500).start()

    def validate(element, count):
        target = b'{"family": "custom", "model": "m ~ normal(0, 1); y ~ normal(m, 1)", "data": {"y": [%b]}}'
        body = b'{"target": %b}' % (target % (element + (b"," + element) * (count - 1)))
        return service.client.post("/v1/validate", content=body, headers={"Content-Type": "application/json"})

    assert "memory" in problem(validate(b"[]", 8_000_000), 422)["detail"]
    assert [validate(b"1.5", 2_500_000).status_code for _ in range(5)] == [200] * 5


@pytest.mark.usefixtures("embedded_only")
@pytest.mark.skipif(not can_run("unshare", "--map-root-user", "--mount", "true"), reason="needs a mount namespace")
def test_a_full_disk_fails_the_job_and_the_service_lives_on(new_service, tmp_path):
    mount = 'mkdir "$DRAWBRIDGE_DATA_DIR" && mount -t tmpfs -o size=40m small "$DRAWBRIDGE_DATA_DIR" && exec "$@"'
    service = new_service(prefix=["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"], min_free_disk_mb=5)
    service.start()

    def job(megabytes):
        return {"target": NORMAL | {"size": 100}, "sampler": {"method": "random_walk", "draws": megabytes * 312}}

    assert "too full" in problem(service.post(job(38)), 507)["detail"]

    blocker = service.submit(ENDLESS)
    fits_alone = [service.submit(job(24)) for _ in range(2)]
    service.cancel(blocker)
    (failed,) = (state for state in map(service.finish, fits_alone) if state["status"] != "succeeded")
    assert failed["error"]["code"] == "disk_full"
    finished = service.run(SMALL)["id"]

    filler = Path(f"/proc/{service.api.process.pid}/root{service.api.data_dir}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(40 * 2**20))
    problem(service.post(SMALL), 507)
    assert service.download(finished).json()["x"]
    (large,) = set(fits_alone) - {failed["id"]}
    assert service.client.delete(f"/v1/jobs/{large}").status_code == 204
    assert service.run(SMALL)["converged"]
