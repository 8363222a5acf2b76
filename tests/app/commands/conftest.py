import gc

import pytest
from typer.testing import CliRunner

from drawbridge.app.commands import cli


@pytest.fixture
def drawbridge(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("DRAWBRIDGE_URL", "DRAWBRIDGE_API_KEY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def invoke(*arguments, charset="utf-8", **options):
        return CliRunner(charset).invoke(cli, arguments, catch_exceptions=False, **options)

    thresholds = gc.get_threshold()
    yield invoke
    gc.set_threshold(*thresholds)
