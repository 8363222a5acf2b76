"""What a job's `target.family` names."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from drawbridge.samplers.job import Target
from drawbridge.samplers.language.model import Program

ParamKind = Literal["numbers", "integer", "flag", "text", "choice", "texts", "label", "labels"]
"""`numbers` is a number or nested arrays of them, `texts` an object of strings, and `label` a value in a column."""


@dataclass(frozen=True)
class Param:
    """A key of `target.params`."""

    name: str
    kind: ParamKind
    description: str
    required: bool = False
    default: Any = None
    choices: tuple[str, ...] = ()
    question: str = ""
    """How a form asks for it. One without a question is among the form's further options."""
    glosses: dict[str, str] = field(default_factory=dict)
    """Plain words for its choices."""


@dataclass(frozen=True)
class ColumnRole:
    """A part that one of the user's columns can play, which a form asks for."""

    name: str
    question: str
    holds: Literal["numbers", "times", "anything"] = "numbers"
    """`times` are numbers or dates."""
    required: bool = True
    place: Literal["columns", "outcome", "addition", "terms", "groups"] = "columns"
    """Where the column's name goes: under this key of `params.columns`, or in the formula. There it is part of the
    left side, or `| name(column)` after that, or one of several terms, or one of several `(1 | column)`."""
    when: dict[str, list[str]] = field(default_factory=dict)
    """The choices of params under which it applies, if not all."""
    by_name: bool = True
    """Whether a column of the role's name takes that key of `params.columns` unasked."""


@dataclass(frozen=True)
class Family:
    name: str
    kind: Literal["distribution", "model", "custom"]
    summary: str
    support: str
    params: tuple[Param, ...]
    example: dict[str, Any]
    """A whole job."""
    lower: Callable[[Target, dict[str, Any]], Program]
    """From the target and its params, already read by kind and with defaults filled in, to statements and data."""
    earlier_params: dict[str, Any] | None = None
    """Those under which it makes the columns that the statements of a fit without a recipe read, if there are any."""
    question: str = ""
    """What a ready-made model answers."""
    columns: tuple[ColumnRole, ...] = ()
    left_side: str = "{}"
    """Of its formula. The outcome's columns, parted by commas, take the place of the braces."""

    @property
    def takes_size(self) -> bool:
        return self.kind == "distribution"

    @property
    def takes_data(self) -> bool:
        return self.kind != "distribution"
