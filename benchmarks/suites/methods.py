"""Every method, and what LOO adds, on the same models."""

from statistics import median
from typing import Any, get_args

import numpy as np

from benchmarks import data, engine
from benchmarks.report import figure, section
from benchmarks.workloads import WORKLOADS
from drawbridge.samplers.job import Method

PROPOSALS = {
    "kidiq": {"sigma": "lognormal(log(sigma), 0.08)"},
    "eight_schools": {"tau": "lognormal(log(tau), 1)"},
    "robust": {"nu": "lognormal(log(nu), 0.3)"},
}
"""The workloads, each with a proposal for `metropolis_hastings`."""
LOO_ROWS = (100, 10_000, 100_000)


def _answer(name: str, method: str, seeds: range) -> str:
    workload = WORKLOADS[name]
    columns = workload.make_data(np.random.default_rng(0))
    proposal: dict[str, Any] = {"proposal": PROPOSALS[name]} if method == "metropolis_hastings" else {}
    results = [engine.run(workload.job(columns, seed, method=method, draws=None, **proposal))[0] for seed in seeds]
    milliseconds = figure(1e3 * median(result.seconds.sampling + result.seconds.diagnostics for result in results))
    failures = sum(not result.converged for result in results)
    return milliseconds + (f" ({failures} of {len(seeds)} unconverged)" if failures else "")


def methods(seeds: range) -> str:
    rows = [[f"`{method}`", *(_answer(name, method, seeds) for name in PROPOSALS)] for method in get_args(Method)]
    note = "Milliseconds to sample and summarise until converged, on one core, with simulated data."
    return section("Methods", note, ["Method", *PROPOSALS], rows)


def loo(seeds: range) -> str:
    rows = []
    for size in LOO_ROWS:
        job = WORKLOADS["robust"].job(data.robust(np.random.default_rng(0), size), seeds.start)
        without, with_loo = (engine.run({**job, "loo": wanted})[0].seconds for wanted in (False, True))
        added = with_loo.diagnostics - without.diagnostics
        rows.append([f"{size:,}", figure(1e3 * without.sampling), figure(1e3 * added)])
    note = "Milliseconds for the robust regression and 4,000 draws, on one core."
    return section("LOO", note, ["Rows", "Sampling", "LOO"], rows)
