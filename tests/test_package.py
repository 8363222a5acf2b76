"""The one name that is installed, and its public surface."""

import subprocess
import sys

import pytest

import drawbridge


def test_the_public_names():
    errors = {"DrawbridgeError", "InvalidJob", "JobFailed", "SamplingFailed", "ServiceError"}
    assert set(drawbridge.__all__) == {"Client", "Fit", "sample", *errors}
    assert all(getattr(drawbridge, name).__name__ == name for name in drawbridge.__all__)
    assert all(issubclass(getattr(drawbridge, name), drawbridge.DrawbridgeError) for name in errors)


def test_a_bad_job_raises_the_public_exception():
    with pytest.raises(drawbridge.InvalidJob, match="nromal"):
        drawbridge.sample({"target": {"family": "nromal"}})


def test_a_project_keeps_its_own_app_and_schemas(tmp_path):
    for name in ("app", "schemas", "samplers"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'the project'")
    program = "from drawbridge import Client, sample; import app, schemas; print(app.OWNER, schemas.OWNER)"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed == "the project the project\n"
