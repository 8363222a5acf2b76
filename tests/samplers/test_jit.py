from pathlib import Path

from drawbridge.samplers import jit

ENGINE = Path(jit.__file__).parent


def folder_after_editing(monkeypatch, edited):
    read = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path == ENGINE / edited))
    return jit.cache_folder.__wrapped__(ENGINE / "compiler/routines")


def test_the_cache_follows_a_constant_from_another_package_and_no_other_edit(monkeypatch):
    unedited = jit.cache_folder(ENGINE / "compiler/routines")
    assert folder_after_editing(monkeypatch, "compiler/totals.py") == unedited
    assert folder_after_editing(monkeypatch, "compiler/linear_algebra.py") != unedited
