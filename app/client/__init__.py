"""A client for the service. Jobs and answers are dictionaries, exactly as in JSON.

    from drawbridge import Client

    with Client("http://localhost:8000") as client:
        job = client.run({"target": {"family": "beta", "params": {"alpha": 2, "beta": 5}}})
        job["result"]["converged"], client.samples(job["id"])["x"].mean()

DrawbridgeError
├── InvalidJob    the request has faults, listed in `problems`
├── JobFailed     the job failed or was cancelled
└── ServiceError  the server is out of reach, or refused for another reason
"""

import math
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
import numpy as np
import orjson

from drawbridge.app.client.encoding import encode_json, encode_table, has_categories
from drawbridge.app.exports import FORMATS, format_of
from drawbridge.app.exports.names import INDEX
from drawbridge.app.files import write_whole
from drawbridge.app.tables.formats import MEDIA_TYPES
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.errors import DrawbridgeError, InvalidJob, Problem

Document = dict[str, Any]

_UNFINISHED = ("queued", "running")
_PASSING_STATUSES = (429, 502, 503, 504)
_WAIT_SECONDS = 25
"""Under the time for which proxies leave a request unanswered."""
_PROGRESS_SECONDS = 0.25
_MOST_THINNING = 10**9
_CONVERSION_TIMEOUT = httpx.Timeout(3600, connect=10)


class ServiceError(DrawbridgeError):
    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status
        """The HTTP status, or None if there was no answer."""


class JobFailed(DrawbridgeError):
    def __init__(self, job: Document) -> None:
        super().__init__(job["error"]["message"] if job["error"] else "The job was cancelled.")
        self.job = job


