"""The program of a checker process, which finds a job's faults before it is queued, and converts tables."""

import errno
import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import orjson

from drawbridge.app.errors import DamagedDraws, DrawsMissing, StorageError
from drawbridge.app.jobs import predictions
from drawbridge.app.jobs.batches.grouping import Grouping
from drawbridge.app.jobs.conversion import Request, convert, data_of, reading_tables, require_tables
from drawbridge.app.jobs.messages import (
    Checked,
    CheckRequest,
    Conversion,
    Converted,
    CustomRequest,
    Failure,
    FitRequestNeeded,
    GroupsNeeded,
    TablesNeeded,
)
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.storage import Storage, open_storage
from drawbridge.app.memory import MB
from drawbridge.app.processes import SharedControls
from drawbridge.app.settings import Settings
from drawbridge.app.tables.formats import TableTooLarge
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.job import Job, parse_job
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.plan import FIRST_DRAWS, Plan, check_job
from drawbridge.samplers.prediction.request import parse_prediction
from drawbridge.samplers.validation import unbox
from drawbridge.schemas.validation import Validation

_LONGEST_FORMULA = 300
LONG_TABLE, _FIRST_ROWS = 50_000, 5_000
"""Up to the first count of rows, the whole check takes about a tenth of a second."""

type Reply = Checked | Converted | bytes | Exception | Failure


def prepare(settings: Settings, _: SharedControls) -> Callable[[CheckRequest | Conversion | CustomRequest], Reply]:
    check_job(parse_job(FAMILIES["regression"].example))  # Builds the parsers of formulas and of statements.
    return partial(as_reply, settings, partial(_answer, settings, open_storage(settings)))


def _answer(settings: Settings, storage: Storage, request: CheckRequest | Conversion | CustomRequest) -> Reply:
    if isinstance(request, Conversion):
        with storage.create(request.key) as file:
            return convert(request.upload, file)
    if isinstance(request, CustomRequest):
        return predictions.write_custom(storage, request, settings.max_body_mb)
    return _check(settings, storage, request)


def as_reply[Message](settings: Settings, answer: Callable[[Message], Reply], request: Message) -> Reply:
    """The answer, or the exception for the server to raise."""
    try:
        return answer(request)
    except InvalidJob as refusal:
        return InvalidJob(*refusal.problems)  # A copy, since the traceback holds the data.
    except (
        FitRequestNeeded,
        GroupsNeeded,
        TablesNeeded,
        TableTooLarge,
        DamagedDraws,
        DrawsMissing,
        StorageError,
    ) as error:
        return type(error)(*error.args)
    except MemoryError:
        limit = f"{settings.max_memory_mb} MB, the server's limit"
        if isinstance(request, Conversion):
            return TableTooLarge(f"A part of the table unpacks to more memory than {limit}. Write smaller batches.")
        return InvalidJob(Problem("", f"Checking this job takes more memory than {limit}."))
    except OSError as error:
        return OSError(error.errno, "") if error.errno in (errno.ENOSPC, errno.EDQUOT) else Failure.internal(error)
    except Exception as error:
        return Failure.internal(error)


def _check(settings: Settings, storage: Storage, request: CheckRequest) -> Checked:
    document = parse_body(request.body)
    parsed = parse_prediction(document) if request.fit else parse_job(document, is_served=True)
    require_tables(parsed, request.tables)
    if not (checked := _check_first_rows(storage, request, parsed)):
        with reading_tables(parsed, storage.open_draws, settings.data_dir) as columns:
            checked = (
                _check_fit(request, parsed, columns)
                if isinstance(parsed, Job)
                else predictions.check(storage, request, parsed, columns)
            )
    checked = replace(checked, tables=tuple(data_of(parsed)[0].table or ()), callback_url=parsed.callback_url)
    if excess := _excess(settings, checked.output_bytes, sum(map(len, request.body))):
        pointer = "/draws" if request.fit else "/sampler/draws"
        raise InvalidJob(Problem(pointer, f"{excess}. Ask for fewer draws, or keep fewer variables."))
    return replace(checked, fingerprint=_fingerprint([checked.fit_id, document])) if request.fingerprint else checked


def _check_first_rows(storage: Storage, request: CheckRequest, job: Request) -> Checked | None:
    """Accept a fit of a long table if its first rows pass, so that only its slot reads it all.

    A fault in those proves nothing, since a later row may hold the level that is missing. It takes the whole check.
    """
    if not isinstance(job, Job) or job.by or request.describe or sum((request.tables or {}).values()) <= LONG_TABLE:
        return None
    job = job.model_copy(update={"target": job.target.model_copy()})
    with suppress(InvalidJob), reading_tables(job, storage.open_draws, most_rows=_FIRST_ROWS) as columns:
        return _check_fit(request, job, columns)
    return None


def _excess(settings: Settings, output_bytes: int, request_bytes: int) -> str | None:
    if (limit := settings.max_output_mb) and output_bytes > limit * MB:
        return f"The draws would take {output_bytes / MB:,.1f} MB, over this server's limit of {limit:g} MB"
    if (limit := settings.max_job_mb) and (size := output_bytes + request_bytes) > limit * MB:
        return f"The job would take {size / MB:,.1f} MB, and this server keeps at most {limit:g} MB of your jobs"
    return None


def _check_fit(request: CheckRequest, job: Job, columns: Collection[str] | None) -> Checked:
    """Of a batch, one group stands for all."""
    if job.by:
        grouping = Grouping(job, job.by, columns)
        (plan, _), fits = grouping.first_valid(grouping.rows, lambda _: check_job(job)), len(grouping.rows)
    else:
        plan, fits = check_job(job), 1
    sampler = job.sampler
    draws = sampler.draws or FIRST_DRAWS
    return Checked(
        fit_id=None,
        seed=job.seed,
        label=job.label,
        subject=_subject(plan),
        cost=request.cost(sampler.chains * ((sampler.warmup or 0) + draws * sampler.thin), plan.columns),
        output_bytes=plan.output_bytes * fits,
        reported_values=sampler.chains * draws * sum(each.size for each in plan.variables if each.reported),
        description=Validation.of(plan).model_dump_json().encode() if request.describe else None,
    )


def _subject(plan: Plan) -> dict[str, str]:
    """Without a formula, a custom model is known by its last `~` statement, and a family by its outcome."""
    target = plan.job.target
    if isinstance(plan.model.program, ReadyMade):
        formula = unbox(target.params.get("formula")) or plan.model.program.response.outcome.name
    else:
        formula = next((each for each in reversed(plan.statements) if "~" in each), "")
    subject = {"family": target.family, "formula": excerpt(formula, _LONGEST_FORMULA)}
    likelihood = unbox(target.params.get("likelihood"))
    return subject | {"likelihood": likelihood.strip().lower()} if likelihood else subject


def _fingerprint(document: object) -> str:
    try:
        text = orjson.dumps(document, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # An integer past 64 bits. The standard library takes it, at a tenth of the speed.
        text = json.dumps(document, sort_keys=True).encode()
    return hashlib.sha256(text).hexdigest()
