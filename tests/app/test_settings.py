from pathlib import Path

import pytest

from drawbridge.app.errors import CannotStart
from drawbridge.app.settings import load_settings, misspellings


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_usual_spellings_mean_the_same(monkeypatch, scheme):
    monkeypatch.setenv("DRAWBRIDGE_DATABASE_URL", f"{scheme}://me@127.0.0.1/db")
    monkeypatch.setenv("DRAWBRIDGE_LOG_LEVEL", "WARNING")
    monkeypatch.setenv("DRAWBRIDGE_DATA_DIR", "~/jobs")
    settings = load_settings(storage_url="draws")
    assert settings.database_url.get_secret_value() == "postgresql://me@127.0.0.1/db"
    assert (settings.log_level, settings.data_dir) == ("warning", Path.home() / "jobs")


def test_a_variable_that_is_no_setting_is_named_without_its_value(monkeypatch):
    for name in ("RETAIN_DAY", "API_KEY", "CACHE_DIR", "MAX_QUEUED"):
        monkeypatch.setenv(f"DRAWBRIDGE_{name}", "12345")
    assert list(misspellings(load_settings())) == [
        "DRAWBRIDGE_RETAIN_DAY is not a setting. Did you mean 'RETAIN_DAYS'?",
        "DRAWBRIDGE_API_KEY is the client's setting. The server takes its keys from DRAWBRIDGE_API_KEYS.",
    ]


def test_a_secret_is_read_from_its_file(monkeypatch, tmp_path):
    (tmp_path / "url").write_text("postgres://me:secret@127.0.0.1/db\r\n")
    monkeypatch.setenv("DRAWBRIDGE_DATABASE_URL_FILE", str(tmp_path / "url"))
    settings = load_settings(storage_url="draws")
    assert settings.database_url.get_secret_value() == "postgresql://me:secret@127.0.0.1/db"
    assert not list(misspellings(settings))


@pytest.mark.parametrize(
    ("name", "also", "words"), [("empty", "", "empty"), ("no", "", "No such"), ("empty", "k", "both")]
)
def test_a_doubtful_secret_stops_the_start(monkeypatch, tmp_path, name, also, words):
    (tmp_path / "empty").write_text("\n")
    monkeypatch.setenv("DRAWBRIDGE_API_KEYS_FILE", str(tmp_path / name))
    monkeypatch.setenv("DRAWBRIDGE_API_KEYS", also)
    with pytest.raises(CannotStart, match=words):
        load_settings()
