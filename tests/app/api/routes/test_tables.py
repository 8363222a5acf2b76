import json

import numpy as np
import pandas as pd
import pytest

from drawbridge import Client
from drawbridge.app.jobs.checker import LONG_TABLE
from drawbridge.app.tables.job_data import WHOLE_TABLE_CELLS
from tests.app.conftest import BOB
from tests.app.harness import ENDLESS, bearer, eventually, problem

RNG = np.random.default_rng(1)
FRAME = pd.DataFrame({"x": RNG.normal(size=60).round(2), "shop": RNG.choice(["007", "12", "9"], 60)})
FRAME["y"] = RNG.poisson(np.exp(1 + 0.3 * FRAME["x"]))
CSV = FRAME.to_csv(index=False)


def regression(formula="y ~ x", **target):
    params = {"formula": formula, "likelihood": "poisson"}
    return {"target": {"family": "regression", "params": params, **target}, "seed": 1}


def names(job):
    return [row["name"] for row in job["result"]["summary"]]


def test_stacked_tables_give_the_draws_of_the_same_rows_in_json(service):
    uploaded = service.upload(FRAME[:40].to_csv(index=False), label="monday")
    table = uploaded.json()
    assert (uploaded.status_code, table["rows"], table["label"]) == (201, 40, "monday")
    assert [(each["name"], each["type"], each["missing"]) for each in table["columns"]] == [
        ("x", "number", 0), ("shop", "text", 0), ("y", "integer", 0)
    ]  # fmt: skip
    assert service.client.get(uploaded.headers["location"]).json() == table
    ids = [table["id"], service.store(FRAME[40:].to_csv(index=False, sep=";", decimal=","))]
    page = service.client.get("/v1/tables", params={"limit": 1}).json()
    assert page["tables"][0]["id"] == ids[1]
    assert service.client.get("/v1/tables", params={"cursor": page["next_cursor"]}).json()["tables"][0] == table
    fits = [service.run(regression(**given)) for given in ({"table": ids}, {"data": FRAME.to_dict("list")})]
    assert service.download(fits[0]["id"]).content == service.download(fits[1]["id"]).content
    new_rows = [{"table": ids[1]}, {"data": FRAME[40:].to_dict("list")}]
    first, second = (service.predict(fits[0]["id"], each | {"seed": 1}, wait=60).json() for each in new_rows)
    assert first["result"]["summary"] == second["result"]["summary"]


def test_deleting_a_table_breaks_neither_a_queued_job_nor_a_fit(service):
    table_id, blockers = service.store(CSV), [service.submit(ENDLESS) for _ in range(2)]
    fit_id = service.submit(regression("y ~ x + shop", table=table_id))
    assert service.client.delete(f"/v1/tables/{table_id}").status_code == 204
    problem(service.client.get(f"/v1/tables/{table_id}"), 404)
    assert problem(service.post(regression(table=table_id)), 422)["errors"][0]["pointer"] == "/target/table"
    for job_id in blockers:
        service.cancel(job_id)
    assert names(service.finish(fit_id)) == ["Intercept", "x", "shop[9]", "shop[12]"]
    service.client.delete(f"/v1/tables/{service.store(CSV)}")  # Any deletion clears up, as housekeeping would.
    eventually(lambda: not service.files(table_id))
    for request in ({"data": {"x": [0], "shop": ["007"]}}, {"average": {"by": "shop"}}):
        assert service.predict(fit_id, request, wait=60).json()["converged"]


def test_a_data_frame_keeps_the_order_of_its_categories(service):
    frame = FRAME.assign(shop=pd.Categorical(FRAME["shop"], ["9", "12", "007"]))
    with Client(service.url) as client:
        before = list(client.tables())
        assert names(client.run(regression("y ~ shop", data=frame))) == ["Intercept", "shop[12]", "shop[007]"]
        fit = client.run(regression("y ~ (1 | shop)", table=[frame[:9], frame[9:]]))
        own, sent = (client.predict(fit["id"], {"keep": "y_mean"} | each) for each in ({}, {"data": FRAME}))
        assert own["result"]["summary"] == sent["result"]["summary"]
        assert list(client.tables()) == before


