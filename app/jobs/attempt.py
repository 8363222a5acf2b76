"""The program of a worker slot: one attempt at a job, from its stored request to its stored draws."""

import errno
import time
from collections.abc import Callable
from functools import partial

import orjson

from app.jobs.draws_file import DrawsWriter
from app.jobs.messages import PHASES, Assignment, Failure, Success
from app.jobs.parsing import parse_body
from app.jobs.storage import Storage, StorageError, open_storage
from app.logs import describe_exception, log
from app.processes import Panel
from app.settings import Settings
from samplers.driver.run import run_plan
from samplers.driver.warm import is_compiled, warm_up
from samplers.errors import Cancelled, DrawbridgeError
from samplers.job import parse_job
from samplers.monitor import Monitor, Phase
from samplers.plan import check_job


class PanelMonitor(Monitor):
    def __init__(self, panel: Panel) -> None:
        self._panel = panel

    def report(self, phase: Phase, fraction: float) -> None:
        if self._panel.stop:
            raise Cancelled
        self._panel.phase, self._panel.fraction = PHASES.index(phase), fraction

    def cores(self) -> int:
        return int(self._panel.cores)


def prepare(settings: Settings, panel: Panel) -> Callable[[Assignment], Success | Failure]:
    if is_compiled():
        warm_up()
    else:
        log("Compiling the sampler kernels. This happens once on each machine; jobs sent meanwhile will wait")
        started = time.monotonic()
        warm_up()
        log("Compiled the sampler kernels", seconds=round(time.monotonic() - started, 1))
    return partial(_answer, settings, open_storage(settings), PanelMonitor(panel))


def _answer(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment) -> Success | Failure:
    try:
        return _run(settings, storage, monitor, assignment)
    except Exception as error:
        return _explain(settings, error)


def _run(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment) -> Success:
    job = parse_job(parse_body(assignment.body))
    job.seed = assignment.seed
    job.timeout = min(job.timeout or settings.max_run_seconds, settings.max_run_seconds)
    plan = check_job(job)
    with storage.create(assignment.key) as file:
        writer = DrawsWriter(file)
        result = run_plan(plan, writer, monitor)
        stored_bytes = writer.finish()
    return Success(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY), bool(result.converged), stored_bytes)


def _explain(settings: Settings, error: Exception) -> Failure:
    match error:
        case DrawbridgeError():
            return Failure("sampling_failed", str(error))
        case MemoryError():
            limit = f"{settings.max_memory_mb} MB, this server's limit for a worker"
            return Failure("out_of_memory", f"The job needs more memory than {limit}.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            advice = "Delete old jobs, or ask for fewer draws, and submit it again."
            return Failure("disk_full", f"The server's disk filled up while the draws were written. {advice}")
        case OSError() | StorageError():
            return Failure("storage_failed", "The server could not store the draws.", describe_exception(error))
        case _:
            return Failure.internal(error)
