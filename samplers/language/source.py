"""Model text, cut into statements that know where they came from."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from drawbridge.samplers import limits
from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.errors import InvalidJob, Problem


@dataclass(frozen=True)
class Source:
    """One or more statements, and the JSON pointer to them."""

    text: str
    pointer: str
    argument_pointers: Mapping[str, str] = field(default_factory=dict)
    """For text that a family wrote: where the user gave each named argument."""


def sources(statements: str | Sequence[str] | None, pointer: str) -> list[Source]:
    if isinstance(statements, str):
        return [Source(statements, pointer)]
    return [Source(text, f"{pointer}/{index}") for index, text in enumerate(statements or ())]


class Fault(GraphError):
    """An error at an offset in the current statement. `pointer` and `argument` narrow its place in the job."""

    def __init__(self, message: str, offset: int | None = None, pointer: str | None = None, argument: str = "") -> None:
        super().__init__(message)
        self.offset = offset
        self.pointer = pointer
        self.argument = argument


def excerpt(text: str, length: int = 80) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 3] + "..."


@dataclass(frozen=True)
class Place:
    """One statement's text, and where it stands."""

    text: str
    number: int
    """From 1."""
    source: Source

    def __str__(self) -> str:
        return f"statement {self.number} ({excerpt(self.text)})"

    def error(self, fault: GraphError) -> InvalidJob:
        fault = fault if isinstance(fault, Fault) else Fault(str(fault))
        pointer = fault.pointer or self.source.argument_pointers.get(fault.argument, self.source.pointer)
        cause = str(fault) if str(fault).endswith((".", "?")) else f"{fault}."
        return InvalidJob(Problem(pointer, f"In {self}, column {(fault.offset or 0) + 1}: {cause}"))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn the errors raised inside into refusals of this statement."""
        try:
            yield
        except GraphError as fault:
            raise self.error(fault) from None


_PIECES = re.compile(r"""`[^`\n]*`|"[^"\n]*"|'[^'\n]*'|#[^\n\r]*|[^][();\n\r`"'#]+|.""", re.DOTALL)
_CONTINUES = (*"+-*/^@,=~<>", " and", " or")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\u00ad\u200e\u200f"))
TYPESET = str.maketrans({"\u2212": "-", "\u223c": "~", "\u00d7": "*", "\u2264": "<=", "\u2265": ">=", "\uff0e": "."})
"""Signs as they are pasted from a paper or a slide, or typed at full width."""


def clean(text: str) -> str:
    """Names are equal if they look equal: no byte-order mark or zero-width space, and accents in one form."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE))


def _split(text: str) -> Iterator[str]:
    """A new line ends a statement, except inside brackets or after an operator."""
    pieces: list[str] = []
    depth, last = 0, ""
    for piece in _PIECES.findall(clean(text)):
        if piece == ";" or (piece in "\n\r" and depth <= 0 and not last.endswith(_CONTINUES)):
            yield "".join(pieces).strip()
            pieces, depth, last = [], 0, ""
        elif not piece.startswith("#"):
            piece = piece if piece[0] in "`\"'" else piece.translate(TYPESET)
            pieces.append(" " if piece in "\n\r" else piece)
            depth += (piece in ("(", "[")) - (piece in (")", "]"))
            last = piece.rstrip() or last
    yield "".join(pieces).strip()


def places(all_sources: Sequence[Source]) -> list[Place]:
    found: list[Place] = []
    characters = 0
    for source in all_sources:
        characters += len(source.text)
        if characters > limits.MAX_MODEL_CHARACTERS:
            detail = f"The model is past the limit of {limits.MAX_MODEL_CHARACTERS:,} characters. Send arrays as data."
            raise InvalidJob(Problem(source.pointer, detail))
        for text in filter(None, _split(source.text)):
            if len(found) == limits.MAX_STATEMENTS:
                detail = f"The model is past the limit of {limits.MAX_STATEMENTS:,} statements. Use arrays."
                raise InvalidJob(Problem(source.pointer, detail))
            found.append(Place(text, len(found) + 1, source))
    return found
