"""What the server and its child processes say to each other."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self, get_args

from drawbridge.app.logs import describe_exception
from drawbridge.app.tables.formats import Format
from drawbridge.samplers.monitor import Phase
from drawbridge.samplers.result import Loo
from drawbridge.schemas.pictures import OutlineOptions
from drawbridge.schemas.tables import UploadOptions

if TYPE_CHECKING:
    from drawbridge.app.jobs.batches.outcomes import GroupOutcome

CHECKER_PROGRAM = "drawbridge.app.jobs.checker"
SCORER_PROGRAM = "drawbridge.app.jobs.scorer"
SLOT_PROGRAM = "drawbridge.app.jobs.attempt"
CHECKERS_PER_OWNER = 2
"""A server with keys has one checker more, so that one owner's slow checks never hold up another's."""
PHASES: tuple[Phase, ...] = get_args(Phase)
"""A `Panel` holds the phase as an index into these."""

ID_BYTES = 16
ID = re.compile("[0-9a-f]{32}")
"""Of a job or a table."""

PART_BYTES = 2**20
Body = list[bytes]
"""A request's body in parts, since copying a large one whole would stall the server."""


def table_key(table_id: str) -> str:
    return f"{table_id}.table"


class FitRequestNeeded(Exception):
    """A child's answer when a fit's file is too old to hold what a prediction needs. The server then asks again."""


class TablesNeeded(Exception):
    """A checker's answer to a request that names tables. The server looks up these ids, and then asks again."""


class GroupsNeeded(Exception):
    """The same for a prediction from a batch, with the labels of its rows. With none, it asks for every group."""


class GroupFile(NamedTuple):
    """Where a group's draws are."""

    key: str
    position: int


@dataclass(frozen=True)
class Upload:
    """A file that is to become a table."""

    path: str
    size: int
    format: Format
    options: UploadOptions
    limit_bytes: float
    """On what it unpacks to."""


@dataclass(frozen=True)
class Conversion:
    upload: Upload
    key: str
    """Where the table goes."""


@dataclass(frozen=True)
class Converted:
    rows: int
    columns: list[dict[str, Any]]
    stored_bytes: int


class FitSource(NamedTuple):
    """A fit's own request, and the parts of its result from which a fit with no recipe is rebuilt."""

    body: Body
    statements: list[str]
    converged: bool
    warnings: list[dict[str, Any]]


@dataclass(frozen=True)
class FitLocation:
    """What a prediction needs to know of its fit."""

    id: str
    key: str
    """Where its draws are."""
    by: str | None = None
    """If it is a batch."""
    groups: dict[str, GroupFile | str] | None = None
    """Once they have been looked up: each group's draws, or its error."""
    source: FitSource | None = None
    """It may be large, and so is sent only to a child that has asked for it."""

    def require_source(self) -> FitSource:
        if self.source is None:
            raise FitRequestNeeded
        return self.source


@dataclass(frozen=True)
class CheckRequest:
    body: Body
    fit: FitLocation | None = None
    """If the body asks for a prediction."""
    describe: bool = False
    fingerprint: bool = False
    tables: dict[str, int] | None = None
    """Once they have been looked up: the count of rows in each of the named tables that the owner has."""

    @property
    def body_bytes(self) -> int:
        return (
            sum(map(len, self.body + (self.fit.source.body if self.fit and self.fit.source else [])))
            + self._table_bytes
        )

    @property
    def _table_bytes(self) -> int:
        """As if two columns were read."""
        return 16 * sum((self.tables or {}).values())

    def cost(self, steps: int, columns: int) -> int:
        """A rough count of operations: each step touches every column, and every number of the data."""
        return min(steps * (columns + (sum(map(len, self.body)) + self._table_bytes) // 8), 2**62)


class Score(CheckRequest):
    """Asks a scorer for the prediction itself, as JSON."""


@dataclass(frozen=True, kw_only=True)
class Presentation(CheckRequest):
    """Asks a scorer for a fit's picture or, with plain `OutlineOptions`, its outline. The answer is JSON."""

    options: OutlineOptions


@dataclass(frozen=True)
class CustomRequest:
    """Asks for a fit as a job of the family `custom`. The answer is that job, as JSON."""

    fit: FitLocation
    seed: int
    group: GroupFile | None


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
    tables: tuple[str, ...] = ()
    subject: dict[str, str] = field(default_factory=dict)
    """A fit's `family`, `formula` and any `likelihood`, for the list of jobs."""
    callback_url: str | None = None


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
class Split:
    """The end of a batch's own attempt."""

    by: str
    labels: list[str]
    stored_bytes: int


@dataclass(frozen=True)
class Portion:
    """The assignment of some of a batch's groups."""

    batch_key: str
    key: str
    seed: int
    """The batch's."""
    labels: dict[int, str]
    """By position. The slot runs them in order, for `seconds` and at least one."""
    fits: dict[str, GroupFile | str]
    """For a prediction."""
    seconds: float
    batch_seconds: float
    """How long the batch has run."""


@dataclass(frozen=True)
class Instalment:
    """The groups that one attempt at a portion ran."""

    outcomes: list[GroupOutcome]
    stored_bytes: int


@dataclass(frozen=True)
class Success:
    result: bytes
    """A `drawbridge.samplers.result.Result` as JSON."""
    converged: bool
    stored_bytes: int
    loo: Loo | None = None
    fits_data: bool | None = None


@dataclass(frozen=True)
class Failure:
    code: str
    message: str
    trace: str | None = None
    """For the log alone."""

    @classmethod
    def internal(cls, error: Exception) -> Self:
        return cls("internal_error", "A fault in the server stopped the job.", describe_exception(error))
