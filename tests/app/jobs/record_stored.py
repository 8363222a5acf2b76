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
    "label": "finished",
    "seed": 1,
}


def record(destination):
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder), drain_seconds=0) as service:
        job = service.start().run(FINISHED, include="samples")
        unfinished = service.submit(BRIEF)
        assert service.api.terminate() == 0
        shutil.copytree(service.api.data_dir, destination / "data", ignore=shutil.ignore_patterns("lock"))
    expected = {"finished": job, "unfinished": unfinished}
    (destination / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    record(Path(__file__).parent / "stored" / sys.argv[1])
