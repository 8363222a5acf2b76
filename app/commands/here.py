"""Runs a job in this process, with its draws in a temporary file."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import orjson

from drawbridge.app.commands.outcome import OnProgress, Outcome
from drawbridge.app.commands.terminal import console
from drawbridge.app.cpus import available_cores
from drawbridge.app.exports.selection import Selection
from drawbridge.app.jobs.draws_file import DrawsReader, DrawsWriter
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.samplers.errors import Cancelled, SamplingFailed
from drawbridge.samplers.job import MAX_SEED, parse_job
from drawbridge.samplers.monitor import Monitor, Phase
from drawbridge.samplers.plan import Plan, check_job


class _Relay(Monitor):
    def __init__(self, on_progress: OnProgress) -> None:
        self._on_progress, self._cores = on_progress, available_cores()
        self._interrupted = False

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
def run_here(body: bytes, on_progress: OnProgress) -> Iterator[Outcome]:
    job = parse_job(parse_body([body]))
    if job.seed is None:
        job.seed = secrets.randbelow(MAX_SEED + 1)
    plan = check_job(job)
    state = {"status": None, "label": job.label, "seed": job.seed, "converged": None, "error": None, "result": None}
    with tempfile.TemporaryFile() as file:

        def selection() -> Selection:
            return Selection.of(DrawsReader.open(lambda offset, length: os.pread(file.fileno(), length, offset)))

        yield Outcome(state | _ending(plan, file, _Relay(on_progress)), lambda chosen: chosen.write(selection()))


def _ending(plan: Plan, file: BinaryIO, relay: _Relay) -> dict[str, Any]:
    usual = signal.signal(signal.SIGINT, relay.interrupt)
    try:
        result = _sample(plan, file, relay)
    except (Cancelled, KeyboardInterrupt):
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


def _sample(plan: Plan, file: BinaryIO, monitor: Monitor) -> Any:
    monitor.report("compiling", 0)
    from drawbridge.samplers.auto.run import (
        run_plan,  # Numba takes a second to load, which a job with faults is spared.
    )
    from drawbridge.samplers.warm import is_compiled

    if not is_compiled():
        console(stderr=True).print("Compiling the sampler kernels. This happens once on each machine.")
        _compile_kernels()
    writer = DrawsWriter(file)
    result = run_plan(plan, writer, monitor)
    writer.finish(plan.observed_data)
    return orjson.loads(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY))


def _compile_kernels() -> None:
    """In a child, which Ctrl-C can kill while LLVM is busy. Whatever it fails to cache is compiled on first use."""
    program = "from drawbridge.samplers.warm import warm_up; warm_up()"
    subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, check=False)
