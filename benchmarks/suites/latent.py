"""Models whose latent values make a funnel with their scales, from the POST to a converged summary."""

import json
from statistics import median
from typing import Any

import numpy as np

from benchmarks import engine
from benchmarks.peers.process import CallPeer
from benchmarks.report import figure, section
from benchmarks.suites.service import small_job

CENTRED_WALK = """
    step ~ half_normal(100); noise ~ half_normal(300); level[len(y)] ~ flat()
    target += logpdf(normal(level[:-1], step), level[1:]); y ~ normal(level, noise)"""
LEVEL_AND_SEASON = """
    step ~ half_normal(0.1); change ~ half_normal(0.1); noise ~ half_normal(0.1)
    start ~ normal(5, 1); drift ~ normal(0, 0.1); first[11] ~ normal(0, 0.5)
    z[len(y)] ~ normal(0, 1); w[len(y)] ~ normal(0, 1)
    season[0:11] = first; season[t] = -sum(season[t - 11:t]) + change * w[t] for t in range(11, len(y))
    y ~ normal(start + cumsum(drift + step * z) + season, noise)"""
SUMMED_WALK = """
    step ~ half_normal(2); noise ~ half_normal(2); start ~ normal(0, 5); z[len(y)] ~ normal(0, 1)
    y ~ normal(start + step * cumsum(z), noise)"""
TICKS = "TICKS ~ factor(YEAR) + scale(HEIGHT) + (1 | BROOD) + (1 | INDEX) + (1 | LOCATION)"


def series(model: str, y: Any) -> dict[str, Any]:
    lines = [line.strip() for line in model.strip().splitlines()]
    return {"family": "custom", "model": lines, "data": {"y": np.asarray(y).tolist()}}


def walk(steps: int) -> dict[str, Any]:
    shocks, errors = np.random.default_rng(0).normal(size=(2, steps))
    return series(SUMMED_WALK, np.cumsum(shocks) + 0.15 * errors)


def latent(seeds: range, call: CallPeer) -> str:
    nile, passengers = (call("published", f"datasets {name}")["value"] for name in ("Nile", "AirPassengers"))
    ticks = {"formula": TICKS, "likelihood": "poisson"}
    targets = {
        "The Nile, as a centred walk": series(CENTRED_WALK, nile),
        "Air passengers, with a level and a season": series(LEVEL_AND_SEASON, np.log(passengers)),
        "A walk of 600 steps with little noise": walk(600),
        "Ticks on grouse": {"family": "regression", "params": ticks, "data": call("published", "lme4 grouseticks")},
    }
    runs: dict[str, list[tuple[float, dict[str, Any]]]] = {name: [] for name in targets}
    for seed in seeds:
        with engine.server(workers=1) as client:
            engine.post(client, small_job(seed))
            for name, target in targets.items():
                job = {"target": target, "seed": seed}
                runs[name].append(engine.post(client, json.dumps(job).encode()))
    rows = [
        [
            name,
            figure(median(seconds for seconds, _ in own)),
            f"{sum(each['converged'] for _, each in own)} of {len(own)}",
        ]
        for name, own in runs.items()
    ]
    note = "Seconds on one core, from the POST to the summary, with default settings."
    return section("Latent series and effects", note, ["Model", "Seconds", "Converged"], rows)
