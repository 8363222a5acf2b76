"""What `serve` and `worker` share."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
import uvloop

from app.errors import CannotStart
from app.jobs.messages import SLOT_PROGRAM
from app.logs import configure_logs, log
from app.processes import Pool
from app.settings import Settings, load_settings

Workers = Annotated[int | None, typer.Option(help="Jobs to run at once.", show_default="the cores available")]
DataDir = Annotated[Path | None, typer.Option(help="Where state is kept.", show_default="~/.local/share/drawbridge")]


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
        if settings.database_url and not find_spec("procrastinate"):
            raise CannotStart("DRAWBRIDGE_DATABASE_URL needs the package's `cluster` extra: pip install '.[cluster]'")
        configure_logs(settings.log_level)
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        uvloop.run(run(settings))
    except (CannotStart, OSError) as error:
        typer.echo(f"Cannot start: {error}", err=True)
        raise typer.Exit(1) from None


def slot_pool(settings: Settings) -> Pool:
    """A slot for each worker, and one for the express lane."""
    return Pool(SLOT_PROGRAM, settings.workers + 1 if settings.workers else 0, settings)
