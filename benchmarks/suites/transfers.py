"""Large bodies and downloads, over HTTP."""

import json
import time
from statistics import median

import httpx
import numpy as np

from benchmarks import engine
from benchmarks.report import figure, section

BODY_BYTES = 50e6
FORMATS = ("json", "csv", "arrow", "netcdf")
RESULTS = {"4 x 1,000 x 10": (1000, 10), "4 x 25,000 x 100": (25_000, 100)}
"""Draws per chain, and elements."""


def _body(rows: int, as_rows: bool) -> bytes:
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, rows)).tolist()
    columns = {"x": x, "y": y, "shop": [f"shop {number}" for number in rng.integers(1000, size=rows)]}
    data = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)] if as_rows else columns
    model = "a[shop] ~ normal(0, 1); b ~ normal(0, 1); y ~ normal(a[shop] + b * x, 1)"
    return json.dumps({"target": {"family": "custom", "model": model, "data": data}}).encode()


def _validation_seconds(client: httpx.Client, body: bytes) -> float:
    started = time.perf_counter()
    client.post("/v1/validate", content=body, headers={"Content-Type": "application/json"}).raise_for_status()
    return time.perf_counter() - started


def validation(seeds: range) -> str:
    rows = []
    with engine.pinned(2), engine.server(workers=1) as client:
        for layout, as_rows in (("Columns", False), ("Row objects", True)):
            count = round(BODY_BYTES * 10_000 / len(_body(10_000, as_rows)))
            body = _body(count, as_rows)
            seconds = median(_validation_seconds(client, body) for _ in seeds)
            rows.append([layout, f"{count:,}", figure(len(body) / 1e6), figure(seconds)])
    note = "`POST /v1/validate` with two numbers and a label in each row."
    return section("Validating a large body", note, ["Data as", "Rows", "MB", "Seconds"], rows)


def _download(client: httpx.Client, path: str, form: str) -> tuple[float, int]:
    started = time.perf_counter()
    with client.stream("GET", f"{path}/samples", params={"format": form}) as response:
        size = sum(map(len, response.raise_for_status().iter_raw()))
    return time.perf_counter() - started, size


def downloads(seeds: range) -> str:
    rows = [[f"`{form}`"] for form in FORMATS]
    with engine.pinned(2), engine.server(workers=1) as client:
        for draws, size in RESULTS.values():
            target = {"family": "normal", "params": {"mean": 0, "sd": 1}, "size": size}
            job = client.post("/v1/jobs?wait=60", json={"target": target, "sampler": {"draws": draws}}).json()
            for form, row in zip(FORMATS, rows, strict=True):
                seconds, length = np.median([_download(client, f"/v1/jobs/{job['id']}", form) for _ in seeds], axis=0)
                row.append(f"{figure(1e3 * seconds)} ms, {figure(length / 1e6)} MB")
    return section("Downloads", "By chains x draws x elements.", ["Format", *RESULTS], rows)
