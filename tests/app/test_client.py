import io
import json
import threading
from collections import deque
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from drawbridge import Client, InvalidJob, JobFailed, ServiceError
from tests.app.harness import SMALL

pytestmark = pytest.mark.usefixtures("embedded_only")


@pytest.fixture
def client(service):
    with Client(service.url) as connected:
        yield connected


def mean_of(data, prior_sd=1):
    model = f"m ~ normal(0, {prior_sd}); y ~ normal(m, 1)"
    return {"target": {"family": "custom", "model": model, "data": data}, "seed": np.int64(1), "loo": True}


def test_a_job_from_submission_to_deletion(client, tmp_path):
    job = client.run(mean_of({"y": [1, 2, 3]}))
    draws = client.samples(job["id"])["m"]
    assert draws.shape == (4, 1000)
    assert (draws.mean(), draws.std()) == pytest.approx((6 / 4, 1 / 2), abs=0.04)
    client.download(job["id"], tmp_path / "d.csv", ["m"], thin=10)
    assert np.loadtxt(tmp_path / "d.csv", delimiter=",", skiprows=1)[:, 2].tolist() == draws[:, ::10].ravel().tolist()
    predicted = client.samples(client.predict(job["id"], {"seed": 1})["id"])["y"]
    assert predicted.std() == pytest.approx(1.25**0.5, abs=0.04)
    worse = client.run(mean_of({"y": [1, 2, 3]}, prior_sd=0.01))
    assert [fit["id"] for fit in client.compare([worse["id"], job["id"]])["fits"]] == [job["id"], worse["id"]]
    client.delete(job["id"])
    with pytest.raises(ServiceError, match="no job") as refusal:
        client.get(job["id"])
    assert refusal.value.status == 404


@pytest.mark.parametrize("options", [{}, {"variables": ["far", "chain", "diverging"], "thin": 7}, {"variables": ["k"]}])
def test_samples_are_those_of_json_and_keep_infinities(client, options):
    model = "chain ~ normal(0, 1); P[2, 3] ~ normal(0, 1); k[2] ~ poisson(3); far = exp(1e6 * P[0, 0])"
    job = client.run({"target": {"family": "custom", "model": model}, "sampler": {"chains": 3, "draws": 30}, "seed": 1})
    samples, expected = (
        client.samples(job["id"], **options),
        json.loads(b"".join(client.stream(job["id"], "json", **options))),
    )
    assert list(samples) == list(expected)
    for name, draws in expected.items():
        np.testing.assert_array_equal(samples[name], np.nan_to_num(np.array(draws, float), nan=np.inf), strict=True)


def test_arrays_and_data_frames_are_sent_as_their_values(client):
    expected = client.run(mean_of({"y": [1.5, None, 3]}))["result"]["summary"]
    strided, frame = np.array([1.5, 0, np.nan, 0, 3])[::2], pd.read_csv(io.StringIO("y\n1.5\nNA\n3"))
    others = frame.to_dict(), {"y": [Decimal("1.5"), pd.NA, Decimal(3)]}, {"y": deque([1.5, None, 3])}
    for data in ({"y": strided}, {"y": frame["y"]}, frame, frame.convert_dtypes(), *others):
        assert client.run(mean_of(data))["result"]["summary"] == expected


def test_a_data_frames_dates_and_intervals_are_sent_as_text(client):
    days = pd.to_datetime(["2024-03-01", "2024-03-02", None, "2024-03-04", "2024-03-05", "2024-03-06"])
    frame = pd.DataFrame({"time": days, "value": [1, 1.1, 1, 0.9, 9, 9.1], "age": days - days[0]})
    frame["band"] = pd.cut(frame["value"], 2)
    for data in (frame, frame.to_dict("records")):
        summary = client.run({"target": {"family": "change_point", "data": data}, "seed": 1})["result"]["summary"]
        assert next(row["q50"] for row in summary if row["name"] == "change_point") == days[4].timestamp()


def test_an_infinity_is_not_passed_off_as_missing(client):
    with pytest.raises(InvalidJob, match="/target/data/y/1: JSON has no infinity"):
        client.validate(mean_of({"y": np.array([1, np.inf])}))


def test_faults_and_failures_are_typed(client):
    with pytest.raises(InvalidJob) as refusal:
        client.submit(SMALL | {"sed": 1})
    assert refusal.value.problems[0].pointer == "/sed"
    with pytest.raises(JobFailed) as failure:
        client.run({"target": {"family": "custom", "model": "x ~ uniform(0, 1); y ~ uniform(0, x)", "data": {"y": 2}}})
    assert failure.value.job["error"]["code"] == "sampling_failed"


@pytest.fixture
def scripted():
    """A server that gives the answers of a script, in which None hangs up. It notes each Idempotency-Key."""
    script, keys = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            keys.append(self.headers["Idempotency-Key"])
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if answer := script.pop(0):
                self.wfile.write(b"HTTP/1.0 " + answer)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server, Client(f"127.0.0.1:{server.server_port}") as client:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield client, script, keys
        server.shutdown()


def test_a_busy_or_restarting_server_gets_the_same_job_again(scripted):
    client, script, keys = scripted
    script += [b"429 Full\r\nRetry-After: 0\r\n\r\n", None, b'202 OK\r\nContent-Type: application/json\r\n\r\n{"id":1}']
    assert client.submit(SMALL) == {"id": 1}
    assert keys == [keys[0]] * 3


def test_another_kind_of_server_is_told_apart(scripted):
    client, script, _ = scripted
    script.append(b"200 OK\r\nContent-Type: text/html\r\n\r\n<html>")
    with pytest.raises(ServiceError, match="not as Drawbridge does"):
        client.families()


def test_a_download_that_breaks_off_leaves_the_old_file(scripted, tmp_path):
    client, script, _ = scripted
    script.append(b"200 OK\r\nContent-Length: 999\r\n\r\nchain,draw\n")
    (path := tmp_path / "d.csv").write_text("old")
    with pytest.raises(ServiceError):
        client.download("id", path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
