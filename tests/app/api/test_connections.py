import asyncio
import re
import socket

import httpx
import pytest
from starlette.responses import Response

from drawbridge.app.api import connections
from drawbridge.app.settings import Settings
from tests.app.harness import ENDLESS, SMALL, eventually, problem


def hang_up_after(service, request):
    with socket.create_connection(("127.0.0.1", service.client.base_url.port)) as connection:
        connection.sendall(f"{request} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        service.client.get("/healthz")


def test_a_wait_ends_with_its_connection_and_a_cancellation_does_not(service):
    job_id, before = service.submit(ENDLESS), len(service.records("Request", status=499))
    for _ in range(5):
        hang_up_after(service, f"GET /v1/jobs/{job_id}?wait=3600")
    eventually(lambda: len(service.records("Request", status=499)) == before + 5, 20)
    assert service.get(job_id)["finished_at"] is None
    hang_up_after(service, f"POST /v1/jobs/{job_id}/cancel")
    assert service.finish(job_id)["status"] == "cancelled"


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET / HTTP/1.1\r\nHo", b"GET / HTTP/1.1\r\nHost: a\r\n\r\nGET", b"GET /large HTTP/1.1\r\nHost: a\r\n\r\n"],
)
def test_a_client_that_does_nothing_is_dropped(monkeypatch, sent):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.1)
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 0.1)

    async def application(scope, receive, send):
        await Response(bytes(2**25 if scope["path"] == "/large" else 1))(scope, receive, send)

    async def visit():
        server = connections.Server(application, Settings(keep_alive_seconds=1))
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            socket.create_connection(listener.getsockname()) as client,
        ):
            client.sendall(sent)
            serving = asyncio.create_task(server.serve([listener]))
            async with asyncio.timeout(20):
                for connected in (False, True):
                    while bool(server.server_state.connections) == connected:
                        await asyncio.sleep(0.005)
            server.should_exit = True
            await serving
        return server.server_state.connections

    assert not asyncio.run(visit())


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/jobs", "GET, POST"),
        ("/v1/jobs/x", "DELETE, GET"),
        ("/readyz", "GET, HEAD"),
        ("/static/icon.svg", "GET, HEAD"),
    ],
)
def test_a_405_lists_every_method_of_the_path(service, path, allowed):
    response = service.client.put(path)
    problem(response, 405)
    assert response.headers["allow"] == allowed


@pytest.mark.parametrize("forwarded", ["", "/mcmc"])
def test_a_prefix_is_kept_whether_or_not_the_proxy_strips_it(strict, forwarded):
    with httpx.Client(base_url=strict.url + forwarded, headers=strict.client.headers, trust_env=False) as client:
        response = client.post("/v1/jobs?wait=4", json=SMALL)
        assert response.headers["location"] == f"/mcmc/v1/jobs/{response.json()['id']}"
        assert client.get("/openapi.json").json()["servers"] == [{"url": "/mcmc"}]
        page = client.get("/docs").text
        for link in [*re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page), "/mcmc/", "/mcmc/static/icon.svg"]:
            assert link.startswith("/mcmc/")
            client.get(link.removeprefix("/mcmc")).raise_for_status()
