"""A batch's groups, as they are listed."""

from pydantic import Field

from drawbridge.samplers.result import Notice, SummaryRow
from drawbridge.schemas.base import Document, Options


class GroupOptions(Options):
    search: str = Field(default="", max_length=1000)
    """Only groups whose label has this in it, in any letter case."""
    label: str | None = Field(default=None, max_length=1000)
    """Only the group with this label, with its whole summary."""
    offset: int = Field(default=0, ge=0, le=10**9)
    """How many groups to skip."""
    limit: int = Field(default=25, ge=1, le=100)
    """How many are on a page."""


class Group(Document):
    label: str
    converged: bool
    fits_data: bool | None
    answer: str | None
    error: str | None
    """Why it failed."""
    warnings: list[Notice]
    """The first of each code."""
    summary: list[SummaryRow]
    """Its first three rows, unless `label` names the group."""


class GroupPage(Document):
    total: int
    """How many groups match."""
    groups: list[Group]
    """Those that failed, then those that did not converge, that fit poorly, that have warnings, and the rest."""
