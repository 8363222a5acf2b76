"""The cost of a small job over HTTP."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks import engine
from benchmarks.report import figure, section

JOBS = 300
CLIENTS = 8


def small_job(seed: int) -> bytes:
    target = {"family": "beta", "params": {"alpha": 2, "beta": 5}}
    return json.dumps({"target": target, "sampler": {"method": "nuts", "draws": 500}, "seed": seed}).encode()


def small_jobs(seeds: range) -> str:
    bodies = [small_job(seed) for seed in range(JOBS)]
    with engine.pinned(2), engine.server(workers=2) as client, ThreadPoolExecutor(CLIENTS) as pool:
        post = partial(engine.post, client)
        list(pool.map(post, bodies[: 4 * CLIENTS]))  # Every worker compiles the model.
        latencies = [1e3 * post(body)[0] for body in bodies]
        rates = []
        for _ in seeds:
            started = time.perf_counter()
            list(pool.map(post, bodies))
            rates.append(JOBS / (time.perf_counter() - started))
    note = f"A beta target, 4 x 500 NUTS draws, over HTTP. Two workers share two cores with the {CLIENTS} clients."
    row = [figure(value) for value in (*np.quantile(latencies, [0.5, 0.99]), np.median(rates))]
    return section("Small jobs", note, ["Median ms, one at a time", "99th percentile", "Jobs per second"], [row])
