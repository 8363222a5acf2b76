"""The program of a checker process, which finds a job's faults before it is queued."""

import hashlib
import json
from collections.abc import Callable
from functools import partial

from app.jobs.messages import Check, Checked, Failure
from app.jobs.parsing import parse_body
from app.processes import Panel
from app.settings import MB, Settings
from samplers.errors import InvalidJob, Problem
from samplers.job import parse_job
from samplers.plan import FIRST_DRAWS, Plan, check_job
from schemas.validation import Validation

_FLOAT_BYTES = 8


def prepare(settings: Settings, _: Panel) -> Callable[[Check], Checked | InvalidJob | Failure]:
    check_job(parse_job({"target": {"family": "custom", "model": "x ~ normal(0, 1)"}}))  # Builds the parser.
    return partial(_answer, settings)


def _answer(settings: Settings, request: Check) -> Checked | InvalidJob | Failure:
    try:
        return _check(settings, request)
    except InvalidJob as refusal:
        return InvalidJob(*refusal.problems)  # A copy, since the traceback holds the data.
    except MemoryError:
        return InvalidJob(Problem("", f"Checking this job takes over {settings.max_memory_mb} MB, the server's limit."))
    except Exception as error:
        return Failure.internal(error)


def _check(settings: Settings, request: Check) -> Checked:
    document = parse_body(request.body)
    job = parse_job(document)
    plan = check_job(job)
    if settings.max_output_mb is not None and plan.output_bytes > settings.max_output_mb * MB:
        sizes = f"{plan.output_bytes / MB:,.1f} MB, over this server's limit of {settings.max_output_mb:g} MB"
        raise InvalidJob(Problem("/sampler/draws", f"The draws would take {sizes}. Ask for fewer draws or chains."))
    draws = job.sampler.chains * (job.sampler.draws or FIRST_DRAWS)
    return Checked(
        seed=job.seed,
        label=job.label,
        cost=_cost(plan, sum(map(len, request.body))),
        output_bytes=plan.output_bytes,
        reported_values=draws * sum(variable.size for variable in plan.variables if variable.reported),
        description=Validation.of(plan).model_dump_json().encode() if request.describe else None,
        fingerprint=_fingerprint(document) if request.fingerprint else None,
    )


def _cost(plan: Plan, body_bytes: int) -> int:
    sampler = plan.job.sampler
    steps = (sampler.warmup or 0) + (sampler.draws or FIRST_DRAWS) * sampler.thin
    return min(sampler.chains * steps * (plan.columns + body_bytes // _FLOAT_BYTES), 2**62)


def _fingerprint(document: object) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
