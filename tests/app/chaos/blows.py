"""What is done to the service while its clients work."""

import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import psutil

from tests.app.harness import eventually


def kill_child(trial, rng):
    daemon = rng.choice(trial.service.daemons)
    warm = {record["pid"] for record in daemon.records("A child process is warm")}
    if children := [child for child in daemon.process.children() if child.pid in warm]:
        with suppress(psutil.NoSuchProcess):
            rng.choice(children).kill()


def kill_process(trial, rng):
    (daemon := rng.choice(trial.service.daemons)).kill()
    _restart(trial.service, daemon)


def kill_process_group(trial, rng):
    (daemon := rng.choice(trial.service.daemons)).close()
    _restart(trial.service, daemon)


def storage_outage(trial, rng):
    with trial.storage_is_up, trial.service.storage_outage():
        time.sleep(rng.uniform(0.1, 5))


def database_outage(trial, rng):
    service, seconds = trial.service, rng.uniform(0.1, 7)  # Past SQLite's patience and a worker's, at times.
    if not service.cluster:
        with closing(sqlite3.connect(service.api.data_dir / "jobs.sqlite3", timeout=60)) as database:
            database.execute("BEGIN EXCLUSIVE")
            time.sleep(seconds)
    elif rng.random() < 0.5:
        with service.cluster.postgres.read_only():
            time.sleep(seconds)
    else:
        service.cluster.postgres.crash()
        time.sleep(seconds)
        service.cluster.postgres.start()


BLOWS = [kill_child] * 3 + [kill_process, kill_process_group] + [storage_outage, database_outage] * 2


def wreak(trial, rng):
    """Strike until the clients are done, and return the count of each kind of blow."""
    struck = Counter()
    while True:
        for blow in rng.sample(BLOWS, len(BLOWS)):
            if not _lull(trial, rng):
                return struck
            blow(trial, rng)
            struck[blow.__name__] += 1


def _lull(trial, rng):
    """Let some jobs through, so that a slow machine is struck as often as a fast one. Says whether any are left."""
    goal = len(trial.finished) + max(0, rng.randint(-10, 50))  # With none, the next blow falls during the recovery.
    eventually(lambda: len(trial.finished) >= goal or trial.done.is_set(), 600)
    return not trial.done.wait(rng.uniform(0, 0.3))


def _restart(service, daemon):
    """A process exits if it starts during an outage, so the next blow waits until it is up."""
    if daemon is service.api:
        service.start()
    else:
        starts = len(daemon.records("Working"))
        daemon.start()
        eventually(lambda: daemon.records("Working")[starts:])