class Client:
    def __init__(self, url: str, api_key: str | None = None, patience: float = 60) -> None:
        """`api_key` defaults to DRAWBRIDGE_API_KEY.

        A request is repeated for `patience` seconds while the server is full, or gone after it had answered.
        """
        key = (api_key or os.environ.get("DRAWBRIDGE_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise ServiceError("The API key has characters that a header cannot hold.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            base_url = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise ServiceError(f"The server's address is not a URL: {error}.") from None
        self._http = httpx.Client(base_url=base_url, headers=headers, timeout=httpx.Timeout(300, connect=10))
        self._address = base_url.copy_with(userinfo=b"")
        self._patience, self._has_answered = patience, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def run(self, job: Mapping[str, Any] | bytes) -> Document:
        """Submit a job and return it once it has succeeded. An interrupt cancels it."""
        return self._finish(self.submit(job, wait=_PROGRESS_SECONDS))

    def predict(self, job_id: str, request: Mapping[str, Any] | None = None) -> Document:
        """Simulate from a fit's draws, on the request's `data` and with its `derive`. Returns as `run` does."""
        return self._finish(self._post(_path(job_id, "/predict"), request or {}, wait=_PROGRESS_SECONDS))

    def score(self, job_id: str, request: Mapping[str, Any] | None = None) -> Document:
        """Predict a few rows in one call, with nothing stored: `converged`, `warnings` and `summary`."""
        return self._post(_path(job_id, "/score"), request or {})

    def name(self, name: str, job_id: str) -> Document:
        """Let `@name` stand for a fit wherever its id would, in place of any other."""
        return self._call("PUT", f"/v1/names/{quote(name, safe='')}", json={"job": job_id})

    def names(self) -> dict[str, str]:
        """Each name, and its fit's id."""
        return {each["name"]: each["job"] for each in self._call("GET", "/v1/names")["names"]}

    def delete_name(self, name: str) -> None:
        self._send("DELETE", f"/v1/names/{quote(name, safe='')}").close()

    def submit(self, job: Mapping[str, Any] | bytes, wait: float = 0) -> Document:
        """Queue a job, given as JSON text or as a dictionary. That may hold NumPy arrays and pandas columns."""
        return self._post("/v1/jobs", job, wait=wait)

    def validate(self, job: Mapping[str, Any] | bytes) -> Document:
        return self._post("/v1/validate", job)

    def upload(self, table: Any, **options: str | int) -> Document:
        """Store a file, given by its path, or a data frame. The options are those of POST /v1/tables."""
        format, content, size = encode_table(table)
        headers = {
            "Content-Type": MEDIA_TYPES[format],
            "Content-Length": str(size),
            "Idempotency-Key": uuid.uuid4().hex,
        }
        return self._call(
            "POST", "/v1/tables", content=content, headers=headers, params=options, timeout=_CONVERSION_TIMEOUT
        )

    def table(self, table_id: str) -> Document:
        return self._call("GET", f"/v1/tables/{quote(table_id, safe='')}")

    def tables(self) -> Iterator[Document]:
        """Newest first."""
        params: Document = {}
        while params.get("cursor", "first"):
            page = self._call("GET", "/v1/tables", params=params)
            yield from page["tables"]
            params = {"cursor": page["next_cursor"]}

    def delete_table(self, table_id: str) -> None:
        self._send("DELETE", f"/v1/tables/{quote(table_id, safe='')}").close()

    def get(self, job_id: str, wait: float = 0) -> Document:
        return self._call("GET", _path(job_id), params={"wait": wait})

    def wait(self, job_id: str, on_progress: Callable[[str, float], None] | None = None) -> Document:
        """The job once it has ended, in whatever way. `on_progress` hears the phase and its fraction."""
        while (job := self.get(job_id, _PROGRESS_SECONDS if on_progress else _WAIT_SECONDS))["status"] in _UNFINISHED:
            if on_progress:
                on_progress(job["progress"]["phase"], job["progress"]["fraction"])
        return job

    def cancel(self, job_id: str) -> Document:
        return self._call("POST", _path(job_id, "/cancel"))

    def delete(self, job_id: str) -> None:
        self._send("DELETE", _path(job_id)).close()

    def compare(self, job_ids: Sequence[str]) -> Document:
        return self._call("GET", "/v1/compare", params={"jobs": ",".join(job_ids)})

    def families(self) -> list[Document]:
        return list(self._call("GET", "/v1/families")["families"])

    def custom(self, job_id: str, group: str | None = None) -> Document:
        """The same fit, or that of a batch's group, as a job of the family `custom`, to change and run."""
        return self._call("GET", _path(job_id, "/custom"), params={} if group is None else {"group": group})

    def summary(self, job_id: str) -> list[Document]:
        """Every row of the summary, of which a huge model's `result.summary` has only a part."""
        return list(orjson.loads(self._send("GET", _path(job_id, "/summary")).content))

    def samples(
        self, job_id: str, variables: Sequence[str] = (), thin: int = 1, group: str | None = None
    ) -> dict[str, Floats]:
        """Each variable, shaped (chain, draw, ...its own shape). Of a batch, name one `group`."""
        import pyarrow as pa

        # Arrow is far quicker to read than JSON, but flat. Each chain's first draw in JSON gives the shapes.
        first_draws = orjson.loads(b"".join(self.stream(job_id, "json", variables, _MOST_THINNING, group)))
        batches = pa.ipc.open_stream(b"".join(self.stream(job_id, "arrow", variables, thin, group)))
        table = np.concatenate([batch.to_tensor(row_major=False).to_numpy() for batch in batches])
        samples, start = {}, len(INDEX)
        for name, first in first_draws.items():
            chains, _, *shape = np.shape(first)
            stop = start + math.prod(shape)
            values = np.ascontiguousarray(table[:, start:stop], dtype=float)
            samples[name], start = values.reshape(chains, len(table) // chains, *shape), stop
        return samples

    def download(
        self, job_id: str, path: str | Path, variables: Sequence[str] = (), thin: int = 1, group: str | None = None
    ) -> None:
        """Save the draws in the format that the path's suffix names."""
        if not (chosen := format_of(str(path))):
            raise ValueError(f"The path must end in one of {', '.join(each.suffixes[0] for each in FORMATS.values())}.")
        write_whole(Path(path), chosen.saved_as(str(path), self.stream(job_id, chosen.name, variables, thin, group)))

    def stream(
        self, job_id: str, format: str, variables: Sequence[str] = (), thin: int = 1, group: str | None = None
    ) -> Iterator[bytes]:
        names = variables if isinstance(variables, str) else ",".join(variables)
        params = {"format": format, "thin": thin} | ({"variables": names} if names else {})
        params |= {} if group is None else {"group": group}
        with closing(self._send("GET", _path(job_id, "/samples"), True, params=params)) as response, self._reaching():
            yield from response.iter_bytes()

    def _finish(self, job: Document) -> Document:
        try:
            job = self.wait(job["id"]) if job["status"] in _UNFINISHED else job
        except KeyboardInterrupt:
            self.cancel(job["id"])
            raise
        if job["status"] != "succeeded":
            raise JobFailed(job)
        return job

    def _post(self, path: str, body: Mapping[str, Any] | bytes, **params: float) -> Document:
        headers = {"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex}
        uploaded: list[str] = []
        try:
            content = body if isinstance(body, bytes) else encode_json(self._with_table_ids(body, uploaded))
            return self._call("POST", path, content=content, headers=headers, params=params)
        finally:
            for table_id in uploaded:  # The server keeps the rows for as long as the job needs them.
                with suppress(ServiceError):
                    self.delete_table(table_id)

    def _with_table_ids(self, request: Mapping[str, Any], uploaded: list[str]) -> Mapping[str, Any]:
        """Upload the data frames and paths that stand for tables, and add their ids to `uploaded`."""
        if isinstance(target := request.get("target"), Mapping):
            return {**request, "target": self._with_table_ids(target, uploaded)}
        if (tables := request.get("table")) is None:
            if not has_categories(tables := request.get("data")):
                return request
            request = {**request, "data": None}
        ids = []
        for table in tables if isinstance(tables, list | tuple) else [tables]:
            if not isinstance(table, str):
                uploaded.append(table := self.upload(table)["id"])
            ids.append(table)
        return {**request, "table": ids}

    def _call(self, method: str, path: str, **options: Any) -> Document:
        response = self._send(method, path, **options)
        if response.headers.get("content-type") != "application/json":
            raise self._stranger(response)
        document: Document = orjson.loads(response.content)
        return document

    def _send(self, method: str, path: str, stream: bool = False, **options: Any) -> httpx.Response:
        request, deadline = self._http.build_request(method, path, **options), time.monotonic() + self._patience
        while True:
            try:
                with self._reaching():
                    response = self._http.send(request, stream=stream)
                    self._has_answered = True
                    if response.is_success:
                        return response
                    response.read()
                raise self._refusal(response)
            except ServiceError as error:
                may_pass = self._has_answered if error.status is None else error.status in _PASSING_STATUSES
                asked = response.headers.get("retry-after", "") if error.status else ""
                pause = int(asked) if asked.isdecimal() else 1
                if not may_pass or time.monotonic() + pause > deadline:
                    raise
            time.sleep(pause)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            raise ServiceError(f"Cannot reach {self._address}: {str(error) or type(error).__name__}") from error

    def _refusal(self, response: httpx.Response) -> DrawbridgeError:
        if response.headers.get("content-type") != "application/problem+json":
            return self._stranger(response)
        problem = response.json()
        if "errors" in problem:
            return InvalidJob(*(Problem(each["pointer"], each["detail"]) for each in problem["errors"]))
        return ServiceError(problem.get("detail", response.reason_phrase), response.status_code)

    def _stranger(self, response: httpx.Response) -> ServiceError:
        answer = f"{response.status_code} {response.reason_phrase}"
        return ServiceError(f"{self._address} answered {answer}, and not as Drawbridge does.", response.status_code)


def _path(job_id: str, rest: str = "") -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}{rest}"
