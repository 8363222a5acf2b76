"""The program of a scorer process, which predicts a few rows while its client waits, from fits held in memory."""

import secrets
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np
import orjson

from drawbridge.app.jobs import predictions
from drawbridge.app.jobs.batches.grouping import Grouping
from drawbridge.app.jobs.batches.outcomes import group_rows, group_seed
from drawbridge.app.jobs.checker import as_reply
from drawbridge.app.jobs.conversion import reading_tables, require_tables
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.app.jobs.messages import FitLocation, GroupsNeeded, Presentation, Score
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage, open_storage
from drawbridge.app.memory import MB
from drawbridge.app.pictures.choice import picture_of
from drawbridge.app.pictures.outline import outline_of
from drawbridge.app.processes import SharedControls
from drawbridge.app.settings import Settings
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.errors import InvalidJob, SamplingFailed
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.job import MAX_SEED
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.plan import PredictionPlan, check_prediction
from drawbridge.samplers.prediction.request import PredictionRequest, parse_prediction
from drawbridge.samplers.prediction.run import run_prediction
from drawbridge.samplers.result import Notice, Result
from drawbridge.samplers.warm import warm_up
from drawbridge.schemas.pictures import PictureOptions
from drawbridge.schemas.scores import TOO_LARGE_ADVICE

MAX_SUMMARY_ROWS = 1000
MAX_GROUPS = 100
MAX_WORK = 2 * 10**8
"""Draws times the largest array. At each of these limits a call takes about a second."""
_FIT_BYTES = 100_000
"""A fit's parsed statements, beside its numbers."""


class _HeldDraws:
    """`StoredDraws` in memory, if they fit. It keeps no file open, and counts the bytes that it has handed out."""

    def __init__(self, open_draws: Callable[[], DrawsReader], room: float) -> None:
        self._open, reader = open_draws, open_draws()
        self.variables, self.chains, self.draws = reader.variables, reader.chains, reader.draws
        self.size = _FIT_BYTES
        self._columns: Floats | None = None
        if (size := 8 * reader.columns * reader.chains * reader.draws) <= room:
            self._columns, self.size = reader.read_columns(0, reader.columns), self.size + size

    def read_columns(self, start: int, stop: int) -> Floats:
        return self._open().read_columns(start, stop) if self._columns is None else self._columns[start:stop]

    def read_blocks(self, chain: int) -> Iterator[Floats]:
        return self._open().read_blocks(chain) if self._columns is None else iter([self._columns[:, chain].T])

    def read_part(self, name: str, start: int = 0, stop: int | None = None) -> bytes | None:
        content = self._open().read_part(name, start, stop)
        self.size += 4 * len(content or b"")  # The fit keeps what it reads, as numbers and as cells.
        return content


class FitCache:
    """The fits that were used last. The server checks a job's owner and existence before every call, and a job's
    draws never change, so an entry can be useless but never wrong."""

    def __init__(self, storage: Storage, room: float) -> None:
        self._storage, self._room, self.size = storage, room, 0
        self._fits: OrderedDict[tuple[str, str | None], tuple[StoredFit, _HeldDraws, int]] = OrderedDict()

    def has(self, fit: FitLocation, label: str | None) -> bool:
        return (fit.id, label) in self._fits

    def get(self, fit: FitLocation, label: str | None = None) -> StoredFit:
        stored, draws, counted = self._fits.pop((fit.id, label)) if self.has(fit, label) else self._load(fit, label)
        self._fits[fit.id, label] = stored, draws, draws.size
        self.size += draws.size - counted
        while self.size > self._room and len(self._fits) > 1:
            self.size -= self._fits.popitem(last=False)[1][2]
        return stored

    def _load(self, fit: FitLocation, label: str | None) -> tuple[StoredFit, _HeldDraws, int]:
        if label is None:
            draws = _HeldDraws(partial(self._storage.open_draws, fit.key), self._room)
            stored = predictions.stored_fit(draws, fit)
        else:
            file = predictions.group_file(fit.groups or {}, label)
            stored = StoredFit(draws := _HeldDraws(partial(self._storage.open_group, file), self._room))
        if fit.source:  # A fit of the first release is rebuilt from its request.
            draws.size += 10 * sum(map(len, fit.source.body))
        return stored, draws, 0


