"""What `run` and `families` share: exit codes, a quick start and safe printing."""

import atexit
import gc
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NoReturn

import orjson
import typer
from rich.console import Console
from rich.text import Text

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""What a terminal obeys or cannot encode, and what reorders a line."""


class Exit(IntEnum):
    CONVERGED = 0
    FAILED = 1
    BAD_INPUT = 2
    NOT_CONVERGED = 3
    NO_SERVICE = 4
    CANCELLED = 130


def collect_garbage_rarely() -> None:
    """Walking the libraries' objects, as they load and again on exit, takes a quarter of a short command's time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def console(stderr: bool = False) -> Console:
    """It breaks lines only on a terminal, so that a log has each message on one line."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")  # A name may be in a script that the locale lacks.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=not stream.isatty())


def plain(text: str, style: str = "") -> Text:
    """Text from a job or a server, which is never read as markup or as an escape sequence."""
    return Text(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text), style)


def print_json(document: Any) -> None:
    text = orjson.dumps(document, option=orjson.OPT_INDENT_2).decode()
    escaped = _CONTROL.sub(lambda found: "\n" if found[0] == "\n" else f"\\u{ord(found[0]):04x}", text)
    sys.stdout.buffer.write(escaped.encode() + b"\n")
    sys.stdout.flush()


def stop(code: Exit, message: str) -> NoReturn:
    console(stderr=True).print(plain(message, "red"))
    raise typer.Exit(code)


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turns each error that is written for the user into its message and exit code."""
    from drawbridge.app.client import ServiceError
    from drawbridge.samplers.errors import InvalidJob

    try:
        yield
    except InvalidJob as refusal:
        errors = console(stderr=True)
        errors.print(plain("The job is not valid.", "red"))
        for problem in refusal.problems:
            place = plain(f"{problem.pointer}: " if problem.pointer else "", "bold")
            errors.print(Text.assemble(place, plain(problem.detail)))
        raise typer.Exit(Exit.BAD_INPUT) from None
    except ServiceError as error:
        advice = " Pass the key with --api-key or DRAWBRIDGE_API_KEY." if error.status == 401 else ""
        stop(Exit.BAD_INPUT if error.status == 413 else Exit.NO_SERVICE, f"{error}{advice}")
    except KeyboardInterrupt:
        stop(Exit.CANCELLED, "Interrupted.")
