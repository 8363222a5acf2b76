"""Work that runs for as long as the service does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from drawbridge.app.logs import describe_exception, log

_STOP_SECONDS = 2


@asynccontextmanager
async def in_background(*work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=_STOP_SECONDS)


async def repeat(step: Callable[[], Awaitable[None]], pause_seconds: float, name: str) -> None:
    """Run a step again and again, whatever it raises."""
    while True:
        try:
            await step()
        except Exception as error:
            log(f"{name} failed; trying again", logging.WARNING, exception=describe_exception(error))
            if (task := asyncio.current_task()) and task.cancelling():
                return  # The step failed while it was being cancelled.
        await asyncio.sleep(pause_seconds)
