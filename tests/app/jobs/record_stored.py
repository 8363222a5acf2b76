"""Adds a data folder and a cluster's database, in today's formats, to `stored`.

python -m tests.app.jobs.record_stored NAME
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.app.cluster import Cluster
from tests.app.harness import BRIEF, Service

FINISHED = {
    "target": {
        "family": "custom",
        "model": ["a[site] ~ normal(0, 1)", "s ~ half_normal(1)", "y ~ normal(a[site], s)", "gap = a['β'] - a['α']"],
        "data": {"site": ["α", "β", "β"], "y": [0.1, 0.5, 0.9]},
    },
    "sampler": {"chains": 2, "draws": 10},
    "loo": True,
    "label": "finished",
    "seed": 1,
}
PREDICTION = {"data": {"site": ["β"]}, "derive": "twice = 2 * gap", "seed": 2}
KEY = {"Idempotency-Key": "stored"}


def record(destination, cluster=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        storage = {"storage_url": folder / "draws"} if cluster else {}
        with Service(folder, cluster, drain_seconds=0, **storage) as service:
            expected = _run_jobs(service.start())
            assert not any(daemon.terminate() for daemon in service.daemons)
        if cluster:
            shutil.copytree(folder / "draws", destination / "draws")
            dump = cluster.postgres.dump(service.environment["DRAWBRIDGE_DATABASE_URL"])
            (destination / "database.sql").write_text(dump)
        else:
            ignored = shutil.ignore_patterns("lock", "reserve")
            shutil.copytree(service.api.data_dir, destination / "data", ignore=ignored)
    (destination / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


def _run_jobs(service):
    fit = service.run(FINISHED, include="samples")
    rival = service.run(FINISHED | {"seed": 2})
    prediction = service.predict(fit["id"], PREDICTION, KEY, wait=60, include="samples").raise_for_status().json()
    comparison = service.client.get("/v1/compare", params={"jobs": [fit["id"], rival["id"]]}).raise_for_status()
    unfinished = service.submit(BRIEF)
    return {"fit": fit, "prediction": prediction, "ranking": comparison.json()["fits"], "unfinished": unfinished}


if __name__ == "__main__":
    stored = Path(__file__).parent / "stored"
    record(stored / sys.argv[1])
    with Cluster() as running:
        record(stored / f"{sys.argv[1]}-cluster", running)
