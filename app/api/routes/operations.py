"""Probes and metrics."""

from contextlib import suppress
from http import HTTPStatus

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from drawbridge.app import metrics
from drawbridge.app.api.dependencies import MetricsReader, Service
from drawbridge.app.api.problems import documented
from drawbridge.app.errors import Refused, StorageError
from drawbridge.app.jobs import table
from drawbridge.app.jobs.database import Database, Unavailable
from drawbridge.schemas.operations import Health, Readiness

router = APIRouter(tags=["Operations"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def get_health(request: Request) -> Health:
    """Answers for as long as the process lives."""
    return Health(status="ok", version=request.app.version)


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=documented(503))
async def get_readiness(service: Service) -> Readiness:
    """Answers 200 if this process can serve, and otherwise says what is missing. A cluster's needs no worker."""
    if service.stopping:
        raise _not_ready("The server is stopping.")
    if outage := await service.backend.outage():
        raise _not_ready(outage)
    workers = await service.runner.workers_ready()
    if not (service.intake.ready and (workers or service.settings.database_url)):
        raise _not_ready("The server is starting its processes. The first start on a machine compiles the kernels.")
    return Readiness(status="ready", workers=workers)


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401))
async def get_metrics(service: Service, reader: MetricsReader) -> PlainTextResponse:
    """Metrics in Prometheus's text format. Only a key for metrics sees the series of other owners."""
    with suppress(StorageError):
        metrics.FREE_DISK_BYTES.set(service.backend.storage.free_bytes())
    try:
        metrics.WORKERS_READY.set(await service.runner.workers_ready())
        await _measure_jobs(service.backend.database)
    except Unavailable:
        metrics.WORKERS_READY.set(0)
    return PlainTextResponse(metrics.render(reader), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _measure_jobs(database: Database) -> None:
    stored = await database.read(table.bytes_by_owner)
    for owner, size in stored.items():
        metrics.OWNER_STORED_BYTES.labels(metrics.owner_label(owner)).set(size)
    for status in table.UNFINISHED:
        counts = await database.read(table.count_by_owner, status)
        metrics.JOBS.labels(status).set(counts.total())
        for owner in stored:
            metrics.OWNER_JOBS.labels(metrics.owner_label(owner), status).set(counts[owner])


def _not_ready(detail: str) -> Refused:
    return Refused(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "1"})
