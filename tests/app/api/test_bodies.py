import asyncio
import codecs
import json

import pytest
from fastapi import Request

from drawbridge.app.api import bodies
from drawbridge.app.errors import Refused
from drawbridge.app.settings import Settings
from tests.app.harness import SMALL, problem

JSON = {"Content-Type": "application/json"}


def post(service, content, headers=JSON):
    return service.client.post("/v1/jobs?wait=60", content=content, headers=headers)


def test_a_byte_order_mark_and_a_charset_change_nothing(service):
    marked = post(
        service, codecs.BOM_UTF8 + json.dumps(SMALL).encode(), {"Content-Type": "Application/JSON; charset=utf-8"}
    )
    assert marked.json()["result"]["summary"] == service.run(SMALL)["result"]["summary"]


def test_an_offer_of_http_2_is_ignored(service):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    assert post(service, json.dumps(SMALL), JSON | offer).json()["status"] == "succeeded"


def test_a_body_of_many_parts_arrives_whole(service):
    values = [index / 7 for index in range(200_000)]
    job = {"target": {"family": "custom", "model": "x ~ normal(0, 1); total = sum(y) + 0 * x", "data": {"y": values}}}
    finished = service.run(job | {"sampler": {"draws": 10}, "keep": ["total"]})
    assert finished["result"]["summary"][0]["mean"] == pytest.approx(sum(values))
    assert service.client.get(f"/v1/jobs/{finished['id']}/request").json()["target"] == job["target"]


def test_curl_without_a_content_type_is_told_what_to_add(service):
    refusal = problem(post(service, json.dumps(SMALL), {"Content-Type": "application/x-www-form-urlencoded"}), 415)
    assert "-H 'Content-Type: application/json'" in refusal["detail"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "EOF"),
        (b'{\n"seed": 1,}', "line 2 column 11"),
        (b'{"seed": NaN}', "null in place of NaN"),
        (b'{"seed": 1, "seed": 2}', 'duplicate key "seed"'),
        (b'{"label": "\xff"}', "UTF-8"),
        (b'{"label": "\\ud800"}', "line 1 column"),
        (b"[" * 202 + b"]" * 202, "recursion limit"),
        (b"[" * 200 + b"]" * 200, "should be an object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_that_is_no_job_is_refused_with_its_cause(service, content, words):
    (error,) = problem(post(service, content), 422)["errors"]
    assert words in error["detail"]


@pytest.mark.parametrize("chunked", [False, True])
def test_the_size_limit_holds_with_or_without_a_length(strict, chunked):
    chunks = [b" " * 100_000] * 21
    assert "2 MB" in problem(post(strict, iter(chunks) if chunked else b"".join(chunks)), 413)["detail"]


def test_stalled_uploads_fill_only_their_owners_room_and_only_until_they_are_given_up(monkeypatch):
    monkeypatch.setattr(bodies, "SILENCE_SECONDS", 0.05)
    uploads = bodies.Bodies(Settings(max_body_mb=2))

    async def stall(owner):
        messages = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": bytes(2_000_000), "more_body": True})
        scope = {"type": "http", "headers": [(b"content-type", b"application/json")], "state": {"owner": owner}}
        request = Request(scope, messages.get)
        with pytest.raises(Refused) as refusal:
            await uploads.receive(request).__aenter__()
        return refusal.value.status

    async def at_once():
        return await asyncio.gather(*(map(stall, "AAAAAB")))

    assert asyncio.run(at_once()) == asyncio.run(at_once()) == [408, 408, 408, 408, 429, 408]
