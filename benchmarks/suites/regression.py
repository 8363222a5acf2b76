"""Smooths and the wider regression, on small and large tables, beside statsmodels' point estimates."""

import time
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks import engine
from benchmarks.report import figure, section
from drawbridge import sample

ROWS = (100, 1000, 100_000)
type Peer = Callable[[], object]


def cases(rows: int, seed: int) -> dict[str, tuple[dict[str, Any], Peer | None]]:
    """Each addition's target, and the same model in statsmodels if it has one."""
    sm, rng = import_module("statsmodels.api"), np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, rows))
    g, sizes, eta, is_kept = (
        rng.integers(3, size=rows),
        rng.lognormal(0, 0.5, rows),
        x / 2 - z / 3,
        rng.random(rows) < 0.7,
    )
    design, counts = np.c_[np.ones(rows), x, z], rng.poisson(np.exp(1 + eta))
    wide, choice = rng.poisson(rng.gamma(3, np.exp(eta))), np.argmax(np.c_[0 * x, x, z] + rng.gumbel(size=(rows, 3)), 1)
    many = {f"x{at}": each for at, each in enumerate(rng.normal(size=(18, rows)))}

    def target(y: Any, formula: str = "y ~ x + z", more: Any = None, **params: Any) -> dict[str, Any]:
        data = {name: each.tolist() for name, each in ({"y": y, "x": x, "z": z} | (more or {})).items()}
        return {"family": "regression", "params": {"formula": formula, **params}, "data": data}

    return {
        "s(x)": (target(np.sin(2 * x) + noise, "y ~ s(x)"), None),
        "s(x, by=g)": (target(np.sin(g * x) + noise, "y ~ s(x, by=factor(g))", {"g": g}), None),
        "s(x), bernoulli": (target(rng.random(rows) < expit(np.sin(2 * x)), "y ~ s(x)", likelihood="bernoulli"), None),
        "ns(x, 5)": (target(np.sin(x) + noise, "y ~ ns(x, 5)"), None),
        "frequency": (target(noise < eta, "y | frequency(n) ~ x + z", {"n": counts}, likelihood="bernoulli"), None),
        "weights": (target(eta + noise, "y | weights(w) ~ x + z", {"w": sizes}), None),
        "cens": (target(np.minimum(eta + noise, 0.5), "y | cens(c) ~ x + z", {"c": eta + noise > 0.5}), None),
        "se": (target(eta + sizes * noise, "y | se(s) ~ x + z", {"s": sizes}), None),
        "a formula for sigma": (target(eta + np.exp(x / 2) * noise, formulas={"sigma": "~ x"}), None),
        "probit": (
            target(noise < eta, likelihood="bernoulli", link="probit"),
            lambda: sm.Probit(noise < eta, design).fit(disp=False),
        ),
        "zero_inflated_poisson": (
            target(is_kept * counts, likelihood="zero_inflated_poisson"),
            lambda: sm.ZeroInflatedPoisson(is_kept * counts, design).fit(disp=False),
        ),
        "zero_inflated_negative_binomial": (
            target(is_kept * wide, likelihood="zero_inflated_negative_binomial"),
            lambda: sm.ZeroInflatedNegativeBinomialP(is_kept * wide, design).fit(disp=False),
        ),
        "hurdle_lognormal": (target(is_kept * np.exp(eta + noise), likelihood="hurdle_lognormal"), None),
        "hurdle_gamma": (target(is_kept * rng.gamma(3, np.exp(eta)), likelihood="hurdle_gamma"), None),
        "quantile": (
            target(eta + noise, likelihood="quantile", quantile=0.9),
            lambda: sm.QuantReg(eta + noise, design).fit(0.9),
        ),
        "categorical": (target(choice, likelihood="categorical"), lambda: sm.MNLogit(choice, design).fit(disp=False)),
        "horseshoe on 20": (target(eta + noise, "y ~ .", many, priors={"coefficients": "horseshoe"}), None),
    }


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.process_time()
    returned = function(*arguments)
    return time.process_time() - started, returned


def regression(seeds: range) -> str:
    table: dict[str, list[str]] = {}
    with engine.pinned(1), warnings.catch_warnings(action="ignore"):
        for rows in ROWS:
            for name, (target, peer) in cases(rows, seeds[0]).items():
                seconds, fit = _timed(sample, {"target": target, "seed": seeds[0]})
                table.setdefault(name, [name]).append(figure(seconds) + " (not converged)" * (not fit.result.converged))
                if rows == ROWS[-1]:
                    table[name].append(figure(seconds / _timed(peer)[0]) if peer else "")
    note = "Seconds on one core with default settings, from the job to its result. statsmodels gives a point estimate."
    header = ["Model", *(f"{rows:,} rows" for rows in ROWS), f"Times statsmodels', {ROWS[-1]:,} rows"]
    return section("Smooths and the wider regression", note, header, list(table.values()))
