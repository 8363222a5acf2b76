"""Fits ranked by leave-one-out cross-validation."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from drawbridge.samplers.result import Notice, ParetoCounts
from drawbridge.schemas.base import Document, Options

MAX_FITS = 20


class ComparisonOptions(Options):
    jobs: Annotated[list[str], Field(json_schema_extra={"maxItems": MAX_FITS})]
    """The ids of 2 to 20 fits that were submitted with `loo: true`. Separate them by commas, or repeat `jobs`."""

    @field_validator("jobs", mode="before")
    @classmethod
    def _split(cls, given: Any) -> list[str]:
        ids = list(dict.fromkeys(part.strip() for text in given for part in text.split(",") if part.strip()))
        if not 2 <= len(ids) <= MAX_FITS:
            raise ValueError(f"name 2 to {MAX_FITS} different jobs, separated by commas, not {len(ids)}")
        return ids


class ComparedFit(Document):
    id: str
    label: str | None
    rank: int
    """0 is the best."""
    elpd: float
    """Expected log predictive density for new rows. Higher is better."""
    se: float
    elpd_diff: float
    """This fit's `elpd` minus the best one's."""
    se_diff: float
    """The standard error of `elpd_diff`, from the two fits' differences row by row."""
    p_loo: float
    """The effective number of parameters."""
    pareto_k: ParetoCounts
    converged: bool


class Comparison(Document):
    decisive: bool
    """The one flag to branch on: the first fit clearly predicts best. When it is false, `warnings` says why."""
    fits: list[ComparedFit]
    """Best first."""
    warnings: list[Notice]
