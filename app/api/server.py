"""Runs the application under uvicorn."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from drawbridge.app.api.access import load_keys
from drawbridge.app.api.application import create_application
from drawbridge.app.jobs.backend import open_backend
from drawbridge.app.jobs.intake import Intake
from drawbridge.app.jobs.runner import open_runner
from drawbridge.app.jobs.service import JobService
from drawbridge.app.logs import log
from drawbridge.app.memory import collect_less
from drawbridge.app.processes import Pool
from drawbridge.app.settings import Settings

_OPEN_REQUEST_SECONDS = 2
"""How long downloads and uploads may go on after the drain."""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the caller: jobs must drain while their clients can still be answered."""
        yield


async def serve(settings: Settings, listener: socket.socket, checkers: Pool, slots: Pool, stop: asyncio.Event) -> None:
    address, port = listener.getsockname()[:2]
    async with open_backend(settings) as backend:
        keys = load_keys(settings, address)
        async with open_runner(backend, slots) as runner:
            service = JobService(backend, runner, Intake(checkers))
            config = uvicorn.Config(
                create_application(service, keys),
                lifespan="off",
                http="h11",  # httptools drops the body of a request that offers HTTP/2, as Java's client does.
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=75,  # Longer than a load balancer's, so that it is the one to close.
                timeout_graceful_shutdown=_OPEN_REQUEST_SECONDS,
            )
            logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # It warns twice of each such offer.
            server = _Server(config)
            collect_less()
            serving = asyncio.create_task(server.serve([listener]))
            serving.add_done_callback(lambda _: stop.set())
            url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
            log("Listening", url=url, workers=settings.workers, data_dir=settings.data_dir)

            await stop.wait()
            await service.drain()
            server.should_exit = True
            await serving
