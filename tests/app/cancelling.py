"""Measures how soon a cancelled job stops, in each phase of its run."""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.app.harness import ENDLESS, NORMAL, Service, eventually

MAX_SECONDS = 0.5


def custom(*statements, **job):
    return {"target": {"family": "custom", "model": statements}, "seed": 1} | job


COSTLY = "x[200] ~ normal(0, 1)", "target += -sum(log1p(exp(x[:, None] * (arange(20000) / 20000 - 0.5) - 3)))"
JOBS = {
    "compiling": custom(*(f"x{n}[{n + 2}] ~ gamma(2, {f'1 + sum(x{n - 1})' if n else 1})" for n in range(200))),
    "starting": custom(*COSTLY),
    "warmup": custom(*COSTLY, sampler={"init": "random", "warmup": 100_000}),
    "sampling": ENDLESS,
    "diagnostics": {"target": NORMAL | {"size": 8}, "sampler": {"method": "random_walk", "draws": 1_000_000}},
}


def seconds_to_stop(service, phase):
    job_id = service.submit(JOBS[phase])
    service.slot_of(job_id)
    eventually(lambda: service.get(job_id)["progress"]["phase"] in (phase, "done"))
    started = time.monotonic()
    assert service.cancel(job_id)["progress"]["phase"] == phase, "the job outran its cancellation"
    assert service.outcome_of(job_id) == "withdrawn"
    return time.monotonic() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as running:
        running.start()
        seconds = {phase: round(seconds_to_stop(running, phase), 2) for phase in JOBS}
        kills = len(running.records("A child process ended"))
    print(f"seconds from cancel to stop: {seconds}; {kills} slots had to be killed; load {os.getloadavg()[0]:.1f}")
    sys.exit(max(seconds.values()) > MAX_SECONDS)
