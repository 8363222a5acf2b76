"""What the server and its child processes say to each other."""

from dataclasses import dataclass
from typing import Self, get_args

from drawbridge.app.logs import describe_exception
from drawbridge.samplers.monitor import Phase
from drawbridge.samplers.result import Loo

CHECKER_PROGRAM = "drawbridge.app.jobs.checker"
SLOT_PROGRAM = "drawbridge.app.jobs.attempt"
PHASES: tuple[Phase, ...] = get_args(Phase)
"""A `Panel` holds the phase as an index into these."""

PART_BYTES = 2**20
Body = list[bytes]
"""A request's body in parts, since copying a large one whole would stall the server."""


@dataclass(frozen=True)
class FitOutline:
    """What checking a prediction needs to know of its fit."""

    id: str
    body: Body
    chains: int
    draws: int


@dataclass(frozen=True)
class Check:
    body: Body
    fit: FitOutline | None = None
    """If the body asks for a prediction."""
    describe: bool = False
    fingerprint: bool = False

    @property
    def body_bytes(self) -> int:
        return sum(map(len, self.body + (self.fit.body if self.fit else [])))


@dataclass(frozen=True)
class Checked:
    """What the server needs to know of a valid job."""

    fit_id: str | None
    seed: int | None
    label: str | None
    cost: int
    """A rough count of operations, which ranks jobs for the express lane."""
    output_bytes: int
    reported_values: int
    description: bytes | None = None
    """A `drawbridge.schemas.validation.Validation` as JSON, if asked for."""
    fingerprint: str | None = None
    """A hash that ignores the body's spacing and key order, if asked for."""


@dataclass(frozen=True)
class FitLocation:
    """What running a prediction needs to know of its fit."""

    body: Body
    key: str
    converged: bool


@dataclass(frozen=True)
class Assignment:
    body: Body
    seed: int
    key: str
    """Where the draws go."""
    fit: FitLocation | None = None
    """If the body asks for a prediction."""


@dataclass(frozen=True)
class Success:
    result: bytes
    """A `drawbridge.samplers.result.Result` as JSON."""
    converged: bool
    stored_bytes: int
    loo: Loo | None = None


@dataclass(frozen=True)
class Failure:
    code: str
    message: str
    trace: str | None = None
    """For the log alone."""

    @classmethod
    def internal(cls, error: Exception) -> Self:
        return cls("internal_error", "A fault in the server stopped the job.", describe_exception(error))
