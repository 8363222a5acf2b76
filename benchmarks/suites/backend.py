"""The jobs of a backend, over HTTP, on two cores that the server shares with its clients."""

import io
import time

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks import engine
from benchmarks.report import figure, ratio, section
from drawbridge.app.tables.formats import MEDIA_TYPES

TABLE_ROWS = 2_000_000


def sales(rows_of_each: np.ndarray) -> pa.Table:
    """Counts for sellers, each with that many rows."""
    rng = np.random.default_rng(1)
    seller = np.repeat(np.arange(len(rows_of_each)), rows_of_each)
    price = rng.normal(size=len(seller)).round(2)
    units = rng.poisson(np.exp(rng.normal(1, 0.5, len(rows_of_each))[seller] - 0.3 * price))
    day = np.datetime64("2026-01-01") + rng.integers(365, size=len(seller))
    return pa.table({"seller": np.char.add("s", seller.astype(str)), "day": day, "price": price, "units": units})


def tables(_: range) -> str:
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
    return section("Tables", note, ["Format", "MB", "Seconds", "Against pyarrow's read alone"], rows)
