"""The program of a worker slot: one attempt at a job, from its stored request to its stored draws."""

import logging
import time
from collections.abc import Callable
from functools import partial

import orjson

from drawbridge.app.jobs import predictions, summaries
from drawbridge.app.jobs.batches.running import PortionRun, split
from drawbridge.app.jobs.conversion import reading_tables
from drawbridge.app.jobs.draws_file import DrawsWriter
from drawbridge.app.jobs.failures import explain, over_budget
from drawbridge.app.jobs.messages import (
    PHASES,
    Assignment,
    Failure,
    FitRequestNeeded,
    Instalment,
    Portion,
    Split,
    Success,
)
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage, open_storage
from drawbridge.app.logs import log
from drawbridge.app.memory import MB
from drawbridge.app.processes import SharedControls
from drawbridge.app.settings import Settings
from drawbridge.samplers.errors import Cancelled
from drawbridge.samplers.job import Job, parse_job
from drawbridge.samplers.limits import MAX_OUTPUT_BYTES
from drawbridge.samplers.monitor import Monitor, Phase
from drawbridge.samplers.prediction.request import parse_prediction
from drawbridge.samplers.prediction.run import run_prediction
from drawbridge.samplers.run import run_job
from drawbridge.samplers.warm import is_compiled, warm_up

Reply = Success | Split | Instalment | Failure | FitRequestNeeded

_OUTAGE_PAUSE_SECONDS = 0.5
_STOP_POLL_SECONDS = 0.05
_DRAWS_SHARE = 0.8
"""Chains are extended to at most this much of a storage budget, which must also hold the result and the data."""


class PanelMonitor(Monitor):
    def __init__(self, panel: SharedControls) -> None:
        self._panel = panel

    def report(self, phase: Phase, fraction: float) -> None:
        if self._panel.stop:
            raise Cancelled
        self._panel.phase, self._panel.fraction = PHASES.index(phase), fraction

    def cores(self) -> int:
        return int(self._panel.cores)


def prepare(settings: Settings, panel: SharedControls) -> Callable[[Assignment | Portion], Reply]:
    if is_compiled():
        warm_up()
    else:
        log("Compiling the sampler kernels. This happens once on each machine; jobs sent meanwhile will wait")
        started = time.monotonic()
        warm_up()
        log("Compiled the sampler kernels", seconds=round(time.monotonic() - started, 1))
    return partial(_answer, settings, open_storage(settings, partial(_wait_for_storage, panel)), PanelMonitor(panel))


def _wait_for_storage(panel: SharedControls) -> None:
    log("The storage for draws is out of reach; trying again", logging.WARNING)
    for _ in range(round(_OUTAGE_PAUSE_SECONDS / _STOP_POLL_SECONDS)):
        if panel.stop:
            raise Cancelled
        time.sleep(_STOP_POLL_SECONDS)


def _answer(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment | Portion) -> Reply:
    try:
        if isinstance(assignment, Portion):
            return PortionRun(settings, storage, monitor, assignment, _max_output_bytes(settings)).run()
        return _run(settings, storage, monitor, assignment)
    except FitRequestNeeded:
        return FitRequestNeeded()
    except Exception as error:
        return explain(settings, error)


def _run(settings: Settings, storage: Storage, monitor: Monitor, assignment: Assignment) -> Success | Split | Failure:
    document, fit = parse_body(assignment.body), assignment.fit
    request = parse_prediction(document) if fit else parse_job(document, is_served=True)
    request.seed = assignment.seed
    request.timeout = min(request.timeout or settings.max_run_seconds, settings.max_run_seconds)
    with reading_tables(request, storage.open_draws, settings.data_dir) as columns:
        if fit.by if fit else isinstance(request, Job) and request.by:
            return split(storage, assignment, document, request, columns)
        with storage.create(assignment.key) as file:
            writer, request_bytes = DrawsWriter(file), sum(map(len, assignment.body))
            if isinstance(request, Job):
                room = _max_output_bytes(settings, request_bytes, assignment.output_bytes)
                result = run_job(request, writer, monitor, room)
            else:
                assert fit
                result = run_prediction(predictions.plan(storage, request, fit), writer, monitor)
            content = orjson.dumps(summaries.shorten(result, writer), option=orjson.OPT_SERIALIZE_NUMPY)
            success = Success(content, bool(result.converged), writer.finish(), result.loo, result.fits_data)
    return over_budget(settings, success.stored_bytes + len(content) + request_bytes) or success


def _max_output_bytes(settings: Settings, request_bytes: int = 0, foreseen: int | None = None) -> int:
    limit = int(settings.max_output_mb * MB) if settings.max_output_mb else MAX_OUTPUT_BYTES
    if not settings.max_job_mb:
        return limit
    room = int(_DRAWS_SHARE * (settings.max_job_mb * MB - request_bytes))
    return min(limit, max(room, foreseen or 0))
