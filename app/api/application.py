"""Builds the FastAPI application."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from drawbridge.app.api import openapi
from drawbridge.app.api.access import Keys, LocalOnly
from drawbridge.app.api.bodies import Bodies
from drawbridge.app.api.dependencies import authenticate
from drawbridge.app.api.observation import RequestRecorder
from drawbridge.app.api.prefix import Prefixed
from drawbridge.app.api.problems import answer_errors, documented
from drawbridge.app.api.routes import GUARDED, operations
from drawbridge.app.jobs.fit_service import FitService
from drawbridge.app.jobs.service import JobService
from drawbridge.app.web.site import add_page

_DESCRIPTION = """Markov chain Monte Carlo over HTTP. Submit a target, and get draws, a summary and a verdict.
Branch on `result.converged`: when it is false, `result.warnings` says why and what to do."""


def create_application(service: JobService, fits: FitService, keys: Keys) -> FastAPI:
    prefix = service.settings.root_path
    application: FastAPI = FastAPIOffline(
        title="Drawbridge",
        description=_DESCRIPTION,
        version=version("drawbridge-mcmc"),
        redoc_url=None,
        servers=[{"url": prefix}] if prefix else None,
        swagger_ui_parameters={"validatorUrl": None},  # Its default is a badge from another site.
        generate_unique_id_function=lambda route: route.name,
        responses=documented(403),
    )
    application.state.service, application.state.keys = service, keys
    application.state.fits = fits
    application.state.bodies = Bodies(service.settings)

    for router in GUARDED:
        application.include_router(router, dependencies=[Depends(authenticate)], responses=documented(401))
    application.include_router(operations.router)
    add_page(application)

    answer_errors(application)
    if not keys.required:
        application.add_middleware(LocalOnly)
    application.add_middleware(RequestRecorder)
    if prefix:
        application.add_middleware(Prefixed, prefix=prefix)

    openapi.publish(application)
    return application
