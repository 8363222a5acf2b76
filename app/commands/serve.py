"""`drawbridge serve`."""

import asyncio
import socket
from typing import Annotated

import typer

from app.commands.daemon import DataDir, Workers, run_daemon, slot_pool
from app.jobs.messages import CHECKER_PROGRAM
from app.processes import Pool
from app.settings import Settings

CHECKERS = 2


def serve(
    host: Annotated[
        str | None, typer.Option(help="Beyond loopback, a key is needed.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free port.", show_default="8000")] = None,
    workers: Workers = None,
    data_dir: DataDir = None,
) -> None:
    """Start the service. Every setting is also an environment variable, DRAWBRIDGE_<NAME>."""
    run_daemon(_serve, host=host, port=port, workers=workers, data_dir=data_dir)


async def _serve(settings: Settings, stop: asyncio.Event) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with socket.create_server((settings.host, settings.port), family=family, backlog=2048) as listener:
        async with slot_pool(settings) as slots, Pool(CHECKER_PROGRAM, CHECKERS, settings) as checkers:
            from app.api import server  # Loads while the children do.

            await server.serve(settings, listener, checkers, slots, stop)
