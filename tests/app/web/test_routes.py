"""What the page reads beyond a job: its picture and outline, a table's rows, a batch's groups, and a search."""

import numpy as np
import pyarrow as pa

from tests.app.conftest import BOB
from tests.app.harness import problem
from tests.app.web.pages import regression

X = list(range(40))
NOISE = np.random.default_rng(0).normal(size=40).tolist()


def test_a_fits_picture_and_outline_are_its_owners_alone(strict):
    job = strict.run(regression("y ~ x", {"x": X, "y": NOISE}))
    path = f"/v1/jobs/{job['id']}"
    assert strict.client.get(f"{path}/plots/fit").json()["panels"][0]["layers"][1]["value"] == NOISE
    assert strict.client.get(f"{path}/outline").json()["inputs"][0]["name"] == "x"
    for query in ({"view": "z"}, {"group": "a"}):
        problem(strict.client.get(f"{path}/plots/fit", params=query), 422)
    for route in ("plots/fit", "outline", "groups"):
        problem(strict.client.get(f"{path}/{route}", headers={"Authorization": f"Bearer {BOB}"}), 404)
    problem(strict.client.get(f"{path}/groups"), 422)


def test_a_batchs_groups_come_troubled_first_and_each_has_its_picture(service):
    data = {"g": ["Ärla"] * 40 + ["bent"] * 40 + ["void"], "x": X * 2 + [1]}
    data["y"] = NOISE + [(x - 20) ** 2 + noise for x, noise in zip(X, NOISE, strict=True)] + [None]
    path = f"/v1/jobs/{service.run(regression('y ~ x', data) | {'by': 'g'})['id']}"

    def groups(**query):
        return service.client.get(f"{path}/groups", params=query).json()

    failed, bent, sound = groups()["groups"]
    assert (failed["label"], failed["summary"], bool(failed["error"])) == ("void", [], True)
    assert (bent["label"], bent["fits_data"]) == ("bent", False)
    assert "goes with" in sound["answer"]
    assert groups(search="äR") == groups(label="Ärla") == {"total": 1, "groups": [sound]}
    assert groups(offset=1, limit=1) == {"total": 3, "groups": [bent]}
    picture = service.client.get(f"{path}/plots/fit", params={"group": "Ärla"}).json()
    assert picture["panels"][0]["layers"][1]["value"] == NOISE
    for query in ({}, {"group": "void"}, {"group": "absent"}):
        problem(service.client.get(f"{path}/plots/fit", params=query), 422)


def test_jobs_are_found_by_label_family_formula_and_id(service):
    fit = service.run(regression("Größe_1 ~ x", {"x": X, "Größe_1": NOISE}) | {"label": "ZÜRICH 100%\0", "loo": True})
    prediction = service.client.post(f"/v1/jobs/{fit['id']}/predict?wait=30").json()

    def found(search):
        return [job["id"] for job in service.client.get("/v1/jobs", params={"search": search}).json()["jobs"]]

    assert (fit["family"], fit["formula"], fit["fits_data"], fit["has_loo"]) == (
        "regression",
        "Größe_1 ~ x",
        True,
        True,
    )
    assert found("zürich regression GRÖSSE_1") == found("100%") == found(fit["id"][:8]) == [fit["id"]]
    assert found("zürich survival") == found("z%rich") == []
    assert found(fit["id"]) == [prediction["id"], fit["id"]]


def test_a_tables_rows_are_read_across_its_chunks_with_every_digit(service):
    count, sink = 300_000, pa.BufferOutputStream()
    table = pa.table({"id": np.arange(count) + 2**60, "x": pa.array([0.5, None] * (count // 2))})
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table, max_chunksize=2**16)
    headers = {"Content-Type": "application/vnd.apache.arrow.stream"}
    path = service.client.post("/v1/tables", content=sink.getvalue().to_pybytes(), headers=headers).headers["Location"]
    for offset in (0, 2**16 - 1, 2**17 - 1, count - 1, count):
        rows = service.client.get(f"{path}/rows", params={"offset": offset, "limit": 3}).json()["rows"]
        assert rows == [[str(2**60 + at), None if at % 2 else "0.5"] for at in range(offset, min(offset + 3, count))]
    service.client.delete(path)
    problem(service.client.get(f"{path}/rows"), 404)
