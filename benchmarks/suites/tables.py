"""A posterior on each real table, against the fastest point estimate of the same model."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median
from typing import Any

from benchmarks import engine
from benchmarks.peers import ESTIMATORS, Estimate
from benchmarks.peers.process import CallPeer
from benchmarks.report import figure, ratio, section
from benchmarks.suites.service import small_job
from benchmarks.tables import Table

MAX_GAP = 1.0
"""In posterior standard deviations. A scale of few groups is skewed: its mean and peak lie about half that apart."""
QUICK_SECONDS = 2
"""A peer that takes less is run three times, since its first run also loads its code."""


@dataclass
class Comparison:
    table: Table
    columns: dict[str, list[Any]]
    peers: dict[str, Estimate | None]
    """None for one that was stopped."""
    runs: list[tuple[float, dict[str, Any]]] = field(default_factory=list)
    """Drawbridge's seconds and result, for each seed."""

    @property
    def seconds(self) -> float:
        return median(seconds for seconds, _ in self.runs)

    @property
    def slowdown(self) -> float:
        """Zero if no peer finished."""
        return self.seconds / min((peer.seconds for peer in self.peers.values() if peer), default=math.inf)

    def cells(self) -> list[str]:
        failures = sum(not result["converged"] for _, result in self.runs)
        ours = figure(self.seconds) + (f" ({failures} of {len(self.runs)} did not converge)" if failures else "")
        theirs = {name: figure(peer.seconds) if peer else "stopped" for name, peer in self.peers.items()}
        summary = self.runs[0][1]["summary"]
        gaps = {name: largest_gap(peer.values, summary) for name, peer in self.peers.items() if peer}
        doubts = [f"{name} disagrees on {where}" for name, (gap, where) in gaps.items() if not gap <= MAX_GAP]
        agreement = figure(max(gaps.values())[0]) + "".join(f" ({each})" for each in doubts) if gaps else ""
        rows = len(self.columns[self.table.outcome])
        times = [ours, *(theirs.get(name, "") for name in ESTIMATORS)]
        return [self.table.name, f"{rows:,}", *times, ratio(self.slowdown, 1), agreement]


def largest_gap(estimates: Mapping[str, float], summary: Sequence[Mapping[str, Any]]) -> tuple[float, str]:
    """From an estimate to the posterior mean, in posterior standard deviations, and that estimate's name."""
    rows = {row["name"]: row for row in summary}
    return max((abs(value - rows[name]["mean"]) / rows[name]["sd"], name) for name, value in estimates.items())


def _best_run(call: CallPeer, peer: str, table: Table) -> Estimate | None:
    first: Estimate | None = call("estimate", peer, table.name)
    if first is None or first.seconds > QUICK_SECONDS:
        return first
    return min(first, *(call("estimate", peer, table.name) for _ in range(2)), key=lambda each: each.seconds)


def real_tables(title: str, tables: Sequence[Table], peers: Sequence[str], seeds: range, call: CallPeer) -> str:
    comparisons = [
        Comparison(
            table,
            call("columns", table.name),
            {peer: _best_run(call, peer, table) for peer in table.peers if peer in peers},
        )
        for table in tables
    ]
    for seed in seeds:
        # A server remembers compiled models, so each seed gets a new one.
        with engine.server(workers=1) as client:
            engine.post(client, small_job(seed))
            for each in comparisons:
                target = each.table.target(engine.store_table(client, each.columns))
                job = {"target": target, "seed": seed}
                each.runs.append(engine.post(client, json.dumps(job).encode()))
    note = (
        "Seconds on one core. Drawbridge: from the POST of a job on a stored table to its summary, with default "
        "settings. A peer: its point estimate, from a data frame in memory. The gap is the largest from any peer's "
        "estimate to the posterior mean, in posterior standard deviations."
    )
    if all(slowdowns := [each.slowdown for each in comparisons]):
        note += f" The ratios' geometric mean is {ratio(geometric_mean(slowdowns), 1)}."
    header = ["Table", "Rows", "drawbridge", *ESTIMATORS, "Time over the fastest peer's", "Gap"]
    return section(title, note, header, [each.cells() for each in comparisons])
