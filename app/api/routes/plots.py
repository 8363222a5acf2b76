"""What the page draws: a fit's picture and outline, and draws reduced for plotting."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from drawbridge.app.api.dependencies import Fits, JobId, Owner, Service
from drawbridge.app.api.problems import documented
from drawbridge.app.jobs.shares import FairGate
from drawbridge.app.web.plots.columns import read_divergences, read_element
from drawbridge.app.web.plots.element import plot_element
from drawbridge.app.web.plots.pair import plot_pair
from drawbridge.schemas.pictures import ModelOutline, OutlineOptions, Picture, PictureOptions
from drawbridge.schemas.plots import ElementOptions, ElementPlots, PairOptions, PairPlot

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Draws"], responses=documented(404, 409, 410, 422, 503))

_PLOTTER = ThreadPoolExecutor(1, "plots")
"""One plot at a time bounds the memory, and leaves the event loop and the shared threads free."""
_TURNS = FairGate(1)


@router.get("/outline", response_model=ModelOutline)
async def get_outline(fits: Fits, owner: Owner, job_id: JobId, options: Annotated[OutlineOptions, Query()]) -> Response:
    """What a fit's variables mean, which columns a prediction from it needs, and what that reports."""
    return Response(await fits.present(owner, job_id, options), media_type="application/json")


@router.get("/plots/fit", response_model=Picture)
async def get_picture(fits: Fits, owner: Owner, job_id: JobId, options: Annotated[PictureOptions, Query()]) -> Response:
    """The picture that suits a fit, such as its data against its curve, as marks to draw."""
    return Response(await fits.present(owner, job_id, options), media_type="application/json")


@router.get("/plots/element", response_model=ElementPlots)
async def get_element_plots(
    service: Service, owner: Owner, job_id: JobId, options: Annotated[ElementOptions, Query()]
) -> Response:
    """One element's trace, histogram, ranks and autocorrelation. The answer is small, however many the draws."""
    draws = await service.draws(await service.get(owner, job_id))
    return await _plotted(
        owner,
        lambda: plot_element(options.name, read_element(draws, options.name, "/query/name"), read_divergences(draws)),
    )


@router.get("/plots/pair", response_model=PairPlot)
async def get_pair_plot(
    service: Service, owner: Owner, job_id: JobId, options: Annotated[PairOptions, Query()]
) -> Response:
    """Two elements' draws, and those that diverged, counted on a grid."""
    draws = await service.draws(await service.get(owner, job_id))
    return await _plotted(
        owner,
        lambda: plot_pair(
            read_element(draws, options.x, "/query/x"),
            read_element(draws, options.y, "/query/y"),
            read_divergences(draws),
        ),
    )


async def _plotted(owner: str, plot: Callable[[], BaseModel]) -> Response:
    async with _TURNS.enter(owner):
        content = await asyncio.wrap_future(_PLOTTER.submit(lambda: plot().model_dump_json()))
    return Response(content, media_type="application/json")
