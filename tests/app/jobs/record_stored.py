"""Adds a data folder in today's formats to `stored`: python -m tests.app.jobs.record_stored NAME"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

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


def record(destination):
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder), drain_seconds=0) as service:
        fit = service.start().run(FINISHED, include="samples")
        rival = service.run(FINISHED | {"seed": 2})
        prediction = service.predict(fit["id"], PREDICTION, KEY, wait=60, include="samples").raise_for_status().json()
        comparison = service.client.get("/v1/compare", params={"jobs": [fit["id"], rival["id"]]}).raise_for_status()
        unfinished = service.submit(BRIEF)
        assert service.api.terminate() == 0
        shutil.copytree(service.api.data_dir, destination / "data", ignore=shutil.ignore_patterns("lock", "reserve"))
    expected = {"fit": fit, "prediction": prediction, "ranking": comparison.json()["fits"], "unfinished": unfinished}
    (destination / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    record(Path(__file__).parent / "stored" / sys.argv[1])
