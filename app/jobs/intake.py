"""Has a job checked, or a table converted, in a checker process. Another `Intake` has rows scored in a scorer."""

import asyncio
import logging
from contextlib import nullcontext
from http import HTTPStatus
from typing import Any

from drawbridge.app.errors import Refused
from drawbridge.app.jobs.messages import (
    CHECKERS_PER_OWNER,
    PART_BYTES,
    Checked,
    CheckRequest,
    Conversion,
    Converted,
    CustomRequest,
    Failure,
)
from drawbridge.app.jobs.shares import FairGate
from drawbridge.app.logs import log
from drawbridge.app.processes import Child, ChildDied, Pool
from drawbridge.samplers.errors import InvalidJob, Problem

MAX_CHECK_SECONDS = 60
MAX_CONVERSION_SECONDS = 1800
_ABANDONED_SECONDS = 1
"""How long a check may go on once its client has gone. Replacing the checker would cost about as much."""

Reply = Checked | Converted | bytes | Exception | Failure


class Intake:
    def __init__(self, checkers: Pool, per_owner: int | None = CHECKERS_PER_OWNER) -> None:
        self._checkers = checkers
        self._any_body = FairGate(checkers.size, per_owner)
        self._large_body = FairGate(1)  # Bounds the memory, and leaves a checker free for small bodies.
        self._large_table = FairGate(1)  # Apart from those, since one may take minutes.

    @property
    def ready(self) -> bool:
        return self._checkers.ready > 0

    def wake(self) -> None:
        """Start the processes, if they start on demand."""
        self._checkers.wanted.set()

    async def check(self, owner: str, request: CheckRequest) -> Any:
        """Raises `InvalidJob`, or what reading a prediction's fit raised."""
        large = self._large_body.enter(owner) if request.body_bytes > PART_BYTES else nullcontext()
        async with large:
            return await self._answer(owner, request)

    async def convert(self, owner: str, request: Conversion) -> Converted:
        """Raises `InvalidJob`, `TableTooLarge`, or what writing the table raised."""
        async with self._large_table.enter(owner) if request.upload.size > PART_BYTES else nullcontext():
            converted: Converted = await self._answer(owner, request)
        return converted

    async def write_custom(self, owner: str, request: CustomRequest) -> bytes:
        """Raises `InvalidJob`, or what reading the fit raised."""
        job: bytes = await self._answer(owner, request)
        return job

    async def _answer(self, owner: str, request: CheckRequest | Conversion | CustomRequest) -> Any:
        async with self._any_body.enter(owner):
            reply = await self._ask(request)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, Failure):
            log("A check failed", logging.ERROR, exception=reply.trace)
            raise Refused(HTTPStatus.INTERNAL_SERVER_ERROR, reply.message)
        return reply

    async def _ask(self, request: CheckRequest | Conversion | CustomRequest) -> Reply:
        """A checker that is killed says nothing of the job. One that aborts does: so ends a parser out of memory."""
        aborts = 0
        for _ in range(self._checkers.size + 2):  # Each may have died unnoticed while it was idle.
            try:
                async with asyncio.timeout(MAX_CHECK_SECONDS):
                    checker = await self._checkers.acquire()
            except TimeoutError:
                break
            try:
                return await _call(checker, request)
            except ChildDied:
                aborts += not checker.was_killed()
            finally:
                self._checkers.release(checker)
            if aborts == 2:
                detail = "Checking this request takes more memory than the server allows. Send less data."
                return InvalidJob(Problem("", detail))
        detail = "The processes that answer this request are restarting. Try again shortly."
        return Refused(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "2"})


async def _call(checker: Child, request: CheckRequest | Conversion | CustomRequest) -> Reply:
    seconds = MAX_CONVERSION_SECONDS if isinstance(request, Conversion) else MAX_CHECK_SECONDS
    call: asyncio.Task[Reply] = asyncio.create_task(checker.call(request))
    try:
        await asyncio.wait([call], timeout=seconds)
    except asyncio.CancelledError:
        await asyncio.wait([call], timeout=_ABANDONED_SECONDS)
        raise
    finally:
        if unfinished := call.cancel():
            checker.kill()
    if unfinished:
        return InvalidJob(Problem("", f"Checking this request takes over {seconds} s, the limit."))
    return call.result()
