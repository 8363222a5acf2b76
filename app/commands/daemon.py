"""The long-running processes: a server, and a cluster's worker."""

import asyncio
import logging
import signal
import socket
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from importlib.util import find_spec
from typing import Any

import typer
import uvloop

from drawbridge.app.errors import CannotStart
from drawbridge.app.jobs.messages import CHECKER_PROGRAM, CHECKERS_PER_OWNER, SLOT_PROGRAM
from drawbridge.app.logs import configure_logs, log
from drawbridge.app.memory import release_large_blocks
from drawbridge.app.processes import Pool
from drawbridge.app.settings import Settings, load_settings, misspellings
from drawbridge.samplers.cache import CACHE_ROOT


def run_daemon(main: Callable[[Settings, asyncio.Event], Awaitable[None]], **options: Any) -> None:
    """Run `main` with its settings and an event that SIGTERM and Ctrl-C set."""

    async def run(settings: Settings) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await main(settings, stop)
        log("Stopped")

    try:
        settings = load_settings(**options)
        if settings.database_url and not find_spec("psycopg"):
            raise CannotStart("DRAWBRIDGE_DATABASE_URL needs the package's `cluster` extra: pip install '.[cluster]'")
        configure_logs(settings.log_level)
        for warning in misspellings(settings):
            log(warning, logging.WARNING)
        release_large_blocks()
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        uvloop.run(run(settings))
    except (CannotStart, OSError) as error:
        typer.echo(f"Cannot start: {error}", err=True)
        raise typer.Exit(1) from None


def slot_pool(settings: Settings) -> Pool:
    """A slot for each worker, and one for the express lane."""
    if settings.workers:
        _require_writable_cache()
    return Pool(SLOT_PROGRAM, settings.workers + 1 if settings.workers else 0, settings)


def _require_writable_cache() -> None:
    """Numba will not even read a cache that it cannot write."""
    try:
        CACHE_ROOT.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=CACHE_ROOT).close()
    except OSError as error:
        advice = "Set DRAWBRIDGE_CACHE_DIR to a writable folder."
        raise CannotStart(f"Compiled kernels cannot be kept in {CACHE_ROOT}: {error.strerror}. {advice}") from None


def _listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048)


async def serve_requests(settings: Settings, stop: asyncio.Event) -> None:
    checker_count = CHECKERS_PER_OWNER + bool(settings.api_keys)
    with _listen(settings.host, settings.port) as listener:
        async with slot_pool(settings) as slots, Pool(CHECKER_PROGRAM, checker_count, settings) as checkers:
            from drawbridge.app.api import server  # Loads while the children do.

            await server.serve(settings, listener, checkers, slots, stop)


async def work_for_cluster(settings: Settings, stop: asyncio.Event) -> None:
    if not settings.database_url:
        raise CannotStart("A worker joins a cluster through DRAWBRIDGE_DATABASE_URL. On one machine, use `serve`.")
    if not settings.workers:
        raise CannotStart("A worker needs --workers of 1 or more.")
    async with slot_pool(settings) as slots, AsyncExitStack() as stack:
        from drawbridge.app.jobs.backend import open_backend  # These load while the first slot does.
        from drawbridge.app.jobs.runner import open_runner

        backend = await stack.enter_async_context(open_backend(settings))
        runner = await stack.enter_async_context(open_runner(backend, slots))
        if settings.metrics_port:
            from drawbridge.app.api.worker_probes import serve_probes

            listener = stack.enter_context(_listen(settings.host, settings.metrics_port))
            await stack.enter_async_context(serve_probes(listener, backend, runner, stop))
        log("Working", workers=settings.workers)
        await stop.wait()
        await runner.drain()
