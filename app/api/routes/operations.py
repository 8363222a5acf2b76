"""Probes and metrics."""

from contextlib import suppress
from http import HTTPStatus

from fastapi import APIRouter, Depends, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from drawbridge.app import metrics
from drawbridge.app.api.dependencies import Service, authenticate
from drawbridge.app.api.problems import documented
from drawbridge.app.errors import Refused
from drawbridge.app.jobs import table
from drawbridge.app.jobs.database import Unavailable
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
    """Answers 200 if the database is in reach and a worker is ready, and otherwise says what is missing."""
    if service.stopping:
        raise _not_ready("The server is stopping.")
    await service.backend.database.read(table.count, "running")
    workers = await service.runner.workers_ready()
    if not workers or not service.intake.ready:
        raise _not_ready("No worker is ready yet. The first start on a machine compiles the kernels.")
    return Readiness(status="ready", workers=workers)


@router.get(
    "/metrics", response_class=PlainTextResponse, dependencies=[Depends(authenticate)], responses=documented(401)
)
async def get_metrics(service: Service) -> PlainTextResponse:
    """Metrics in Prometheus's text format."""
    metrics.FREE_DISK_BYTES.set(service.backend.storage.free_bytes())
    metrics.WORKERS_READY.set(0)
    with suppress(Unavailable):
        metrics.WORKERS_READY.set(await service.runner.workers_ready())
        for status in table.UNFINISHED:
            metrics.JOBS.labels(status).set(await service.backend.database.read(table.count, status))
    return PlainTextResponse(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _not_ready(detail: str) -> Refused:
    return Refused(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "1"})
