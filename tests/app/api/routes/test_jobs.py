import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.app.harness import ENDLESS, NORMAL, SMALL, eventually, problem

MIXTURE = {
    "target": {
        "family": "gaussian_mixture",
        "params": {"weights": [0.3, 0.7], "means": [-2, 3], "variances": [0.5, 1]},
    },
    "sampler": {"method": "random_walk", "step_size": 2.0, "draws": 10000},
    "seed": 1,
}


def test_one_call_gives_samples_acceptance_rate_and_r_hat(service):
    response = service.post(MIXTURE, wait=60, include="samples")
    job = response.json()
    assert response.status_code == 200
    assert (job["status"], job["error"], job["progress"]) == ("succeeded", None, {"phase": "done", "fraction": 1})
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]

    result, draws = job["result"], np.array(job["result"]["samples"]["x"])
    (summary,) = result["summary"]
    assert draws.shape == (4, 10000)
    assert summary["mean"] == pytest.approx(draws.mean())
    assert summary["mean"] == pytest.approx(0.3 * -2 + 0.7 * 3, abs=5 * summary["mcse_mean"])
    assert result["acceptance_rate"] == pytest.approx(np.mean(np.diff(draws) != 0), abs=1e-3)
    assert result["r_hat"] < 1.01
    assert result["converged"] is job["converged"] is True


def test_without_waiting_the_answer_is_202_and_a_location(service):
    response = service.post(SMALL | {"label": "trial \0 σ"})
    assert (response.status_code, response.json()["result"]) == (202, None)
    job = service.client.get(response.headers["location"], params={"wait": 60}).json()
    assert (job["status"], job["label"]) == ("succeeded", "trial \0 σ")
    assert "samples" not in job["result"]


def test_a_drawn_seed_and_the_stored_request_repeat_the_run(service):
    first, other = (service.run({"target": NORMAL}, include="samples") for _ in range(2))
    assert first["seed"] == first["result"]["seed"] != other["seed"]
    request = service.client.get(f"/v1/jobs/{first['id']}/request").json()
    again = service.run(request | {"seed": first["seed"]}, include="samples")
    assert again["result"]["samples"] == first["result"]["samples"] != other["result"]["samples"]


def test_draws_do_not_depend_on_the_worker_count(service, strict):
    job = {"target": NORMAL | {"size": 40}, "sampler": {"draws": 3000}, "seed": 5}
    assert service.download(service.run(job)["id"]).content == strict.download(strict.run(job)["id"]).content


def test_a_bad_job_is_refused_and_nothing_is_queued(service):
    newest = service.client.get("/v1/jobs?limit=1").json()["jobs"]
    (form,) = problem(service.post(SMALL | {"sampler": {"chians": 4}}), 422)["errors"]
    assert form == {"pointer": "/sampler/chians", "detail": "Unknown key 'chians'. Did you mean 'chains'?"}
    (meaning,) = problem(service.post({"target": NORMAL | {"params": {"mean": 0, "sd": -1}}}), 422)["errors"]
    assert meaning["pointer"].startswith("/target/params")
    assert "sd" in meaning["detail"]
    assert service.client.get("/v1/jobs?limit=1").json()["jobs"] == newest


@pytest.mark.parametrize(
    ("query", "pointer", "words"),
    [
        ("wiat=1", "/query/wiat", "Did you mean 'wait'?"),
        ("wait=-1", "/query/wait", "greater than or equal to 0"),
        ("wait=nan", "/query/wait", "finite"),
        ("include=draws", "/query/include", "'samples'"),
    ],
)
def test_a_bad_query_is_refused(service, query, pointer, words):
    (error,) = problem(service.client.post(f"/v1/jobs?{query}", json=SMALL), 422)["errors"]
    assert error["pointer"] == pointer
    assert words in error["detail"]


