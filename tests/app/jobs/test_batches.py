import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from drawbridge import Client
from drawbridge.app.tables.job_data import WHOLE_TABLE_CELLS
from tests.app.harness import NORMAL, eventually, problem

RNG = np.random.default_rng(2)
RATES = {"ann": 2, "bo": 20, "=c": 200}
FRAME = pd.DataFrame({"seller": RNG.choice(list(RATES), 120), "x": RNG.normal(size=120).round(2)})
FRAME["y"] = RNG.poisson(FRAME["seller"].map(RATES) * np.exp(0.2 * FRAME["x"]))
BAD = pd.DataFrame({"seller": ["bad", "bad", None], "x": [0, 1, 2], "y": [1, -1, 1]})


def regression(**target):
    return {"target": {"family": "regression", "params": {"formula": "y ~ x", "likelihood": "poisson"}, **target}}


def slow(groups, steps):
    """Each group takes that many random-walk steps."""
    model = {"family": "custom", "model": "x ~ normal(0, 9); y ~ normal(x, 1)"}
    sampler = {"method": "random_walk", "draws": 1000, "thin": int(steps) // 4000}
    data = {"g": list(range(groups)), "y": [0.5] * groups}
    return {"target": model | {"data": data}, "sampler": sampler, "by": "g", "seed": 1}


@pytest.fixture(scope="module")
def client(service):
    with Client(service.url) as opened:
        yield opened


@pytest.fixture(scope="module")
def batch(client):
    return client.run(regression(table=pd.concat([FRAME, BAD])) | {"by": "Seller", "seed": 1})


def test_bad_data_fails_only_its_group(service, client, batch):
    result = batch["result"]
    assert (result["groups"], batch["converged"]) == ({"total": 5, "converged": 3, "failed": 2}, False)
    assert "In 2 of 5 groups" in next(each["message"] for each in result["warnings"] if each["code"] == "groups_failed")
    rows = client.summary(batch["id"])
    assert [row for row in rows if not row["error"]] == result["summary"]
    errors = {row["group"]: row["error"] for row in rows if row["error"]}
    assert "no label" in errors[""]
    assert "at row 1 it is -1" in errors["bad"]
    for params, status in [({"group": "bad"}, 409), ({"group": "nobody"}, 404), ({}, 422)]:
        problem(service.client.get(f"/v1/jobs/{batch['id']}/samples", params=params), status)
    assert service.client.get("/v1/jobs").json()["jobs"][0]["id"] == batch["id"]


def test_each_format_of_the_summary_has_the_groups_columns(service, client, batch):
    rows, path = client.summary(batch["id"]), f"/v1/jobs/{batch['id']}/summary"
    table = pa.ipc.open_stream(service.client.get(path, params={"format": "arrow"}).content).read_all()
    assert [row | {"dates": None} for row in table.to_pylist()] == rows
    cells = list(csv.DictReader(io.StringIO(service.client.get(path, params={"format": "csv"}).text)))
    assert (cells[1]["group"], cells[1]["converged"], int(cells[1]["seed"])) == ("'=c", "true", rows[1]["seed"])


def test_a_group_as_a_custom_job_gives_the_groups_draws(service, client, batch):
    again = client.run(client.custom(batch["id"], group="bo"))
    np.testing.assert_equal(client.samples(again["id"], ["x"]), client.samples(batch["id"], ["x"], group="bo"))
    for params, status in [({"group": "bad"}, 409), ({"group": "nobody"}, 404), ({}, 422)]:
        problem(service.client.get(f"/v1/jobs/{batch['id']}/custom", params=params), status)


def test_a_groups_draws_are_those_of_its_rows_alone(client, batch):
    for label, seed in {row["group"]: row["seed"] for row in batch["result"]["summary"]}.items():
        alone = client.run(regression(data=FRAME[FRAME["seller"] == label]) | {"seed": seed})
        np.testing.assert_equal(client.samples(batch["id"], group=label), client.samples(alone["id"]))


@pytest.mark.parametrize("layout", ["list", "records"])
def test_rows_in_json_give_the_same_groups(client, batch, layout):
    other = client.run(regression(data=FRAME.to_dict(layout)) | {"by": "seller", "seed": 1})
    assert other["converged"]
    assert other["result"]["summary"] == batch["result"]["summary"]


def test_a_large_table_is_split_by_the_columns_that_are_needed(service, client, batch):
    noise = pd.DataFrame(np.zeros((len(FRAME), WHOLE_TABLE_CELLS // len(FRAME)), int)).add_prefix("n")
    other = client.run(regression(table=FRAME.join(noise)) | {"by": "seller", "seed": 1})
    assert other["result"]["summary"] == batch["result"]["summary"]
    assert len(service.damage(other["id"], bytes)) < 10_000


def test_a_prediction_sends_each_row_to_its_own_fit(client, batch):
    sellers = ["bo", "ann", "new", "bo", "=c", "bad"]
    found = client.predict(batch["id"], {"data": {"seller": sellers, "x": 0}, "keep": "y_mean"})
    assert found["result"]["groups"] == {"total": 5, "converged": 3, "failed": 2}
    found = client.predict(batch["id"], {"data": {"seller": sellers, "x": [0] * 6}, "keep": "y_mean"})
    means = {row["name"]: row["mean"] for row in found["result"]["summary"]}
    expected = {f"y_mean[{row}]": RATES[seller] for row, seller in enumerate(sellers) if seller in RATES}
    assert means == pytest.approx(expected, rel=0.3)
    own = client.predict(batch["id"], {"average": True})["result"]["summary"]
    assert {row["group"]: row["mean"] for row in own} == pytest.approx(dict(FRAME.groupby("seller")["y"].mean()), 0.02)


def test_a_fault_of_the_whole_job_is_refused(service, batch):
    data = FRAME.to_dict("list")
    for job, pointer in [
        (regression(data=data) | {"by": "sellr"}, "/by"),
        ({"target": NORMAL, "by": "seller"}, "/by"),
        (regression(data=data | {"y": [-1] * len(FRAME)}) | {"by": "seller"}, "/target/data"),
    ]:
        assert problem(service.post(job), 422)["errors"][0]["pointer"] == pointer
    assert "'seller'" in problem(service.predict(batch["id"], {"data": {"x": [1]}}), 422)["detail"].lower()
    assert "no group" in problem(service.predict(batch["id"], {"data": {"x": 1, "seller": "zed"}}), 422)["detail"]


def stored_groups(service, job_id):
    return set(service.query(f"SELECT position, file FROM batch_groups WHERE job_id = '{job_id}' AND file IS NOT NULL"))


def test_it_shows_progress_and_goes_on_after_a_crash_without_repeating_a_group(new_service):
    service = new_service().start()
    job_id = service.submit(slow(70, 4e5))
    eventually(lambda: (progress := service.get(job_id)["progress"])["phase"] == "sampling" and progress["fraction"])
    service.worker.kill()
    before = stored_groups(service, job_id)
    assert 0 < len(before) < 70
    service.worker.start() if service.cluster else service.start()
    assert service.finish(job_id)["result"]["groups"] == {"total": 70, "converged": 70, "failed": 0}
    assert before < stored_groups(service, job_id)


def test_cancelling_stops_every_portion_and_keeps_nothing(service):
    job_id = service.submit(slow(5, 4e9))
    (started, *_) = eventually(lambda: service.records("Attempt started", batch_id=job_id))
    assert service.cancel(job_id)["status"] == "cancelled"
    assert service.outcome_of(started["job_id"]) == "withdrawn"
    assert not service.query(f"SELECT id FROM jobs WHERE batch_id = '{job_id}'")
    assert not service.query(f"SELECT position FROM batch_groups WHERE job_id = '{job_id}'")


def test_the_timeout_is_for_the_whole_batch(service):
    result = service.run(slow(20, 4e9) | {"timeout": 0.5})["result"]
    assert result["groups"]["failed"] >= 15
    assert not result["converged"]
