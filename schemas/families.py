"""The registry on the wire: its entries, and a job typed by family."""

import operator
from functools import reduce
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from drawbridge.samplers.families.family import ColumnRole, Family, Param, ParamKind
from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.samplers.job import Job, Statements, Target
from drawbridge.samplers.validation import UserInput
from drawbridge.schemas.base import Document

_TYPES: dict[str, Any] = {
    "numbers": float | list[float] | list[list[float]] | list[list[list[float]]],
    "integer": int,
    "flag": bool,
    "text": str,
    "texts": dict[str, str],
    "label": str | float | bool,
    "labels": list[str | float | bool],
}


class FamilyParam(Document):
    name: str
    kind: ParamKind
    """`numbers` is a number or nested arrays of them, `texts` an object of strings, and `label` a value in a column."""
    description: str
    required: bool
    default: Any
    choices: list[str]
    question: str
    """How a form asks for it. Empty for an option that few need."""
    glosses: dict[str, str]
    """Plain words for its choices."""


class FamilyEntry(Document):
    name: str
    kind: Literal["distribution", "model", "custom"]
    summary: str
    support: str
    params: list[FamilyParam]
    question: str
    """What a ready-made model answers."""
    columns: list[ColumnRole]
    """The parts that a table's columns can play, which a form asks for."""
    left_side: str
    """Of its formula. The columns whose `place` is `outcome`, parted by commas, take the place of the braces."""
    takes_size: bool
    takes_data: bool
    example: dict[str, Any]
    """A whole job, ready to submit."""


class FamilyList(Document):
    families: list[FamilyEntry]


def typed_job() -> type[BaseModel]:
    """`Job` with one target type for each family, for OpenAPI and the clients generated from it.

    The server reads a job with `Job` and `check_job`, which accept more spellings and explain faults better.
    """
    targets = reduce(operator.or_, map(_typed_target, FAMILIES.values()))
    target = (targets, Field(discriminator="family", description=Target.__doc__))
    return create_model("Job", __base__=Job, __doc__=Job.__doc__, target=target)


def _typed_target(family: Family) -> type[BaseModel]:
    title = family.name.title().replace("_", "")
    shared = {"size": family.takes_size, "data": family.takes_data, "table": family.takes_data, "derive": True}
    fields: dict[str, Any] = {"family": Literal[family.name]}
    if family.params:
        params = create_model(
            f"{title}Params",
            __config__=ConfigDict(extra="forbid"),
            **{param.name: _typed_param(param) for param in family.params},
        )
        fields["params"] = params if any(param.required for param in family.params) else (params | None, None)
    fields |= {name: (field.annotation, field) for name, field in Target.model_fields.items() if shared.get(name)}
    if family.kind == "custom":
        fields["model"] = (Statements, Field(description=Target.model_fields["model"].description))
    return create_model(f"{title}Target", __base__=UserInput, __doc__=family.summary, **fields)


def _typed_param(param: Param) -> Any:
    kind = Literal[param.choices] if param.kind == "choice" else _TYPES[param.kind]
    described = Field(description=param.description)
    return Annotated[kind, described] if param.required else (Annotated[kind | None, described], param.default)
