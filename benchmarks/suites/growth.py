"""How the cost of a job follows its size and the number of cores."""

import json
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import Any

import httpx
import numpy as np

from benchmarks import data, engine
from benchmarks.report import figure, ratio, section
from benchmarks.suites.latent import walk
from benchmarks.workloads import WORKLOADS

ROWS, COLUMNS = 10_000_000, 20


def _rows(size: int, seed: int) -> dict[str, Any]:
    return WORKLOADS["logistic"].job(data.logistic(np.random.default_rng(0), size), seed, draws=None)


def _levels(size: int, seed: int) -> dict[str, Any]:
    random = np.random.default_rng(0)
    users, items = random.integers(size, size=(2, 20 * size)) // [[1], [2]]
    y = random.normal(size=size)[users] + random.normal(size=size)[items] + random.normal(size=20 * size)
    params = {"formula": "y ~ (1 | user) + (1 | item)"}
    return {
        "target": {"family": "regression", "params": params, "data": {"y": y, "user": users, "item": items}},
        "seed": seed,
    }


def _steps(size: int, seed: int) -> dict[str, Any]:
    return {"target": walk(size), "seed": seed}


def _draws(size: int, seed: int) -> dict[str, Any]:
    return WORKLOADS["normal_100"].job({"K": 10}, seed, draws=size)


def scaling(seeds: range) -> str:
    rows = []
    for label, make_job, size in [
        ("Rows of a logistic regression", _rows, 20_000),
        ("Levels of two crossed factors, with their rows", _levels, 500),
        ("Steps of a latent walk", _steps, 500),
        ("Draws per chain of a normal", _draws, 5000),
    ]:
        (small, small_bytes), (large, large_bytes) = (_cost(make_job, times * size, seeds) for times in (1, 10))
        times = f"{figure(small)} to {figure(large)} s"
        memory = f"{figure(small_bytes / 1e6)} to {figure(large_bytes / 1e6)} MB"
        rows.append([f"{label}, from {size:,}", times, ratio(large, small), memory, ratio(large_bytes, small_bytes)])
    note = (
        "Sampling to a converged summary. Memory is the most that Python and NumPy hold while the job is checked, "
        "sampled into memory and summarised."
    )
    return section("Ten times the size", note, ["What grows", "Time", "Ratio", "Memory", "Ratio"], rows)


def _cost(make_job: Callable[[int, int], dict[str, Any]], size: int, seeds: range) -> tuple[float, int]:
    job = make_job(size, seeds.start)
    results = [engine.run({**job, "seed": seed})[0] for seed in seeds]
    if not all(result.converged for result in results):
        raise RuntimeError(f"{make_job.__name__} did not converge at a size of {size}.")
    tracemalloc.start()
    engine.run(job)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return median(result.seconds.sampling + result.seconds.diagnostics for result in results), peak


def largest(seeds: range) -> str:
    random, rows = np.random.default_rng(0), []
    predictors = {f"x{number}": random.standard_normal(ROWS, np.float32) for number in range(COLUMNS)}
    logits = sum(random.normal(0, 0.3) * column for column in predictors.values())
    params = {"formula": f"y ~ {' + '.join(predictors)}", "likelihood": "bernoulli"}
    columns = {"y": (random.logistic(size=ROWS) < logits).astype(np.int8), **predictors}
    targets: dict[str, Callable[[httpx.Client], dict[str, Any]]] = {
        f"A logistic regression on a stored table of {ROWS:,} rows by {COLUMNS} columns": lambda client: {
            "family": "regression",
            "params": params,
            "table": engine.store_table(client, columns),
        },
        "A latent walk of 100,000 steps": lambda _: walk(100_000),
    }
    for name, target in targets.items():
        with engine.server(workers=1) as client:
            seconds, result = engine.post(client, json.dumps({"target": target(client), "seed": seeds.start}).encode())
            rows.append(
                [name, figure(seconds), figure(engine.peak_bytes() / 1e9), "yes" if result["converged"] else "no"]
            )
    note = "One core, from the POST to the summary. Memory is the peak of the server's largest process."
    return section("The largest jobs", note, ["Job", "Seconds", "GB", "Converged"], rows)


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
