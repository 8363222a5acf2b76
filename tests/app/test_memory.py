import pytest

from drawbridge.app.memory import default_limit_mb, workers_that_fit


@pytest.mark.parametrize(
    ("name", "text", "megabytes"),
    [
        ("memory.max", "max\n", 4000),
        ("memory.max", "2000000000\n", 1200),
        ("memory.max", "1000000000\n", 500),
        ("memory/memory.limit_in_bytes", "3000000000\n", 2200),
        ("memory/memory.limit_in_bytes", "9223372036854771712\n", 4000),
    ],
)
def test_the_default_limit_fits_in_the_container(tmp_path, name, text, megabytes):
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text(text)
    assert default_limit_mb(tmp_path) == megabytes


@pytest.mark.parametrize(("cap", "workers"), [("max", 32), ("64000000000", 32), ("4294967296", 5), ("1000000000", 1)])
def test_the_default_workers_fit_in_the_container(tmp_path, cap, workers):
    (tmp_path / "memory.max").write_text(cap)
    assert workers_that_fit(32, tmp_path) == workers
