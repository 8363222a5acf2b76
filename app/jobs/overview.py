"""A row of the jobs table as a client sees it, without its result."""

from datetime import UTC, datetime, timedelta

from drawbridge.app.jobs.table import Row
from drawbridge.schemas.jobs import JobOverview, Progress

_EPOCH = datetime.fromtimestamp(0, UTC)


def overview(job: Row) -> JobOverview:
    return JobOverview(
        id=job.id,
        status=job.status,
        fit_id=job.fit_id,
        label=job.label,
        family=(job.subject or {}).get("family"),
        formula=(job.subject or {}).get("formula"),
        likelihood=(job.subject or {}).get("likelihood"),
        by=job.group_column,
        seed=job.seed,
        progress=_progress(job),
        converged=job.converged,
        fits_data=job.fits_data,
        has_loo=job.loo is not None,
        error=job.error,
        created_at=as_time(job.created_at),
        started_at=job.started_at and as_time(job.started_at),
        finished_at=job.finished_at and as_time(job.finished_at),
    )


def _progress(job: Row) -> Progress:
    if job.status == "succeeded":
        return Progress(phase="done", fraction=1)
    if job.phase is None:
        return Progress(phase="compiling" if job.started_at else "queued", fraction=0)
    return Progress(phase=job.phase, fraction=min(1, job.fraction))


def as_time(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)
