"""Has a job checked in a checker process."""

import asyncio
import logging
from contextlib import nullcontext
from http import HTTPStatus

from drawbridge.app.errors import Refused
from drawbridge.app.jobs.messages import PART_BYTES, Check, Checked, Failure
from drawbridge.app.logs import log
from drawbridge.app.processes import ChildDied, Pool
from drawbridge.samplers.errors import InvalidJob, Problem

MAX_CHECK_SECONDS = 60


class Intake:
    def __init__(self, checkers: Pool) -> None:
        self._checkers = checkers
        self._one_large_body = asyncio.Lock()  # Leaves the other checker free for small ones.

    @property
    def ready(self) -> bool:
        return self._checkers.ready > 0

    async def check(self, request: Check) -> Checked:
        """Raises `InvalidJob`."""
        turn = self._one_large_body if request.body_bytes > PART_BYTES else nullcontext()
        async with turn:
            reply = await self._ask(request)
        if isinstance(reply, InvalidJob):
            raise reply
        if isinstance(reply, Failure):
            log("A check failed", logging.ERROR, exception=reply.trace)
            raise Refused(HTTPStatus.INTERNAL_SERVER_ERROR, reply.message)
        return reply

    async def _ask(self, request: Check) -> Checked | InvalidJob | Failure:
        """One death may be chance. Two are the job's doing: the JSON parser aborts when it runs out of memory."""
        for _ in range(2):
            try:
                async with self._checkers.take() as checker, asyncio.timeout(MAX_CHECK_SECONDS):
                    reply: Checked | InvalidJob | Failure = await checker.call(request)
                    return reply
            except TimeoutError:
                return InvalidJob(Problem("", f"Checking this job takes over {MAX_CHECK_SECONDS} s, the limit."))
            except ChildDied:
                continue
        return InvalidJob(Problem("", "Checking this job takes more memory than the server allows. Send less data."))
