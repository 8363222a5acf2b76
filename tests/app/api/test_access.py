import stat

import httpx
import pytest

from drawbridge.app.api.access import Keys, load_keys
from drawbridge.app.errors import CannotStart, Refused
from drawbridge.app.settings import Settings
from tests.app.conftest import ALICE, ALICE_AGAIN, BOB
from tests.app.harness import SMALL, bearer, problem


@pytest.mark.parametrize("headers", [{}, bearer(ALICE[:-1]), bearer("alice:" + ALICE), {"Authorization": ALICE}])
def test_every_route_but_the_probes_needs_a_key(strict, headers):
    with httpx.Client(base_url=strict.url, headers=headers, trust_env=False) as stranger:
        for path, operations in stranger.get("/openapi.json").json()["paths"].items():
            for method in operations:
                response = stranger.request(method, path)
                if path in ("/healthz", "/readyz"):
                    assert response.is_success
                else:
                    problem(response, 401)
                    assert response.headers["www-authenticate"] == "Bearer"


def test_a_key_sees_only_its_own_jobs(strict):
    key = {"Idempotency-Key": "shared"}
    job = strict.post(SMALL, key, wait=60).json()
    path = f"/v1/jobs/{job['id']}"
    reads = [("GET", suffix) for suffix in ("", "/samples", "/events", "/request", "/custom")]
    for method, suffix in [*reads, ("POST", "/cancel"), ("DELETE", "")]:
        problem(strict.client.request(method, path + suffix, headers=bearer(BOB)), 404)
    bobs = strict.post(SMALL, key | bearer(BOB), wait=60).json()["id"]
    assert [listed["id"] for listed in strict.client.get("/v1/jobs", headers=bearer(BOB)).json()["jobs"]] == [bobs]
    assert strict.client.get(path, headers=bearer(ALICE_AGAIN)).json() == job


def test_logs_hold_job_ids_and_neither_keys_nor_data(strict):
    target = {
        "family": "custom",
        "model": "private_mu ~ normal(0, 1); y ~ normal(private_mu, 1)",
        "data": {"y": 0.98765},
    }
    job_id = strict.run({"target": target, "label": "private label"})["id"]
    failed = strict.submit({"target": {"family": "custom", "model": "private ~ flat(); target += log(-1 - private^2)"}})
    strict.client.get(f"/v1/jobs/private?variables={ALICE}")
    assert (strict.outcome_of(job_id), strict.outcome_of(failed)) == ("succeeded", "failed")
    for daemon in strict.daemons:
        assert [secret for secret in (ALICE, "private", "98765") if secret in daemon.log + daemon.output] == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example:8000"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_with_no_keys_other_hosts_and_sites_are_refused(service, headers):
    problem(service.post(SMALL, headers), 403)


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "[::1]:8000", "127.0.0.1"])
def test_with_no_keys_the_servers_own_page_may_write(service, host):
    own_page = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert service.post(SMALL, own_page, wait=60).status_code == 200


def test_the_default_address_is_loopback(service):
    assert service.records("Listening")[0]["url"].startswith("http://127.0.0.1:")


@pytest.mark.usefixtures("embedded_only")
def test_listening_beyond_loopback_makes_a_key_and_shows_it_once(new_service, capsys):
    service = new_service(host="0.0.0.0").start(ready=False)
    path = service.api.data_dir / "api-key"
    key = path.read_text().strip()
    assert service.api.output.count(key) == 1
    assert key not in service.api.log
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    problem(service.client.get("/v1/jobs"), 401)
    assert service.client.get("/v1/jobs", headers=bearer(key) | {"Host": "drawbridge.example"}).is_success

    assert load_keys(Settings(data_dir=service.api.data_dir), "0.0.0.0").owner(key) == "default"
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("entries", ["short", f"{BOB},team:short", ",", " "])
def test_a_weak_or_blank_key_stops_the_start_and_is_not_shown(entries):
    with pytest.raises(CannotStart, match="16 or more") as caught:
        Keys(entries)
    assert "short" not in str(caught.value)


def test_an_empty_key_opens_nothing():
    with pytest.raises(Refused):
        Keys(BOB).owner("")
