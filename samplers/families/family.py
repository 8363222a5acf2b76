"""What a job's `target.family` names."""

from collections.abc import Callable
from dataclasses import dataclass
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

    @property
    def takes_size(self) -> bool:
        return self.kind == "distribution"

    @property
    def takes_data(self) -> bool:
        return self.kind != "distribution"
