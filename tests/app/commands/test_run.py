import json
import os
import pty
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest

from drawbridge.app.exports import FORMATS
from tests.app.conftest import ALICE
from tests.app.harness import ENDLESS, NORMAL, PATIENCE_SECONDS, SMALL

pytestmark = pytest.mark.usefixtures("embedded_only")

STUCK = {"target": NORMAL, "sampler": {"method": "random_walk", "step_size": 0.001, "draws": 100}, "seed": 1}
IMPOSSIBLE = {"target": {"family": "custom", "model": "x ~ uniform(0, 1); y ~ uniform(0, x)", "data": {"y": 2}}}


@pytest.fixture(params=["here", "on a server"])
def where(request):
    return () if request.param == "here" else ("--url", request.getfixturevalue("service").url)


@pytest.fixture
def run(drawbridge):
    return lambda job, *options, **more: drawbridge("run", "-", *options, input=json.dumps(job), **more)


def test_the_summary_is_the_posterior(run, where):
    ended = run(SMALL, *where)
    heading, row, _, verdict = ended.stdout.splitlines()
    figures = dict(zip(heading.split(), map(float, row.split()[1:]), strict=True))
    assert (figures["mean"], figures["sd"]) == pytest.approx((2 / 7, (10 / 392) ** 0.5), abs=0.015)
    assert verdict.startswith("Converged. 4 chains of 500 draws")
    assert (ended.exit_code, ended.stderr) == (0, "")


def test_each_ending_has_its_own_exit_code(run, where):
    stuck, failed, invalid = (run(job, *where) for job in (STUCK, IMPOSSIBLE, SMALL | {"sampler": {"chians": 2}}))
    assert (stuck.exit_code, failed.exit_code, invalid.exit_code) == (3, 1, 2)
    assert "Warning (high_r_hat)" in stuck.stdout
    assert stuck.stdout.splitlines()[-1].startswith("Not converged")
    assert "y ~ uniform(0, x)" in failed.stderr
    assert "/sampler/chians: Unknown key 'chians'. Did you mean 'chains'?" in invalid.stderr


def test_every_format_is_the_servers_download_byte_for_byte(run, service, where):
    job = {"target": {"family": "custom", "model": "m ~ normal(0, 1); y ~ normal(m, 1)", "data": {"y": [1, 2]}}}
    ended = run(job, "--json", *(f"--out=d{each.suffixes[0]}" for each in FORMATS.values()), *where)
    printed = json.loads(ended.stdout)
    served = service.run(job | {"seed": printed["seed"]})
    assert printed["result"]["summary"] == served["result"]["summary"]
    assert printed.keys() <= served.keys()
    for name, each in FORMATS.items():
        assert Path(f"d{each.suffixes[0]}").read_bytes() == service.download(served["id"], format=name).content
    assert len(os.listdir()) == len(FORMATS)


def test_a_file_named_arrow_is_in_arrows_file_format(run, where):
    run({"target": {"family": "dirichlet", "params": {"alpha": [1, 2]}}}, "--out=d.arrow", "--out=d.arrows", *where)
    table = pyarrow.ipc.open_file("d.arrow").read_all()
    assert table.num_rows == 4000
    assert table == pyarrow.ipc.open_stream("d.arrows").read_all()


def test_draws_on_standard_output_leave_the_report_to_standard_error(run):
    ended = run(SMALL, "--out", "-", "--format", "JSON")
    assert [len(chain) for chain in json.loads(ended.stdout)["x"]] == [500] * 4
    assert "Converged" in ended.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.json"], "Cannot read absent.json"),
        (["-"], "not valid JSON"),
        (["job.json", "-o", "d.xlsx"], "names no format"),
        (["job.json", "-o", "d", "--format", "xml"], "'xml' is not a format"),
        (["job.json", "--format", "csv"], "Add --out"),
        (["job.json", "-o", "absent/d.csv"], "there is no folder absent"),
        (["job.json", "-o", "./job.json"], "it is the job itself"),
        (["job.json", "-o", "-", "--json"], "both write to standard output"),
    ],
)
def test_bad_input_is_found_before_anything_runs(drawbridge, arguments, words):
    Path("job.json").write_text(json.dumps(ENDLESS))
    ended = drawbridge("run", *arguments, input="{")
    assert (ended.exit_code, ended.stdout, os.listdir()) == (2, "", ["job.json"])
    assert words in ended.stderr


def test_a_servers_key_comes_from_the_option_or_the_environment(run, strict):
    refused = run(SMALL, "--url", strict.url)
    assert (refused.exit_code, "--api-key" in refused.stderr) == (4, True)
    assert run(SMALL, "--url", strict.url, "--api-key", ALICE).exit_code == 0
    assert run(SMALL, env={"DRAWBRIDGE_URL": strict.url, "DRAWBRIDGE_API_KEY": ALICE}).stdout.count(", job ") == 1


def test_a_server_that_is_not_there_is_named_without_its_password(run):
    with socket.socket() as unopened:
        unopened.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unopened.getsockname()[1]}"
        ended = run(SMALL, "--url", f"http://me:secret@{address}")
    assert ended.exit_code == 4
    assert ended.stderr.startswith(f"Cannot reach http://{address}")


def test_users_text_is_neither_markup_nor_an_escape_sequence(run):
    labels = ["[red]a[/red]", "\x1b]0;title\x07", ":smile:", "\x9b2J\u202e"]
    target = {"family": "custom", "model": "a[g] ~ normal(0, 1)", "data": {"g": labels, "\x1b[2J[/b]": 1}}
    job = {"target": target, "label": "[/bold]\r\x1b[2J", "seed": 1}
    shown, as_json, refused = run(job).stdout, run(job, "--json").stdout, run(job | {"keep": ["\x1b[2J[/b]"]}).stderr
    for text in (shown, as_json, refused):
        assert text.replace("\n", "").isprintable()
    for text in ("a[[red]a[/red]]", r"a[\x1b]0;title\x07]", "a[:smile:]", r"[/bold]\r\x1b[2J"):
        assert text in shown
    assert json.loads(as_json)["result"]["summary"][-1]["name"] == f"a[{labels[-1]}]"


def test_a_name_that_the_locale_cannot_encode_is_escaped(run):
    ended = run({"target": {"family": "custom", "model": "μ ~ normal(0, 1)"}, "seed": 1}, charset="ascii")
    assert (ended.exit_code, ended.stdout.splitlines()[1].split()[0]) == (0, r"\u03bc")


def test_a_terminal_shows_progress_and_ctrl_c_cancels(where, tmp_path, service):
    (tmp_path / "job.json").write_text(json.dumps(ENDLESS | {"label": "interrupted"}))
    command = [sys.executable, "-m", "drawbridge", "run", "job.json", "--out", "draws.csv", *where]
    screen, terminal = pty.openpty()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Tests run in the background would pass on "ignore".
    process = subprocess.Popen(command, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    try:
        shown = b""
        while b"sampling" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
    finally:
        process.kill()
        os.close(screen)
    assert os.listdir(tmp_path) == ["job.json"]
    if where:
        latest = service.client.get("/v1/jobs").json()["jobs"][0]
        assert (latest["label"], latest["status"]) == ("interrupted", "cancelled")


def test_the_command_loads_no_numpy_before_it_can_limit_blas_threads():
    subprocess.run(
        [sys.executable, "-c", "import sys, drawbridge.app.commands; sys.exit('numpy' in sys.modules)"], check=True
    )
