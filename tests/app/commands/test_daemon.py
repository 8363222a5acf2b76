import pytest

from tests.app.harness import refused_start

pytestmark = pytest.mark.usefixtures("embedded_only")


@pytest.mark.parametrize(
    ("command", "environment", "words"),
    [
        ("serve", {"DRAWBRIDGE_MAX_QUEUED": "many"}, "DRAWBRIDGE_MAX_QUEUED: Input should be a valid integer"),
        ("serve", {"DRAWBRIDGE_DATABASE_URL": "postgresql://me:secret@127.0.0.1/db"}, "needs DRAWBRIDGE_STORAGE_URL"),
        ("serve", {"DRAWBRIDGE_DATABASE_URL": "mysql://me:secret@127.0.0.1/db"}, "must begin with postgresql://"),
        (
            "worker",
            {"DRAWBRIDGE_DATABASE_URL": "postgresql://me:secret%zz@127.0.0.1/db", "DRAWBRIDGE_STORAGE_URL": "draws"},
            "Percent-encode",
        ),
        ("serve", {"DRAWBRIDGE_CACHE_DIR": "/dev/null/cache"}, "Set DRAWBRIDGE_CACHE_DIR to a writable folder"),
        ("worker", {}, "joins a cluster through DRAWBRIDGE_DATABASE_URL"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, command, environment, words):
    message = refused_start(tmp_path, command, **environment)
    assert words in message
    assert "secret" not in message


def test_a_port_in_use_is_named(service, tmp_path):
    assert "already in use" in refused_start(tmp_path, DRAWBRIDGE_PORT=service.url.rpartition(":")[2])
