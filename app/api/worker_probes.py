"""The routes of a cluster's worker, which serves nothing but probes and metrics."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from drawbridge.app import metrics
from drawbridge.app.api.connections import Server
from drawbridge.app.jobs.backend import Backend
from drawbridge.app.jobs.runner import Runner


@asynccontextmanager
async def serve_probes(
    listener: socket.socket, backend: Backend, runner: Runner, stop: asyncio.Event
) -> AsyncIterator[None]:
    async def get_health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def get_readiness(_: Request) -> Response:
        obstacle = "The worker is stopping." if stop.is_set() else await backend.outage()
        if obstacle or not runner.slots_ready:
            detail = obstacle or "No slot is ready yet. The first start on a machine compiles the kernels."
            return JSONResponse({"status": "not ready", "detail": detail}, HTTPStatus.SERVICE_UNAVAILABLE)
        return JSONResponse({"status": "ready", "workers": runner.slots_ready})

    async def get_metrics(_: Request) -> Response:
        return Response(metrics.render(owner=None), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    routes = {"/healthz": get_health, "/readyz": get_readiness, "/metrics": get_metrics, "/": get_metrics}
    server = Server(Starlette(routes=[Route(*each) for each in routes.items()]), backend.settings)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
