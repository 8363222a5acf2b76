"""Completes the OpenAPI document with what FastAPI cannot see from the routes."""

from typing import Any

from app.api.problems import MEDIA_TYPE
from samplers.registry.families import FAMILIES
from schemas.families import typed_job
from schemas.jobs import InlineSamples

_REFERENCE = "#/components/schemas/{model}"
_EXAMPLES = ("gaussian_mixture", "custom")

JOB_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {"$ref": _REFERENCE.format(model="Job")},
                "examples": {name: {"value": FAMILIES[name].example} for name in _EXAMPLES},
            }
        },
    }
}
"""For a route that takes a job, which it hands to a checker process unparsed."""


def complete(document: dict[str, Any]) -> dict[str, Any]:
    job = typed_job().model_json_schema(ref_template=_REFERENCE)
    schemas = document["components"]["schemas"]
    schemas |= job.pop("$defs") | {"Job": job}
    schemas["Result"]["properties"] |= InlineSamples.model_json_schema()["properties"]
    for path in document["paths"].values():
        for operation in path.values():
            for status, response in operation["responses"].items():
                if int(status) >= 400:
                    (content,) = response["content"].values()
                    response["content"] = {MEDIA_TYPE: content}
                elif events := response.get("content", {}).get("text/event-stream"):
                    events["schema"] = events.pop("itemSchema")  # That key is from OpenAPI 3.2, and this is 3.1.
    return document
