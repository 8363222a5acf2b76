"""Completes the OpenAPI document with what FastAPI cannot see from the routes, and serves it.

An operation's id is the name of its function. Generated clients name their methods by it, so it never changes.
"""

from functools import cache
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from starlette.routing import Route

from drawbridge.app.api import openapi_examples as examples
from drawbridge.app.api.openapi_types import make_portable
from drawbridge.app.api.problems import MEDIA_TYPE
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.schemas.families import typed_job
from drawbridge.schemas.jobs import GroupColumns, InlineSamples
from drawbridge.schemas.scores import Naming

_REFERENCE = "#/components/schemas/{model}"
_TAGS = {
    "Jobs": "Submit a job, wait for it, and read its result. A prediction is a job over an earlier fit.",
    "Draws": "The draws of a job that has succeeded, whole or reduced for plotting.",
    "Tables": "Upload a CSV or Parquet file once, and fit any number of models to it.",
    "Names": "A name stands for a fit, so that a refit can replace the one that a service reads.",
    "Families": "What a job's `target.family` can name.",
    "Operations": "Probes and metrics.",
}
_LINKS = {
    name: {"operationId": name, "parameters": {"id": "$response.body#/id"}}
    for name in ("get_job", "watch_job", "get_summary", "get_samples", "predict", "score", "cancel_job", "delete_job")
}
_CALLBACK = {
    "summary": "Sent to a job's `callback_url` when it ends, at least once, and signed as Standard Webhooks specifies.",
    "parameters": [
        {"name": f"webhook-{name}", "in": "header", "required": True, "schema": {"type": "string"}}
        for name in ("id", "timestamp", "signature")
    ],
    "requestBody": {"content": {"application/json": {"schema": {"$ref": _REFERENCE.format(model="JobOverview")}}}},
    "responses": {"2XX": {"description": "Delivered."}, "410": {"description": "Do not try again."}},
}


def _body(model: str, examples: dict[str, Any], required: bool) -> dict[str, Any]:
    content = {"schema": {"$ref": _REFERENCE.format(model=model)}} | ({"examples": examples} if examples else {})
    return {"requestBody": {"required": required, "content": {"application/json": content}}}


FILE = {"schema": {"type": "string", "format": "binary"}}
# For the routes that hand their body to a checker process unparsed.
JOB_BODY = _body("Job", examples.JOBS, required=True)
PREDICTION_BODY = _body("PredictionRequest", examples.PREDICTIONS, required=False)
NAMING_BODY = _body("Naming", {}, required=True)


def publish(application: FastAPI) -> None:
    """FastAPI's own route would build the document on the event loop, and hold up every request meanwhile."""
    content = cache(lambda: orjson.dumps(complete(application.openapi())))

    def serve(_: Request) -> Response:
        return Response(content(), media_type="application/json")

    application.router.routes.insert(0, Route(str(application.openapi_url), serve, include_in_schema=False))


def complete(generated: dict[str, Any]) -> dict[str, Any]:
    document: dict[str, Any] = orjson.loads(orjson.dumps(generated))  # FastAPI keeps its own.
    schemas = document["components"]["schemas"]
    schemas["Result"]["properties"] |= InlineSamples.model_json_schema()["properties"]
    schemas["SummaryRow"]["properties"] |= GroupColumns.model_json_schema()["properties"]
    name = schemas["SummaryRow"]["properties"]["name"]
    name["anyOf"] = [{"type": name.pop("type")}, {"type": "null"}]  # As in the row of a group that failed.
    for model in (typed_job(), PredictionRequest, Naming):
        schema = model.model_json_schema(ref_template=_REFERENCE)
        schemas |= schema.pop("$defs", {}) | {model.__name__: schema}
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            # Generators make a type of every title, and take a field with a default to be always there.
            field.pop("title", None)
            if field.get("default", ...) is None:
                del field["default"]
    for path in document["paths"].values():
        for operation in path.values():
            if "security" in operation:
                operation["security"].append({})  # A server may have no keys.
            operation["responses"] = dict(sorted(operation["responses"].items()))
            for status, response in operation["responses"].items():
                _complete_response(status, response, schemas)
    make_portable(document)
    return document | {
        "webhooks": {"jobEnded": {"post": _CALLBACK}},
        "tags": [{"name": name, "description": text} for name, text in _TAGS.items()],
    }


def _complete_response(status: str, response: dict[str, Any], schemas: dict[str, Any]) -> None:
    content: dict[str, Any] = next(iter(response.get("content", {}).values()), {})
    model = content.get("schema", {}).get("$ref", "").rpartition("/")[2]
    if int(status) >= 400:
        response["content"] = {MEDIA_TYPE: content}
    if "itemSchema" in content:
        content["schema"] = content.pop("itemSchema")  # That key is from OpenAPI 3.2, and this is 3.1.
    if (status, model) in examples.RESPONSES:
        content["examples"] = examples.RESPONSES[status, model]
    if "Location" in response.get("headers", {}):
        response["links"] = _LINKS
    if response["description"] == "Successful Response":
        response["description"] = schemas.get(model, {}).get("description", "Success.")
