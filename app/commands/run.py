"""`drawbridge run`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from drawbridge.app.commands.data_files import DataFiles
from drawbridge.app.commands.options import ApiKey, Url
from drawbridge.app.commands.outcome import FinishedJob, OnProgress
from drawbridge.app.commands.report import print_report
from drawbridge.app.commands.terminal import (
    Exit,
    collect_garbage_rarely,
    console,
    explained_errors,
    plain,
    print_json,
    stop,
)
from drawbridge.app.cpus import use_one_blas_thread
from drawbridge.app.exports import FORMATS, Format, format_of
from drawbridge.app.files import write_whole

_STANDARD = Path("-")


def run(
    job: Annotated[Path, typer.Argument(metavar="JOB", help="A JSON file, or - for standard input.", readable=False)],
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A .csv, .tsv or .parquet file of rows. Repeat it to stack files.", readable=False
        ),
    ] = None,
    read: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For --data: decimal=comma, dates=dmy, charset=cp1252 or header=3."),
    ] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write the draws to a .csv, .json, .arrow or .nc file, or to - for standard output. May be repeated.",
            readable=False,
        ),
    ] = None,
    format_name: Annotated[
        str | None, typer.Option("--format", metavar="|".join(FORMATS), help="For --out, in place of its suffix.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the job and its result as JSON.")] = False,
    rows: Annotated[int, typer.Option(min=0, metavar="N", help="Summary rows to print. 0 prints all.")] = 60,
    url: Url = None,
    api_key: ApiKey = None,
) -> None:
    """Run a job and print its summary. Ctrl-C cancels it.

    Exit codes: 0 converged, 1 failed, 2 bad input, 3 not converged, 4 server out of reach or refusing, 130 cancelled.
    """
    collect_garbage_rarely()
    files = {
        path: _output_format(path, format_name, [job, *(data or ())])
        for path in sorted(out or (), key=_STANDARD.__eq__)
    }
    if format_name and not files:
        stop(Exit.BAD_INPUT, "--format is the format of the draws. Add --out FILE, or --out - for standard output.")
    if as_json and _STANDARD in files:
        stop(Exit.BAD_INPUT, "--json and --out - would both write to standard output.")
    runner = _runner(url, api_key)
    with explained_errors(), ExitStack() as stack:
        body, data_files = _read(job), DataFiles.of(data or [], read or [])
        with _progress_bar() as on_progress:
            outcome = stack.enter_context(runner(body, data_files, on_progress))
        ended = outcome.job
        if ended["status"] == "succeeded":
            # Files go first: they must not be lost to a reader, such as `head`, that closes the pipe.
            saved = [_save(path, chosen.saved_as(path.name, outcome.draws(chosen))) for path, chosen in files.items()]
        if as_json:
            print_json(ended)
        elif ended["result"]:
            print_report(console(stderr=_STANDARD in files), ended, rows)
    if ended["status"] == "cancelled":
        stop(Exit.CANCELLED, "The job was cancelled.")
    if ended["status"] == "failed":
        stop(Exit.FAILED, f"The job failed. {ended['error']['message']}")
    raise typer.Exit(Exit.FAILED if not all(saved) else Exit.CONVERGED if ended["converged"] else Exit.NOT_CONVERGED)


def _runner(
    url: str | None, api_key: str | None
) -> Callable[[bytes, DataFiles, OnProgress], AbstractContextManager[FinishedJob]]:
    if url:
        from drawbridge.app.commands.remote import run_remote

        return partial(run_remote, url, api_key)
    use_one_blas_thread()  # As in a server's workers, so that a seed gives the same draws. It must precede NumPy.
    from drawbridge.app.commands.here import run_here

    return run_here


def _read(job: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if job == _STANDARD else job.read_bytes()
    except OSError as error:
        stop(Exit.BAD_INPUT, f"Cannot read {job}: {error.strerror}.")


def _output_format(path: Path, name: str | None, inputs: list[Path]) -> Format:
    """Finds what is wrong with an output before the job runs, rather than after."""
    chosen = FORMATS.get(name.lower()) if name else FORMATS["csv"] if path == _STANDARD else format_of(path.name)
    if chosen is None:
        fault = f"'{name}' is not a format" if name else f"The suffix of {path} names no format"
        stop(Exit.BAD_INPUT, f"{fault}. --format takes {', '.join(FORMATS)}.")
    if path == _STANDARD:
        return chosen
    if os.path.isdir(path):
        stop(Exit.BAD_INPUT, f"Cannot write {path}: it is a folder.")
    if not os.path.isdir(path.parent):
        stop(Exit.BAD_INPUT, f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        stop(Exit.BAD_INPUT, f"Cannot write {path}: permission denied.")
    for position, given in enumerate(inputs):
        source = "/dev/stdin" if given == _STANDARD else given
        if os.path.isfile(path) and os.path.exists(source) and path.samefile(source):
            stop(Exit.BAD_INPUT, f"Cannot write {path}: it is the {'data' if position else 'job'} itself.")
    return chosen


def _save(path: Path, pieces: Iterator[bytes]) -> bool:
    if path == _STANDARD:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.flush()
        return True
    try:
        write_whole(path, pieces)
    except OSError as error:
        console(stderr=True).print(plain(f"Cannot write {path}: {error.strerror}.", "red"))
        return False
    return True


@contextmanager
def _progress_bar() -> Iterator[OnProgress]:
    """On standard error, if that is a terminal."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    errors = console(stderr=True)
    phase = TextColumn("{task.description:<12}", markup=False)
    columns = (SpinnerColumn(), phase, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("checking", total=1)
        # A task that reaches its total stops the clock, and another phase may follow.
        yield lambda name, fraction: bar.update(task, description=plain(name).plain, completed=min(fraction, 0.999))
