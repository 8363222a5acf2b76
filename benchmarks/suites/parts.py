"""Parts of the engine, against what a user would otherwise write or call."""

import time
from statistics import median
from timeit import repeat

import numpy as np
from scipy.signal import lfilter

from benchmarks import engine
from benchmarks.report import figure, ratio, section
from benchmarks.runs import arviz_seconds
from benchmarks.workloads import CHAINS
from drawbridge.samplers.diagnostics.diagnose import diagnose
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import MemoryStore, Variable
from drawbridge.samplers.monitor import Monitor

MIXTURE: dict[str, list[float]] = {"weights": [0.3, 0.7], "means": [-2, 3], "variances": [0.5, 1]}
STEP_SIZE = 2.0
DIAGNOSTIC_SIZES = [(1, 25), (1, 500), (10, 1000), (1000, 1000), (20_000, 100), (1, 250_000)]
"""Columns, and draws per chain."""
ARVIZ_COLUMNS = 100


def random_walk(seeds: range) -> str:
    draws = 250_000
    sampler = {"method": "random_walk", "step_size": STEP_SIZE, "chains": CHAINS, "draws": draws}
    job = {"target": {"family": "gaussian_mixture", "params": MIXTURE}, "sampler": sampler}
    ours = median(CHAINS * draws / engine.run({**job, "seed": seed})[0].seconds.sampling for seed in seeds)
    plain = median(_numpy_steps_per_second(seed) for seed in seeds)
    note = "Kept steps per second on a mixture of two normals, on one core."
    row = [figure(ours), figure(plain), ratio(ours, plain)]
    return section("Random walk", note, ["drawbridge", "Plain NumPy loop", "Ratio"], [row])


def _numpy_steps_per_second(seed: int, steps: int = 100_000) -> float:
    (w0, w1), (m0, m1), (v0, v1) = MIXTURE.values()
    c0, c1 = float(np.log(w0 / v0**0.5)), float(np.log(w1 / v1**0.5))

    def log_density(x: float) -> float:
        return float(np.logaddexp(c0 - (x - m0) ** 2 / (2 * v0), c1 - (x - m1) ** 2 / (2 * v1)))

    rng, draws = np.random.default_rng(seed), np.empty(steps)
    position, current = 0.0, log_density(0.0)
    started = time.perf_counter()
    for step in range(steps):
        proposal = position + STEP_SIZE * rng.normal()
        proposed = log_density(proposal)
        if np.log(rng.random()) < proposed - current:
            position, current = proposal, proposed
        draws[step] = position
    return steps / (time.perf_counter() - started)


def diagnostics(seeds: range) -> str:
    rows = []
    for columns, draws in DIAGNOSTIC_SIZES:
        ours, theirs = np.median([_diagnostic_seconds(columns, draws, seed) for seed in seeds], axis=0)
        rows.append(
            [f"{columns:,} x {CHAINS} x {draws:,}", figure(1e3 * ours), figure(1e3 * theirs), ratio(theirs, ours)]
        )
    note = (
        "Milliseconds for the whole summary, on one core. "
        f"arviz-stats, which loops over columns, is timed on at most {ARVIZ_COLUMNS} and scaled."
    )
    return section("Diagnostics", note, ["Columns x chains x draws", "drawbridge", "arviz-stats", "Ratio"], rows)


def _diagnostic_seconds(columns: int, draws: int, seed: int) -> tuple[float, float]:
    values = lfilter([1], [1, -0.5], np.random.default_rng(seed).normal(size=(columns, CHAINS, draws)))
    variables, figures = [Variable("x", (columns,), "parameter", (None,))], [ChainFigures(draws)] * CHAINS
    store = MemoryStore()
    store.begin(variables, CHAINS)
    for chain in range(CHAINS):
        store.append(chain, values[:, chain].T)
    repeats = 15 if values.size < 100_000 else 1
    ours = repeat(lambda: diagnose(store, variables, figures, draws, None, Monitor()), number=1, repeat=repeats)
    timed = values[:ARVIZ_COLUMNS]
    return median(ours), median(arviz_seconds(timed) for _ in range(repeats)) * columns / len(timed)
