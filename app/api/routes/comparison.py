"""Ranking fits of the same observations."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from drawbridge.app.api.dependencies import Owner, Service
from drawbridge.app.api.problems import documented
from drawbridge.app.jobs.parsing import parse_body
from drawbridge.app.jobs.service import JobService
from drawbridge.app.jobs.table import Row
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics.compare import rank_fits
from drawbridge.samplers.diagnostics.events import MEASURES_PART, Measure, recovered_measures
from drawbridge.samplers.draws import Pointwise
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.result import Notice
from drawbridge.schemas.comparison import ComparedFit, Comparison, ComparisonOptions

router = APIRouter(tags=["Jobs"])

_LEAST_DIFFERENCE = 4
"""In elpd. Below it, the standard error of a difference is itself unreliable."""
_LEAST_STANDARD_ERRORS = 2


@router.get("/v1/compare", responses=documented(404, 409, 422, 503))
async def compare_fits(service: Service, owner: Owner, options: Annotated[ComparisonOptions, Query()]) -> Comparison:
    """Rank fits of the same observations by how well each would predict rows that it had not seen."""
    options.jobs = list(dict.fromkeys([await service.resolve(owner, each) for each in options.jobs]))
    if len(options.jobs) == 1:
        raise _refusal(f"These all stand for job {options.jobs[0]}. Name two or more different fits.")
    jobs = {job.id: job for job in await service.overviews(owner, options.jobs)}
    pointwise = {job.id: await _read_pointwise(service, job) for job in jobs.values()}
    _require_same_observations(pointwise)
    measures = {job.id: await _read_measures(service, owner, job, pointwise[job.id]) for job in jobs.values()}
    _require_same_measures(measures, pointwise[options.jobs[0]].frequencies)
    elpds = {job_id: rows.elpd for job_id, rows in pointwise.items()}
    fits = []
    for ranked in await asyncio.to_thread(rank_fits, elpds, pointwise[options.jobs[0]].frequencies):
        job = jobs[ranked.name]
        fits.append(ComparedFit(id=job.id, label=job.label, converged=job.converged, **job.loo | asdict(ranked)))
    warnings = list(_doubts(fits))
    return Comparison(decisive=not warnings, fits=fits, warnings=warnings)


async def _read_pointwise(service: JobService, job: Row) -> Pointwise:
    if job.fit_id:
        raise _refusal(f"Job {job.id} is a prediction. Compare its fit, job {job.fit_id}.")
    pointwise = await asyncio.to_thread((await service.draws(job)).read_pointwise)
    if pointwise is None:
        advice = "Its warnings say why." if job.loo else 'Submit it again with "loo": true, and time to finish.'
        raise _refusal(f"Job {job.id} has no leave-one-out estimate. {advice}")
    return pointwise


async def _read_measures(service: JobService, owner: str, job: Row, pointwise: Pointwise) -> bytes:
    draws = await service.draws(job)
    if (stored := await asyncio.to_thread(draws.read_part, MEASURES_PART)) is not None:
        return stored
    body = [part async for part in await service.request(await service.get(owner, job.id))]
    found = await asyncio.to_thread(lambda: recovered_measures(parse_body(body), pointwise, draws.observed))
    if found is None:
        raise _refusal(f"Job {job.id} was stored by an earlier release, which scored its rows otherwise. Fit it again.")
    return found


def _require_same_observations(pointwise: dict[str, Pointwise]) -> None:
    (first_id, first), *others = pointwise.items()
    for job_id, other in others:
        if other.sides != first.sides:
            raise _refusal(
                f"Job {first_id} observes {', '.join(first.sides)}, and job {job_id} observes "
                f"{', '.join(other.sides)}. Their densities are on different scales. Give both the same left side: "
                "for instance, write log(y) ~ normal(...) as y ~ lognormal(...)."
            )
        if other.digest != first.digest:
            raise _refusal(
                f"Jobs {first_id} and {job_id} were fitted to different observations ({len(first.elpd):,} and "
                f"{len(other.elpd):,} rows). Fit both to the same rows, in the same order. A row with a missing "
                "predictor is dropped only by the models that use that predictor."
            )


def _require_same_measures(measures: dict[str, bytes], frequencies: Floats) -> None:
    (first_id, first), *others = (
        (job_id, np.frombuffer(content, np.uint8)[frequencies > 0]) for job_id, content in measures.items()
    )
    for job_id, other in others:
        if (rows := np.flatnonzero(first != other)).size:
            ours, theirs = Measure(first[rows[0]]), Measure(other[rows[0]])
            is_censored = not {ours, theirs}.isdisjoint((Measure.LEFT_CENSORED, Measure.RIGHT_CENSORED))
            advice = "Censor the same rows in both." if is_censored else "Give both the same kind of likelihood."
            raise _refusal(
                f"The fits score {rows.size:,} of {first.size:,} rows in ways that cannot be compared. In the "
                f"first, job {first_id} gives {ours.description}, and job {job_id} gives {theirs.description}. {advice}"
            )


def _refusal(detail: str) -> InvalidJob:
    return InvalidJob(Problem("/query/jobs", detail))


def _doubts(fits: list[ComparedFit]) -> Iterator[Notice]:
    if unconverged := [fit for fit in fits if not fit.converged]:
        message = f"The elpd of {_named(unconverged)} cannot be trusted, for lack of convergence. See its warnings."
        yield Notice("not_converged", message)
    best, *rest = fits
    if best.pareto_k.bad or best.pareto_k.very_bad:  # A high k flatters a fit, so one that loses with it still loses.
        message = f"The elpd of {_named([best])} leans on a few rows, and is probably too high. See its warnings."
        yield Notice("high_pareto_k", message)
    if close := [fit for fit in rest if -fit.elpd_diff < max(_LEAST_DIFFERENCE, _LEAST_STANDARD_ERRORS * fit.se_diff)]:
        message = (
            f"The data cannot tell {_named([best])} from {_named(close)}: the difference in elpd is under "
            f"{_LEAST_DIFFERENCE}, or under {_LEAST_STANDARD_ERRORS} standard errors. Choose on other grounds, "
            "such as simplicity."
        )
        yield Notice("too_close", message)


def _named(fits: list[ComparedFit]) -> str:
    return ", ".join(f"job {fit.id}" for fit in fits)
