"""The jobs of a backend, over HTTP, on two cores that the server shares with its clients."""

import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks import engine
from benchmarks.report import figure, ratio, section
from drawbridge.app.tables.formats import MEDIA_TYPES

TABLE_ROWS = 2_000_000
GROUPS = 1500
SCORES = 400
CLIENTS = 8


def sales(rows_of_each: np.ndarray) -> pa.Table:
    """Counts for sellers, each with that many rows."""
    rng = np.random.default_rng(1)
    seller = np.repeat(np.arange(len(rows_of_each)), rows_of_each)
    price = rng.normal(size=len(seller)).round(2)
    units = rng.poisson(np.exp(rng.normal(1, 0.5, len(rows_of_each))[seller] - 0.3 * price))
    day = np.datetime64("2026-01-01") + rng.integers(365, size=len(seller))
    return pa.table({"seller": np.char.add("s", seller.astype(str)), "day": day, "price": price, "units": units})


def uploads(_: range) -> str:
    table, rows = sales(np.full(TABLE_ROWS // 100, 100)), []
    formats = {"csv": (csv.write_csv, csv.read_csv), "parquet": (parquet.write_table, parquet.read_table)}
    with engine.pinned(2), engine.server(workers=2) as client:
        for name, (write, read) in formats.items():
            write(table, file := io.BytesIO())
            content, headers, seconds = file.getvalue(), {"Content-Type": MEDIA_TYPES[name]}, []
            for _repeat in range(2):  # The first loads Arrow.
                started = time.perf_counter()
                client.post("/v1/tables", content=content, headers=headers).raise_for_status()
                seconds.append(time.perf_counter() - started)
            started = time.perf_counter()
            read(io.BytesIO(content))
            alone = time.perf_counter() - started
            rows.append([name, figure(len(content) / 1e6), figure(seconds[-1]), ratio(seconds[-1], alone)])
    note = f"{TABLE_ROWS:,} rows of 4 columns, from the first byte sent to the answer."
    return section("Uploads", note, ["Format", "MB", "Seconds", "Against pyarrow's read alone"], rows)


def demand(**target: object) -> dict[str, object]:
    params = {"formula": "units ~ price", "likelihood": "poisson"}
    return {"target": {"family": "regression", "params": params, **target}, "seed": 1}


def batches(_: range) -> str:
    lengths = np.random.default_rng(1).integers(30, 121, GROUPS)
    table, starts = sales(lengths), np.cumsum(lengths) - lengths
    groups = (
        table.slice(start, length).select(["price", "units"]) for start, length in zip(starts, lengths, strict=True)
    )
    bodies = [json.dumps(demand(data=group.to_pydict())).encode() for group in islice(groups, GROUPS // 5)]
    with engine.pinned(2), engine.server(workers=2) as client, ThreadPoolExecutor(CLIENTS) as pool:
        seconds, result = engine.post(
            client, json.dumps(demand(table=engine.store_table(client, table)) | {"by": "seller"}).encode()
        )
        started = time.perf_counter()
        list(pool.map(partial(engine.post, client), bodies))
        as_jobs = len(bodies) / (time.perf_counter() - started)
    note = f"{GROUPS:,} Poisson regressions of 30 to 120 rows with default settings, on a new server."
    row = [
        figure(GROUPS / seconds),
        f"{result['groups']['converged']:,}",
        figure(as_jobs),
        ratio(GROUPS / seconds, as_jobs),
    ]
    return section("Batches", note, ["Fits per second", "Converged", "As separate jobs", "Ratio"], [row])


def scoring(_: range) -> str:
    rng, rows = np.random.default_rng(1), []
    bodies = [json.dumps({"data": {"price": price}}).encode() for price in rng.normal(size=SCORES)]
    endless = {
        "target": {"family": "normal", "params": {"mean": 0, "sd": 1}},
        "sampler": {"draws": 10**4, "thin": 10**6},
    }
    with engine.pinned(2), engine.server(workers=2) as client, ThreadPoolExecutor(CLIENTS) as pool:

        def measure(case: str, fit_id: str) -> list[str]:
            def timed(route: str, body: bytes) -> float:
                seconds, answer = engine.call(client, f"/v1/jobs/{fit_id}/{route}", body)
                assert answer["converged"], answer
                return 1e3 * seconds

            list(pool.map(partial(timed, "score"), bodies))  # Every scorer starts, and loads the fit.
            median = np.median([timed("score", body) for body in bodies])
            started = time.perf_counter()
            list(pool.map(partial(timed, "score"), bodies))
            rate = SCORES / (time.perf_counter() - started)
            as_job = np.median([timed("predict?wait=60", body) for body in bodies[:20]])
            return [case, figure(median), figure(rate), ratio(as_job, median)]

        for count in (100, 200_000):
            job = json.dumps(demand(table=engine.store_table(client, sales(np.array([count]))))).encode()
            fit_id = engine.call(client, "/v1/jobs?wait=600", job)[1]["id"]
            rows.append(measure(f"{count:,} training rows", fit_id))
        for _slot in range(2):
            client.post("/v1/jobs", json=endless).raise_for_status()
        rows.append(measure("The same, with every slot busy", fit_id))
    note = f"One new row of a Poisson regression with 4,000 draws. The rate is with {CLIENTS} clients."
    return section("Scoring", note, ["Fit", "Median ms", "Scores per second", "Against /predict"], rows)
