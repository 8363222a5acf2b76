"""The program of a worker slot: one attempt at a job, from its stored request to its stored draws."""

import errno
import logging
import time
from collections.abc import Callable
from functools import partial

import orjson

from drawbridge.app.errors import DamagedDraws, DamagedTable, DrawsMissing, StorageError
from drawbridge.app.jobs import predictions, summaries
from drawbridge.app.jobs.conversion import reading_tables
from drawbridge.app.jobs.draws_file import DrawsWriter
from drawbridge.app.jobs.messages import PHASES, Assignment, Failure, FitLocation, FitRequestNeeded, Success
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage, open_storage
from drawbridge.app.logs import describe_exception, log
from drawbridge.app.memory import MB
from drawbridge.app.processes import Panel
from drawbridge.app.settings import Settings
from drawbridge.samplers.errors import Cancelled, DrawbridgeError
from drawbridge.samplers.job import Job, parse_job
from drawbridge.samplers.limits import MAX_OUTPUT_BYTES
from drawbridge.samplers.monitor import Monitor, Phase
from drawbridge.samplers.prediction.request import PredictionRequest, parse_prediction
from drawbridge.samplers.prediction.run import run_prediction
from drawbridge.samplers.result import Result
from drawbridge.samplers.run import run_job
from drawbridge.samplers.warm import is_compiled, warm_up

Reply = Success | Failure | FitRequestNeeded

_OUTAGE_PAUSE_SECONDS = 0.5
_STOP_POLL_SECONDS = 0.05
_DRAWS_SHARE = 0.8
"""Chains are extended to at most this much of a storage budget, which must also hold the result and the data."""


class _OverBudget(DrawbridgeError):
    pass


class PanelMonitor(Monitor):
    def __init__(self, panel: Panel) -> None:
        self._panel = panel

    def report(self, phase: Phase, fraction: float) -> None:
        if self._panel.stop:
            raise Cancelled
        self._panel.phase, self._panel.fraction = PHASES.index(phase), fraction

    def cores(self) -> int:
        return int(self._panel.cores)


def prepare(settings: Settings, panel: Panel) -> Callable[[Assignment], Reply]:
    if is_compiled():
        warm_up()
    else:
        log("Compiling the sampler kernels. This happens once on each machine; jobs sent meanwhile will wait")
        started = time.monotonic()
        warm_up()
        log("Compiled the sampler kernels", seconds=round(time.monotonic() - started, 1))
    return partial(_answer, settings, open_storage(settings, partial(_wait_for_storage, panel)), PanelMonitor(panel))


def _wait_for_storage(panel: Panel) -> None:
    log("The storage for draws is out of reach; trying again", logging.WARNING)
    for _ in range(round(_OUTAGE_PAUSE_SECONDS / _STOP_POLL_SECONDS)):
        if panel.stop:
            raise Cancelled
        time.sleep(_STOP_POLL_SECONDS)


def _answer(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment) -> Reply:
    try:
        if assignment.fit:
            return _predict(settings, storage, monitor, assignment, assignment.fit)
        return _fit(settings, storage, monitor, assignment)
    except FitRequestNeeded:
        return FitRequestNeeded()
    except Exception as error:
        return _explain(settings, error)


def _fit(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment) -> Success:
    job = _as_assigned(parse_job(parse_body(assignment.body), is_served=True), assignment, settings)
    with reading_tables(job, storage.open_draws), storage.create(assignment.key) as file:
        writer = DrawsWriter(file)
        return _finish(
            settings, assignment, run_job(job, writer, monitor, _max_output_bytes(settings, assignment)), writer
        )


def _predict(
    settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment, fit: FitLocation
) -> Success:
    request = _as_assigned(parse_prediction(parse_body(assignment.body)), assignment, settings)
    with reading_tables(request, storage.open_draws), storage.create(assignment.key) as file:
        writer = DrawsWriter(file)
        result = run_prediction(predictions.plan(storage, request, fit), writer, monitor)
        return _finish(settings, assignment, result, writer)


def _as_assigned[Request: (Job, PredictionRequest)](
    request: Request, assignment: Assignment, settings: Settings
) -> Request:
    request.seed = assignment.seed
    request.timeout = min(request.timeout or settings.max_run_seconds, settings.max_run_seconds)
    return request


def _max_output_bytes(settings: Settings, assignment: Assignment) -> int:
    limit = int(settings.max_output_mb * MB) if settings.max_output_mb else MAX_OUTPUT_BYTES
    if not settings.max_job_mb:
        return limit
    room = int(_DRAWS_SHARE * (settings.max_job_mb * MB - sum(map(len, assignment.body))))
    return min(limit, max(room, assignment.output_bytes or 0))


def _finish(settings: Settings, assignment: Assignment, result: Result, writer: DrawsWriter) -> Success:
    content = orjson.dumps(summaries.shorten(result, writer), option=orjson.OPT_SERIALIZE_NUMPY)
    file_bytes = writer.finish()
    size = file_bytes + len(content) + sum(map(len, assignment.body))
    if (limit := settings.max_job_mb) and size > limit * MB:
        sizes = f"takes {size / MB:,.1f} MB, and this server keeps at most {limit:g} MB of your jobs"
        raise _OverBudget(f"With its data and summary the job {sizes}. Ask for fewer draws, or keep fewer variables.")
    return Success(content, bool(result.converged), file_bytes, result.loo)


def _explain(settings: Settings, error: Exception) -> Failure:
    match error:
        case _OverBudget():
            return Failure("over_budget", str(error))
        case DamagedTable():
            return Failure("draws_damaged", str(error), describe_exception(error))
        case DamagedDraws():
            return Failure("draws_damaged", f"The fit cannot be read. {error}", describe_exception(error))
        case DrawsMissing():
            return Failure("fit_deleted", "The fit's draws are no longer in the server's storage.")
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
