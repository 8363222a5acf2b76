"""Runs Drawbridge: in this process, or as a server."""

import io
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil
import pyarrow
from pyarrow import parquet

from drawbridge.samplers.draws import MemoryStore, column_ranges
from drawbridge.samplers.fitting import fit_plan
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.result import Result

CORES = sorted(os.sched_getaffinity(0))
WAIT_SECONDS = 60
"""The longest that the server holds a request for its job."""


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
    return fit_plan(check_job(parse_job(job)), store, _EveryAllowedCore()), store


def draws_of(store: MemoryStore, names: list[str]) -> dict[str, Any]:
    """Shaped (chain, draw, element)."""
    return {
        variable.name: store.read_columns(columns.start, columns.stop).transpose(1, 2, 0)
        for variable, columns in column_ranges(store.variables)
        if variable.name in names
    }


@contextmanager
def server(workers: int) -> Iterator[httpx.Client]:
    """A new server with an empty data folder, once it is ready and its spare workers have loaded."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "drawbridge", "serve", f"--port={port}", f"--workers={workers}"]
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
            _wait_until_idle(psutil.Process(process.pid))
            yield client
        finally:
            _connection.cache_clear()
            process.terminate()


def peak_bytes() -> int:
    """The most memory that any one process of the running server has held."""
    statuses = (Path(f"/proc/{each.pid}/status").read_text() for each in psutil.Process().children(recursive=True))
    return 1024 * max(int(found) for status in statuses for found in re.findall(r"VmHWM:\s*(\d+)", status))


def _is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/readyz").is_success
    return False


def _wait_until_idle(server: psutil.Process) -> None:
    def spent() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children(recursive=True)))

    before = -1.0
    while (now := spent()) - before > 0.015:
        before = now
        time.sleep(0.2)


@lru_cache(64)
def _connection(port: int | None, thread: int) -> HTTPConnection:
    return HTTPConnection("127.0.0.1", port)


def store_table(client: httpx.Client, columns: Mapping[str, Any] | pyarrow.Table) -> str:
    """Upload them as Parquet, and return the table's id."""
    parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    headers = {"Content-Type": "application/vnd.apache.parquet"}
    return str(client.post("/v1/tables", content=file.getvalue(), headers=headers).raise_for_status().json()["id"])


def call(client: httpx.Client, path: str, body: bytes) -> tuple[float, dict[str, Any]]:
    """The seconds from sending a body to holding the answer, and that answer.

    It goes through http.client, since httpx would take a millisecond a call from the cores that the server shares.
    """
    connection, started = _connection(client.base_url.port, threading.get_ident()), time.perf_counter()
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    answer = json.load(connection.getresponse())
    return time.perf_counter() - started, answer


def post(client: httpx.Client, body: bytes) -> tuple[float, dict[str, Any]]:
    """The seconds from sending a job to holding its result, and that result."""
    seconds, job = call(client, "/v1/jobs?wait=600", body)
    while job.get("status") in ("queued", "running"):
        started = time.perf_counter()
        job = client.get(f"/v1/jobs/{job['id']}", params={"wait": WAIT_SECONDS}).json()
        seconds += time.perf_counter() - started
    if job.get("status") != "succeeded":
        raise RuntimeError(f"The job did not succeed: {job}")
    return seconds, job["result"]
