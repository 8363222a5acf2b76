"""States the OpenAPI document's types so that clients generated for Go and Java compile, and lose no digits."""

from typing import Any

_NULL = {"type": "null"}
_FORMATS = {"integer": "int64", "number": "double"}
"""Without these, generators choose 32 bits."""
_PLAIN_SPELLINGS = {frozenset({"string", "array"}): "array", frozenset({"object", "array"}): "object"}
"""Statements may be one string, and data may be an array of rows, but neither has to be."""
_NOT_SCHEMAS = ("examples", "default", "enum", "const")


def make_portable(part: Any) -> None:
    """Change every schema within a part of the document, in place."""
    if isinstance(part, list):
        for each in part:
            make_portable(each)
    elif isinstance(part, dict):
        if "anyOf" in part:
            _drop_union(part)
        if isinstance(kind := part.get("type"), str) and kind in _FORMATS:
            part["format"] = _FORMATS[kind]
        for key, each in part.items():
            make_portable(list(each.values()) if key == "properties" else None if key in _NOT_SCHEMAS else each)


def _drop_union(schema: dict[str, Any]) -> None:
    """Those languages have no unions, so one becomes its plain spelling or, if it has none, any value."""
    members = [each for each in schema["anyOf"] if each != _NULL]
    if len(members) == 1:
        return
    del schema["anyOf"]
    schema.pop("default", None)
    if plain := _PLAIN_SPELLINGS.get(frozenset(each.get("type") for each in members)):
        schema |= next(each for each in members if each["type"] == plain)
