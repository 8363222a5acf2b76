"""The refusals and warnings that every family has about the user's columns, and the search for one by name."""

import unicodedata
from collections.abc import Sequence
from typing import NoReturn

from drawbridge.samplers.errors import InvalidJob, Problem, suggestion
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import excerpt
from drawbridge.samplers.language.values import Labels
from drawbridge.samplers.result import Notice


def refuse(pointer: str, detail: str) -> NoReturn:
    raise InvalidJob(Problem(pointer, detail))


def listed(names: Sequence[str]) -> str:
    """For a message."""
    more = f" and {len(names) - 12:,} more" if len(names) > 12 else ""
    return ", ".join(f"'{excerpt(name, 60)}'" for name in names[:12]) + more


def find_column(table: Table, name: str) -> str | None:
    """The column of that name, or else the only one that differs from it by letter case."""
    if name in table:
        return name
    near = [other for other in table if other.casefold() == name.casefold()]
    return near[0] if len(near) == 1 else None


def no_such_column(table: Table, name: str) -> str:
    advice = suggestion(name, table) or (f" Its columns are {listed(list(table))}." if len(table) else "")
    return f"The data has no column '{excerpt(name)}'.{advice}"


def doubtful_labels(name: str, levels: Labels) -> list[Notice]:
    """A warning if two of a column's labels differ only in case, width, spacing or a final point."""
    spellings: dict[str, str] = {}
    for level in levels:
        folded = "".join(unicodedata.normalize("NFKC", level).casefold().rstrip(".").split())
        if spellings.setdefault(folded, level) != level:
            pair = listed([spellings[folded], level])
            return [
                Notice(
                    "doubtful_labels", f"'{name}' has the separate levels {pair}. If they are one, spell it one way."
                )
            ]
    return []
