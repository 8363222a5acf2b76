import numpy as np
import pytest

from tests.app.conftest import BOB
from tests.app.harness import ENDLESS, problem

X, Y = np.array([1.0, 2.0, 3.0, 4.0]), np.array([2.1, 3.9, 6.2, 7.8])
LINE = {
    "target": {
        "family": "custom",
        "model": ["b ~ normal(0, 10)", "y ~ normal(b * x, 0.5)"],
        "data": {"x": X.tolist(), "y": Y.tolist()},
    },
    "seed": 1,
}
VARIANCE = 1 / (X @ X / 0.25 + 1 / 100)
MEAN = VARIANCE * X @ Y / 0.25
"""Of the posterior of `b`."""


@pytest.fixture(scope="module")
def fit(service):
    return service.run(LINE)


def predicted(service, fit, request=None, headers=None):
    job = service.predict(fit["id"], request, headers, wait=100, include="samples").raise_for_status().json()
    assert job["status"] == "succeeded", job
    return job


def test_new_rows_follow_the_closed_form(service, fit):
    request = {"data": {"x": [0, 10]}, "derive": "gap = y[1] - y[0]", "label": "next", "seed": 3}
    job = predicted(service, fit, request)
    assert (job["fit_id"], job["label"], job["seed"], job["converged"]) == (fit["id"], "next", 3, True)
    assert fit["fit_id"] is None
    y = np.array(job["result"]["samples"]["y"])
    sd = np.sqrt(0.25 + VARIANCE * np.array([0, 100]))
    assert y.mean(axis=(0, 1)) == pytest.approx([0, 10 * MEAN], abs=5 * sd.max() / 1000**0.5)
    assert y.std(axis=(0, 1)) == pytest.approx(sd, rel=5 / 2000**0.5)
    assert np.array(job["result"]["samples"]["gap"]) == pytest.approx(y[..., 1] - y[..., 0])
    assert service.client.get(f"/v1/jobs/{job['id']}/request").json() == request
    assert predicted(service, fit, request)["result"]["samples"] == job["result"]["samples"]


def test_with_no_body_the_fitted_rows_are_simulated(service, fit):
    accepted = service.predict(fit["id"])
    assert accepted.status_code == 202
    job = service.client.get(accepted.headers["location"], params={"wait": 100}).json()
    assert [row["mean"] for row in job["result"]["summary"]] == pytest.approx(MEAN * X, abs=0.1)
    assert service.download(job["id"], format="csv").text.startswith("chain,draw,y[0],y[1],y[2],y[3]\n")


def test_an_unconverged_fit_gives_an_unconverged_prediction(service):
    short = service.run(LINE | {"sampler": {"draws": 10}})
    assert short["converged"] is predicted(service, short)["converged"] is False


def test_faults_are_found_before_anything_is_queued(service, fit):
    for request, pointer in (({"derve": "a = 1"}, "/derve"), ({"derive": "a = c"}, "/derive"), ([1], "")):
        assert problem(service.predict(fit["id"], request), 422)["errors"][0]["pointer"].startswith(pointer)
    assert fit["id"] in problem(service.predict(predicted(service, fit)["id"]), 409)["detail"]
    cancelled = service.cancel(service.submit(ENDLESS))
    assert "cancelled" in problem(service.predict(cancelled["id"]), 409)["detail"]
    problem(service.predict("0" * 32), 404)


def test_an_idempotency_key_covers_the_fit_as_well_as_the_body(service, fit):
    key = {"Idempotency-Key": "forecast 1"}
    assert predicted(service, fit, None, key) == predicted(service, fit, {}, key)
    problem(service.predict(service.run(LINE)["id"], {}, key), 409)


def test_a_finished_prediction_outlives_its_fit_and_a_waiting_one_fails(service):
    doomed = service.run(LINE)
    finished = predicted(service, doomed)
    blockers = [service.submit(ENDLESS) for _ in range(2)]
    slots = [service.slot_of(job_id) for job_id in blockers]
    for slot in slots:
        slot.suspend()
    waiting = service.predict(doomed["id"]).json()["id"]
    assert service.client.delete(f"/v1/jobs/{doomed['id']}").status_code == 204
    for job_id in blockers:
        service.cancel(job_id)
    assert service.finish(waiting)["error"]["code"] == "fit_deleted"
    assert service.get(finished["id"], include="samples") == finished


def test_keys_and_limits_apply(strict):
    fit_id = strict.run(LINE)["id"]
    problem(strict.predict(fit_id, headers={"Authorization": f"Bearer {BOB}"}), 404)
    assert problem(strict.predict(fit_id, include="samples"), 422)["errors"][0]["pointer"] == "/query/include"
    assert "limit of 20 MB" in problem(strict.predict(fit_id, {"data": {"x": [1] * 1000}}), 422)["detail"]
