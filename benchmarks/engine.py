"""Runs Drawbridge: in this process, or as a server."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from samplers.draws import MemoryStore, column_ranges
from samplers.driver.run import run_plan
from samplers.job import parse_job
from samplers.monitor import Monitor
from samplers.plan import check_job
from samplers.result import Result

CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def pinned(cores: int) -> Iterator[None]:
    """Keep this thread, and the threads and processes that it starts, on that many cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[-cores:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


class _EveryAllowedCore(Monitor):
    def cores(self) -> int:
        return len(os.sched_getaffinity(0))


def run(job: dict[str, Any]) -> tuple[Result, MemoryStore]:
    store = MemoryStore()
    return run_plan(check_job(parse_job(job)), store, _EveryAllowedCore()), store


def draws_of(store: MemoryStore, names: list[str]) -> dict[str, Any]:
    """Shaped (chain, draw, element)."""
    return {
        variable.name: store.read_columns(columns.start, columns.stop).transpose(1, 2, 0)
        for variable, columns in column_ranges(store.variables)
        if variable.name in names
    }


@contextmanager
def server(workers: int) -> Iterator[httpx.Client]:
    """A new server with an empty data folder, once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "app", "serve", f"--port={port}", f"--workers={workers}"]
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen([*command, f"--data-dir={folder}"], stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        try:
            while not _is_ready(client):
                if process.poll() is not None:
                    raise RuntimeError(f"`{' '.join(command)}` exited with status {process.returncode}.")
                time.sleep(0.1)
            yield client
        finally:
            process.terminate()


def _is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/readyz").is_success
    return False


def post(client: httpx.Client, body: bytes) -> tuple[float, dict[str, Any]]:
    """The seconds from sending a job to holding its result, and that result."""
    started = time.perf_counter()
    job = client.post("/v1/jobs?wait=60", content=body, headers={"Content-Type": "application/json"}).json()
    seconds = time.perf_counter() - started
    if job["status"] != "succeeded":
        raise RuntimeError(f"The job did not succeed: {job}")
    return seconds, job["result"]
