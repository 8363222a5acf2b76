"""What is kept of each group's result, and the batch's result from those."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from drawbridge.app.jobs.summaries import SHORTENED
from drawbridge.samplers.job import MAX_SEED
from drawbridge.samplers.result import GroupCounts, Notice, Result, Seconds, SummaryRow


@dataclass(frozen=True)
class GroupVerdict:
    """A group's result, without its summary. It is stored as JSON, so a field that is added needs a default."""

    converged: bool = False
    error: str | None = None
    warnings: dict[str, str] = field(default_factory=dict)
    """The first message of each code."""
    fits_data: bool | None = None
    r_hat: float | None = None
    rows: int = 0
    """Of its summary."""
    density_evaluations: int = 0
    seconds: tuple[float, float, float] = (0, 0, 0)
    answer: str | None = None


@dataclass(frozen=True)
class GroupOutcome:
    position: int
    verdict: GroupVerdict
    summary: bytes
    """Its rows of the batch's summary, as a JSON array."""

    @classmethod
    def of(cls, position: int, label: str, result: Result) -> GroupOutcome:
        warnings: dict[str, str] = {}
        for notice in result.warnings:
            warnings.setdefault(notice.code, notice.message)
        verdict = GroupVerdict(
            converged=bool(result.converged),
            answer=result.answer,
            warnings=warnings,
            fits_data=None if result.fits_data is None else bool(result.fits_data),
            r_hat=None if result.r_hat is None else float(result.r_hat),
            rows=len(result.summary),
            density_evaluations=int(result.density_evaluations),
            seconds=(result.seconds.compile, result.seconds.sampling, result.seconds.diagnostics),
        )
        return cls(position, verdict, orjson.dumps(group_rows(label, result), option=orjson.OPT_SERIALIZE_NUMPY))

    @classmethod
    def failed(cls, position: int, label: str, seed: int, error: str) -> GroupOutcome:
        row: dict[str, Any] = {
            "group": label,
            "converged": False,
            "seed": seed,
            "warnings": [],
            "error": error,
            **_NO_FIGURES,
        }
        return cls(position, GroupVerdict(error=error), orjson.dumps([row]))


_NO_FIGURES = dict.fromkeys(SummaryRow.__dataclass_fields__)


def group_rows(label: str, result: Result) -> list[dict[str, Any]]:
    codes = list(dict.fromkeys(notice.code for notice in result.warnings))
    about = {"group": label, "converged": bool(result.converged), "seed": result.seed, "warnings": codes, "error": None}
    return [about | vars(row) for row in result.summary] or [about | _NO_FIGURES]


def group_seed(batch_seed: int, label: str) -> int:
    """It depends on no other group, so that adding a seller changes no other seller's draws."""
    return int.from_bytes(hashlib.sha256(f"{batch_seed} {label}".encode()).digest()[:8]) & MAX_SEED


def batch_result(seed: int, verdicts: Mapping[str, GroupVerdict], shown: list[Any]) -> Result:
    """`shown` is as much of the summary as the job's document has room for."""
    every, warnings = list(verdicts.values()), list(_warnings(verdicts))
    if len(shown) < sum(each.rows for each in every):
        advice = "The verdict covers them all. Get the whole summary from the job's /summary route."
        warnings.append(Notice(SHORTENED, f"Only the first groups are shown here. {advice}"))
    counts = GroupCounts(len(every), sum(each.converged for each in every), sum(bool(each.error) for each in every))
    checked = [each.fits_data for each in every if each.fits_data is not None]
    return Result(
        converged=counts.converged == counts.total,
        fits_data=all(checked) if checked else None,
        groups=counts,
        r_hat=max((each.r_hat for each in every if each.r_hat is not None), default=None),
        acceptance_rate=None,
        acceptance_rate_per_chain=[],
        warnings=warnings,
        summary=shown,
        method="batch",
        explanation=f"Each of {counts.total:,} groups was run on its own rows, with its own seed.",
        chains=0,
        draws=0,
        seed=seed,
        model=[],
        density_evaluations=sum(each.density_evaluations for each in every),
        seconds=Seconds(*map(sum, zip(*(each.seconds for each in every), strict=True))),
    )


def _warnings(verdicts: Mapping[str, GroupVerdict]) -> Iterable[Notice]:
    """One for each code, with the count of its groups and the message of the first."""
    found = defaultdict[str, list[tuple[str, str]]](list)
    for label, verdict in verdicts.items():
        for code, message in ({"groups_failed": verdict.error} if verdict.error else verdict.warnings).items():
            found[code].append((label, message))
    for code, groups in found.items():
        label, message = groups[0]
        yield Notice(
            code, f"In {len(groups):,} of {len(verdicts):,} groups, of which the first is '{label}': {message}"
        )
