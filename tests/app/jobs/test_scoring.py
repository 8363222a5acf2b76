"""Scoring, and the names by which a service finds its fit."""

import numpy as np
import pytest

from drawbridge import Client, InvalidJob, ServiceError
from drawbridge.app.jobs.draws_file import DrawsWriter
from drawbridge.app.jobs.messages import FitLocation
from drawbridge.app.jobs.scorer import FitCache
from drawbridge.app.jobs.storage import FolderStorage
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.run import run_job
from tests.app.conftest import BOB
from tests.app.harness import ENDLESS, SMALL, bearer, problem

RNG = np.random.default_rng(3)
DATA = {"x": RNG.normal(size=40).tolist(), "y": RNG.poisson(5, 40).tolist(), "shop": ["a", "b"] * 20}
PARAMS = {"formula": "y ~ x", "likelihood": "poisson"}
FIT = {"target": {"family": "regression", "params": PARAMS, "data": DATA}, "seed": 1, "loo": True}
ROWS = {"data": {"x": [0.5, -1, 2], "shop": ["b", "a", "b"]}, "seed": 5}


@pytest.fixture(scope="module")
def client(service):
    with Client(service.url) as opened:
        yield opened


@pytest.mark.parametrize("batch", [{}, {"by": "shop"}], ids=["fit", "batch"])
def test_a_score_is_the_prediction_while_every_slot_is_busy_and_stores_nothing(service, client, batch):
    fit_id = client.run(FIT | batch)["id"]
    expected = client.predict(fit_id, ROWS)["result"]["summary"]
    blockers = [service.submit(ENDLESS) for _ in range(3)]
    scores = [client.score(fit_id, ROWS) for _ in range(3)]
    assert service.client.get("/v1/jobs").json()["jobs"][0]["id"] == blockers[-1]
    for job_id in blockers:
        client.cancel(job_id)
    assert [(each["converged"], each["summary"]) for each in scores] == [(True, expected)] * 3
    with pytest.raises(InvalidJob, match="/predict"):
        client.score(fit_id, {"data": {"x": [0] * 600, "shop": "a"}})
    client.delete(fit_id)
    problem(service.client.post(f"/v1/jobs/{fit_id}/score", json=ROWS), 404)


def test_faults_are_named(client):
    fit_id = client.run(FIT | {"by": "shop"})["id"]
    for data, words in [({"x": 1, "shop": "z"}, "'z'.*no group"), ({"x": "far", "shop": "a"}, "'far'"), (None, "rows")]:
        with pytest.raises(InvalidJob, match=words):
            client.score(fit_id, {"data": data})
    table_id = client.upload(ROWS["data"])["id"]
    assert client.score(fit_id, {"table": table_id, "seed": 5}) == client.score(fit_id, ROWS)


def test_an_unconverged_fit_says_so(client):
    scores = client.score(client.run(FIT | {"sampler": {"draws": 10}})["id"], ROWS)
    assert (scores["converged"], scores["warnings"][0]["code"]) == (False, "not_converged")


def test_a_name_serves_as_an_id_and_moves_to_a_refit(client):
    first, second = (client.run(FIT | {"seed": seed})["id"] for seed in (1, 2))
    for fit_id in (first, second):
        assert client.name("demand", fit_id)["job"] == client.get("@demand")["id"] == fit_id
        assert client.score("@demand", ROWS) == client.score(fit_id, ROWS)
    assert client.predict("@demand", ROWS)["fit_id"] == second
    assert client.summary("@demand") == client.summary(second)
    assert {fit["id"] for fit in client.compare(["@demand", first])["fits"]} == {first, second}
    client.name("kept", "@demand")
    client.delete_name("demand")
    assert client.names() == {"kept": second}
    client.delete("@kept")
    with pytest.raises(ServiceError, match="no name 'kept'"):
        client.score("@kept", ROWS)


def test_only_an_owners_finished_fit_can_be_named_or_scored(strict):
    fit_id, as_bob = strict.run(SMALL)["id"], bearer(BOB)
    assert strict.client.put("/v1/names/mine", json={"job": [fit_id]}).is_success
    assert strict.client.post("/v1/jobs/@mine/score").json()["converged"]
    for method, path in [("POST", f"jobs/{fit_id}/score"), ("POST", "jobs/@mine/score"), ("DELETE", "names/mine")]:
        problem(strict.client.request(method, f"/v1/{path}", headers=as_bob), 404)
    problem(strict.client.put("/v1/names/mine", json={"job": fit_id}, headers=as_bob), 404)
    strict.cancel(cancelled := strict.submit(ENDLESS))
    problem(strict.client.put("/v1/names/mine", json={"job": cancelled}), 409)
    problem(strict.client.put("/v1/names/mine", json={"id": fit_id}), 422)
    problem(strict.client.put("/v1/names/a b", json={"job": fit_id}), 422)
    assert strict.client.get("/v1/names/mine").json()["job"] == fit_id


def test_the_cache_keeps_the_latest_fits_within_its_room(tmp_path):
    storage = FolderStorage(tmp_path, None)
    with storage.create("key") as file:
        run_job(parse_job(SMALL), writer := DrawsWriter(file), Monitor())
        writer.finish()
    cache, fits = FitCache(storage, 10**6), [FitLocation(str(number), "key") for number in range(30)]
    first, second = cache.get(fits[0]), cache.get(fits[1])
    for fit in fits[2:]:
        cache.get(fit)
        assert cache.get(fits[0]) is first
        assert cache.size <= 10**6
    assert cache.get(fits[1]) is not second