def test_only_the_needed_columns_of_a_large_table_are_read_and_damage_is_named(service):
    noise = pd.DataFrame(RNG.integers(10**9, size=(1000, WHOLE_TABLE_CELLS // 1000))).add_prefix("n")
    table_id = service.store(noise.assign(y=RNG.poisson(3, 1000)).to_csv(index=False))
    service.damage(table_id, lambda content: content[: 10**5] + bytes(10**6) + content[10**5 + 10**6 :])
    model = {"family": "custom", "model": "m ~ gamma(k, 1); y ~ poisson(m)", "table": table_id, "data": {"k": 2}}
    assert service.run({"target": model})["converged"]
    assert service.run(regression("y ~ 1", table=table_id))["converged"]
    assert table_id in problem(service.post(regression("y ~ n100", table=table_id)), 410)["detail"]


def test_faults_name_their_place(service):
    table_id = service.store("x,y\n1,2\n2,-1\n")
    for job, pointer in [
        (regression(table=table_id), "/target/table"),
        (regression(table=[table_id, table_id]), "/target/table"),
        (regression(table=table_id, data={"x": 1}), "/target/data"),
    ]:
        assert problem(service.post(job), 422)["errors"][0]["pointer"] == pointer
    assert "--data-binary" in problem(service.upload(CSV, "application/x-www-form-urlencoded"), 415)["detail"]
    problem(service.upload(CSV, "text/csv; charset=zip"), 422)
    assert service.upload("town,y\nZürich,1".encode("latin-1"), "text/csv; charset=latin-1").status_code == 201


def test_a_table_is_its_owners_and_a_retry_makes_no_second(strict):
    key = {"Idempotency-Key": "monday"}
    table_id = strict.store(CSV, headers=key)
    assert strict.store(CSV, headers=key) == table_id
    problem(strict.upload(CSV + "1,2,3", headers=key), 409)
    for method in ("GET", "DELETE"):
        problem(strict.client.request(method, f"/v1/tables/{table_id}", headers=bearer(BOB)), 404)
    problem(strict.post(regression(table=table_id), bearer(BOB)), 422)
    assert strict.client.get("/v1/tables", headers=bearer(BOB)).json()["tables"] == []
    assert strict.client.post("/v1/validate", json=regression(table=table_id)).is_success
    problem(strict.upload(iter([bytes(10**6)] * 4)), 413)


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_command_line_takes_the_same_files(service, tmp_path, is_remote):
    from typer.testing import CliRunner

    from drawbridge.app.commands import cli

    (path := tmp_path / "sales.csv").write_text("Sales\n" + FRAME.to_csv(index=False, sep=";", decimal=","))
    arguments = ["run", "-", "--json", "--data", str(path), "--read", "decimal=comma"] + [
        "--url",
        service.url,
    ] * is_remote
    ended = CliRunner().invoke(cli, arguments, input=json.dumps(regression()), catch_exceptions=False)
    expected = service.run(regression(data=FRAME.to_dict("list")))["result"]["summary"]
    assert json.loads(ended.stdout)["result"]["summary"] == expected
    assert CliRunner().invoke(cli, [*arguments, "--out", str(path)]).exit_code == 2


def test_a_long_table_is_accepted_on_its_first_rows_and_a_later_fault_fails_the_job(service):
    frame = pd.concat([FRAME] * (LONG_TABLE // len(FRAME) + 1), ignore_index=True)
    frame.loc[40_000, "y"] = -1
    job = regression(table=service.store(frame.to_csv(index=False)))
    (refusal,) = problem(service.client.post("/v1/validate", json=job), 422)["errors"]
    assert "row 40000" in refusal["detail"]
    assert service.finish(service.submit(job))["error"] == {"code": "invalid_job", "message": refusal["detail"]}
    job["target"]["params"]["formula"] = "y ~ z"
    assert "no column 'z'" in problem(service.post(job), 422)["detail"]


def test_a_long_table_is_not_refused_for_what_its_first_rows_lack(service):
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], LONG_TABLE), "y": RNG.poisson(2, 2 * LONG_TABLE)})
    job = service.run(regression('y ~ factor(g, ref="b")', table=service.store(frame.to_csv(index=False))))
    assert "g[a]" in names(job)
