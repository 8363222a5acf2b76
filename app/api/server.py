"""A server, from opening its database to its drain."""

import asyncio
import socket

from drawbridge.app.api.access import load_keys
from drawbridge.app.api.application import create_application
from drawbridge.app.api.connections import Server
from drawbridge.app.jobs import names
from drawbridge.app.jobs.backend import open_backend
from drawbridge.app.jobs.fit_service import FitService
from drawbridge.app.jobs.intake import Intake
from drawbridge.app.jobs.messages import SCORER_PROGRAM
from drawbridge.app.jobs.runner import open_runner
from drawbridge.app.jobs.service import JobService
from drawbridge.app.logs import log
from drawbridge.app.memory import collect_less
from drawbridge.app.processes import Pool
from drawbridge.app.settings import Settings


async def serve(settings: Settings, listener: socket.socket, checkers: Pool, slots: Pool, stop: asyncio.Event) -> None:
    address, port = listener.getsockname()[:2]
    async with open_backend(settings) as backend:
        keys = load_keys(settings, address)
        scorers = Pool(SCORER_PROGRAM, settings.scorers, settings, not await backend.database.read(names.exist))
        async with open_runner(backend, slots) as runner, scorers:
            service = JobService(backend, runner, Intake(checkers))
            server = Server(
                create_application(service, FitService(service, Intake(scorers, per_owner=None)), keys), settings
            )
            collect_less()
            serving = asyncio.create_task(server.serve([listener]))
            serving.add_done_callback(lambda _: stop.set())
            url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
            log("Listening", url=url, workers=settings.workers, data_dir=settings.data_dir)

            await stop.wait()
            await service.drain()
            server.should_exit = True
            await serving
