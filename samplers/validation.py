"""The base of every object that users send: forgiving about how JSON libraries wrap values, strict about names."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic_core import ErrorDetails

from drawbridge.samplers.errors import Problem, json_pointer, suggestion

MAX_PROBLEMS = 20


def unbox(value: Any) -> Any:
    """R sends every scalar as an array of one."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _number(value: Any) -> Any:
    value = unbox(value)
    if isinstance(value, bool):
        raise ValueError("Input should be a number, not true or false")
    return value


def _keyword(value: Any) -> Any:
    value = unbox(value)
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    """R's `auto_unbox` sends an array of one as a scalar."""
    return [unbox(item) for item in value] if isinstance(value, list) else [value]


def shaped(describe: str, accept: Callable[[Any], bool]) -> BeforeValidator:
    """Refuse a value that fits no branch of a union with one message, where pydantic gives one per branch."""

    def check(value: Any) -> Any:
        if not accept(value):
            raise ValueError(f"Input should be {describe}")
        return value

    return BeforeValidator(check)


Scalar = BeforeValidator(unbox)
Number = BeforeValidator(_number)
Keyword = BeforeValidator(_keyword)
Listed = BeforeValidator(_listed)


class UserInput(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _omit_empty_options(cls, given: Any) -> Any:
        """Languages write an unset option as `null`, `{}` (R's NULL) or `[]` (R's and PHP's empty object)."""
        if not isinstance(given, dict):
            return given
        fields = cls.model_fields
        return {
            key: value
            for key, value in given.items()
            if not (key in fields and not fields[key].is_required() and _is_empty(value))
        }


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, dict | list) and not value)


def problems(errors: Iterable[ErrorDetails], model: type[BaseModel]) -> list[Problem]:
    """Pydantic's errors, each with a pointer and a sentence that names the key."""
    return [Problem(json_pointer(*error["loc"]), _detail(error, model)) for error in list(errors)[:MAX_PROBLEMS]]


def _detail(error: ErrorDetails, model: type[BaseModel]) -> str:
    path = error["loc"]
    key = next((step for step in reversed(path) if isinstance(step, str)), "the body")[:100]
    match error["type"]:
        case "extra_forbidden":
            return f"Unknown key '{key}'.{_advice(key, path[:-1], model)}"
        case "missing":
            return f"'{key}' is required."
        case "model_type" | "dict_type":
            cause = "Input should be an object"
        case _:
            cause = error["msg"].removeprefix("Value error, ")
    if not cause.startswith("Input "):
        return f"{key}: {cause}."
    given = unbox(error["input"])
    shown = f" (got {given!r:.60})" if isinstance(given, str | int | float) else ""
    return f"{key}{cause.removeprefix('Input')}{shown}."


def _advice(key: str, parent: Sequence[str | int], model: type[BaseModel]) -> str:
    keys = _keys_by_place(model)
    for place, known in keys.items():
        if key in known:
            return f" It belongs at {json_pointer(*place, key)}."
    known = keys.get(tuple(parent), [])
    return suggestion(key, known) or f" The keys here are {', '.join(known)}."


def _keys_by_place(model: type[BaseModel], place: tuple[str | int, ...] = ()) -> dict[tuple[str | int, ...], list[str]]:
    keys = {place: list(model.model_fields)}
    for name, field in model.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys |= _keys_by_place(kind, (*place, name))
    return keys
