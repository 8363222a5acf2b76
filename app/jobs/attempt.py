"""The program of a worker slot: one attempt at a job, from its stored request to its stored draws."""

import errno
import time
from collections.abc import Callable
from functools import partial

import orjson

from drawbridge.app.jobs import predictions
from drawbridge.app.jobs.draws_file import DrawsWriter
from drawbridge.app.jobs.messages import PHASES, Assignment, Failure, FitLocation, Success
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage, StorageError, open_storage
from drawbridge.app.logs import describe_exception, log
from drawbridge.app.memory import MB
from drawbridge.app.processes import Panel
from drawbridge.app.settings import Settings
from drawbridge.samplers.errors import Cancelled, DrawbridgeError
from drawbridge.samplers.job import Job, parse_job
from drawbridge.samplers.limits import MAX_OUTPUT_BYTES
from drawbridge.samplers.monitor import Monitor, Phase
from drawbridge.samplers.prediction.request import PredictionRequest, parse_prediction
from drawbridge.samplers.result import Result
from drawbridge.samplers.run import run_job
from drawbridge.samplers.warm import is_compiled, warm_up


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
        if assignment.fit:
            return _predict(settings, storage, monitor, assignment, assignment.fit)
        return _fit(settings, storage, monitor, assignment)
    except Exception as error:
        return _explain(settings, error)


def _fit(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment) -> Success:
    job = _as_assigned(parse_job(parse_body(assignment.body)), assignment, settings)
    max_output_bytes = int(settings.max_output_mb * MB) if settings.max_output_mb else MAX_OUTPUT_BYTES
    with storage.create(assignment.key) as file:
        writer = DrawsWriter(file)
        return _success(run_job(job, writer, monitor, max_output_bytes), writer.finish())


def _predict(
    settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment, fit: FitLocation
) -> Success:
    request = _as_assigned(parse_prediction(parse_body(assignment.body)), assignment, settings)
    with storage.create(assignment.key) as file:
        writer = DrawsWriter(file)
        result = predictions.run(storage, request, fit, writer, monitor)
        return _success(result, writer.finish())


def _as_assigned[Request: (Job, PredictionRequest)](
    request: Request, assignment: Assignment, settings: Settings
) -> Request:
    request.seed = assignment.seed
    request.timeout = min(request.timeout or settings.max_run_seconds, settings.max_run_seconds)
    return request


def _success(result: Result, stored_bytes: int) -> Success:
    content = orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY)
    return Success(content, bool(result.converged), stored_bytes, result.loo)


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
            return Failure(
                "storage_failed", "The server could not reach its storage for draws.", describe_exception(error)
            )
        case _:
            return Failure.internal(error)
