"""Two teams on one server."""

import random

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app.conftest import ALICE, BOB, MONITOR
from tests.app.harness import ENDLESS, NORMAL, SMALL, Service, bearer, eventually, problem

AS_BOB = bearer(BOB)


@pytest.fixture(scope="module")
def shared(tmp_path_factory, cluster):
    """Its client is Alice. No job outruns the express lane, so only fairness can free it."""
    folder = tmp_path_factory.mktemp("shared")
    (folder / "keys").write_text(f"alice:{ALICE}\nbob:{BOB}\n")
    settings = {"api_keys_file": folder / "keys", "metrics_keys": MONITOR, "express_seconds": 600, "retain_mb": 5}
    limits = {"max_queued": 8, "max_queued_per_owner": 8, "max_stored_mb_per_owner": 6}
    with Service(folder, cluster, **settings, **limits) as service:
        service.client.headers.update(bearer(ALICE))
        yield service.start()


def sized(megabytes):
    sampler = {"method": "random_walk", "draws": int(megabytes * 312.5)}
    return {"target": NORMAL | {"size": 100}, "sampler": sampler, "seed": 1}


def clear(service):
    for headers in (None, AS_BOB):
        for job in service.client.get("/v1/jobs", headers=headers).json()["jobs"]:
            service.client.delete(f"/v1/jobs/{job['id']}", headers=headers)


def test_a_full_queue_of_one_owner_does_not_hold_up_another(shared):
    backlog = [shared.submit(ENDLESS) for _ in range(2)]
    for job_id in backlog:
        shared.slot_of(job_id)
    backlog += [shared.submit(ENDLESS) for _ in range(8)]
    assert "limit for one owner" in problem(shared.post(ENDLESS), 429)["detail"]
    assert shared.post(SMALL, AS_BOB, wait=60).json()["converged"]
    assert shared.records("Attempt ended", outcome="yielded")
    clear(shared)


def test_a_job_too_large_to_keep_is_refused_or_fails_alone(shared):
    kept = shared.post(SMALL, AS_BOB, wait=60).json()["id"]
    assert "keeps at most 5 MB" in problem(shared.post(sized(6)), 422)["detail"]
    barely = shared.finish(shared.submit(sized(4.99)))
    assert barely["error"]["code"] == "over_budget"
    eventually(lambda: not shared.files(barely["id"]))
    assert shared.client.get(f"/v1/jobs/{kept}/samples", headers=AS_BOB).is_success
    clear(shared)


def test_an_owners_storage_limit_binds_only_that_owner(shared):
    first = shared.run(sized(3))["id"]
    assert "your storage limit of 6 MB" in problem(shared.post(sized(3.5)), 507)["detail"]
    assert shared.post(SMALL, AS_BOB, wait=60).json()["converged"]
    shared.client.delete(f"/v1/jobs/{first}")
    shared.run(sized(3.5))
    clear(shared)


def test_tables_count_towards_an_owners_storage(shared):
    content = "x\n" + "\n".join(str(number * 0.7) for number in random.Random(1).sample(range(10**12), 450_000))
    table_id = shared.store(content)
    problem(shared.upload(content), 507)
    problem(shared.post(sized(3)), 507)
    shared.client.delete(f"/v1/tables/{table_id}")
    assert shared.post(sized(3)).is_success
    clear(shared)


def test_only_a_key_for_metrics_sees_every_owner_and_it_can_do_nothing_else(shared):
    def owners_seen(key):
        families = text_string_to_metric_families(shared.client.get("/metrics", headers=bearer(key)).text)
        return {sample.labels["owner"] for family in families for sample in family.samples if "owner" in sample.labels}

    shared.run(SMALL)
    shared.post(SMALL, AS_BOB, wait=60)
    assert (owners_seen(MONITOR), owners_seen(BOB)) == ({"alice", "bob"}, {"bob"})
    problem(shared.client.get("/v1/jobs", headers=bearer(MONITOR)), 403)
    problem(shared.post(SMALL, bearer(MONITOR)), 403)
