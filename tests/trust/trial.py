"""One trial: a hard target is disguised in ways that leave its answer known, sampled by default, and judged."""

import re
from dataclasses import dataclass

import numpy as np

from drawbridge import SamplingFailed, sample
from tests.fits import plain
from tests.trust.kinds import KINDS, between

NAMES = ["alpha", "Beta2", "k", "level", "q_1", "rho", "W", "zeta", "größe", "theta", "a", "mu", "tau", "obs", "X9"]
STANDARD_ERRORS, SLACK = 5, 0.005
"""By chance, no probability in 100,000 lies so far off. The slack is for the quadrature."""
BATCHES, LEAST_ESS = 10, 100
"""A chain's draws are cut into batches to measure their error, which may be no more than at this ESS."""


@dataclass(frozen=True)
class Trial:
    seed: int
    kind: str
    converged: bool
    fault: str | None
    """What is wrong with an answer that was called converged."""
    warnings: list
    seconds: float


def placed(random, prior):
    """Statements that give `u` its prior, through a parameter in other units."""
    if not prior:
        return []
    form, location, spread = prior
    scale = between(random, 1e-6, 1e6) if random.random() < 0.7 else 1
    shift = float(f"{scale * between(random, 0.1, 1e4) * random.choice([-1, 0, 1]):.3g}")
    return [f"{{p}} ~ {form.format(shift + scale * location, scale * spread)}", f"u = ({{p}} - {shift}) / {scale}"]


def bystanders(random):
    """Up to 100 unrelated parameters and their data. Some are tied on, too weakly to move any answer."""
    count = int(random.choice([0, 1, 3, 10, 30, 100]))
    if not count:
        return [], {}
    scale = between(random, 1e-6, 1e6) if random.random() < 0.5 else 1
    tie = " + 1e-9 * atan(u)" if random.random() < 0.3 else ""
    model = [f"{{c}}[{count}] ~ normal(0, {scale})", f"{{w}} ~ normal({{c}} / {scale}{tie}, 1)"]
    return model, {"w": random.normal(size=count).round(2)}


def disguised(seed):
    """The kind, its target, and a job for it whose variable `judged` is the one with the known answer."""
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    target = kind(random)
    others, more_data = bystanders(random)
    names = dict(zip("pcwxynzbsvu", random.permutation(NAMES).tolist(), strict=False))
    statements = [*placed(random, target.prior), *target.model, *others, f"judged = {target.judged}"]
    model = [re.sub(r"\bu\b(?!})", "{u}", each).format(**names) for each in random.permutation(statements)]
    data = plain({names[name]: values for name, values in (target.data | more_data).items()})
    return kind, target, {"target": {"family": "custom", "model": model, "data": data}, "seed": seed, "timeout": 120}


def fault_of(target, draws, row):
    below = draws[..., None] <= target.cuts
    batches = np.concatenate([part.mean(axis=1) for part in np.array_split(below, BATCHES, axis=1)])
    spread = np.sqrt(np.clip(target.chances * (1 - target.chances), 0, None))
    errors = np.clip(batches.std(axis=0) / np.sqrt(len(batches)), spread / draws.size**0.5, spread / LEAST_ESS**0.5)
    found = below.mean(axis=(0, 1))
    if (np.abs(found - target.chances) > STANDARD_ERRORS * errors + SLACK).any():
        return f"the chances are {found.round(3)}, and should be {target.chances.round(3)}"
    return None if target.has_mean or row.mean is None else f"it has the mean {row.mean:.3g}, and should have none"


def run_trial(seed):
    kind, target, job = disguised(seed)
    try:
        fit = sample(job)
    except SamplingFailed as failure:
        return Trial(seed, kind.__name__, False, None, [str(failure)], 0.0)
    result, row = fit.result, next((row for row in fit.result.summary if row.name == "judged"), None)
    fault = fault_of(target, fit.samples["judged"], row) if result.converged else None
    codes = [warning.code for warning in result.warnings]
    return Trial(seed, kind.__name__, result.converged, fault, codes, sum(vars(result.seconds).values()))