def prepare(settings: Settings, _: SharedControls) -> Callable[[Score | Presentation], object]:
    warm_up()
    storage = open_storage(settings)
    return partial(as_reply, settings, partial(_answer, storage, FitCache(storage, settings.score_cache_mb * MB)))


def _answer(storage: Storage, cache: FitCache, request: Score | Presentation) -> bytes:
    return _present(cache, request) if isinstance(request, Presentation) else _score(storage, cache, request)


def _present(cache: FitCache, request: Presentation) -> bytes:
    fit, options = request.fit, request.options
    assert fit
    if (options.group is None) == bool(fit.by):
        refuse("/query/group", "A batch has a fit for each group. Name one." if fit.by else "The job is not a batch.")
    if options.group is not None and fit.groups is None and not cache.has(fit, options.group):
        raise GroupsNeeded(options.group)
    stored = cache.get(fit, options.group)
    found = picture_of(stored, options.view) if isinstance(options, PictureOptions) else outline_of(stored)
    return found.model_dump_json().encode()


def _score(storage: Storage, cache: FitCache, score: Score) -> bytes:
    request, fit = parse_prediction(parse_body(score.body)), score.fit
    assert fit
    if request.callback_url:
        refuse("/callback_url", "A score is answered within its call, and makes no job to call back about.")
    require_tables(request, score.tables)
    if sum((score.tables or {}).values()) > MAX_WORK // 4000:  # The usual count of draws.
        refuse("/table", f"The table is too long to score. {TOO_LARGE_ADVICE}")
    if request.seed is None:
        request.seed = secrets.randbelow(MAX_SEED + 1)
    with reading_tables(request, storage.open_draws) as columns:
        if fit.by:
            answer = _score_groups(cache, fit, request, columns)
        else:
            _require_small(plans := [check_prediction(cache.get(fit), request)])
            result = _run(plans[0])
            answer = {"converged": result.converged, "warnings": result.warnings, "summary": result.summary}
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)


def _score_groups(
    cache: FitCache, fit: FitLocation, request: PredictionRequest, columns: Collection[str] | None
) -> dict[str, object]:
    assert fit.by
    assert request.seed is not None
    if request.data is None:
        refuse("/data", f"Send rows, each with its '{excerpt(fit.by)}'. To predict every group's own, use /predict.")
    grouping, plans = Grouping(request, fit.by, columns), dict[str, PredictionPlan]()
    if len(grouping.rows) > MAX_GROUPS:
        refuse("/data", f"The rows are of {len(grouping.rows):,} groups, past {MAX_GROUPS}. {TOO_LARGE_ADVICE}")
    for label, rows in grouping.rows.items():
        if fit.groups is None and not cache.has(fit, label):
            raise GroupsNeeded(*grouping.rows)
        grouping.select(label)
        own = request.model_copy(update={"seed": group_seed(request.seed, label)})
        try:
            plans[label] = predictions.plan_group(cache.get(fit, label), own, rows)
        except InvalidJob as refusal:
            raise grouping.placed(label, refusal) from None
    _require_small(plans.values())
    results = {label: _run(plan) for label, plan in plans.items()}
    return {
        "converged": all(result.converged for result in results.values()),
        "warnings": [
            Notice(each.code, f"In the group '{label}': {each.message}")
            for label, result in results.items()
            for each in result.warnings
        ],
        "summary": [row for label, result in results.items() for row in group_rows(label, result)],
    }


def _require_small(plans: Collection[PredictionPlan]) -> None:
    if (rows := sum(plan.columns for plan in plans)) > MAX_SUMMARY_ROWS:
        refuse("/data", f"The summary would have {rows:,} rows, past {MAX_SUMMARY_ROWS:,}. {TOO_LARGE_ADVICE}")
    if (work := sum(plan.work * plan.chains * plan.draws for plan in plans)) > MAX_WORK:
        refuse("/data", f"It would compute {work:,} numbers, past {MAX_WORK:,}. {TOO_LARGE_ADVICE}")


@np.errstate(all="ignore")
def _run(plan: PredictionPlan) -> Result:
    try:
        return run_prediction(plan, MemoryStore(), Monitor())
    except SamplingFailed as error:
        refuse("/data", str(error))
