"""What a slot does for a batch. Both of its files are draws files with no draws of their own, only parts.

The batch's file has `common`, the request without its rows, and `rows/N` for the group at each position. A portion's
file has the whole draws file of each group that it ran, named by the group's position.
"""

import json
import logging
import mmap
import tempfile
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, BinaryIO

from drawbridge.app.errors import DamagedDraws, DrawsMissing, StorageError
from drawbridge.app.jobs import predictions
from drawbridge.app.jobs.batches.grouping import Grouping, with_levels
from drawbridge.app.jobs.batches.outcomes import GroupOutcome, group_seed
from drawbridge.app.jobs.conversion import Request, data_of
from drawbridge.app.jobs.draws_file import DrawsWriter
from drawbridge.app.jobs.failures import explain
from drawbridge.app.jobs.messages import Assignment, Instalment, Portion, Split
from drawbridge.app.jobs.storage import Storage
from drawbridge.app.logs import log
from drawbridge.app.settings import Settings
from drawbridge.samplers.errors import Cancelled, DrawbridgeError
from drawbridge.samplers.job import Job, parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.prediction.request import parse_prediction
from drawbridge.samplers.prediction.run import run_prediction
from drawbridge.samplers.result import Result
from drawbridge.samplers.run import run_job


def split(
    storage: Storage, assignment: Assignment, document: Any, request: Request, columns: Collection[str] | None
) -> Split:
    """Store each group's rows apart, so that no portion need read the rest."""
    fit, common = assignment.fit, {"document": _without_rows(document)}
    by = fit.by if fit else request.by if isinstance(request, Job) else None
    assert by
    with storage.create(assignment.key) as file:
        writer = DrawsWriter(file)
        writer.begin((), 1)
        if fit and data_of(request)[0].data is None:
            labels = list(fit.groups or ())
        else:
            grouping = Grouping(request, by, columns)
            labels, needed = list(grouping.rows), grouping.columns
            if grouping.is_lazy and isinstance(request, Job):
                _, needed = grouping.first_valid(labels, lambda _: check_job(request))
            elif grouping.is_lazy and fit and not isinstance(request, Job):
                _, needed = predictions.plan_largest_group(storage, request, fit, grouping)
            common |= {"shared": grouping.shared, "levels": grouping.levels([*needed, *grouping.shared])}
            for position, label in enumerate(labels):
                cells = {name: grouping.cells(name, label) for name in needed}
                writer.keep_part(f"rows/{position}", _as_json([cells, grouping.rows[label] if fit else []]))
        writer.keep_part("common", _as_json(common))
        return Split(by, labels, writer.finish())


def _without_rows(document: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in document.items() if key not in ("data", "table")}
    return kept | {"target": _without_rows(kept["target"])} if "target" in kept else kept


def _as_json(value: Any) -> bytes:
    """Unlike orjson, the standard library keeps infinities and integers of any size."""
    return json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist()).encode()


@dataclass
class PortionRun:
    """One attempt at a portion."""

    settings: Settings
    storage: Storage
    monitor: Monitor
    portion: Portion
    max_output_bytes: int

    def run(self) -> Instalment:
        self._started, self._batch = time.monotonic(), self.storage.open_draws(self.portion.batch_key)
        self._common = json.loads(self._batch.read_part("common") or b"")
        with self.storage.create(self.portion.key) as file, tempfile.TemporaryFile(dir=self.settings.data_dir) as own:
            writer, outcomes = DrawsWriter(file), []
            writer.begin((), 1)
            for position, label in self.portion.labels.items():
                outcomes.append(outcome := self._outcome(position, label, own))
                if not outcome.verdict.error:
                    with mmap.mmap(own.fileno(), 0, access=mmap.ACCESS_READ) as content:
                        writer.keep_part(str(position), content)
                if time.monotonic() - self._started > self.portion.seconds:
                    break
            return Instalment(outcomes, writer.finish())

    def _outcome(self, position: int, label: str, file: BinaryIO) -> GroupOutcome:
        """A fault of the server's storage is the whole batch's. Any other is this group's alone."""
        seed, writer = group_seed(self.portion.seed, label), DrawsWriter(file)
        try:
            result = self._run_group(position, label, seed, writer)
        except Cancelled, DamagedDraws, DrawsMissing, StorageError, OSError:
            raise
        except Exception as error:
            if (failure := explain(self.settings, error)).trace:
                log("A group failed", logging.ERROR, key=self.portion.key, exception=failure.trace)
            return GroupOutcome.failed(position, label, seed, failure.message)
        writer.finish()
        return GroupOutcome.of(position, label, result)

    def _run_group(self, position: int, label: str, seed: int, writer: DrawsWriter) -> Result:
        if not label:
            raise DrawbridgeError("These rows have no label, and so belong to no group.")
        document, rows = self._common["document"], []
        request = parse_job(document, is_served=True) if "target" in document else parse_prediction(document)
        if content := self._batch.read_part(f"rows/{position}"):
            cells, rows = json.loads(content)
            data_of(request)[0].data = with_levels(cells | self._common["shared"], self._common["levels"])
        request.seed, request.timeout = seed, self._seconds_left(request.timeout)
        if isinstance(request, Job):
            return run_job(request, writer, self.monitor, self.max_output_bytes)
        fit = predictions.open_group(self.storage, self.portion.fits, label)
        return run_prediction(predictions.plan_group(fit, request, rows), writer, self.monitor)

    def _seconds_left(self, timeout: float | None) -> float:
        """A job's own timeout is for the whole batch, and the server's for each group."""
        if timeout is None:
            return self.settings.max_run_seconds
        if (left := timeout - self.portion.batch_seconds - (time.monotonic() - self._started)) <= 0:
            raise DrawbridgeError("The batch's timeout passed before this group began.")
        return min(left, self.settings.max_run_seconds)
