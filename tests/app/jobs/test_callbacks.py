import pytest

from drawbridge.app.errors import CannotStart
from drawbridge.app.jobs.webhooks import objection, signed_headers
from drawbridge.app.settings import load_settings
from tests.app.harness import ENDLESS, SMALL, Service, eventually, problem
from tests.app.receiver import SECRET, Receiver

OTHER_SECRET = "whsec_" + "B" * 32


@pytest.fixture(scope="module")
def receiver():
    with Receiver(lambda path: int(path[1:]) if path[1:].isdigit() else 204) as running:
        yield running


@pytest.fixture(scope="module")
def calling(tmp_path_factory, cluster, receiver):
    with Service(tmp_path_factory.mktemp("calling"), cluster, **receiver.settings) as running:
        yield running.start()


def test_every_kind_of_ending_is_told(calling, receiver):
    told = {"callback_url": f"{receiver.url}/hook?token=private"}
    fit_id = calling.run(SMALL | told)["id"]
    model = {"family": "custom", "model": "x ~ normal(0, 1); y ~ normal(x, 1)", "data": {"g": [1, 2], "y": [1, 2]}}
    impossible = {"family": "custom", "model": "x ~ normal(0, 1); y ~ uniform(exp(x), exp(x) + 1)", "data": {"y": -1}}
    ids = [fit_id, calling.predict(fit_id, told).json()["id"], calling.submit({"target": model, "by": "g"} | told)]
    ids += [calling.submit({"target": impossible} | told), calling.cancel(calling.submit(ENDLESS | told))["id"]]
    jobs = [eventually(lambda job_id=job_id: receiver.heard(job_id))[0]["job"] for job_id in ids]
    assert [job["status"] for job in jobs] == ["succeeded"] * 3 + ["failed", "cancelled"]
    for job in jobs:
        assert job == {key: value for key, value in calling.get(job["id"]).items() if key != "result"}
    eventually(lambda: not calling.query("SELECT * FROM callbacks"))
    assert not any("private" in daemon.log for daemon in calling.daemons)


def test_a_redirect_is_not_followed_and_a_410_ends_the_tries(calling, receiver):
    moved, gone = (calling.submit(SMALL | {"callback_url": f"{receiver.url}/{status}"}) for status in (307, 410))
    eventually(lambda: len(receiver.heard(moved)) > 1 and calling.records("Callback sent", outcome="abandoned"))
    assert {call["path"] for call in receiver.heard(moved)} == {"/307"}
    assert len(receiver.heard(gone)) == 1
    calling.client.delete(f"/v1/jobs/{moved}")
    assert not calling.query("SELECT * FROM callbacks")


def test_retries_survive_a_kill_and_keep_their_id(calling, receiver, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(receiver, "status", lambda path: 503)
        job_id = calling.submit(SMALL | {"callback_url": receiver.url})
        eventually(lambda: calling.records("Callback sent", job_id=job_id))
        for daemon in calling.daemons:
            daemon.kill()
    if calling.cluster:
        calling.worker.start()
    calling.start()
    eventually(lambda: receiver.heard(job_id, 204))
    assert len({call["id"] for call in receiver.heard(job_id)}) == 1


def test_no_host_is_allowed_by_default(service, receiver):
    refusal = problem(service.post(SMALL | {"callback_url": receiver.url}), 422)
    assert refusal["errors"][0]["pointer"] == "/callback_url"


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://HOOKS.test:9/a", True),
        ("https://user:word@other.test/", True),
        ("http://other.test/", False),
        ("https://hooks.test.other.test/", False),
        ("https://hooks.test@third.test/", False),
        ("https://third.test/#@hooks.test", False),
        ("ftp://hooks.test/", False),
        ("hooks.test", False),
        ("http://hooks.test/\0", False),
    ],
)
def test_only_listed_hosts_are_allowed(url, is_allowed):
    """Nothing is sent."""
    settings = load_settings(callback_hosts="Hooks.test, other.test:443", callback_secrets=SECRET)
    assert (objection(settings, "me", url) is None) == is_allowed


def test_an_owner_with_secrets_of_its_own_gets_only_those():
    settings = load_settings(callback_secrets=f"{SECRET}, me:{OTHER_SECRET}, me:whsec_{'C' * 32}")
    mine, theirs = (signed_headers(settings, owner, "id", 1, b"{}")["webhook-signature"] for owner in ("me", "them"))
    assert (len(mine.split()), len(theirs.split()), theirs in mine) == (2, 1, False)


@pytest.mark.parametrize(("hosts", "secrets"), [("a.test", None), ("a.test", "short"), ("https://a.test", SECRET)])
def test_doubtful_settings_stop_the_start(hosts, secrets):
    with pytest.raises(CannotStart, match="DRAWBRIDGE_CALLBACK"):
        load_settings(callback_hosts=hosts, callback_secrets=secrets)
