"""Runs a job in this process, with its draws in a temporary file."""

import math
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

import orjson

from drawbridge.app.commands.data_files import DataFiles
from drawbridge.app.commands.outcome import FinishedJob, OnProgress
from drawbridge.app.commands.terminal import console
from drawbridge.app.cpus import available_cores
from drawbridge.app.exports.selection import Selection
from drawbridge.app.jobs.conversion import convert, reading_tables
from drawbridge.app.jobs.draws_file import DrawsReader, DrawsWriter
from drawbridge.app.jobs.messages import Upload, table_key
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.tables.formats import format_of_table
from drawbridge.samplers.errors import Cancelled, SamplingFailed
from drawbridge.samplers.job import Job, parse_job
from drawbridge.samplers.monitor import Monitor, Phase
from drawbridge.samplers.run import run_job
from drawbridge.schemas.tables import parse_upload_options


class _Relay(Monitor):
    def __init__(self, on_progress: OnProgress) -> None:
        self._on_progress, self._cores = on_progress, available_cores()
        self._interrupted = False

    def accepted(self) -> None:
        self.report("compiling", 0)
        from drawbridge.samplers.warm import is_compiled

        if not is_compiled():
            console(stderr=True).print("Compiling the sampler kernels. This happens once on each machine.")
            _compile_kernels()

    def report(self, phase: Phase, fraction: float) -> None:
        if self._interrupted:
            raise Cancelled
        self._on_progress(phase, fraction)

    def cores(self) -> int:
        return self._cores

    def interrupt(self, *_: object) -> None:
        """The flag stops the other threads, and this one too if the exception is lost in a callback from C."""
        self._interrupted = True
        raise KeyboardInterrupt


@contextmanager
def run_here(body: bytes, data: DataFiles, on_progress: OnProgress) -> Iterator[FinishedJob]:
    job = parse_job(parse_body([body]))
    with ExitStack() as stack:
        file, tables = stack.enter_context(tempfile.TemporaryFile()), {}
        for path in data.paths:
            tables[table_key(str(path))] = table = stack.enter_context(tempfile.TemporaryFile())
            convert(Upload(str(path), 0, format_of_table(path), parse_upload_options(data.options), math.inf), table)
        job.target.table = list(map(str, data.paths))
        stack.enter_context(reading_tables(job, lambda key: DrawsReader.of_file(tables[key])))
        ending = _ending(job, file, _Relay(on_progress))
        state = {"status": None, "label": job.label, "seed": job.seed, "converged": None, "error": None, "result": None}
        yield FinishedJob(state | ending, lambda chosen: chosen.write(Selection.of(DrawsReader.of_file(file))))


def _ending(job: Job, file: BinaryIO, relay: _Relay) -> dict[str, Any]:
    usual = signal.signal(signal.SIGINT, relay.interrupt)
    try:
        result = _sample(job, file, relay)
    except Cancelled, KeyboardInterrupt:
        return {"status": "cancelled"}
    except SamplingFailed as error:
        return _failure("sampling_failed", str(error))
    except MemoryError:
        return _failure("out_of_memory", "It needs more memory than this machine has.")
    except OSError as error:
        advice = f"TMPDIR names the folder for them, now {tempfile.gettempdir()}."
        return _failure("storage_failed", f"The draws could not be stored: {error.strerror}. {advice}")
    finally:
        signal.signal(signal.SIGINT, usual)
    return {"status": "succeeded", "converged": result["converged"], "result": result}


def _failure(code: str, message: str) -> dict[str, Any]:
    return {"status": "failed", "error": {"code": code, "message": message}}


def _sample(job: Job, file: BinaryIO, monitor: Monitor) -> Any:
    writer = DrawsWriter(file)
    result = run_job(job, writer, monitor)
    writer.finish()
    return orjson.loads(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY))


def _compile_kernels() -> None:
    """In a child, which Ctrl-C can kill while LLVM is busy. Whatever it fails to cache is compiled on first use."""
    program = "from drawbridge.samplers.warm import warm_up; warm_up()"
    subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, check=False)
