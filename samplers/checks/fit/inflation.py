"""How many times the variance of an estimate exceeds what its likelihood claims: the sandwich variance, as a ratio.

A misfit that is too slight to tell from chance can still leave intervals far too narrow. Among a hundred rows, no test
can be sure of counts that vary half as much again as a Poisson's. The estimates stay right, so only their width is off.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.checks.fit.discrepancies import Discrepancy, Name
from drawbridge.samplers.checks.fit.residuals import Residuals
from drawbridge.samplers.compiler.graph import constant
from drawbridge.samplers.distributions.composite import ZeroInflated
from drawbridge.samplers.distributions.discrete import Binomial, NegativeBinomial, Poisson
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.distributions.positive import Gamma

LEAST_INFLATION = 1.3
"""With less, a 95% interval still covers over 91%. A lower bar would refit a quarter of small sound fits."""
SUSPICION, NEARLY_SURE = 0.1, 0.01
"""A pattern is allowed for if its p-value is under the first and it is large, or else under the second. Otherwise
noise alone would widen every other fit."""
_HINT_OF_A_TAIL = 1.15
"""Squared residuals over what is expected. A sample usually shows about half of what a long tail adds."""
_ROWS_A_PARAMETER = 5
"""With fewer, a weakened likelihood would overstate a spread that it estimates."""
_LEAST_DEGREES = 3
"""Student's t has no variance with fewer."""


class _Squares(NamedTuple):
    """Each row's squared standardised residual, beside what the model expects of it."""

    seen: Floats
    expected: Floats
    leverage: Floats
    information: Floats


class _Moments(NamedTuple):
    mean: Floats
    variance: Floats
    slope: Floats
    """Of the variance in the mean."""
    information: Floats
    """A row's, about its mean on the scale of the usual link."""


def variance_inflation(residuals: Residuals, found: Mapping[Name, Discrepancy], parameters: int) -> float:
    """The largest over the estimates that are in doubt, or 1 if that is too small to matter."""
    distribution = residuals.distribution
    has_fixed_spread = isinstance(distribution.inner or distribution, Poisson | Binomial)
    # With an effect for each row, extra spread is the model's own, and a weaker likelihood would shrink its estimate.
    if residuals.total < (1 if has_fixed_spread else _ROWS_A_PARAMETER) * parameters:
        return 1.0
    suspected = {name for name, each in found.items() if each.p_value < (SUSPICION if each.matters else NEARLY_SURE)}
    moments = _moments(distribution, residuals.outcomes, len(residuals.z))
    if not moments and (residuals.resolution < 1 or suspected.isdisjoint(("unequal_spread", "serial_correlation"))):
        return 1.0
    squares = _pearson(moments, residuals.outcomes) if moments else _of_scores(residuals.z)
    # How much each row counts: alike, in the overall level, and in each coefficient.
    weights = np.stack([squares.information > 0, squares.information])
    # Where the tail is longer than the likelihood's, a few far rows can each pull on one coefficient.
    has_long_tail = not has_fixed_spread and squares.seen.sum() > _HINT_OF_A_TAIL * squares.expected.sum()
    if "unequal_spread" in suspected or has_long_tail:
        weights = np.concatenate([weights, _influences(residuals.predictors, squares.information) ** 2])
    weights = weights / np.maximum(weights.max(1, keepdims=True), 1e-300)
    least = np.sqrt(2 * weights**2 @ squares.leverage)  # Rows that are fitted exactly say nothing of the spread.
    ratios = np.nan_to_num(weights @ squares.seen / np.maximum(weights @ squares.expected, least), nan=1)
    if has_fixed_spread and ratios[1] > LEAST_INFLATION:
        # The largest counts pull the fit to themselves, and so hide their spread. It is carried up from all the rows.
        unevenness = weights[0].sum() * (weights[1] @ weights[1]) / weights[1].sum() ** 2
        ratios[1] = max(ratios[1], 1 + (ratios[0] - 1) * unevenness)
    if "serial_correlation" in suspected and (correlation := found["serial_correlation"].figure) > 0:
        ratios = np.maximum(ratios, 1) * (1 + correlation) / (1 - correlation)  # That of a mean, or of a trend.
    if not (matter := ratios > LEAST_INFLATION).any():
        return 1.0
    # A ratio that rests on few rows is itself unsure, so it gets Student's interval (Satterthwaite 1946).
    degrees = np.maximum(weights[matter].sum(1) ** 2 / (weights[matter] ** 2).sum(1), _LEAST_DEGREES)
    return float((ratios[matter] * (special.stdtrit(degrees, 0.975) / special.ndtri(0.975)) ** 2).max())


def _of_scores(z: Floats) -> _Squares:
    ones = np.ones(z.shape[1])
    return _Squares((z * z).mean(0) / (z * z).mean(), ones, 0 * ones, ones)


def _pearson(moments: _Moments, y: Floats) -> _Squares:
    mean, variance, slope, information = (each.mean(0) for each in moments)
    information, variance = information * (variance > 0), np.where(variance > 0, variance, np.inf)
    leverage = moments.mean.var(0, ddof=1) / variance
    seen = (y - mean) ** 2 / variance - leverage / len(moments.mean)  # Less the noise of a mean of few draws.
    # The last term has a mean of 0, and takes out most of the noise that rare events bring (Fletcher 2012).
    return _Squares(seen, 1 - leverage + slope * (y - mean) / variance, leverage, information)


def _influences(predictors: Floats, information: Floats) -> Floats:
    """Of each row on each coefficient of a weighted least squares, shaped (coefficient, row)."""
    centred = predictors - predictors.mean(1, keepdims=True)
    columns = np.concatenate([np.ones((1, len(information))), centred / np.abs(centred).max(1, keepdims=True)])
    return np.linalg.pinv((columns * np.sqrt(information)).T)


def _moments(distribution: Distribution, y: Floats, draws: int) -> _Moments | None:
    """Each is shaped (draw, row). A row that says nothing of the spread has a variance of 0."""

    def given(name: str) -> Floats:
        values = np.atleast_1d(np.asarray(getattr(distribution, name).value))[..., : len(y)]
        return np.broadcast_to(values, (draws, len(y)))

    match distribution:
        case Poisson():
            return _Moments(rate := given("rate"), rate, np.ones(rate.shape), rate)
        case Binomial():
            n, p = given("n"), given("p")
            return _Moments(n * p, variance := n * p * (1 - p) * (n > 1), 1 - 2 * p, variance)
        case NegativeBinomial():
            mean, excess = given("mean"), given("mean") / given("dispersion")
            return _Moments(mean, mean * (1 + excess), 1 + 2 * excess, mean / (1 + excess))
        case Gamma():
            mean, shape = given("shape") / given("rate"), given("shape")
            return _Moments(mean, mean**2 / shape, 2 * mean / shape, shape)
        case ZeroInflated() if inner := _moments(distribution.dist, y, draws):
            # The zeros have a parameter to themselves, so the other rows are judged as a distribution without zeros.
            share = 1.0 if distribution.has_atom else _share_above_zero(distribution.dist, len(y))
            mean = inner.mean / share
            variance = (inner.variance + inner.mean**2) / share - mean**2
            return inner._replace(mean=mean, variance=variance * (y > 0))
    return None


def _share_above_zero(counts: Distribution, rows: int) -> Floats:
    return -np.expm1(np.atleast_1d(np.asarray(counts.log_probability(constant(0)).value))[..., :rows])
