"""Data folders that earlier formats wrote. Each must open in every later release."""

import json
import shutil
from pathlib import Path

import pytest

from schemas.jobs import JobState

FOLDERS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.usefixtures("embedded_only")
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_finished_jobs_are_intact_and_unfinished_ones_run(new_service, folder):
    expected, service = json.loads((folder / "expected.json").read_text()), new_service()
    shutil.copytree(folder / "data", service.api.data_dir)
    job = service.start().get(expected["finished"]["id"], include="samples")
    assert job.items() >= expected["finished"].items()
    JobState.model_validate(job)  # So a field that is added to the result needs a default.
    assert service.finish(expected["unfinished"])["status"] == "succeeded"
