"""A job as the service reports it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from drawbridge.samplers.monitor import Phase
from drawbridge.samplers.result import Result
from drawbridge.samplers.validation import Keyword
from drawbridge.schemas.base import Document, Options

MAX_WAIT_SECONDS = 3600

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ErrorCode = Literal[
    "invalid_job",
    "sampling_failed",
    "out_of_memory",
    "time_limit",
    "disk_full",
    "storage_failed",
    "over_budget",
    "draws_damaged",
    "worker_crashed",
    "fit_deleted",
    "internal_error",
]
Samples = dict[str, list[list[Any]]]


class Progress(Document):
    phase: Literal["queued", Phase, "done"]
    fraction: float = Field(ge=0, le=1)
    """How far the phase has come. A run that extends its chains or tries again goes through a phase again."""


class JobError(Document):
    code: ErrorCode
    message: str


class InlineSamples(Document):
    """What the service adds to a `Result`."""

    samples: Samples | None = None
    """With `include=samples`: for each variable, `[chain][draw][...its shape]`."""


class GroupColumns(Document):
    """What the service adds to a `SummaryRow` of a batch."""

    group: str | None = None
    """In a batch: the group's label."""
    converged: bool | None = None
    """In a batch: the group's own verdict."""
    seed: int | None = None
    """In a batch: with this seed, the same job on the group's rows alone gives the same draws."""
    warnings: list[str] | None = None
    """In a batch: the codes of the group's warnings."""
    error: str | None = None
    """In a batch: why the group failed. It then has this row alone, with no name and no figures."""


class JobOverview(Document):
    """A job without its result."""

    id: str
    status: Status
    fit_id: str | None
    """For a prediction, the job whose draws it was made from. Null for a fit."""
    label: str | None
    family: str | None = None
    """A fit's `target.family`. Null for a prediction, and for a job that release 0.1.0 stored."""
    formula: str | None = None
    """What a fit is of, in up to 300 characters: its formula, or else its outcome or its last `~` statement."""
    likelihood: str | None = None
    """Its `params.likelihood`, if it names one."""
    by: str | None = None
    """For a batch that has begun: the column that parts its groups."""
    seed: int
    progress: Progress
    converged: bool | None
    """The same as `result.converged`, or null while there is no result."""
    fits_data: bool | None = None
    """The same as `result.fits_data`."""
    has_loo: bool = False
    """Whether it has the leave-one-out figures that `/v1/compare` needs."""
    error: JobError | None
    """Why the job failed."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobState(JobOverview):
    result: Result | None
    """Present once the job has succeeded."""


class JobPage(Document):
    jobs: list[JobOverview]
    next_cursor: str | None
    """Pass it as `cursor` for the next page. Null on the last."""


class WaitOptions(Options):
    wait: float = Field(default=0, ge=0, le=MAX_WAIT_SECONDS)
    """Seconds to wait for the job to finish before answering."""
    include: Annotated[Literal["samples"], Keyword] | None = None
    """`samples` puts the draws in the result."""


class Paging(Options):
    limit: int = Field(default=50, ge=1, le=1000)
    """How many are on a page."""
    cursor: str | None = Field(default=None, pattern="^[0-9]{1,18}-[0-9a-f]{32}$")
    """The `next_cursor` of the page before."""


class PageOptions(Paging):
    status: Annotated[Status, Keyword] | None = None
    """Only jobs with this status."""
    search: str = Field(default="", max_length=200)
    """Only jobs with each of these words in their label, family or formula. An id finds a job and its predictions."""


class SummaryOptions(Options):
    format: Annotated[Literal["json", "csv", "arrow"], Keyword] = "json"
    """`arrow` is an IPC stream."""


class GroupOptions(Options):
    group: str | None = Field(default=None, max_length=1000)
    """Of a batch: the label of one group."""


class SampleOptions(GroupOptions):
    format: Annotated[Literal["json", "csv", "arrow", "netcdf"], Keyword] = "json"
    """`arrow` is an IPC stream, and `netcdf` a file for ArviZ."""
    variables: str | None = None
    """Names, separated by commas. By default, the reported ones. Any parameter or sampler statistic may be named."""
    thin: int = Field(default=1, ge=1, le=10**9)
    """Send every nth draw, from the first."""
