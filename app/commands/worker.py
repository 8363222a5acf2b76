"""`drawbridge worker`."""

import asyncio

from app.commands.daemon import DataDir, Workers, run_daemon, slot_pool
from app.errors import CannotStart
from app.logs import log
from app.settings import Settings


def worker(workers: Workers = None, data_dir: DataDir = None) -> None:
    """Add capacity to a cluster. Needs DRAWBRIDGE_DATABASE_URL and DRAWBRIDGE_STORAGE_URL."""
    run_daemon(_work, workers=workers, data_dir=data_dir)


async def _work(settings: Settings, stop: asyncio.Event) -> None:
    if not settings.database_url:
        raise CannotStart("A worker joins a cluster through DRAWBRIDGE_DATABASE_URL. On one machine, use `serve`.")
    if not settings.workers:
        raise CannotStart("A worker needs --workers of 1 or more.")
    async with slot_pool(settings) as slots:
        from prometheus_client import start_http_server  # These load while the first slot does.

        from app.jobs.backend import open_backend
        from app.jobs.runner import open_runner

        if settings.metrics_port:
            start_http_server(settings.metrics_port, settings.host)
        async with open_backend(settings) as backend, open_runner(backend, slots) as runner:
            log("Working", workers=settings.workers)
            await stop.wait()
            await runner.drain()
