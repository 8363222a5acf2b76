"""Real servers and workers for tests, and the jobs that tests give them."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import httpx
import obstore
import psutil

PATIENCE_SECONDS = 120  # The first start on a machine compiles the kernels.
NORMAL = {"family": "normal", "params": {"mean": 0, "sd": 1}}
SMALL = {"target": {"family": "beta", "params": {"alpha": 2, "beta": 5}}, "sampler": {"draws": 500}, "seed": 1}


def walk(steps, **job):
    """A job that takes that many random-walk steps, at tens of millions a second, and keeps few."""
    sampler = {"method": "random_walk", "step_size": 2.4, "draws": 10_000, "thin": max(1, int(steps) // 40_000)}
    return {"target": NORMAL, "sampler": sampler, "seed": 1} | job


ENDLESS = walk(4e10)
BRIEF = walk(1.2e7)
"""Long enough to be caught running."""


def eventually(condition, seconds=PATIENCE_SECONDS):
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"still waiting after {seconds} s"
        time.sleep(min(0.2, 0.01 + waited / 20))
    return value


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Daemon:
    """One `drawbridge` command. Its log is kept over restarts."""

    def __init__(self, command, folder, environment, prefix=()):
        folder.mkdir(parents=True, exist_ok=True)
        self._command = [*prefix, sys.executable, "-m", "drawbridge", command]
        self._log, self._output = folder / "log", folder / "output"
        self._log.touch()
        self.data_dir = folder / "data"
        self.environment = {"DRAWBRIDGE_DATA_DIR": str(self.data_dir), "DRAWBRIDGE_LOG_LEVEL": "debug"} | environment
        self.process = None

    def start(self):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "DRAWBRIDGE_CACHE_DIR" or not name.startswith(("DRAWBRIDGE_", "AWS_"))
        }
        with self._log.open("a") as log, self._output.open("a") as output:
            self.process = psutil.Popen(
                self._command, env=inherited | self.environment, stdout=output, stderr=log, start_new_session=True
            )
        return self

    @property
    def log(self):
        return self._log.read_text()

    @property
    def output(self):
        return self._output.read_text()

    def records(self, message, **fields):
        records = (json.loads(line) for line in self.log.splitlines() if line.startswith("{") and line.endswith("}"))
        return [record for record in records if record.items() >= ({"message": message} | fields).items()]

    def require_running(self):
        assert self.process.poll() is None, self.log

    def signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        """Kill -9 the main process alone, and see its children follow."""
        children = self.process.children(recursive=True)
        self.process.kill()
        self.process.wait()
        eventually(lambda: all(map(is_gone, children)), 30)

    def terminate(self):
        self.signal_all(signal.SIGTERM)
        return self.process.wait(30)

    def close(self):
        if self.process and self.process.poll() is None:
            self.signal_all(signal.SIGKILL)
            self.process.wait()


class Service:
    """A server and a client for it. On a cluster, the server runs no jobs itself, and a worker process does."""

    def __init__(self, folder, cluster=None, prefix=(), **settings):
        self.folder, self.cluster = folder, cluster
        settings = {"port": 0, "workers": 1} | (cluster.new_deployment() if cluster else {}) | settings
        self.environment = {f"DRAWBRIDGE_{name.upper()}": str(value) for name, value in settings.items()}
        self.environment |= cluster.credentials if cluster else {}
        self._storage_url = settings.get("storage_url")
        no_jobs = {"DRAWBRIDGE_WORKERS": "0"} if cluster else {}
        self.api = Daemon("serve", folder / "api", self.environment | no_jobs, prefix)
        self.daemons = [self.api]
        self.client = httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        for daemon in self.daemons:
            daemon.close()

    def add_worker(self):
        self.daemons.append(Daemon("worker", self.folder / f"worker-{len(self.daemons)}", self.environment).start())
        return self.daemons[-1]

    def start(self, ready=True):
        starts = len(self.api.records("Listening"))
        self.api.start()
        if self.cluster and len(self.daemons) == 1:
            self.add_worker()
        listening = eventually(lambda: self.api.require_running() or self.api.records("Listening")[starts:])
        port = listening[0]["url"].rpartition(":")[2]
        self.api.environment["DRAWBRIDGE_PORT"] = port
        self.client.base_url = self.url = f"http://127.0.0.1:{port}"
        if ready:
            eventually(lambda: self.client.get("/readyz").json().get("workers"))
        return self

    @property
    def worker(self):
        """The process that runs the jobs."""
        return self.daemons[-1]

    def post(self, job, headers=None, **params):
        return self.client.post("/v1/jobs", json=job, params=params, headers=headers)

    def submit(self, job, headers=None):
        return self.post(job, headers).raise_for_status().json()["id"]

    def get(self, job_id, **params):
        return self.client.get(f"/v1/jobs/{job_id}", params=params).raise_for_status().json()

    def finish(self, job_id, **params):
        return self.get(job_id, wait=PATIENCE_SECONDS - 10, **params)

    def run(self, job, **params):
        finished = self.post(job, wait=PATIENCE_SECONDS - 10, **params).raise_for_status().json()
        assert finished["status"] == "succeeded", finished
        return finished

    def predict(self, fit_id, request=None, headers=None, **params):
        return self.client.post(f"/v1/jobs/{fit_id}/predict", json=request, params=params, headers=headers)

    def upload(self, content, media_type="text/csv", headers=None, **params):
        headers = {"Content-Type": media_type} | (headers or {})
        return self.client.post("/v1/tables", content=content, headers=headers, params=params)

    def store(self, content, **options):
        return self.upload(content, **options).raise_for_status().json()["id"]

    def cancel(self, job_id):
        return self.client.post(f"/v1/jobs/{job_id}/cancel").raise_for_status().json()

    def download(self, job_id, **params):
        return self.client.get(f"/v1/jobs/{job_id}/samples", params=params).raise_for_status()

    def records(self, message, **fields):
        return [record for daemon in self.daemons for record in daemon.records(message, **fields)]

    def slot_of(self, job_id, attempt=1):
        """The process of an attempt, once it has begun."""
        (started,) = eventually(lambda: self.records("Attempt started", job_id=job_id, attempt=attempt))
        return psutil.Process(started["pid"])

    def outcome_of(self, job_id, attempt=1):
        (ended,) = eventually(lambda: self.records("Attempt ended", job_id=job_id, attempt=attempt))
        return ended["outcome"]

    def files(self, job_id=""):
        """The names of stored draws files."""
        names = self.cluster.list_files(self._storage_url) if self.cluster else os.listdir(self.api.data_dir / "draws")
        return sorted(name for name in names if name.startswith(job_id))

    def query(self, statement):
        if self.cluster:
            return self.cluster.postgres.query(self.environment["DRAWBRIDGE_DATABASE_URL"], statement)
        with closing(sqlite3.connect(self.api.data_dir / "jobs.sqlite3")) as database:
            return database.execute(statement).fetchall()

    def damage(self, job_id, change):
        """Replace the content of a job's draws file with `change(content)`, and return what it was."""
        (name,) = self.files(job_id)
        if self.cluster:
            store = self.cluster.store(self._storage_url)
            content = bytes(obstore.get(store, name).bytes())
            obstore.put(store, name, change(content))
        else:
            path = self.api.data_dir / "draws" / name
            path.write_bytes(change(content := path.read_bytes()))
        return content

    @contextmanager
    def storage_outage(self):
        if self.cluster:
            with self.cluster.s3.closed():
                yield
            return
        folder = self.api.data_dir / "draws"
        away = folder.rename(folder.with_name("away"))
        try:
            yield
        finally:
            away.replace(folder)


def zeroed(content):
    """With 4 kB in the middle set to zero."""
    middle = len(content) // 2
    return content[:middle] + bytes(4096) + content[middle + 4096 :]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def refused_start(folder, command="serve", **environment):
    """What a command prints when it cannot start."""
    daemon = Daemon(command, folder, {"DRAWBRIDGE_PORT": "0", "DRAWBRIDGE_WORKERS": "1"} | environment).start()
    try:
        assert daemon.process.wait(PATIENCE_SECONDS) == 1
    finally:
        daemon.close()
    assert "Traceback" not in daemon.log
    return daemon.log


def problem(response, status):
    """The body of an error, checked for form."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert document["status"] == status
    assert document["title"]
    return document


def can_run(*command):
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except FileNotFoundError:
        return False
