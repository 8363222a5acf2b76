"""Turns every error into an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from drawbridge.app.errors import DamagedDraws, DrawsMissing, Refused, StorageError
from drawbridge.app.jobs.database import Unavailable
from drawbridge.app.logs import describe_exception, log
from drawbridge.app.tables.formats import TableTooLarge
from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.validation import problems
from drawbridge.schemas.base import Options
from drawbridge.schemas.problems import ProblemDocument, ValidationProblem

MEDIA_TYPE = "application/problem+json"
DAMAGED_TYPE = "urn:drawbridge:draws_damaged"

_MEANINGS = {
    401: "The API key is missing or unknown.",
    403: "A server with no keys refuses other hosts and other sites. A key for metrics is refused everywhere else.",
    404: "There is no such resource, or it belongs to another key.",
    408: "The body stopped arriving.",
    409: "The request conflicts with the job's state or with an earlier request.",
    410: "A job's stored draws, or a stored table, are damaged. Trying again will not help.",
    413: "The body is over the server's limit.",
    415: "The body is not declared as a type that the route takes.",
    422: "The request has faults, each listed with its place and cause.",
    429: "The server is full. `Retry-After` says when to try again.",
    503: "The service cannot take the request for now.",
    507: "The server's disk is too full for the job, or so is the owner's storage.",
}


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's errors, for OpenAPI."""
    return {
        status: {"description": _MEANINGS[status], "model": ValidationProblem if status == 422 else ProblemDocument}
        for status in statuses
    }


def problem(status: HTTPStatus, detail: str, headers: Mapping[str, str] | None = None, **members: Any) -> Response:
    document = ProblemDocument(title=status.phrase, status=status, detail=detail).model_dump() | members
    return Response(orjson.dumps(document), status, headers, MEDIA_TYPE)


def answer_errors(application: FastAPI) -> None:
    of_requests = (Refused, InvalidJob, TableTooLarge, RequestValidationError, HTTPException, ClientDisconnect)
    for kind in (*of_requests, DamagedDraws, DrawsMissing, Unavailable, StorageError, Exception):
        application.add_exception_handler(kind, _answer)


def _allowed_methods(request: Request) -> str:
    """The router names only the methods of the first route with this path."""
    if "app_root_path" in request.scope:  # Within a mount, and those all hold static files.
        return "GET, HEAD"

    def is_allowed(method: str) -> bool:
        scope = {**request.scope, "method": method}
        return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)

    return ", ".join(filter(is_allowed, HTTPMethod))


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = InvalidJob(*problems(error.errors(), Options))
    match error:
        case Refused():
            return problem(error.status, str(error), error.headers)
        case InvalidJob():
            detail = " ".join(fault.detail for fault in error.problems)
            return problem(HTTPStatus.UNPROCESSABLE_ENTITY, detail, errors=error.problems)
        case TableTooLarge():
            return problem(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error))
        case DrawsMissing():
            return problem(HTTPStatus.NOT_FOUND, str(error))
        case DamagedDraws():
            file = {"table_id": error.args[1]} if error.args[1:] else {"job_id": request.path_params.get("id")}
            log("A stored file is damaged", logging.ERROR, finding=error.args[0], **file)
            return problem(HTTPStatus.GONE, str(error), type=DAMAGED_TYPE)
        case HTTPException(status_code=HTTPStatus.METHOD_NOT_ALLOWED):
            allowed = _allowed_methods(request)
            detail = f"{request.url.path[:200]} takes {allowed}, and not {request.method[:20]}."
            return problem(HTTPStatus.METHOD_NOT_ALLOWED, detail, {"Allow": allowed})
        case HTTPException():
            detail = f"{request.method} {request.url.path[:200]} is not a route. /docs lists them."
            return problem(HTTPStatus(error.status_code), detail, error.headers)
        case ClientDisconnect():
            return problem(HTTPStatus.BAD_REQUEST, "The body ended early.")
        case Unavailable() | StorageError():
            part = "database" if isinstance(error, Unavailable) else "storage for draws"
            log(f"The {part} failed a request", logging.WARNING, exception=describe_exception(error))
            detail = f"The {part} is out of reach or out of space. Try again shortly."
            return problem(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "2"})
        case _:
            return problem(HTTPStatus.INTERNAL_SERVER_ERROR, "A fault in the server stopped the request.")
