"""What the two owners do: Alice keeps a long backlog, and Bob sends one job at a time. Both check every answer."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.app.harness import SMALL, bearer, eventually, walk

KEYS = {"alice": "alice-key-0123456789", "bob": "bob-key-0123456789"}
KINDS = [SMALL | {"seed": seed} for seed in range(10)] + [walk(2e6, seed=seed) for seed in range(10)]
TABLE = "shop;y\n" + "".join(f"{row % 3:02};{row * 7 % 11},5\n" for row in range(30))
FROM_TABLE = {"family": "custom", "model": "x ~ normal(0, 9); y ~ normal(x, 3)", "table": TABLE}
KINDS += [{"target": FROM_TABLE, "seed": seed} for seed in range(3)]
KINDS += [{"target": FROM_TABLE, "by": "shop", "seed": seed} for seed in range(2)]
BATCH_READS = ("/summary", "/samples?group=00", "/samples?group=02&format=arrow", "/score")
READS = (
    "/samples",
    "/samples?format=arrow&thin=7",
    "/summary?format=csv",
    "/plots/element?name=x",
    "?include=samples",
    "/score",
)
SCORED = {"data": {"shop": ["00", "02"], "y": [None, None]}, "seed": 1}
BACKLOG = 20
"""Jobs that each of Alice's clients submits before it waits for any."""
SHARE_NAMED = SHARE_DELETED = SHARE_DAMAGED = 0.1


def reads(kind):
    return BATCH_READS if "by" in KINDS[kind] else READS


class Trial:
    """One run's shared state. Each kind of job first runs in peace, which gives the right answer to every read."""

    def __init__(self, service, receiver, seed):
        self.service, self.receiver, self.seed = service, receiver, seed
        self.finished, self.done = [], threading.Event()
        self.storage_is_up = threading.Lock()
        self.seen, self.faults, self._counting = Counter(), Counter(), threading.Lock()
        self.kept = {}
        """The owner and kind of each job that should exist at the end."""
        self.batches, self.expected = set(), []
        for kind in range(len(KINDS)):
            job_id = service.finish(_submit(self, "alice", kind - len(KINDS)))["id"]
            self.kept[job_id] = "alice", kind
            self.expected.append(
                {route: _numbers(self.read("alice", job_id, route).raise_for_status()) for route in reads(kind)}
            )

    def call(self, owner, method, path, headers=None, **options):
        return self.service.client.request(method, path, headers=bearer(KEYS[owner]) | (headers or {}), **options)

    def read(self, owner, job_id, route):
        if route == "/score":
            return self.call(
                owner, "POST", f"/v1/jobs/{job_id}/score", json=SCORED if job_id in self.batches else {"seed": 1}
            )
        return self.call(owner, "GET", f"/v1/jobs/{job_id}{route}")

    def judge(self, response, kind, route, allowed=()):
        """Count a wrong number, or an error other than the allowed ones."""
        if response.is_success and _numbers(response) != self.expected[kind][route]:
            self.fault("wrong numbers", response)
        elif not response.is_success and response.status_code not in allowed:
            self.fault("wrong statuses", response)

    def note(self, event):
        with self._counting:
            self.seen[event] += 1

    def fault(self, name, response):
        with self._counting:
            self.faults[name] += 1
            print(f"{name}: {response.request.url} gave {response.status_code} {response.content[:300]}", flush=True)


def _numbers(response):
    """A job's document also has its id and its times."""
    return hash(response.content.partition(b'"samples":')[2] if "include" in response.url.params else response.content)


def insist(call):
    """What a careful client does: try again until the service answers."""

    def answer():
        with suppress(httpx.TransportError):
            if (response := call()).status_code != 503:
                return response
        time.sleep(0.2)
        return None

    return eventually(answer, 600)


def flood(trial, owner, numbers):
    for batch in itertools.batched(numbers, BACKLOG, strict=False):
        for number, job_id in [(number, _submit(trial, owner, number)) for number in batch]:
            _collect(trial, owner, number, job_id)


