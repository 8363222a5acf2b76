import re
import sys

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app.harness import ENDLESS, SMALL


def test_probes(service):
    assert service.client.get("/healthz").json()["status"] == "ok"
    assert service.client.get("/readyz").json()["workers"] >= 1
    assert service.client.head("/healthz").status_code == service.client.head("/readyz").status_code == 200


def test_metrics_count_requests_and_jobs(service):
    def read(name, **labels):
        families = text_string_to_metric_families(service.client.get("/metrics").text)
        return sum(s.value for f in families for s in f.samples if s.name == name and s.labels == labels)

    accepted = {"method": "POST", "route": "/v1/jobs", "status": "202"}
    before = read("drawbridge_requests_total", **accepted)
    job_id = service.submit(ENDLESS)
    service.slot_of(job_id)
    assert read("drawbridge_jobs", status="running") == 1
    assert read("drawbridge_requests_total", **accepted) == before + 1
    service.cancel(job_id)


def test_the_reference_page_loads_everything_from_this_server(service):
    assets = re.findall(r'(?:src|href)="([^"]+)"', service.client.get("/docs").text)
    assert len(assets) >= 2
    for asset in assets:
        assert re.match("/[^/]", asset)
        service.client.get(asset).raise_for_status()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory map")
def test_the_api_process_and_its_checkers_load_neither_llvm_nor_numba(service):
    service.run(SMALL, include="samples")
    service.client.get("/openapi.json").raise_for_status()
    checkers = service.records("A child process is warm", program="drawbridge.app.jobs.checker")
    for pid in [service.api.process.pid, *filter(psutil.pid_exists, (record["pid"] for record in checkers))]:
        with open(f"/proc/{pid}/maps") as maps:
            assert not re.search("llvmlite|numba", maps.read())
