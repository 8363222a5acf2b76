"""Runs one workload on Drawbridge and on its peers.

Every configuration of every peer gets a pilot of one chain, which is stopped once it cannot win. The best
configuration of each peer that comes near the best pilot then runs in full on every seed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median

from benchmarks import engine
from benchmarks.data import Data
from benchmarks.peers import CONFIGURATIONS, Request
from benchmarks.peers.process import CallPeer
from benchmarks.runs import Run
from benchmarks.workloads import Workload

OURS = "drawbridge"
PILOT_SECONDS = 10
CHEAP_SECONDS = 0.35
"""One chain's ESS is noisy, so a pilot as quick as this is repeated with all the chains."""
NEAR = 0.7
"""A peer runs in full if its pilot reached this share of the best pilot's ESS per second."""


@dataclass
class Entry:
    """One engine in one configuration."""

    engine: str
    configuration: str
    compile_seconds: float = 0.0
    pilot: Run | None = None
    """None if it was stopped."""
    full: list[Run] = field(default_factory=list)

    @property
    def runs(self) -> list[Run]:
        return self.full or ([self.pilot] if self.pilot else [])

    def seconds(self, chains: int) -> float:
        """Of sampling that many chains."""
        return median([run.seconds * chains / run.chains for run in self.runs] or [math.inf])


@dataclass
class Contest:
    workload: Workload
    data: Data
    label: str
    entries: list[Entry] = field(default_factory=list)

    def rates(self, entry: Entry) -> list[float]:
        """Each run's minimum bulk ESS per second, or zero if its posterior differs from the other engines'."""
        others = [run for other in self.entries if other.engine != entry.engine for run in other.runs]
        return [run.rate if run.agrees_with(others) else 0.0 for run in entry.runs]

    def rate(self, entry: Entry) -> float:
        return median(self.rates(entry) or [0.0])

    def best_entries(self) -> list[Entry]:
        """Ours, then each peer's entry that ran in full, or else the one with its best pilot."""
        engines = groupby(self.entries, lambda entry: entry.engine)
        return [max(entries, key=lambda entry: (len(entry.full), self.rate(entry))) for _, entries in engines]

    def hold(self, peers: Sequence[str], seeds: range, call: CallPeer) -> None:
        workload, parameters = self.workload, self.workload.parameters.split()
        ours = Entry(OURS, workload.method)
        self.entries.append(ours)
        for seed in seeds:
            result, store = engine.run(workload.job(self.data, seed))
            ours.full.append(Run.of(engine.draws_of(store, parameters), result.seconds.sampling))

        def sample(entry: Entry, seed: int, chains: int, limit: float) -> Run | None:
            sampled = call("sample", entry.engine, Request(entry.configuration, seed, chains, workload.draws, limit))
            return Run.of(*sampled) if sampled else None

        leading = 0.0
        for peer in peers:
            build_seconds = call("build", peer, workload.name, self.data, parameters)
            for configuration in CONFIGURATIONS[peer]:
                entry = Entry(peer, configuration, build_seconds + call("prepare", peer, configuration, workload.draws))
                self.entries.append(entry)
                most_ess = workload.draws * math.log10(workload.draws)  # The estimator's cap.
                limit = min(PILOT_SECONDS, max(1, most_ess / leading)) if leading else PILOT_SECONDS
                entry.pilot = sample(entry, seeds.stop, 1, limit)
                if entry.pilot and entry.pilot.seconds < CHEAP_SECONDS and self.rate(entry) > NEAR * leading / 4:
                    entry.pilot = sample(entry, seeds.stop, workload.chains, PILOT_SECONDS)
                leading = max(leading, self.rate(entry))

        for finalist in self.best_entries()[1:]:
            if finalist.pilot and self.rate(finalist) >= NEAR * leading:
                limit = 5 + 3 * finalist.seconds(workload.chains)
                finalist.full = [run for seed in seeds if (run := sample(finalist, seed, workload.chains, limit))]
