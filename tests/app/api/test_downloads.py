"""Downloads through a real nginx with its default settings, which speaks HTTP/1.0 to the server."""

import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from tests.app.harness import NORMAL, eventually, problem, zeroed
from tests.app.relay import free_port

pytestmark = pytest.mark.needs("nginx")

LARGE = {"target": NORMAL | {"size": 100}, "sampler": {"method": "random_walk", "draws": 4000}, "seed": 1}


@contextmanager
def nginx(folder, upstream):
    port = free_port()
    paths = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; }} }}"
    process = f"daemon off; master_process off; pid {folder}/pid; error_log {folder}/log;"
    (folder / "nginx.conf").write_text(f"{process} events {{}} http {{ access_log off; {paths} {server} }}")
    with (
        subprocess.Popen(["nginx", "-c", folder / "nginx.conf"]) as running,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            eventually((folder / "pid").exists, 20)
            yield client
        finally:
            running.kill()


@pytest.fixture(scope="module")
def proxied(service, tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("nginx"), service.url) as client:
        yield client


@pytest.mark.parametrize("format", ["csv", "arrow", "netcdf"])
def test_a_download_states_its_length_and_outlives_its_job_or_fails(service, proxied, format):
    job_id = service.run(LARGE)["id"]
    whole = service.download(job_id, format=format).content
    with proxied.stream("GET", f"/v1/jobs/{job_id}/samples?format={format}") as response:
        assert int(response.headers["content-length"]) == len(whole)
        service.client.delete(f"/v1/jobs/{job_id}").raise_for_status()
        with suppress(httpx.RemoteProtocolError if service.cluster else ()):  # A bucket's file cannot be held open.
            assert response.read() == whole


def test_damage_deep_in_a_file_is_named(service, proxied):
    job_id = service.run(LARGE)["id"]
    service.damage(job_id, zeroed)
    problem(proxied.get(f"/v1/jobs/{job_id}/samples?format=csv"), 410)
