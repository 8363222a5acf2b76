"""Leave-one-out predictive densities by Pareto-smoothed importance sampling.

Vehtari, Simpson, Gelman, Yao and Gabry (2024), with the generalised Pareto fit of Zhang and Stephens (2009).
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats

MIN_TAIL = 5
PRIOR_SHAPE, PRIOR_WEIGHT = 0.5, 10
MIN_EFFECTIVE_WEIGHTS = 100
"""Weights whose tail cannot be fitted, as when it is tied, are trusted if they are worth this many equal ones."""


@np.errstate(all="ignore")
def leave_one_out(
    log_likelihood: Floats, relative_ess: float, powers: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """From (row, draw): each row's log predictive density without it, the same with it, and its Pareto k.

    With `powers`, each row entered the fit with its likelihood raised to that power.
    """
    draws = log_likelihood.shape[1]
    length = int(3 * math.sqrt(draws / relative_ess)) if draws * relative_ess > 225 else draws // 5

    # A draw's weight is 1 / likelihood, scaled so that the largest is 1.
    log_weights = np.partition(log_likelihood if powers is None else log_likelihood * powers[:, None], length)
    log_weights[:, : length + 1].sort()
    least = log_weights[:, 0].copy()
    within_sample = _log_sum_exp(log_likelihood) - math.log(draws)
    np.subtract(least[:, None], log_weights, out=log_weights)
    weights = np.exp(log_weights)

    shapes = np.full(len(weights), np.nan)
    tail, log_tail = weights[:, :length][:, ::-1], log_weights[:, :length][:, ::-1]
    log_ratios = np.zeros_like(tail)  # Of smoothed weights to raw ones.
    if length >= MIN_TAIL:
        cutoff = weights[:, length, None]
        shapes, scales = fit_pareto(tail - cutoff)
        hazards = -np.log1p(-(np.arange(length) + 0.5) / length)
        smoothed = np.minimum(cutoff + (scales / shapes)[:, None] * np.expm1(shapes[:, None] * hazards), 1)
        fitted = np.isfinite(shapes)[:, None]
        np.subtract(np.log(smoothed), log_tail, out=log_ratios, where=fitted)
        np.copyto(tail, smoothed, where=fitted)

    # Each raw weight times its likelihood is the same number, exp(least).
    total = weights.sum(axis=1)
    left_out = least + np.logaddexp(math.log(draws - length), _log_sum_exp(log_ratios)) - np.log(total)
    if powers is not None:
        left_out = _log_sum_exp(np.log(weights) + (least[:, None] - log_weights) / powers[:, None]) - np.log(total)
    if (unfitted := ~np.isfinite(shapes)).any():
        effective = total[unfitted] ** 2 / np.square(weights[unfitted]).sum(axis=1)
        shapes[unfitted] = np.where(effective >= MIN_EFFECTIVE_WEIGHTS, 0, np.inf)
    return left_out, within_sample, shapes


def _log_sum_exp(values: Floats) -> Floats:
    """Along each row. SciPy's costs more than all the rest."""
    largest = values.max(axis=1, initial=-np.inf)
    sums: Floats = largest + np.log(np.exp(values - largest[:, None]).sum(axis=1))
    return sums


def fit_pareto(excesses: Floats) -> tuple[Floats, Floats]:
    """The shape and scale for each row of ascending `excesses`. NaN where a quarter of them are zero."""
    length = excesses.shape[1]
    points = 30 + math.isqrt(length)
    quartile, largest = excesses[:, int(length / 4 + 0.5) - 1, None], excesses[:, -1:]
    rates = 1 / largest + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    terms = -rates[:, :, None] * excesses[:, None, :]
    shapes = np.log1p(terms, out=terms).mean(axis=2)
    profile = length * (np.log(-rates / shapes) - shapes - 1)
    posterior = np.exp(profile - profile.max(axis=1, keepdims=True))
    rate = (rates * posterior).sum(axis=1) / posterior.sum(axis=1)
    shape = np.log1p(-rate[:, None] * excesses).mean(axis=1)
    return (length * shape + PRIOR_WEIGHT * PRIOR_SHAPE) / (length + PRIOR_WEIGHT), -shape / rate
