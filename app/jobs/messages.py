"""What the server and its child processes say to each other."""

from dataclasses import dataclass, field
from typing import Any, Self, get_args

from drawbridge.app.logs import describe_exception
from drawbridge.samplers.monitor import Phase
from drawbridge.samplers.result import Loo

CHECKER_PROGRAM = "drawbridge.app.jobs.checker"
SLOT_PROGRAM = "drawbridge.app.jobs.attempt"
CHECKERS_PER_OWNER = 2
"""A server with keys has one checker more, so that one owner's slow checks never hold up another's."""
PHASES: tuple[Phase, ...] = get_args(Phase)
"""A `Panel` holds the phase as an index into these."""

PART_BYTES = 2**20
Body = list[bytes]
"""A request's body in parts, since copying a large one whole would stall the server."""


class FitRequestNeeded(Exception):
    """A child's answer when a fit's file is too old to hold what a prediction needs. The server then asks again."""


@dataclass(frozen=True)
class _Fit:
    key: str
    """Where its draws are."""
    body: Body | None
    statements: list[str] = field(default_factory=list, kw_only=True)
    """The fit's `result.model`. It comes with `body`, so call `request` first."""

    def request(self) -> Body:
        """The fit's own request, which may be large, and so is sent only to a child that has asked for it."""
        if self.body is None:
            raise FitRequestNeeded
        return self.body


@dataclass(frozen=True)
class FitOutline(_Fit):
    """What checking a prediction needs to know of its fit."""

    id: str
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
        return sum(map(len, self.body + ((self.fit and self.fit.body) or [])))

    def cost(self, steps: int, columns: int) -> int:
        """A rough count of operations: each step touches every column, and every number of the data."""
        return min(steps * (columns + sum(map(len, self.body)) // 8), 2**62)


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
class FitLocation(_Fit):
    """What running a prediction needs to know of its fit."""

    converged: bool
    warnings: list[dict[str, Any]]
    """As in the fit's result."""


@dataclass(frozen=True)
class Assignment:
    body: Body
    seed: int
    key: str
    """Where the draws go."""
    output_bytes: int | None
    """Their size as the check foresaw it."""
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
