"""`drawbridge families`."""

import textwrap
from typing import Annotated, Any

import orjson
import typer
from rich.console import Console

from drawbridge.app.commands.options import ApiKey, Url
from drawbridge.app.commands.terminal import (
    Exit,
    collect_garbage_rarely,
    console,
    explained_errors,
    plain,
    print_json,
    stop,
)

_KINDS = {"model": "Ready-made models", "custom": "Your own model", "distribution": "Distributions"}

Entry = dict[str, Any]


def families(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Describe this one.")] = None,
    example: Annotated[bool, typer.Option("--example", help="Print only the family's example job.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, as /v1/families does.")] = False,
    url: Url = None,
    api_key: ApiKey = None,
) -> None:
    """List the families of targets, or describe one."""
    collect_garbage_rarely()
    from drawbridge.samplers.errors import suggestion

    if example and name is None:
        stop(Exit.BAD_INPUT, "--example needs a family's name, as in: drawbridge families beta --example")
    with explained_errors():
        entries = {entry["name"]: entry for entry in _entries(url, api_key)}
    if name is None:
        return print_json({"families": list(entries.values())}) if as_json else _print_all(list(entries.values()))
    if (entry := entries.get(name.lower())) is None:
        stop(Exit.BAD_INPUT, f"There is no family '{name}'.{suggestion(name, entries)}")
    return print_json(entry["example"] if example else entry) if example or as_json else _print_one(entry)


def _entries(url: str | None, api_key: str | None) -> list[Entry]:
    if url:
        from drawbridge.app.client import Client

        with Client(url, api_key) as client:
            return client.families()
    from drawbridge.samplers.families.registry import FAMILIES
    from drawbridge.schemas.families import FamilyEntry

    return [FamilyEntry.model_validate(family).model_dump(mode="json") for family in FAMILIES.values()]


def _print_all(entries: list[Entry]) -> None:
    out, width = console(), max(len(entry["name"]) for entry in entries)
    for kind, title in _KINDS.items():
        out.print(plain(title, "bold"))
        _print_columns(out, {each["name"]: each["summary"] for each in entries if each["kind"] == kind}, width)
        out.print()
    out.print("`drawbridge families NAME` gives one's parameters and an example job.")


def _print_one(entry: Entry) -> None:
    out = console()
    out.print(plain(entry["name"], "bold"), plain(entry["summary"]), plain(f"Support: {entry['support']}"), sep="\n")
    if entry["params"]:
        out.print(plain("Parameters", "bold"))
        params = {param["name"]: _describe(param) for param in entry["params"]}
        _print_columns(out, params, max(map(len, params)))
    out.print(plain("Example", "bold"))
    out.print(plain(orjson.dumps(entry["example"]).decode()), soft_wrap=True)


def _describe(param: Entry) -> str:
    choices = f" One of {', '.join(param['choices'])}." if param["choices"] else ""
    default = "" if param["default"] is None else f" Default: {orjson.dumps(param['default']).decode()}."
    return f"{param['description']}{choices}{' Required.' if param['required'] else default}"


def _print_columns(out: Console, rows: dict[str, str], width: int) -> None:
    """Into a pipe, each row is one line, for grep."""
    for name, text in rows.items():
        whole = plain(text).plain
        lines = textwrap.wrap(whole, max(out.width - width - 4, 20)) if out.is_terminal else [whole]
        out.print(plain(f"  {name:<{width}} ", "cyan"), ("\n" + " " * (width + 4)).join(lines), soft_wrap=True)
