import csv
import io

import pyarrow as pa
import pytest

from drawbridge.app.client import Client
from drawbridge.app.exports.summary import COLUMNS, WRITERS
from drawbridge.app.jobs.summaries import MAX_INLINE_ROWS
from tests.app.harness import ENDLESS, problem

SIZE = MAX_INLINE_ROWS + 500


def get(service, job, format):
    return service.client.get(f"/v1/jobs/{job['id']}/summary", params={"format": format}).raise_for_status()


def custom(model, **data):
    target = {"family": "custom", "model": model, "data": data}
    return {"target": target, "sampler": {"method": "random_walk", "chains": 2, "warmup": 10, "draws": 10}, "seed": 1}


def test_each_format_has_the_results_rows(service):
    job = service.run(custom("a[g] ~ normal(0, 1); y ~ normal(a[g], 1); k = 0 * a['β']", g=['x,"\n;=1', "β"], y=[1, 2]))
    rows = job["result"]["summary"]
    assert get(service, job, "json").json() == rows
    assert [row.pop("dates") for row in rows] == [None] * 3
    assert pa.ipc.open_stream(get(service, job, "arrow").content).read_all().to_pylist() == rows
    cells = list(csv.DictReader(io.StringIO(get(service, job, "CSV").text, newline="")))
    assert {row.pop("name") for row in cells} == {"a[x,\"\n;'=1]", "a[β]", "k"}
    for found, row in zip(cells, rows, strict=True):
        assert {key: float(cell) if cell else None for key, cell in found.items()} | {"name": row["name"]} == row


def test_a_row_with_dates_fits_a_table():
    row = {"name": "change", "q50": 86400.0, "dates": {"q50": "1970-01-02"}}
    assert pa.ipc.open_stream(b"".join(WRITERS["arrow"]([[row]], COLUMNS))).read_all()["q50"].to_pylist() == [86400]
    assert b"{" not in b"".join(WRITERS["csv"]([[row]], COLUMNS))


def test_a_huge_models_document_is_short_and_its_summary_whole(service):
    job = service.run(custom(f"x[{SIZE}] ~ normal(0, 1); s ~ normal(0, 1)") | {"keep": ["x", "s"]})
    shown = job["result"]["summary"]
    assert "summary_truncated" in [warning["code"] for warning in job["result"]["warnings"]]
    with Client(service.url) as client:
        rows = client.summary(job["id"])
    assert [row["name"] for row in rows] == [*(f"x[{index}]" for index in range(SIZE)), "s"]
    assert shown == [*rows[: MAX_INLINE_ROWS - 1], rows[-1]]
    assert [row["mean"] for row in rows[-3:-1]] == pytest.approx(
        [
            sum(draw[index] for chain in service.download(job["id"]).json()["x"] for draw in chain) / 20
            for index in (-2, -1)
        ]
    )


def test_an_unfinished_job_has_none(service):
    job_id = service.submit(ENDLESS)
    problem(service.client.get(f"/v1/jobs/{job_id}/summary"), 409)
    service.cancel(job_id)
