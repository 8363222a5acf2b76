"""Runs the examples in the README and docs/ against a real server, which stands in for localhost:8000.

    ```json     with a "target" key: a job that must converge. Later blocks find the latest one as job.json.
    ```sh       that starts with curl, drawbridge run, drawbridge families or `cat >`: every command must succeed.
    ```python   must run.

A word after the language changes that: `refused` must get an error, `unconverged` must not converge, and `no-run` is
left out. A page's blocks run in order, in one folder that has examples/, and share their variables.
Commands that start a server or a container are not run, but the make targets and settings that they name must exist.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

from drawbridge.app.settings import Settings
from tests.app.harness import PATIENCE_SECONDS, problem
from tests.needs import lacking

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
CALL = r"(curl|drawbridge run|drawbridge families)\b"
SETTING = r"DRAWBRIDGE_([A-Z][A-Z_]*)"

pytestmark = pytest.mark.usefixtures("embedded_only")


class Block(NamedTuple):
    place: str
    language: str
    expected: str
    text: str

    @property
    def is_job(self):
        return self.language == "json" and re.search(r'"target"\s*:', self.text)

    @property
    def is_program(self):
        return self.language == "python" or (self.language == "sh" and re.search(rf"{CALL}|\Acat >", self.text))


def blocks(page):
    for token in MarkdownIt().parse(page.read_text()):
        language, _, expected = token.info.partition(" ")
        if token.type == "fence" and expected != "no-run":
            yield Block(f"{page.name}:{token.map[0] + 1}", language, expected, token.content)


@pytest.mark.parametrize("block", [b for page in PAGES for b in blocks(page) if b.is_job], ids=lambda b: b.place)
def test_a_job_ends_as_the_page_says(service, block):
    job = {"seed": 1} | json.loads(block.text)
    if block.expected == "refused":
        problem(service.post(job), 422)
    else:
        result = service.run(job)["result"]
        assert result["converged"] == (block.expected != "unconverged"), result["warnings"]


@pytest.mark.parametrize("page", [p for p in PAGES if any(b.is_program for b in blocks(p))], ids=lambda p: p.name)
def test_a_pages_programs_run(service, page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".curlrc").write_text("silent\nshow-error\nfail-with-body\n")
    (tmp_path / ".variables").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CURL_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("DRAWBRIDGE_URL", raising=False)
    namespace = {}
    for block in blocks(page):
        if block.is_job:
            Path("job.json").write_text(block.text)
        elif block.is_program:
            assert set(re.findall(r"https?://([^/\s'\")]+)", block.text)) <= {"localhost:8000"}, block.place
            program = block.text.replace("localhost:8000", service.url.removeprefix("http://"))
            if block.language == "python":
                exec(compile(program, block.place, "exec"), namespace)  # noqa: S102
            else:
                run_shell(block, program)


def run_shell(block, program):
    starts_well = re.match(rf"(#.*\n)*((\w+=\$\()?{CALL}|cat >)", program)
    assert starts_well, f"{block.place} must start with the command that it shows, or be marked no-run"
    for name in ("bash", "curl", "jq"):
        if re.search(rf"\b{name}\b", f"bash {program}") and not shutil.which(name):
            lacking(name)
    script = f"source .variables; set -aeuo pipefail\n{program}\nexport -p > .variables"
    ended = subprocess.run(["bash", "-c", script], input="", capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    report = f"{block.place}\n{ended.stdout[:2000]}\n{ended.stderr[:2000]}"
    if block.expected == "refused":
        assert ended.returncode in (2, 22), report  # The exit codes of drawbridge and of curl.
        return
    unconverged = ended.returncode == 3 or re.search(r'"converged": ?false', ended.stdout)
    assert ended.returncode in (0, 3), report
    assert not re.search(r'\A\{"id":"\w+","status":"failed"', ended.stdout), report
    assert '{"jobs":' in ended.stdout or bool(unconverged) == (block.expected == "unconverged"), report


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_escapes_by_its_spelling(page):
    for block in blocks(page):
        assert block.language not in ("bash", "shell", "console", "py", "jsonc"), block.place
        assert block.expected in ("", "refused", "unconverged"), block.place
        assert block.is_job or block.is_program or '"target":' not in block.text, block.place


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_make_targets_and_settings_that_a_page_names_exist(page):
    commands = "\n".join(block.text for block in blocks(page) if block.language == "sh")
    named = re.findall(r"`make ([a-z-]+)", page.read_text()) + re.findall(
        r"\bmake ([a-z-]+)", re.sub("#.*", "", commands)
    )
    assert set(named) <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    elsewhere = {"URL", "API_KEY", "CACHE_DIR", *re.findall(SETTING, (ROOT / "docker-compose.yml").read_text())}
    named = {name.removesuffix("_FILE") for name in re.findall(SETTING, page.read_text())}
    assert named <= {*map(str.upper, Settings.model_fields), *elsewhere}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    inline = (child for token in MarkdownIt().enable("table").parse(page.read_text()) for child in token.children or ())
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
