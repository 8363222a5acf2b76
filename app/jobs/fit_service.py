"""What a client can do with a finished fit: predict from it, score rows with it, and name it."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from drawbridge.app.errors import DrawsMissing, Refused
from drawbridge.app.jobs import names, table
from drawbridge.app.jobs.batches.outcomes import group_seed
from drawbridge.app.jobs.intake import Intake
from drawbridge.app.jobs.messages import (
    PART_BYTES,
    Body,
    Checked,
    CheckRequest,
    CustomRequest,
    FitLocation,
    FitRequestNeeded,
    Presentation,
    Score,
)
from drawbridge.app.jobs.service import JobService, no_such_job, require_succeeded
from drawbridge.app.jobs.shares import FairGate
from drawbridge.app.jobs.storage import draws_key
from drawbridge.app.jobs.table import Row
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.schemas.pictures import OutlineOptions
from drawbridge.schemas.scores import TOO_LARGE_ADVICE


class FitService:
    def __init__(self, jobs: JobService, scorers: Intake) -> None:
        self._jobs, self._scorers, self._database = jobs, scorers, jobs.backend.database
        self._one_large_fit = FairGate(1)  # Or many small requests could fill memory with their fit's data.

    async def check_prediction(self, owner: str, fit_id: str, body: Body, fingerprint: bool) -> Checked:
        """Raises `InvalidJob`."""
        fit = await self._fit(owner, fit_id, with_draws=True)
        checked: Checked = await self._ask(
            self._jobs.intake, fit, CheckRequest(body, _locate(fit), fingerprint=fingerprint)
        )
        self._jobs.require_callable(owner, checked.callback_url)
        return checked

    async def score(self, owner: str, reference: str, body: Body) -> bytes:
        """A `drawbridge.schemas.scores.Scores` as JSON. Raises `InvalidJob`."""
        if sum(map(len, body)) > PART_BYTES:
            raise InvalidJob(Problem("/data", f"The body is over 1 MiB. {TOO_LARGE_ADVICE}"))
        fit = await self._fit(owner, reference)
        try:
            scores: bytes = await self._ask(self._scorers, fit, Score(body, _locate(fit)))
        except DrawsMissing, Refused, InvalidJob:
            if (await self._fit(owner, reference)).id == fit.id:
                raise
            return await self.score(owner, reference, body)  # The name has moved on, and its last fit may be gone.
        return scores

    async def present(self, owner: str, fit_id: str, options: OutlineOptions) -> bytes:
        """A `Picture` or a `ModelOutline` as JSON, by the kind of `options`. Raises `InvalidJob`."""
        fit = await self._fit(owner, fit_id, with_draws=True)
        answer: bytes = await self._ask(self._scorers, fit, Presentation([], _locate(fit), options=options))
        return answer

    async def as_custom(self, owner: str, fit_id: str, label: str | None) -> bytes:
        """A fit, or one group of a batch, as a job of the family `custom`, in JSON. Raises `InvalidJob`."""
        fit = await self._fit(owner, fit_id, with_draws=True)
        group = await self._jobs.group_file(fit, label)
        seed = fit.seed if label is None else group_seed(fit.seed, label)
        async with self._one_large_fit.enter(owner):  # Its data may be large whatever its request was.
            return await self._jobs.intake.write_custom(owner, CustomRequest(await self._with_source(fit), seed, group))

    async def name(self, owner: str, name: str, reference: str) -> Row:
        fit = await self._fit(owner, reference)
        if not (named := await self._database.write(names.point, owner, name, fit.id)):
            raise no_such_job()
        self._scorers.wake()
        return named

    async def names(self, owner: str) -> list[Row]:
        return await self._database.read(names.every, owner)

    async def find_name(self, owner: str, name: str) -> Row:
        if not (found := await self._database.read(names.find, owner, name)):
            raise no_such_job(f"@{name}")
        return found

    async def delete_name(self, owner: str, name: str) -> None:
        if not await self._database.write(names.delete, owner, name):
            raise no_such_job(f"@{name}")

    async def _fit(self, owner: str, reference: str, with_draws: bool = False) -> Row:
        fit = await self._jobs.overview(owner, reference)
        if fit.fit_id:
            raise Refused(HTTPStatus.CONFLICT, f"This job is a prediction. Use its fit, job {fit.fit_id}.")
        require_succeeded(fit)
        if with_draws and not (fit.group_count or (await self._jobs.draws(fit)).draws):
            raise Refused(HTTPStatus.CONFLICT, "The fit met its deadline before its first draw. Give it more time.")
        return fit

    async def _ask(self, children: Intake, fit: Row, request: CheckRequest) -> Any:
        with suppress(FitRequestNeeded):
            return await self._jobs.ask(children, fit.owner, request)
        async with self._one_large_fit.enter(fit.owner) if fit.request_bytes > PART_BYTES else nullcontext():
            return await self._jobs.ask(children, fit.owner, replace(request, fit=await self._with_source(fit)))

    async def _with_source(self, fit: Row) -> FitLocation:
        if not (source := await self._database.read(table.fit_source, fit.id)):
            raise no_such_job()
        return replace(_locate(fit), source=source)


def _locate(fit: Row) -> FitLocation:
    return FitLocation(fit.id, draws_key(fit.id, fit.attempt), fit.group_column)
