"""Simulation-based calibration (Talts et al. 2018): `make calibrate`.

Parameters are drawn from the prior and data from them. If a sampler is right, the rank of each true value among its
thinned draws is uniform. So is that of the log likelihood, which exposes a sampler that ignores the data.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np
from scipy import stats

import drawbridge
from tests.calibration.models import MODELS

KEPT, BINS = 99, 10
FALSE_ALARM = 1e-4
"""For each model and method."""


def fit(model, method, y, seed):
    observed = [None if row in model.missing else value for row, value in enumerate(y.tolist())]
    sampler = {"method": method} | ({"proposal": model.proposal} if method == "metropolis_hastings" else {})
    target = {"family": "custom", "model": model.text, "data": {**model.data, "y": observed}}
    return drawbridge.sample({"target": target, "sampler": sampler, "seed": seed})


def statistics(model, values, y):
    """Shaped (draw, statistic)."""
    distribution = model.likelihood(**values)
    rows = distribution.logpmf(y) if hasattr(distribution.dist, "pmf") else distribution.logpdf(y)
    log_likelihood = np.delete(rows, model.missing, axis=1).sum(axis=1)
    return np.column_stack([*(value.reshape(len(rows), -1) for value in values.values()), log_likelihood])


def replicate(model, method, rng):
    """Each statistic's rank, with ties broken at random, and whether the fit converged."""
    truth = model.draw_prior(rng)
    y = model.likelihood(**truth).rvs(random_state=rng)
    found = fit(model, method, y, int(rng.integers(2**53)))
    picks = np.linspace(0, found.result.chains * found.result.draws - 1, KEPT).astype(int)
    values = {name: np.array([value, *np.concatenate(found.samples[name])[picks]]) for name, value in truth.items()}
    table = statistics(model, values, y)
    ranks = (table[1:] < table[0]).sum(axis=0) + rng.integers((table == table[0]).sum(axis=0))
    return ranks, found.result.converged


def calibrate(model, method, replicates, seed):
    """The chance of ranks this uneven, adjusted for the number of statistics, and how many fits converged."""
    rng = np.random.default_rng(seed)
    ranks, converged = zip(*(replicate(model, method, rng) for _ in range(replicates)), strict=True)
    counts = [np.bincount(each * BINS // (KEPT + 1), minlength=BINS) for each in np.transpose(ranks)]
    return min(1.0, len(counts) * stats.chisquare(counts, axis=1).pvalue.min()), sum(converged)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these methods or models")
    parser.add_argument("--replicates", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    arguments, failures = parser.parse_args(), 0

    def report(name, method, model, is_right=True):
        chance, converged = calibrate(model, method, arguments.replicates, arguments.seed)
        passed = (chance > FALSE_ALARM) == is_right
        figures = f"p = {chance:<8.2g} {converged}/{arguments.replicates} converged"
        print(f"{'ok  ' if passed else 'FAIL'} {name:18}{method:21}{figures}", flush=True)
        return not passed

    for name, model in MODELS.items():
        for method in model.methods:
            if not arguments.names or {name, method} & set(arguments.names):
                failures += report(name, method, model)
    # The check itself must be able to fail: here the sampler is given a likelihood that is too sure of itself.
    wrong = replace(MODELS["hierarchy"], text=MODELS["hierarchy"].text.replace("a[group], 1", "a[group], 0.7"))
    failures += report("wrong on purpose", "gibbs", wrong, is_right=False)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