def trickle(trial, owner, numbers):
    for number in numbers:
        _collect(trial, owner, number, _submit(trial, owner, number))


def _submit(trial, owner, number):
    job, key = KINDS[number % len(KINDS)], {"Idempotency-Key": str(number)}
    job = job | {"callback_url": trial.receiver.url}

    def post(path, headers, **body):
        return insist(lambda: trial.call(owner, "POST", path, key | headers, **body)).raise_for_status().json()["id"]

    if "table" not in job["target"]:
        return post("/v1/jobs", {}, json=job)
    table_id = post("/v1/tables", {"Content-Type": "text/csv"}, content=job["target"]["table"])
    job_id = post("/v1/jobs", {}, json=job | {"target": job["target"] | {"table": table_id}})
    insist(lambda: trial.call(owner, "DELETE", f"/v1/tables/{table_id}"))  # Most often while the job is still queued.
    if "by" in job:
        trial.batches.add(job_id)
    return job_id


def _collect(trial, owner, number, job_id):
    kind, rng = number % len(KINDS), random.Random(f"{trial.seed} {number}")
    eventually(lambda: insist(lambda: trial.read(owner, job_id, "?wait=5")).json()["finished_at"], 600)
    trial.finished.append(job_id)
    trial.kept[job_id] = owner, kind
    trial.judge(insist(lambda: trial.read(owner, job_id, reads(kind)[0])), kind, reads(kind)[0])
    if rng.random() < SHARE_NAMED:
        _score_by_name(trial, owner, job_id, kind)
    fate = rng.random()
    if fate < SHARE_DELETED:
        _delete_while_reading(trial, owner, job_id, kind, rng)
    elif fate < SHARE_DELETED + SHARE_DAMAGED:
        _damage_and_restore(trial, owner, job_id, kind, rng)


def _score_by_name(trial, owner, job_id, kind):
    """Each client keeps repointing a name of its own."""
    name = f"{'batch' if job_id in trial.batches else 'fit'}-{threading.get_ident()}"
    insist(lambda: trial.call(owner, "PUT", f"/v1/names/{name}", json={"job": job_id})).raise_for_status()
    if job_id in trial.batches:
        trial.batches.add(f"@{name}")
    trial.judge(insist(lambda: trial.read(owner, f"@{name}", "/score")), kind, "/score")


def _delete_while_reading(trial, owner, job_id, kind, rng):
    (stranger,) = KEYS.keys() - {owner}
    if (response := insist(lambda: trial.call(stranger, "DELETE", f"/v1/jobs/{job_id}"))).status_code != 404:
        trial.fault("wrong statuses", response)

    def read(route):
        response = insist(lambda: trial.read(owner, job_id, route))
        trial.judge(response, kind, route, allowed=[404])
        trial.note(f"racing read {response.status_code}")

    with ThreadPoolExecutor(len(READS)) as threads:
        racing = threads.map(read, reads(kind))
        time.sleep(rng.uniform(0, 0.05))
        insist(lambda: trial.call(owner, "DELETE", f"/v1/jobs/{job_id}"))
        del trial.kept[job_id]
        list(racing)


def _damage_and_restore(trial, owner, job_id, kind, rng):
    def damaged(content):
        at = rng.randrange(len(content))
        flipped = content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :]
        return rng.choice([flipped, content[:at], content[:at] + bytes(4096) + content[at + 4096 :]])

    with trial.storage_is_up:
        if len(trial.service.files(job_id)) > 1:  # An earlier attempt's file awaits housekeeping.
            return
        whole = trial.service.damage(job_id, damaged)
    for route in reads(kind):
        response = insist(lambda route=route: trial.read(owner, job_id, route))
        trial.judge(response, kind, route, allowed=[410])
        trial.note(f"damaged read {response.status_code}")
    with trial.storage_is_up:
        trial.service.damage(job_id, lambda _: whole)