def test_a_job_that_fails_later_has_a_readable_error(service):
    nowhere = {"target": {"family": "custom", "model": ["x ~ normal(0, 1)", "target += log(-1 - x^2)"]}}
    job = service.finish(service.submit(nowhere))
    assert (job["status"], job["result"], job["error"]["code"]) == ("failed", None, "sampling_failed")
    assert "log(-1 - x^2)" in job["error"]["message"]
    assert "Traceback" not in json.dumps(job)
    assert service.files(job["id"]) == []


def test_pages_run_newest_first_and_filter_by_status(service):
    cancelled = service.cancel(service.submit(ENDLESS))["id"]
    newest_first = [service.run(SMALL)["id"] for _ in range(3)][::-1]
    first = service.client.get("/v1/jobs", params={"limit": 2}).json()
    second = service.client.get("/v1/jobs", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == [*newest_first, cancelled]

    only = service.client.get("/v1/jobs", params={"status": "Cancelled", "limit": 1000}).json()
    assert (only["jobs"][0]["id"], only["next_cursor"]) == (cancelled, None)
    assert {job["status"] for job in only["jobs"]} == {"cancelled"}


def test_cancel_answers_waiters_and_frees_the_processor(service):
    job_id = service.submit(ENDLESS)
    slot = service.slot_of(job_id)
    eventually(lambda: service.get(job_id)["progress"]["phase"] == "sampling")
    with ThreadPoolExecutor() as threads:
        waiter = threads.submit(service.finish, job_id)
        assert service.cancel(job_id)["status"] == "cancelled"
        assert waiter.result(10)["status"] == "cancelled"
    assert service.outcome_of(job_id) == "withdrawn"
    if slot.is_running():
        before = slot.cpu_times().user
        time.sleep(0.1)
        assert slot.cpu_times().user - before < 0.02
    assert service.files(job_id) == []


def test_a_cancelled_job_never_starts_and_a_finished_one_is_left_alone(service):
    running = service.submit(ENDLESS)
    service.slot_of(running)
    queued = service.cancel(service.submit(ENDLESS))["id"]
    service.cancel(running)
    finished = service.run(SMALL)
    assert service.get(queued)["status"] == "cancelled"
    assert service.cancel(finished["id"]) == finished


def test_delete_removes_a_job_and_its_draws(service):
    finished, running = service.run(SMALL)["id"], service.submit(ENDLESS)
    service.slot_of(running)
    assert service.files(finished) == [f"{finished}.1.draws"]
    for job_id in (finished, running):
        assert service.client.delete(f"/v1/jobs/{job_id}").status_code == 204
        problem(service.client.get(f"/v1/jobs/{job_id}"), 404)
        problem(service.client.delete(f"/v1/jobs/{job_id}"), 404)
    assert service.outcome_of(running) == "withdrawn"
    assert service.files(finished) == service.files(running) == []


def test_an_idempotency_key_makes_one_job(service):
    key = {"Idempotency-Key": "order 17"}
    with ThreadPoolExecutor(6) as threads:
        (job_id,) = set(threads.map(lambda _: service.post(SMALL, key).json()["id"], range(6)))
    reordered = dict(reversed(SMALL.items()))
    assert service.post(reordered, key, wait=60).json()["id"] == job_id
    assert job_id in problem(service.post(SMALL | {"seed": 2}, key), 409)["detail"]
    (error,) = problem(service.post(SMALL, {"Idempotency-Key": "k" * 256}), 422)["errors"]
    assert error["pointer"] == "/header/Idempotency-Key"


def test_an_idempotency_key_covers_numbers_of_any_size(service):
    key = {"Idempotency-Key": "wide"}
    wide, wider = ({"target": NORMAL | {"params": {"mean": 0, "sd": 10**20 + extra}}} for extra in (0, 1))
    assert service.post(wide, key, wait=60).json()["id"] == service.post(wide, key).json()["id"]
    problem(service.post(wider, key), 409)


def test_unknown_ids_routes_and_methods_are_problems(service):
    for path in ("/v1/jobs/" + "0" * 32, "/v1/jobs/%00", "/v1/jobs/x/samples", "/v1/jobs/x/events", "/v2/jobs"):
        problem(service.client.get(path), 404)
    problem(service.client.put("/v1/jobs"), 405)
