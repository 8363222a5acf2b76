"""The suites that set Drawbridge against other samplers."""

import json
from collections.abc import Sequence
from statistics import geometric_mean, median

import numpy as np

from benchmarks import engine
from benchmarks.contest import OURS, Contest, Entry
from benchmarks.report import figure, ratio, section
from benchmarks.runs import arviz_seconds
from benchmarks.suites.service import small_job


def best_rates(contest: Contest) -> dict[str, float]:
    """Each engine's ESS per second, at its best."""
    return {entry.engine: contest.rate(entry) for entry in contest.best_entries()}


def sampling(group: str, contests: Sequence[Contest]) -> str:
    engines = list(max(map(best_rates, contests), key=len))
    rows, gains = [], []
    for contest in contests:
        ours, *peers = entries = contest.best_entries()
        best_peer = max(map(contest.rate, peers), default=0.0)
        gains.append(contest.rate(ours) / best_peer if best_peer else 0.0)
        cells = {entry.engine: _cell(contest, entry) for entry in entries}
        rows.append([contest.label, *(cells.get(name, "") for name in engines), ratio(gains[-1], 1)])
    note = "Minimum bulk ESS per second on one core, warm-up included. The median over seeds, or ~ one pilot run."
    if all(gains):
        note += f" The ratios' geometric mean is {ratio(geometric_mean(gains), 1)}."
    return section(f"Sampling: {group}", note, ["Workload", *engines, "Ratio to the best peer"], rows)


def _cell(contest: Contest, entry: Entry) -> str:
    if not entry.runs:
        return "failed" if entry.engine == OURS else "stopped"
    notes = [] if entry.engine == OURS else [entry.configuration]
    if wrong := contest.rates(entry).count(0):
        notes.append(f"{wrong} of {len(entry.runs)} disagree")
    return f"{'' if entry.full else '~'}{figure(contest.rate(entry))}" + (f" ({', '.join(notes)})" if notes else "")


def new_model(contests: Sequence[Contest], seeds: range) -> str:
    replies: list[list[tuple[float, float]]] = [[] for _ in contests]
    for seed in seeds:
        # A server remembers compiled models, so each seed gets a new one.
        with engine.server(workers=1) as client:
            engine.post(client, small_job(seed))
            for contest, timings in zip(contests, replies, strict=True):
                seconds, result = engine.post(client, json.dumps(contest.workload.job(contest.data, seed)).encode())
                timings.append((seconds, result["seconds"]["compile"]))

    rows = []
    for contest, timings in zip(contests, replies, strict=True):
        total, compiling = (median(column) for column in zip(*timings, strict=True))
        row = [contest.label, figure(1e3 * compiling), figure(1e3 * total)]
        if peers := [entry for entry in contest.entries if entry.engine != OURS and contest.rate(entry)]:
            chains = contest.workload.chains
            fastest = min(peers, key=lambda entry: entry.compile_seconds + entry.seconds(chains))
            shape = (len(fastest.runs[0].ess), chains, contest.workload.draws)
            diagnostics = arviz_seconds(np.random.default_rng(0).normal(size=shape))
            theirs = fastest.compile_seconds + fastest.seconds(chains) + diagnostics
            row += [f"{figure(1e3 * theirs)} ({fastest.engine})", ratio(theirs, total)]
        rows.append(row)
    note = (
        "Milliseconds on one core. Drawbridge: from the POST of a model that the server has not seen to its summary. "
        "The peer: compiling, sampling and arviz-stats, in process."
    )
    header = ["Workload", "Compiling", "POST to summary", "Fastest peer", "Ratio"]
    return section("A new model", note, header, rows)
