"""The bases of response bodies and query strings."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from drawbridge.samplers.errors import InvalidJob, Problem, json_pointer, suggestion


class Document(BaseModel):
    """A response body. Its fields' docstrings reach OpenAPI, as do those of any dataclass within it."""

    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Options(BaseModel):
    """A query string."""

    model_config = ConfigDict(use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: dict[str, Any]) -> dict[str, Any]:
        known = cls.model_fields
        for name in given.keys() - known.keys():
            advice = suggestion(name, known) or f" This route takes {', '.join(known)}."
            raise InvalidJob(Problem(json_pointer("query", name), f"Unknown parameter '{name[:100]}'.{advice}"))
        return given
