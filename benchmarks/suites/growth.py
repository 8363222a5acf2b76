"""How the cost of a job follows its size and the number of cores."""

import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from benchmarks import data, engine
from benchmarks.report import figure, ratio, section
from benchmarks.workloads import WORKLOADS

SHORT = {"method": "nuts", "chains": 1, "warmup": 100, "draws": 100}


def _rows(size: int, seed: int) -> dict[str, Any]:
    return WORKLOADS["logistic"].job(data.logistic(np.random.default_rng(0), size), seed, **SHORT)


def _groups(size: int, seed: int) -> dict[str, Any]:
    columns = data.poisson_multilevel(np.random.default_rng(0), 5 * size, size)
    return WORKLOADS["poisson_multilevel"].job(columns, seed, **SHORT)


def _draws(size: int, seed: int) -> dict[str, Any]:
    return WORKLOADS["normal_100"].job({"K": 10}, seed, draws=size)


def scaling(seeds: range) -> str:
    rows = []
    for label, make_job, size, per in [
        ("Rows of a logistic regression", _rows, 10_000, "gradient"),
        ("Groups of a Poisson multilevel model", _groups, 1000, "gradient"),
        ("Draws per chain of a normal", _draws, 5000, "job"),
    ]:
        (small, small_bytes), (large, large_bytes) = (_cost(make_job, times * size, per, seeds) for times in (1, 10))
        times = f"{figure(1e3 * small)} to {figure(1e3 * large)} ms per {per}"
        memory = f"{figure(small_bytes / 1e6)} to {figure(large_bytes / 1e6)} MB"
        rows.append([f"{label}, from {size:,}", times, ratio(large, small), memory, ratio(large_bytes, small_bytes)])
    note = "Memory is the most that Python and NumPy hold while the job is checked, sampled into memory and summarised."
    return section("Ten times the size", note, ["What grows", "Time", "Ratio", "Memory", "Ratio"], rows)


def _cost(make_job: Callable[[int, int], dict[str, Any]], size: int, per: str, seeds: range) -> tuple[float, int]:
    job = make_job(size, seeds.start)
    results = [engine.run({**job, "seed": seed})[0] for seed in seeds]
    seconds = median(
        result.seconds.sampling / result.density_evaluations
        if per == "gradient"
        else result.seconds.sampling + result.seconds.diagnostics
        for result in results
    )
    tracemalloc.start()
    engine.run(job)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak


def two_cores(seeds: range) -> str:
    workload = WORKLOADS["logistic"]
    job = workload.job(data.logistic(np.random.default_rng(0)), seeds.start)

    def seconds(cores: int, seed: int) -> float:
        with engine.pinned(cores):
            spent = engine.run({**job, "seed": seed})[0].seconds
        return spent.sampling + spent.diagnostics

    one, two = np.median([(seconds(1, seed), seconds(2, seed)) for seed in seeds], axis=0)
    note = "Seconds to sample and summarise the logistic workload."
    return section("Two cores", note, ["One core", "Two cores", "Ratio"], [[figure(one), figure(two), ratio(one, two)]])
