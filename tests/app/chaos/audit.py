"""The checks at the end of a run. Each gives a count of faults."""

from bisect import bisect
from contextlib import suppress
from functools import partial

import psutil

from drawbridge.app.jobs.table import now
from tests.app.chaos.clients import KEYS, insist, reads
from tests.app.harness import eventually, is_gone

MOST_OVERTAKEN = 4
"""Bob has one job at a time, so only claims that were under way as it arrived, one for each slot, may go first."""


def audit(trial):
    service = trial.service
    listed = {job["id"]: (owner, job["status"]) for owner in KEYS for job in _jobs(trial, owner)}
    for job_id, (owner, kind) in trial.kept.items():
        route = reads(kind)[0]
        trial.judge(insist(partial(trial.read, owner, job_id, route)), kind, route)
    with suppress(AssertionError):
        eventually(lambda: not _stray_files(service, listed), 70)  # Two rounds of housekeeping.
    with suppress(AssertionError):
        eventually(lambda: not service.query("SELECT job_id FROM callbacks"), 70)
    told = {call["job"]["id"] for call in trial.receiver.calls if call["status"] == 204}
    overtaken = _overtaken(trial, listed)
    trial.seen["most that overtook one of Bob's"] = max(overtaken)
    faults = {
        "lost": sum(listed.get(job_id) != (owner, "succeeded") for job_id, (owner, _) in trial.kept.items()),
        "duplicated or undeleted": len(listed.keys() - trial.kept.keys()),
        "not called back": len(trial.kept.keys() - told),
        "wrong numbers": 0,
        "wrong statuses": 0,
        **trial.faults,
        "server errors": len(service.records("Request", status=500)),
        "starved": sum(count > MOST_OVERTAKEN for count in overtaken),
        "stray files": len(_stray_files(service, listed)),
        "undeleted tables": sum(len(trial.call(owner, "GET", "/v1/tables").json()["tables"]) for owner in KEYS),
    }
    children = {record["pid"] for record in service.records("A child process is warm")}
    for daemon in service.daemons:
        daemon.kill()
    return faults | {"orphans": sum(psutil.pid_exists(pid) and not is_gone(psutil.Process(pid)) for pid in children)}


def _stray_files(service, listed):
    """An upload that was killed leaves a file that is noted for deletion the next day."""
    attempts = service.query("SELECT id, attempt FROM jobs")
    wanted = {f"{job_id}.{attempt}.draws" for job_id, attempt in attempts if job_id in listed}
    wanted |= {file for (file,) in service.query("SELECT file FROM batch_groups")}
    noted = {key for (key,) in service.query(f"SELECT key FROM discarded_files WHERE discarded_at > {now()}")}
    return set(service.files()) - wanted - noted


def _jobs(trial, owner):
    params = {}
    while params.get("cursor", "first"):
        page = insist(lambda params=params: trial.call(owner, "GET", "/v1/jobs", params=params)).json()
        yield from page["jobs"]
        params = {"cursor": page["next_cursor"]}


def _overtaken(trial, listed):
    """For each of Bob's jobs, the attempts that began between its acceptance and its own first."""
    starts = trial.service.records("Attempt started")
    times = sorted(record["time"] for record in starts)
    accepted = {record["job_id"]: record["time"] for record in trial.service.records("Job accepted")}
    return [
        max(0, bisect(times, start["time"]) - bisect(times, accepted[start["job_id"]]) - 1)
        for start in starts
        if start["attempt"] == 1 and start["job_id"] in accepted and listed.get(start["job_id"], [""])[0] == "bob"
    ]
