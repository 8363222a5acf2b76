"""The ready-made families and their predictions, on small and large tables."""

import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import engine
from benchmarks.report import figure, section
from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.families.registry import FAMILIES
from drawbridge.samplers.fitting import fit_plan
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import check_job
from drawbridge.samplers.prediction.fit import StoredFit
from drawbridge.samplers.prediction.plan import check_prediction
from drawbridge.samplers.prediction.request import PredictionRequest
from drawbridge.samplers.prediction.run import run_prediction

ROWS = (100, 100_000)
AB_TESTS = 100


def targets(rows: int, seed: int) -> dict[str, dict[str, Any]]:
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, rows))
    group, item, level = (
        rng.integers(20, size=rows),
        rng.integers(rows // 10, size=rows) % 500,
        rng.integers(4, size=rows),
    )
    effects = rng.normal(size=(3, 500)) / 2
    eta = 0.5 * x - 0.3 * z + 0.2 * level
    varying = eta + effects[0, group] + effects[1, group] * x
    share, times, dose = 1 / (1 + np.exp(-eta)), rng.weibull(1.5, rows) * np.exp(eta), 3.0**level * (x > -1)
    predictors = {"x": x, "z": z, "level": np.array(list("abcd"))[level], "group": group, "item": item}
    predictors["cell"] = item % 100
    variant = np.array(["A", "B"])[level % 2]

    def target(family: str, data: dict[str, Any], **params: str) -> dict[str, Any]:
        return {"family": family, "params": params, "data": {name: each.tolist() for name, each in data.items()}}

    def regression(likelihood: str, y: Any, more: str = "") -> dict[str, Any]:
        return target("regression", {"y": y, **predictors}, formula=f"y ~ x + z + level{more}", likelihood=likelihood)

    return {
        "normal": regression("normal", eta + noise),
        "normal, (1 + x | g)": regression("normal", varying + noise, " + (1 + x | group)"),
        "normal, crossed": regression(
            "normal", eta + effects[0, group] + effects[2, item] + noise, " + (1 | group) + (1 | item)"
        ),
        "student_t": regression("student_t", eta + rng.standard_t(4, rows)),
        "bernoulli": regression("bernoulli", rng.random(rows) < share),
        "bernoulli, (1 | g)": regression(
            "bernoulli", rng.logistic(size=rows) < eta + effects[0, group], " + (1 | group)"
        ),
        "bernoulli, 100 levels": regression("bernoulli", rng.random(rows) < share, " + factor(cell)"),
        "poisson": regression("poisson", rng.poisson(np.exp(eta))),
        "negative_binomial": regression("negative_binomial", rng.poisson(np.exp(eta) * rng.gamma(2, 1, rows))),
        "gamma": regression("gamma", rng.gamma(3, np.exp(eta))),
        "lognormal": regression("lognormal", np.exp(eta + noise)),
        "beta": regression("beta", rng.beta(20 * share, 20 * (1 - share))),
        "ordinal": regression("ordinal", np.digitize(eta + rng.logistic(size=rows), [-1, 0, 1, 2])),
        "A/B, conversion": target("ab_test", {"variant": variant, "converted": noise > 1}),
        "A/B, count": target("ab_test", {"variant": variant, "count": rng.poisson(np.exp(x))}, metric="count"),
        "A/B, continuous": target("ab_test", {"variant": variant, "value": noise}, metric="continuous"),
        "A/B, revenue": target("ab_test", {"variant": variant, "revenue": (noise > 1) * np.exp(x)}, metric="revenue"),
        "survival": target(
            "survival", {"time": np.minimum(times, 2), "event": times < 2, **predictors}, formula="time ~ x + z + level"
        ),
        "survival, cox": target(
            "survival",
            {"time": np.minimum(times, 2), "event": times < 2, **predictors},
            formula="time ~ x + z + level",
            likelihood="cox",
        ),
        "dose_response": target("dose_response", {"dose": dose, "response": 10 * dose / (dose + 4) + noise}),
        "change_point": target("change_point", {"value": noise + 2 * (np.arange(rows) > rows // 3)}),
        "meta_analysis": target("meta_analysis", {"effect": x + noise * share, "se": share}),
    }


def measure(target: dict[str, Any], seed: int, clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """Seconds to check, to fit and to predict the fitted rows, and whether the fit converged."""
    job, store, marks = parse_job({"target": target, "seed": seed}), MemoryStore(), [clock()]
    plan = check_job(job)
    marks.append(clock())
    result = fit_plan(plan, store, Monitor())
    marks.append(clock())
    prediction = check_prediction(StoredFit(store), PredictionRequest(seed=seed))
    run_prediction(prediction, MemoryStore(), Monitor())
    return [*np.diff([*marks, clock()]), result.converged]


def families(seeds: range) -> str:
    table: dict[str, list[str]] = {}
    with engine.pinned(1):
        for rows in ROWS:
            for name, target in targets(rows, seeds[0]).items():
                *seconds, converged = measure(target, seeds[0])
                cells = [figure(each) + ("" if converged else " (not converged)") for each in seconds]
                table.setdefault(name, [name.replace("|", "\\|")]).extend(cells)
    bodies = [json.dumps(FAMILIES["ab_test"].example | {"seed": seed}).encode() for seed in range(AB_TESTS)]
    with engine.server(workers=1) as client:
        first, *rest = (1e3 * engine.post(client, body)[0] for body in bodies)
    note = (
        "Seconds on one core with default settings, compilation included. Over HTTP, an A/B test takes "
        f"{figure(float(np.median(rest)))} ms at the median, and the server's first takes {figure(first)} ms."
    )
    header = [f"{step}, {rows:,} rows" for rows in ROWS for step in ("Check", "Fit", "Predict")]
    return section("Ready-made families", note, ["Model", *header], list(table.values()))
