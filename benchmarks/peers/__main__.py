"""Answers `process.peer_process`: pickled calls on standard input, pickled answers on standard output."""

import os
import pickle
import time
from importlib import import_module
from typing import Any

from benchmarks.peers import Estimate, Request, Sampled
from benchmarks.tables import TABLES


class Host:
    """Holds each peer's latest model."""

    def __init__(self) -> None:
        self._samplers: dict[str, Any] = {}

    def build(self, peer: str, *model: Any) -> float:
        module = import_module(f"benchmarks.peers.run_{peer}")
        started = time.perf_counter()
        self._samplers[peer] = module.Sampler(*model)
        return time.perf_counter() - started

    def prepare(self, peer: str, configuration: str, draws: int) -> float:
        started = time.perf_counter()
        self._samplers[peer].prepare(configuration, draws)
        return time.perf_counter() - started

    def sample(self, peer: str, request: Request) -> Sampled | None:
        try:
            sampled: Sampled = self._samplers[peer].sample(request)
        except TimeoutError:
            return None
        return sampled

    def columns(self, table: str) -> dict[str, list[Any]]:
        return dict(import_module("benchmarks.peers.estimates").frame(table).to_dict("list"))

    def published(self, source: str) -> dict[str, list[Any]]:
        return dict(import_module("benchmarks.peers.estimates").published(source).to_dict("list"))

    def estimate(self, peer: str, table: str) -> Estimate | None:
        estimate: Estimate | None = getattr(import_module("benchmarks.peers.estimates"), peer)(TABLES[table])
        return estimate


def main() -> None:
    calls, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a peer prints must not land among the answers.
    host = Host()
    while calls.peek():
        method, *arguments = pickle.load(calls)
        pickle.dump(getattr(host, method)(*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    main()
